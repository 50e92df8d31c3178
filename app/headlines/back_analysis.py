"""The parameters that a back-analysis found, and its forecast."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from damwright.headlines.table import Row, Table, figure


def back_analysis_tables(found: Mapping[str, Any]) -> Iterator[Table]:
    names = _short_names(list(found["bounds"]))
    yield _parameter_table(found, names)
    if found["converged"] and "reading_intervals" in found["methods"].get(found["chosen"], {}):
        yield _interval_table(found, names)
    if figures := found.get("figures"):
        rows = [
            (f"{name}, {each['unit']}".removesuffix(", "), figure(each["before"]), figure(each["calibrated"]))
            for name, each in figures.items()
            if abs(each["calibrated"] - each["before"]) > 0.01 * abs(each["before"])
        ]
        remark = "Before is with the case's values. Figures that change by under 1 % are left out."
        yield Table("The dam before and after", ("Largest value", "Before", "Calibrated"), rows, remark=remark)
    if final := found.get("final_settlement"):
        rows = [
            (name, figure(b["median"]), f"{figure(b['lower'])} to {figure(b['upper'])}") for name, b in final.items()
        ]
        yield Table("Final settlement since installation, m", ("Gauge", "Median", "95 %"), rows)


def _short_names(names: list[str]) -> dict[str, str]:
    """Without the leading parts that all share."""
    parts = [name.split(".") for name in names]
    while all(len(each) > 1 and each[0] == parts[0][0] for each in parts):
        parts = [each[1:] for each in parts]
    return dict(zip(names, map(".".join, parts), strict=True))


def _mark(found: Mapping[str, Any], name: str) -> str:
    return " **" if name in found.get("set_by_bounds", {}) else " *" if name in found.get("unresolved", []) else ""


def _parameter_table(found: Mapping[str, Any], names: Mapping[str, str]) -> Table:
    """Each method's answer. Results from before there were two kinds of interval have theirs here."""
    methods, chosen = found["methods"], found["methods"].get(found["chosen"], {})
    columns = {"in the case": found["start"]} if "start" in found else {}
    columns |= {method: entry["parameters"] for method, entry in methods.items()}
    cells = {
        heading: {name: f"{values[name]:#.4g}".rstrip(".") for name in names} for heading, values in columns.items()
    }
    if "intervals" in chosen and "reading_intervals" not in chosen:
        cells["95 %"] = {name: _range(ends) for name, ends in chosen["intervals"].items()}
    if factors := found.get("sensitivity", {}).get("corrected_morris", {}).get("factors"):
        cells["Morris"] = {name: "" if factor is None else f"{factor:.2f}" for name, factor in factors.items()}
    rows: list[Row] = [(names[name] + _mark(found, name), *(each[name] for each in cells.values())) for name in names]
    if methods:
        misfits = {
            name: f"{entry['rms_misfit']:.3g}" if entry["confirmed"] else "failed" for name, entry in methods.items()
        }
        if "rms_misfit_before" in found:
            misfits["in the case"] = f"{found['rms_misfit_before']:.3g}"
        rows += [(), ("Misfit, m", *(misfits.get(heading, "") for heading in cells))]
        if found.get("suspect_gauges"):
            kept = {name: f"{entry['rms_misfit_kept']:.3g}" for name, entry in methods.items() if entry["confirmed"]}
            rows.append(("  without suspects", *(kept.get(heading, "") for heading in cells)))
    first = next(iter(names))
    stem = first.removesuffix(names[first]).rstrip(".")
    title = f"{'' if found['converged'] else 'NOT CONVERGED '}Back-analysis{stem and ' of '}{stem}"
    return Table(title, ["", *cells], rows, remark=" ".join(_remarks(found, names)))


def _remarks(found: Mapping[str, Any], names: Mapping[str, str]) -> Iterator[str]:
    marks = {_mark(found, name) for name in names}
    if " *" in marks:
        yield "* Not resolved by the readings."
    if " **" in marks:
        yield "** Limited only by another parameter's bound."
    if suspects := found.get("suspect_gauges"):
        yield f"There are SUSPECT readings at {', '.join(suspects)}."
    if left_out := found.get("left_out"):
        others = f", or {left_out['rms_error_kept']:.2g} m without the suspects" if suspects else ""
        yield f"A gauge that is left out of the fit is predicted to {left_out['rms_error']:.2g} m (RMS){others}."
    for best in found.get("next_gauges", [])[:1]:
        name = min(best["narrows_to"], key=best["narrows_to"].get)
        gain = 100 * (1 - best["narrows_to"][name])
        yield f"The next reading to take is {best['reading']}."
        yield f"It would narrow the interval of {names[name]} by {gain:.0f} %."


def _interval_table(found: Mapping[str, Any], names: Mapping[str, str]) -> Table:
    entry = found["methods"][found["chosen"]]
    rows = [
        (short + _mark(found, name), _range(entry["intervals"][name]), _range(entry["reading_intervals"][name]))
        for name, short in names.items()
    ]
    return Table(f"95 % intervals, by {found['chosen']}", ("", "With the model's error", "Readings alone"), rows)


def _range(ends: Sequence[float]) -> str:
    return " to ".join(map(figure, ends))
