"""The columns of `sweep.csv`."""

import json
from typing import Any

from damwright.fem.stages import EARTHQUAKE
from damwright.main_figures import Figure, main_figures
from damwright.results import Results

OWN_COLUMNS = ("run", "motion", "status", "text")
COMPLETE, UNCONVERGED = "complete", "unconverged"


def gauge_key(gauge: str, stage: str, axis: str) -> str:
    return f"gauges.{gauge}.{stage}.{_component(axis)}"


def _component(axis: str) -> str:
    """Settlement is positive down, as in the other figures, so that a limit on it is a maximum."""
    return "settlement" if axis == "z" else axis


def figures(results: Results) -> list[Figure]:
    """The main figures of a run, and its gauges after the last stage and after the earthquake."""
    stages = list(results.summary["static"]["stages"])[-1], EARTHQUAKE
    return [
        *main_figures(results.summary, further=True),
        *(
            Figure(
                gauge_key(gauge, stage, axis),
                f"{_component(axis)} of {gauge} in {stage}",
                "m",
                -value if axis == "z" else value,
            )
            for gauge, stage, axis, value in results.gauges.to_numpy().tolist()
            if stage in stages
        ),
    ]


def shown(level: Any) -> float | str:
    """A number as it is, and anything else as JSON, whose quotes keep a spreadsheet from running it."""
    if isinstance(level, int | float) and not isinstance(level, bool):
        return level
    return json.dumps(level, ensure_ascii=False, default=str)
