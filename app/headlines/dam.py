"""The dam's main figures: static, seismic and permanent, with its slab, its refinement and its suite of motions."""

from collections.abc import Iterator, Mapping
from typing import Any

from damwright.headlines.table import Row, Table, extreme, figure, place, which_dam

SUITE_FIGURES = {
    "ground_acceleration": ("Ground, g", 1),
    "max_acceleration_x": ("Acceleration x, g", 1),
    "max_shear_strain": ("Shear strain, %", 100),
    "max_settlement": ("Settlement, m", 1),
    "max_downstream": ("Downstream, m", 1),
}
_GAUGES = 3  # that are shown; the files have them all


def main_tables(summary: Mapping[str, Any]) -> Iterator[Table]:
    groups = [list(rows(summary)) for rows in (_static_rows, _dynamic_rows, _permanent_rows) if "mesh" in summary]
    if rows := [row for group in groups if group for row in (*group, ())][:-1]:
        title = "Main figures" if summary["status"] == "complete" else "NOT CONVERGED: what was finished"
        if which := which_dam(summary):
            title += f" of {which.lower()}"
        yield Table(title, ("Figure", "Value", "Unit", "Place"), rows, trailing=2, remark=" ".join(_caveats(summary)))
    if "slab" in summary and any(summary["case"][key] for key in ("interfaces", "joints", "limits")):
        yield slab_table(summary, places=False)


def _caveats(summary: Mapping[str, Any]) -> Iterator[str]:
    if "slab" in summary["mesh"]["zones"]:
        yield (
            "Compression and tension are principal stresses, the slab's cells included: "
            "at its edge they can be many times its membrane stresses, which the report's chapter on it gives."
        )
        if not summary["case"].get("interfaces"):
            yield "The slab is bonded to the fill and has no joints, which overstates its stresses."
    if "suite" in summary:
        yield f"The earthquake is the suite's most severe, '{summary['suite']['governing']}'."


def _static_rows(summary: Mapping[str, Any]) -> Iterator[Row]:
    static, effective = summary["static"], "effective " * ("seepage" in summary)
    if "end_of_filling" in static:
        unit, when = "kN" if summary["mesh"]["axes"] == "xyz" else "kN/m", f"after {static['end_of_filling']}"
        yield "Weight", figure(static["weight"]), unit, when
        yield "Base reaction", figure(static["base_reaction"]), unit, when
        yield extreme(summary, static, "max_settlement", f"Settlement {when}", "m")
    for name, stage in list(static["stages"].items())[-1:]:
        if name != static.get("end_of_filling"):
            yield extreme(summary, stage, "max_settlement", f"Settlement after {name}", "m")
        yield extreme(summary, stage, "max_downstream", "  movement downstream", "m")
        yield extreme(summary, stage, "max_compression", f"  {effective}compression", "kPa")
        if stage["max_tension"] >= 1:
            yield extreme(summary, stage, "max_tension", f"  {effective}tension", "kPa")
        if stage["max_stress_level"]:
            yield extreme(summary, stage, "max_stress_level", "  stress level", "-")
            yield (
                "  failed in tension or shear",
                str(stage["yielded_cells"]),
                "cells",
                f"of {summary['mesh']['cells']}",
            )


def _dynamic_rows(summary: Mapping[str, Any]) -> Iterator[Row]:
    dynamic = summary.get("dynamic", {})
    if not dynamic.get("converged"):
        return
    yield "First frequency", f"{dynamic['initial_frequencies'][0]:#.3g}", "Hz", "at small strain"
    yield ("  softened", f"{dynamic['final_frequencies'][0]:#.3g}", "Hz", f"in pass {dynamic['passes']}, the last")
    yield extreme(summary, dynamic, "max_shear_strain", "Peak shear strain", "%")
    for axis in summary["mesh"]["axes"]:
        yield extreme(summary, dynamic, f"max_acceleration_{axis}", f"Peak acceleration {axis}", "g")
    ground = "ground (synthetic)" if dynamic["synthetic"] else "ground"
    gauges = [(f"gauge {name}", peaks) for name, peaks in dynamic["peak_acceleration"].items()]
    for name, peaks in [(ground, dynamic["ground_acceleration"]), *gauges[:_GAUGES]]:
        yield f"  {', '.join(peaks)}", " ".join(f"{peak:.2f}" for peak in peaks.values()), "g", name


def _permanent_rows(summary: Mapping[str, Any]) -> Iterator[Row]:
    if permanent := summary.get("permanent"):
        yield extreme(summary, permanent, "max_settlement", "Earthquake settlement", "m")
        yield extreme(summary, permanent, "max_downstream", "  movement downstream", "m")
        yield extreme(summary, permanent, "max_upstream", "  movement upstream", "m")


def slab_table(summary: Mapping[str, Any], places: bool) -> Table:
    conditions = {"static": "Static", "shaking": "With shaking", "permanent": "Afterwards"}
    conditions = {
        key: words for key, words in conditions.items() if any(key in each for each in summary["slab"].values())
    }
    rows: list[Row] = []
    for name, entry in summary["slab"].items():
        factor, unit = (1e3, "mm") if entry["unit"] == "m" else (1e-3, "MPa")
        cells = [
            f"{'OVER ' * found['exceeded']}{figure(factor * found['value'])}"
            + f"\n{place(summary, found['at'])}" * (places and found["value"] > 0)
            if (found := entry.get(key))
            else ""
            for key in conditions
        ]
        rows.append(
            (
                f"{name.replace('_', ' ')}, {unit}",
                *cells,
                "" if entry["limit"] is None else f"{factor * entry['limit']:g}",
            )
        )
    return Table("The largest values of the slab and links", ("", *conditions.values(), "Limit"), rows)


def refinement_table(found: Mapping[str, Any]) -> Table:
    rows = [
        (
            f"{name}, {row['unit']}".removesuffix(", "),
            figure(row["given"]),
            figure(row["finer"]),
            f"{100 * row['change']:+.1f}",
        )
        for name, row in found["figures"].items()
    ]
    title = f"With cells and lifts {found['factor']:g} times finer: {found['cells']} cells"
    return Table(title, ("Largest value", "As given", "Finer", "Change, %"), rows)


def suite_table(suite: Mapping[str, Any]) -> Table:
    shown = {key: named for key, named in SUITE_FIGURES.items() if key in suite["mean"]}
    rows: list[Row] = [
        (name, *(figure(factor * values[key]) for key, (_, factor) in shown.items()))
        for name, values in (*suite["figures"].items(), ("Mean", suite["mean"]), ("Envelope", suite["envelope"]))
    ]
    headings = ("Motion", *(heading for heading, _ in shown.values()))
    return Table("The suite: each motion's largest values", headings, [*rows[:-2], (), *rows[-2:]])
