"""The parameters that a back-analysis found, and its forecast."""

from collections.abc import Iterator, Mapping
from typing import Any

from damwright.headlines.table import Row, Table, figure


def back_analysis_tables(found: Mapping[str, Any]) -> Iterator[Table]:
    yield _parameter_table(found)
    if final := found.get("final_settlement"):
        rows = [
            (name, figure(b["median"]), f"{figure(b['lower'])} to {figure(b['upper'])}") for name, b in final.items()
        ]
        yield Table("Final settlement since installation, m", ("Gauge", "Median", "95 %"), rows)


def _parameter_table(found: Mapping[str, Any]) -> Table:
    """Each method's answer, with the 95 % intervals of the chosen one."""
    methods, intervals = found["methods"], found["methods"].get(found["chosen"], {}).get("intervals", {})
    factors = found.get("sensitivity", {}).get("corrected_morris", {}).get("factors", {})
    stems = {name.rpartition(".")[0] for name in found["bounds"]}
    stem = stems.pop() if len(stems) == 1 else ""
    columns = [found["start"]] if "start" in found else []  # older results lack it
    before = ["in the case"] * len(columns)
    columns += [entry["parameters"] for entry in methods.values()]
    rows: list[Row] = []
    for name in found["bounds"]:
        cells = [name.removeprefix(f"{stem}.") + " *" * (name in found.get("unresolved", []))]
        cells += [f"{values[name]:#.4g}".rstrip(".") for values in columns]
        if intervals:
            cells.append(" to ".join(map(figure, intervals[name])))
        if factors:
            cells.append("" if factors[name] is None else f"{factors[name]:.2f}")
        rows.append(tuple(cells))
    if methods:
        misfits = (f"{entry['rms_misfit']:.2g}" if entry["confirmed"] else "failed" for entry in methods.values())
        rows += [(), ("Misfit, m", *[""] * len(before), *misfits)]
    remarks = ["* Not resolved by the readings."] * bool(found.get("unresolved"))
    remarks += [f"The next reading to take: {best['reading']}." for best in found.get("next_gauges", [])[:1]]
    title = f"{'' if found['converged'] else 'NOT CONVERGED '}Back-analysis{stem and ' of '}{stem}"
    headings = ["", *before, *methods, *["95 %"] * bool(intervals), *["Morris"] * bool(factors)]
    return Table(title, headings, rows, remark=" ".join(remarks))
