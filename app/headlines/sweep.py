"""The range of a sweep's figures, and the chance of breaking its limits."""

from collections.abc import Iterator, Mapping
from typing import Any

from damwright.headlines.table import Row, Table, figure

_LEVELS = 12  # of a variable that are listed


def sweep_tables(found: Mapping[str, Any], suite: bool) -> Iterator[Table]:
    drawn = found["design"] == "grid" and any(each["drawn"] for each in found["variables"].values())
    columns = {"min": "Least", "median": "Median", "max": "Greatest"}
    if drawn:
        columns = {"lower": "2.5 %", "median": "Median", "upper": "97.5 %"}
    rows: list[Row] = [
        (named(each), "" if each["base"] is None else figure(each["base"]), *(figure(each[end]) for end in columns))
        for key, each in found["figures"].items()
        if key in found["limits"] or (varies(each) and not key.startswith("gauges."))
    ]
    remark = f"{len(found['failed_runs'])} runs FAILED, and are not in these figures. " if found["failed_runs"] else ""
    if suite:
        remark += "The case is under its most severe motion, and the ranges are over all motions. "
    remark += "Figures that do not change are left out; sweep.csv has every run."
    yield Table(
        f"Sweep, with {found['runs']} {'run' if found['runs'] == 1 else 'runs'}",
        ("Figure", "The case", *columns.values()),
        rows,
        remark=remark,
    )
    if found["limits"]:
        yield _limit_table(found, drawn)


def named(entry: Mapping[str, Any]) -> str:
    return f"{entry['name']}, {entry['unit']}".removesuffix(", ")


def varies(entry: Mapping[str, Any]) -> bool:
    values = [entry[key] for key in ("min", "max", "base") if entry[key] is not None]
    return bool(max(values) - min(values) > 1e-6 * max(map(abs, values)))


def limit_words(found: Mapping[str, Any], key: str) -> str:
    entry, limit = found["figures"][key], found["limits"][key]
    side = f"above {limit['max']:g}" if "max" in limit else f"below {limit['min']:g}"
    return f"{entry['name']} {side} {entry['unit']}".strip()


def _limit_table(found: Mapping[str, Any], drawn: bool) -> Table:
    def row(words: str, each: Mapping[str, Any]) -> Row:
        interval = " to ".join(f"{100 * end:.0f}" for end in each["interval"]) if drawn else ""
        return words, f"{each['broken']} of {each['of']}", f"{100 * each['chance']:.0f}", interval

    rows: list[Row] = []
    for key, limit in found["limits"].items():
        rows.append(row(limit_words(found, key), limit))
        for name, levels in limit["by"].items():
            joint = "times" if found["variables"][name]["level"] == "factor" else "="
            rows += [row(f"  {name} {joint} {each['level']}", each) for each in levels if 1 < len(levels) <= _LEVELS]
        if curve := limit.get("fragility"):
            words = f"  fragility: median {curve['median']:.3g} {curve['unit']}, dispersion {curve['dispersion']:.2g}"
            rows.append((words, "", "", ""))
        rows.append(())
    remark = "A share is a chance only as far as the runs are equally likely."
    return Table("Limits broken", ("Limit", "Runs", "Share, %", "95 %" if drawn else ""), rows[:-1], remark=remark)
