"""From a problem to its fits: first the best point on the model itself, then its error, then any surrogate."""

from contextlib import nullcontext

import numpy as np
from scipy.spatial.distance import cdist

from damwright.inputs.quantities import Array
from damwright.inverse.descent import Tangent, descend
from damwright.inverse.designs import latin_hypercube
from damwright.inverse.fit import Fits, fit_all
from damwright.inverse.fitting import Misfit, minimise, robust_errors
from damwright.inverse.forward import Forward
from damwright.inverse.model_error import ModelError, model_error
from damwright.inverse.refinement import refine

_SCATTERED = 3  # runs from anywhere within the bounds, beside the start
_RESTARTS = 2
_POOR = 1.2  # a median residual of this many errors may be that of a false minimum


def search(forward: Forward) -> Fits:
    space = forward.log_space
    start = np.nan_to_num(space.points(forward.given.clip(space.low, space.high)), nan=0.5)
    return _on_a_quick_model(forward, start) if forward.problem.cheap else _on_a_costly_model(forward, start)


def _on_a_quick_model(forward: Forward, start: Array) -> Fits:
    def misfit(errors: Array) -> Misfit:
        return Misfit(forward.readings, forward.observed, lambda residuals: residuals / errors, forward.priors)

    def all_outputs(points: Array) -> Array:
        return forward.runs(forward.log_space.values(points))

    plain = misfit(forward.errors)
    point = plain.fits(start, forward.random("first fit"), 1e-6)[0]
    forward.require(np.isfinite(forward.readings(point[None])).all(), "the first runs")
    for _ in range(5):
        point = minimise(misfit(robust_errors(plain.residuals(point[None])[0], forward.errors)), point)
    with forward.runs.spread(forward.settings) if forward.problem.variations else nullcontext():
        error = _model_error(forward, point)
    return fit_all(forward, forward.readings, all_outputs, point, error)


def _on_a_costly_model(forward: Forward, start: Array) -> Fits:
    most_runs = len(forward.runs) + (forward.settings.max_runs or 40 * (len(start) + 2))
    best = _best_descent(forward, start, most_runs)
    before = len(forward.runs)
    error = _model_error(forward, best.point)
    return refine(forward, best.point, best.growth, error, most_runs + len(forward.runs) - before)


def _model_error(forward: Forward, point: Array) -> ModelError:
    return model_error(forward.runs, forward.problem.variations, forward.log_space.values(point))


def _best_descent(forward: Forward, start: Array, most_runs: int) -> Tangent:
    """While the fit is poor, descend again from where no run has been."""

    def residuals(tangent: Tangent) -> Array:
        return np.asarray(np.abs(tangent.readings - forward.observed) / tangent.noise)

    random = forward.random("descents")
    best = descend(forward, np.vstack([start, latin_hypercube(len(start), _SCATTERED, random).round(6)]), most_runs)
    for _ in range(_RESTARTS):
        if np.median(residuals(best)) < _POOR or len(forward.runs) > most_runs / 2:
            break
        candidates = random.uniform(0.1, 0.9, (10 * len(start), len(start))).round(6)
        distances = cdist(candidates, forward.log_space.points(forward.runs.samples()[0])).min(axis=1)
        candidates = candidates[np.argsort(distances)[-2:]]
        if np.isfinite(forward.readings(candidates)).any():
            best = min(best, descend(forward, candidates, most_runs), key=lambda each: residuals(each).sum())
    return best
