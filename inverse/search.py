"""From a problem to its fits: first the best point on the model itself, then its error, then any surrogate."""

from contextlib import nullcontext

import numpy as np
from scipy.spatial.distance import cdist

from damwright.inputs.quantities import Array
from damwright.inverse.descent import Tangent, descend
from damwright.inverse.designs import latin_hypercube
from damwright.inverse.fit import Fits, fit_all, robust_point
from damwright.inverse.forward import Forward
from damwright.inverse.model_error import ModelError, model_error
from damwright.inverse.refinement import refine

_SCATTERED = 3  # runs from anywhere within the bounds, beside the start
_LEAP, _LEAPING = 0.15, 3  # its length in the cube, and the number of parameters
_BETTER = 0.9  # a fit is better if its distance from the survey is under this share of another's
_POOR = 1.2  # a median residual of this many errors may be that of a false minimum


def search(forward: Forward) -> Fits:
    start = np.nan_to_num(forward.start, nan=0.5)
    return _on_a_quick_model(forward, start) if forward.problem.cheap else _on_a_costly_model(forward, start)


def _on_a_quick_model(forward: Forward, start: Array) -> Fits:
    def all_outputs(points: Array) -> Array:
        return forward.runs(forward.log_space.values(points))

    point = forward.misfit(forward.readings, forward.errors).fits(start, forward.random("first fit"), 1e-6)[0]
    forward.require(np.isfinite(forward.readings(point[None])).all(), "the first runs")
    point = robust_point(forward, forward.readings, point)
    with forward.runs.spread(forward.settings) if forward.problem.variations else nullcontext():
        error = _model_error(forward, point)
    return fit_all(forward, forward.readings, all_outputs, point, error)


def _on_a_costly_model(forward: Forward, start: Array) -> Fits:
    random = forward.random("descents")
    most_runs = len(forward.runs) + (forward.settings.max_runs or 50 * (len(start) + 2))
    best = descend(forward, np.vstack([start, latin_hypercube(len(start), _SCATTERED, random).round(6)]), most_runs)
    before = len(forward.runs)
    error = _model_error(forward, best.point)
    most_runs += len(forward.runs) - before
    if _is_poor(forward, best, error.patterns):
        first, best = best, _look_elsewhere(forward, best, (len(forward.runs) + most_runs) // 2, random)
        if _distance(forward, best.readings) < _BETTER * _distance(forward, first.readings):
            error = _model_error(forward, best.point)
    return refine(forward, best.point, error, most_runs)


def _model_error(forward: Forward, point: Array) -> ModelError:
    return model_error(forward.runs, forward.problem.variations, forward.log_space.values(point))


def _is_poor(forward: Forward, fit: Tangent, patterns: Array | None = None) -> bool:
    """Whether most readings miss by more than their noise and the model's known errors explain."""
    residuals = (fit.readings - forward.observed) / fit.noise
    if patterns is not None and _is_poor(forward, fit):
        columns = patterns[: len(residuals)] / fit.noise[:, None]
        residuals -= columns @ np.linalg.solve(np.eye(columns.shape[1]) + columns.T @ columns, columns.T @ residuals)
    return bool(np.median(np.abs(residuals)) > _POOR)


def _distance(forward: Forward, readings: Array) -> Array:
    """From the survey; infinite for a run that failed."""
    return np.asarray(np.nan_to_num((np.abs(readings - forward.observed) / forward.errors).sum(axis=-1), nan=np.inf))


def _look_elsewhere(forward: Forward, best: Tangent, most_runs: int, random: np.random.Generator) -> Tangent:
    """A poor fit may be a false minimum. Descend from where no run has been, until that finds none better."""
    best = _over_ridges(forward, best, most_runs)
    while _is_poor(forward, best) and len(forward.runs) < most_runs:
        starts = random.uniform(0.1, 0.9, (10 * len(best.point), len(best.point))).round(6)
        gaps = cdist(starts, forward.log_space.points(forward.runs.samples()[0])).min(axis=1)
        starts = starts[np.argsort(gaps)[-2:]]
        if np.isnan(forward.readings(starts)).all():
            break
        other = _over_ridges(forward, descend(forward, starts, most_runs), most_runs)
        ratio = _distance(forward, other.readings) / _distance(forward, best.readings)
        best = other if ratio < 1 else best
        if ratio > _BETTER:
            break
    return best


def _over_ridges(forward: Forward, fit: Tangent, most_runs: int) -> Tangent:
    """Leap along each of the parameters that matter most, and descend again from any leap that fits better.

    Where a law's moduli meet a cap or a floor, the misfit has ridges that a descent does not cross.
    """
    while _is_poor(forward, fit) and len(forward.runs) < most_runs:
        chief = np.argsort(-np.linalg.norm(fit.slopes / fit.noise[:, None], axis=0))[:_LEAPING]
        steps = _LEAP * np.eye(len(fit.point))[chief]
        leaps = (fit.point + np.vstack([steps, -steps])).clip(0, 1).round(6)
        if not _distance(forward, forward.readings(leaps)).min() < _BETTER * _distance(forward, fit.readings):
            break
        fit = descend(forward, leaps, most_runs)
    return fit
