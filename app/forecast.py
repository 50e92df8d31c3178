"""Settlement to come, with the band that the posterior of a back-analysis gives it."""

import datetime
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from damwright.fem import static
from damwright.fem.gauge_history import History
from damwright.fem.gauges import interpolation
from damwright.fem.seepage import seep
from damwright.fem.stages import WAITING_STEPS, timed, waiting
from damwright.histories import histories
from damwright.inputs.errors import ConvergenceError
from damwright.inputs.quantities import Array
from damwright.inverse.findings import Findings
from damwright.inverse.model_error import model_error
from damwright.inverse.problem import Problem, Variation
from damwright.inverse.runs import Runs
from damwright.inverse.settings import BatchSettings
from damwright.inverse.space import Space
from damwright.model import Model
from damwright.readings import Readings

_FOREVER = 12  # times 1/alpha, which leaves 6e-6 of the creep
_SAMPLES = 2000
_BAND = {"lower": 0.025, "median": 0.5, "upper": 0.975}


@dataclass(frozen=True, eq=False)
class _Settlements:
    """Of each gauge on each of its dates, and then of each gauge in the end."""

    readings: Readings
    dates: dict[str, list[datetime.date]]

    def __call__(self, values: Array) -> Array:
        model, outcome = self.readings.run(values, self.readings.model.tables.stages[-1].name)
        found = histories(model, outcome.states)
        dated = [_rise(found[name], date) for name, dates in self.dates.items() for date in dates]
        final = np.array([found[name].values[-1, -1] for name in self.dates])
        return -np.append(dated, final + _yet_to_come(model, outcome.states[-1]))


def _rise(history: History, date: datetime.date) -> float:
    """With other lifts, the fill may reach a gauge on another day."""
    return 0.0 if date.toordinal() < history.days[0] else float(history.on(date)[-1])


def forecast(
    posed: Problem, findings: Findings, states: list[static.State], settings: BatchSettings, journal: Path | None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Each gauge's settlement by date, and in the end. A few runs span the samples, and a spline joins them."""
    assert isinstance(posed.function, Readings)
    dates = {name: history.dates for name, history in histories(posed.function.model, states).items()}
    runs = Runs(_as_forecast(posed, dates), 0, journal, lambda count: None)
    narrow, wide = _thinned(findings.tables["posterior"].to_numpy()), findings.with_model_error
    samples = narrow if wide is None else np.vstack([narrow, _thinned(wide.values)])
    with runs.spread(settings):
        settlements = _between_runs(runs, Space(posed.bounds, logarithmic=True), samples)
        band = np.quantile(settlements[: len(narrow)], [*_BAND.values()], axis=0)
        if wide is not None:
            patterns = model_error(runs, _as_forecast(posed, dates).variations, wide.varied_at).patterns
            allowing = settlements[len(narrow) :] + _thinned(wide.factors) @ patterns.T
            band[0] = np.minimum(band[0], np.quantile(allowing, _BAND["lower"], axis=0))
            band[2] = np.maximum(band[2], np.quantile(allowing, _BAND["upper"], axis=0))
    table = pd.DataFrame(
        [(name, date.isoformat()) for name in dates for date in dates[name]], columns=["gauge", "date"]
    )
    table[[*_BAND]] = band.T[: len(table)]
    final = zip(dates, band.T[len(table) :].tolist(), strict=True)
    return table, {name: dict(zip(_BAND, ends, strict=True)) for name, ends in final}


def _as_forecast(posed: Problem, dates: dict[str, list[datetime.date]]) -> Problem:
    """With settlements to come in place of the survey's readings."""

    def converted(variation: Variation) -> Variation:
        assert isinstance(variation.function, Readings)
        base = variation.base and converted(variation.base)
        return replace(variation, function=_Settlements(variation.function, dates), base=base)

    assert isinstance(posed.function, Readings)
    return replace(posed, function=_Settlements(posed.function, dates), variations=[*map(converted, posed.variations)])


def _thinned(samples: Array) -> Array:
    return samples[:: max(1, len(samples) // _SAMPLES)]


def _between_runs(runs: Runs, space: Space, samples: Array) -> Array:
    """The outputs (samples, outputs) by a spline through a few runs. A run that fails is left out."""
    points = space.points(samples)
    points = (points - points.mean(axis=0)) / points.std(axis=0)
    chosen = _spanning(points, 6 * len(space) + 4)
    outputs = runs(samples[chosen])
    finished = np.isfinite(outputs).all(axis=1) & (outputs.size > 0)
    if finished.mean() < 0.75:
        raise ConvergenceError(next(iter(runs.failed.values())))
    return np.asarray(RBFInterpolator(points[chosen][finished], outputs[finished], kernel="cubic")(points))


def _yet_to_come(model: Model, last: static.State) -> Array:
    """The gauges' rise [m] after the last stage, if its loads stay for ever."""
    days = _FOREVER / min(law.alpha for law in model.materials.creep_laws.values())
    steps = timed(waiting(model.steps[-1], "final settlement", WAITING_STEPS), 0, days, waits=True)
    wet = model.materials.pervious.any() and steps[-1].pool is not None
    waters = seep(model.structure, model.materials, steps) if wet else None
    final = static.advance(model.structure, model.materials, last, steps, model.tables.static, waters=waters)
    return np.asarray(interpolation(model.mesh, model.gauges) @ (final.displacement - last.displacement)[:, -1])


def _spanning(points: Array, count: int) -> list[int]:
    """The most central point, then each time that farthest from those before."""
    chosen = [int(np.linalg.norm(points, axis=1).argmin())]
    while len(chosen) < count:
        chosen.append(int(cdist(points, points[chosen]).min(axis=1).argmax()))
    return chosen
