"""The tables that open the terminal's output and the report, in order."""

from collections.abc import Iterator, Mapping
from typing import Any

from damwright.headlines.back_analysis import back_analysis_tables
from damwright.headlines.calibration import calibration_tables
from damwright.headlines.dam import main_tables, refinement_table, suite_table
from damwright.headlines.monitoring import monitoring_tables
from damwright.headlines.slopes import opinion_table, slope_table
from damwright.headlines.sweep import sweep_tables
from damwright.headlines.table import Table
from damwright.headlines.water import water_tables


def opening_tables(summary: Mapping[str, Any]) -> Iterator[Table]:
    if "calibration" in summary:
        yield from calibration_tables(summary["calibration"])
    if "monitoring" in summary:
        yield from monitoring_tables(summary["monitoring"])
    yield from main_tables(summary)
    yield from water_tables(summary)
    if "slopes" in summary:
        yield slope_table(summary["slopes"])
    if "second_opinion" in summary:
        yield opinion_table(summary)
    if found := summary.get("refinement"):
        yield refinement_table(found)
    if "suite" in summary:
        yield suite_table(summary["suite"])
    if "back_analysis" in summary:
        yield from back_analysis_tables(summary["back_analysis"])
    if "sweep" in summary:
        yield from sweep_tables(summary["sweep"], "suite" in summary)
