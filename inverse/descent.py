"""The search for the best fit on the costly model itself: Gauss-Newton steps within a trust region."""

from dataclasses import dataclass, replace

import numpy as np

from damwright.inputs.quantities import Array
from damwright.inverse.fitting import UNIFORM_DEVIATION, minimise, robust_errors
from damwright.inverse.forward import Forward

_DIFFERENCE = 0.02  # of each parameter's range: well above the solvers' tolerances
_FIRST_REACH, _LEAST_REACH = 0.5, 0.01
_STEPS = 4  # on one Jacobian, which Broyden's rule corrects after each
_FASTEST = 6.0  # the logarithm of the most that the readings are taken to grow across a parameter's range
_CLOSE = 2e-3  # of the readings' size: the surrogate takes the fit on from there


@dataclass(frozen=True, eq=False)
class Tangent:
    """The readings near a point. Their common size follows a power law, and their pattern a straight line."""

    point: Array
    readings: Array
    slopes: Array  # (readings, parameters)
    noise: Array

    @property
    def _growth(self) -> Array:
        """The slopes of the logarithm of the readings' common size."""
        weighted = self.readings / self.noise**2
        rates = weighted @ self.slopes / (weighted @ self.readings + 1e-300)
        return np.asarray(rates if np.abs(rates).max() < _FASTEST else 0 * rates)

    def __call__(self, points: Array) -> Array:
        steps, growth = points - self.point, self._growth
        pattern = self.readings + steps @ (self.slopes - np.outer(self.readings, growth)).T
        return np.asarray(np.exp(steps @ growth)[:, None] * pattern)

    def through(self, point: Array, readings: Array) -> "Tangent":
        """With the least change of its slopes that takes it through another run."""
        step = point - self.point
        miss = (readings - self(point[None])[0]) / np.exp(step @ self._growth)
        return replace(self, slopes=self.slopes + np.outer(miss, step) / (step @ step))

    def moved(self, point: Array, readings: Array) -> "Tangent":
        """To a run that it goes through."""
        step, growth = point - self.point, self._growth
        own = np.exp(step @ growth) * (self.slopes - np.outer(self.readings, growth))
        return Tangent(point, readings, own + np.outer(readings, growth), self.noise)


def descend(forward: Forward, starts: Array, most_runs: int) -> Tangent:
    """Go downhill from the best of `starts`, until a further step would gain less than the readings can tell."""
    observed = forward.observed
    noise = np.hypot(forward.errors, _CLOSE * np.sqrt(np.mean(observed**2)))
    found = forward.readings(starts)
    distances = np.nan_to_num((np.abs(found - observed) / noise).sum(axis=1), nan=np.inf)
    forward.require(np.isfinite(distances).any(), "the first runs")
    point, readings = starts[distances.argmin()], found[distances.argmin()]
    reach = _FIRST_REACH
    while True:
        tangent = Tangent(point, readings, _differences(forward, point, readings), noise)
        for step in range(_STEPS):
            errors = robust_errors(tangent.readings - observed, noise)
            trial, expected = _step(forward, tangent, errors, reach)
            if expected < 1 + len(point) or reach < _LEAST_REACH or len(forward.runs) >= most_runs:
                break
            [readings] = forward.readings(trial[None])
            length = float(np.abs(trial - tangent.point).max())
            if not np.isfinite(readings).all():
                reach = length / 2
                continue
            tangent = tangent.through(trial, readings)
            before, after = forward.misfit(tangent, errors).squares(np.array([tangent.point, trial]))
            if after < before:
                tangent = tangent.moved(trial, readings)
            gain = (before - after) / expected
            reach = length / 2 if gain < 0.25 else max(reach, 2 * length) if gain > 0.75 else reach
            if gain < 0.25 and step > 0:
                break
        fitted = np.mean(((tangent.readings - observed) / noise) ** 2) < 4
        near = np.abs(tangent.point - point).max() < 2 * _DIFFERENCE
        if fitted or near or len(forward.runs) + len(point) >= most_runs:
            return tangent
        point, readings = tangent.point, tangent.readings
        reach = max(reach, 10 * _LEAST_REACH)


def _differences(forward: Forward, point: Array, readings: Array) -> Array:
    """Steps go towards the middle of the cube, or the other way if the run fails."""
    steps = np.diag(np.where(point > 0.5, -_DIFFERENCE, _DIFFERENCE))
    found = forward.readings(point + steps)
    if (failed := ~np.isfinite(found).all(axis=1)).any():
        steps[failed] = (point - steps[failed]).clip(0, 1) - point
        found[failed] = forward.readings(point + steps[failed])
    forward.require(np.isfinite(found).all() and steps.diagonal().all(), "the runs near the best fit")
    return np.asarray((found - readings).T / steps.diagonal())


def _step(forward: Forward, tangent: Tangent, errors: Array, reach: float) -> tuple[Array, float]:
    """The next point, and the fall in chi-squared that is expected there."""
    misfit = forward.misfit(tangent, errors)

    def damped(points: Array) -> Array:  # so that a parameter that hardly matters stays where it is
        return np.hstack([misfit(points), (points - tangent.point) / UNIFORM_DEVIATION])

    trial = minimise(damped, tangent.point, 1e-8, reach).round(6)
    before, after = misfit.squares(np.array([tangent.point, trial]))
    return trial, float(before - after)
