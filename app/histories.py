"""Gauges read against dates, in a case with creep."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from damwright.fem.gauge_history import History
from damwright.fem.gauges import Gauge
from damwright.fem.static import State
from damwright.model import Model

if TYPE_CHECKING:
    import pandas as pd

TABLE = "gauge-history"


def first_day(model: Model, gauge: Gauge) -> float:
    """When the gauge is first read."""
    if gauge.date is not None:
        return gauge.date.toordinal()
    if gauge.spec.installed is not None:
        return max(step.day for step in model.steps if step.stage == gauge.spec.installed)
    return next(step.day for step in model.steps if step.active[gauge.location.cell] and step.weight == 1)


def histories(model: Model, states: Sequence[State]) -> dict[str, History]:
    """Of the gauges that are there by the last of these stages."""
    return {gauge.name: found for gauge in model.gauges if (found := gauge.history(model.tables.stages, states))}


def history_tables(model: Model, states: Sequence[State]) -> dict[str, "pd.DataFrame"]:
    import pandas as pd  # the workers of a back-analysis start without it

    if not model.materials.creep_laws:
        return {}
    rows = [
        (name, date.isoformat(), axis, value)
        for name, history in histories(model, states).items()
        for date in history.dates
        for axis, value in zip(model.mesh.axes, history.on(date).tolist(), strict=True)
    ]
    return {TABLE: pd.DataFrame(rows, columns=["gauge", "date", "component", "value"])}
