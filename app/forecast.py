"""Settlement to come, with the band that the posterior of a back-analysis gives it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from damwright.analyses import analyse
from damwright.case import Case
from damwright.fem import static
from damwright.fem.gauges import interpolation
from damwright.fem.seepage import seep
from damwright.fem.stages import WAITING_STEPS, timed, waiting
from damwright.histories import histories
from damwright.inputs.errors import ConvergenceError
from damwright.inputs.quantities import Array
from damwright.model import Model, build
from damwright.parameters import with_values
from damwright.store import Store, key
from damwright.survey import Survey

_FOREVER = 12  # times 1/alpha, which leaves 6e-6 of the creep
_SAMPLES = 2000
_BAND = {"lower": 0.025, "median": 0.5, "upper": 0.975}


@dataclass(frozen=True, eq=False)
class Run:
    settlements: Array


def forecast(
    case: Case, model: Model, survey: Survey, states: list[static.State], samples: Array, store: Store
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Each gauge's settlement by date, and in the end. A few runs span the samples, and a spline joins them."""
    read = histories(model, states)
    rows = [(name, date) for name, history in read.items() for date in history.dates]
    steps = store.fork()

    def run(values: Array) -> Run:
        varied = build(with_values(case, survey.parameters, values.tolist()), like=model)
        outcome = analyse(varied.static_part(), steps.fork())
        if outcome.failure is not None:
            raise ConvergenceError(outcome.failure)
        found = histories(varied, outcome.states)
        final = np.array([found[name].values[-1, -1] for name in read]) + _yet_to_come(varied, outcome.states[-1])
        return Run(-np.append([found[name].on(date)[-1] for name, date in rows], final))

    samples = samples[:: max(1, len(samples) // _SAMPLES)]
    points = (samples - samples.mean(axis=0)) / samples.std(axis=0)
    chosen = _spanning(points, 6 * points.shape[1] + 4)
    inputs = case.tables.model_dump(mode="json", exclude={"title"}), store.names, [g.fingerprint for g in model.gauges]
    runs = [store.get(key("forecast", inputs, samples[i]), Run, partial(run, samples[i])).settlements for i in chosen]
    weights = RBFInterpolator(points[chosen], np.eye(len(chosen)), kernel="cubic")(points)
    band = np.array([np.quantile(weights @ each, [*_BAND.values()]) for each in np.transpose(runs)])
    table = pd.DataFrame([(name, date.isoformat()) for name, date in rows], columns=["gauge", "date"])
    table[[*_BAND]] = band[: len(rows)]
    return table, {
        name: dict(zip(_BAND, each.tolist(), strict=True)) for name, each in zip(read, band[len(rows) :], strict=True)
    }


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
