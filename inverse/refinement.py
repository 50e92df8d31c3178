"""A surrogate where the posterior lies: batches of runs are added there until it foretells them well enough."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from damwright.inputs.quantities import Array
from damwright.inverse.fit import AS_GOOD, Fit, Fits, fit_all
from damwright.inverse.fitting import UNIFORM_DEVIATION, deviations, minimise
from damwright.inverse.forward import Forward
from damwright.inverse.model_error import ModelError
from damwright.inverse.surrogate import Surrogate

_BATCH = 4  # fixed, so that the answer does not depend on the number of workers
_DRAWS = 6
_SCOUTING = 4.0  # one run of each batch goes where the posterior would reach if the errors were this much larger
# The surrogate's error may widen an interval by the first of these factors. A model that is wrinkled on the scale of
# its posterior, as a seismic one can be, never gets there: so each further batch allows more, up to the second.
_WIDENING, _MOST_WIDENING = 1.15, 2.0
_CONCESSION = 0.04


def refine(forward: Forward, start: Array, error: ModelError, most_runs: int) -> Fits:
    """The fits allow for the surrogate's error on the last third of the batches, as it was before it had seen them."""

    def refitted(point: Array) -> Fits:
        values, outputs = forward.runs.samples()
        surrogate = Surrogate(forward.log_space.points(values), outputs, forward.errors)
        return fit_all(forward, surrogate, surrogate.all_outputs, point, error)

    random = forward.random("refinement")
    fits = refitted(start)
    misses: list[Array] = []
    while len(forward.runs) + _BATCH <= most_runs:
        batch = _batch(forward, fits, random)
        misses.append(forward.readings(batch) - fits.narrow.misfit.model(batch))
        earlier, fits = fits, refitted(fits.robust_point)
        recent = np.array(misses[-max(2, len(misses) // 3) :])
        near, far = _patterns(recent[:, :2]), _patterns(recent[:, 1:3])
        if len(misses) < 2 or not (near.size and far.size):
            continue
        narrow, wide = fits.narrow.with_patterns(near), fits.wide.with_patterns(far)
        widening = max(_widening(fits.narrow, narrow), _widening(fits.wide, wide), _drift(earlier, fits))
        further = len(misses) - 2
        accurate = widening <= min(_WIDENING + _CONCESSION * further, _MOST_WIDENING)
        # A typical sample of the posterior is worse than its best fit by the number of parameters.
        attained = _promise(forward, fits.narrow) <= min(AS_GOOD * (1 + further), len(start))
        if accurate and attained:
            size = float(np.sqrt(np.mean((far**2).sum(axis=1))))
            return replace(fits, narrow=narrow, wide=wide, surrogate_error=size)
    return replace(fits, converged=False)


def _batch(forward: Forward, fits: Fits, random: np.random.Generator) -> Array:
    """The best fit; a rival or a plausible fit; the same given the model's error; and a scout.

    Among the candidates for each, the one farthest from all runs is the hardest test.
    """
    known = forward.log_space.points(forward.runs.samples()[0])
    chosen = [fits.narrow.best]
    for candidates in (
        np.vstack([fits.narrow.points, _draws(fits.narrow, 1.0, random)]),
        np.vstack([fits.wide.points, fits.robust_point, _draws(fits.wide, 1.0, random)]),
        _draws(fits.wide, _SCOUTING, random),
    ):
        chosen.append(candidates[cdist(candidates, np.vstack([known, *chosen])).min(axis=1).argmax()])
    return np.round(chosen, 6)


def _draws(fit: Fit, looseness: float, random: np.random.Generator) -> Array:
    """Rough samples of the posterior: fits to disturbed readings, each drawn weakly towards a random point."""

    def draw(start: Array) -> Array:
        noise = random.standard_normal(len(fit.jacobian))
        anchor = random.random(len(start))

        def disturbed(points: Array) -> Array:
            return np.hstack([fit.misfit(points) / looseness + noise, (points - anchor) / UNIFORM_DEVIATION])

        return minimise(disturbed, start, 1e-3)

    return np.array([draw(fit.points[number % len(fit.points)]) for number in range(_DRAWS)])


def _patterns(misses: Array) -> Array:
    """(readings, runs), which together have the mean variance of the misses of those runs that did not fail."""
    misses = misses[np.isfinite(misses).all(axis=-1)]
    return np.asarray(misses.T / np.sqrt(max(len(misses), 1)))


def real_squares(forward: Forward, fit: Fit) -> tuple[Array, Array]:
    """The points of all runs so far, and the chi-squared of each by the model itself."""
    values, outputs = forward.runs.samples()
    points = forward.log_space.points(values)
    return points, replace(fit.misfit, model=lambda _: outputs[:, : len(forward.observed)]).squares(points)


def _promise(forward: Forward, fit: Fit) -> float:
    """How much better than any run the surrogate's best fit claims to be."""
    return float(real_squares(forward, fit)[1].min() - fit.misfit.squares(fit.points)[0])


def _widening(plain: Fit, allowing: Fit) -> float:
    return float((deviations(allowing.jacobian) / deviations(plain.jacobian)).max())


def _drift(earlier: Fits, later: Fits) -> float:
    """The widening that would cover how far the last batch moved any fit, or how far a new rival is from the old."""
    moves = []
    for old, new in ((earlier.narrow, later.narrow), (earlier.wide, later.wide)):
        distances = np.abs(new.points[:, None] - old.points) / deviations(new.jacobian, bounded=False)
        moves.append(distances.max(axis=2).min(axis=1).max())
    return float(np.hypot(1, max(moves) / 2))
