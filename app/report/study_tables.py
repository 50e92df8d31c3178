"""The tables of a back-analysis and of a sweep, as text."""

from collections.abc import Iterator

import pandas as pd

from damwright.headlines.sweep import named, varies
from damwright.headlines.table import Row, Table, figure
from damwright.results import Results

_ROWS = 200  # the CSV files have them all
_FIGURES = 5  # of a sweep's


def back_analysis_tables(results: Results) -> Iterator[Table]:
    found = results.summary["back_analysis"]
    if (readings := results.tables.get("back-analysis-readings")) is not None:
        yield _readings(readings, "suite" in results.summary)
    if (samples := results.tables.get("back-analysis-test")) is not None:
        yield _test_samples(samples)
    errors = sorted(found.get("model_error", {}).items(), key=lambda item: -item[1])
    remark = "Each is the RMS change of the readings for one standard deviation. A * stands for several materials."
    rows: list[Row] = [(name, f"{effect:.2g}") for name, effect in errors]
    yield Table("The model's errors that the intervals allow for", ("Source", "Effect, m"), rows, remark=remark)
    held = [(key, f"{each['value']:.4g}", str(each["spread"])) for key, each in found.get("held", {}).items()]
    remark = "Spreads are assumed, unless back_analysis.spread gives them."
    yield Table("Numbers held fixed", ("Key", "Value", "Standard deviation"), held, remark=remark)
    advised = found.get("next_gauges", [])
    rows = [(name, *(f"{100 * (1 - each['narrows_to'][name]):.0f}" for each in advised)) for name in found["bounds"]]
    headings = ("Parameter", *(each["reading"] for each in advised))
    title = "By how much a further reading would narrow each interval, %"
    yield Table(title, headings, rows if advised else [], remark="Each reading is taken after those to its left.")


def _readings(table: pd.DataFrame, suite: bool) -> Table:
    words = [column for column in ("gauge", "stage", "date", "component") if column in table]
    numbers = {"observed": "Observed", "before": "Before", "calibrated": "Calibrated", "left_out": "Left out"}
    rows = [
        (
            *("" if pd.isna(row[column]) else str(row[column]) for column in words),
            *("" if pd.isna(row[column]) else f"{round(row[column], 4) + 0:.4f}" for column in numbers),
            "SUSPECT" if row["suspect"] else "",
        )
        for _, row in table[:_ROWS].iterrows()
    ]
    remark = "Values are along the axes, so settlement is negative. Left out: predicted from the other gauges alone."
    if suite:
        remark += " In the earthquake they are means over the suite."
    if len(table) > _ROWS:
        remark += f" back-analysis-readings.csv has all {len(table)}."
    headings = (*map(str.capitalize, words), *numbers.values(), "")
    return Table("Observed and computed, m", headings, rows, left=len(words), trailing=1, remark=remark)


def _test_samples(table: pd.DataFrame) -> Table:
    methods = [str(method).upper() for method in table["method"].unique()]
    rows = []
    for (sample, parameter), own in list(table.groupby(["sample", "parameter"], sort=False))[:_ROWS]:
        true = own["true"].iloc[0]
        cells = [cell for value in own["predicted"] for cell in (figure(value), f"{100 * (value / true - 1):+.1f}")]
        rows.append((str(sample), str(parameter), figure(true), *cells))
    headings = ("Sample", "Parameter", "True", *(cell for method in methods for cell in (method, "Error, %")))
    remark = "No network saw these samples. Their readings are computed, and have no noise."
    return Table("The networks on their test samples", headings, rows, left=2, remark=remark)


def sweep_tables(results: Results) -> Iterator[Table]:
    found, table = results.summary["sweep"], results.tables["sweep"]
    changing = [key for key, each in found["figures"].items() if varies(each)]
    keys = list(dict.fromkeys([*found["limits"], *changing]))[:_FIGURES]
    words = ["run", *found["variables"], *(["motion"] if "motion" in table else [])]
    rows = [
        (
            *(
                "" if pd.isna(row[name]) else f"{row[name]:.4g}" if isinstance(row[name], float) else str(row[name])
                for name in words
            ),
            *(
                "FAILED" if row["status"] != "complete" else "" if pd.isna(row[key]) else figure(row[key])
                for key in keys
            ),
        )
        for _, row in table[:_ROWS].iterrows()
    ]
    headings = (*words, *(named(found["figures"][key]) for key in keys))
    yield Table("The runs", headings, rows, left=len(words), remark="sweep.csv has every figure of every run.")
