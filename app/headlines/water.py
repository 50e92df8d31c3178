"""Seepage, and the core's checks."""

from collections.abc import Iterator, Mapping
from typing import Any

from damwright.headlines.table import Row, Table, extreme, figure, place

_CORE = {
    "arching": "Vertical stress / weight above",
    "first_filling": "s3 / pool, rapid first filling",
    "steady_seepage": "s3 / pool, steady seepage",
}


def flow(summary: Mapping[str, Any], stage: str) -> tuple[str, str]:
    """As text, and its unit."""
    litres = 1e3 * summary["seepage"]["stages"][stage]["flow"]
    return figure(litres + 0), "L/s" if summary["mesh"]["axes"] == "xyz" else "L/s per m"


def water_tables(summary: Mapping[str, Any]) -> Iterator[Table]:
    if (stage := summary.get("seepage", {}).get("fullest")) is not None:
        found = summary["seepage"]["stages"][stage]
        pool = "no reservoir" if found["reservoir"] is None else f"pool at {found['reservoir']:g} m"
        rows: list[Row] = [("Flow", *flow(summary, stage), pool)]
        for name, each in found["materials"].items():
            rows.append(extreme(summary, each, "max_gradient", f"Largest gradient in {name}", "-"))
        yield Table(f"Steady seepage after {stage}", ("Figure", "Value", "Unit", "Place"), rows, trailing=2)
    core = summary.get("core", {})
    if rows := [
        (name, f"{core[key]['ratio']:.3f}", core[key]["stage"], place(summary, core[key]["at"]))
        for key, name in _CORE.items()
        if key in core
    ]:
        remarks = [
            "The pool may crack the core where s3 is below its pressure. Judge by the first filling: under steady "
            "seepage, pore pressure alone keeps the ratio near 1."
        ]
        remarks *= "first_filling" in core
        remarks += ["The stress of filling is from a run with no reservoir."] * core["without_reservoir"]
        headings = ("Least ratio", "Value", "Stage", "Place")
        yield Table("The core, in total stress", headings, rows, trailing=2, remark=" ".join(remarks))
