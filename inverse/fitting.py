"""Least squares on a quick model, and what the slopes at its answer tell."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import qmc

from damwright.inputs.quantities import Array
from damwright.inverse.space import Model, Space
from damwright.inverse.spreads import Prior

WIDTH_95 = 2 * 1.96  # of a normal distribution, in standard deviations
UNIFORM_DEVIATION = 12**-0.5  # of a uniform distribution on the unit interval
_STARTS = 3  # from the best of a sample, and as many from anywhere
_RIVAL = 9.0  # a fit within this much of the least chi-squared cannot be ruled out
_FAILED = 1e6  # the residual where the model fails
_DIFFERENCE = 1e-4


def slopes(model: Model, point: Array) -> Array:
    """The Jacobian (outputs, parameters), by differences that stay in the cube."""
    steps = _DIFFERENCE * np.eye(len(point))
    above, below = (point + steps).clip(0, 1), (point - steps).clip(0, 1)
    high, low = np.split(model(np.vstack([above, below])), 2)
    return np.asarray((high - low).T / (above - below).diagonal())


@dataclass(frozen=True, eq=False)
class Priors:
    """What is believed of the parameters before the readings are seen."""

    space: Space
    given: Mapping[str, Prior]

    def __call__(self, points: Array) -> Array:
        """How far the points are from each given prior's value, in standard deviations: (count, priors)."""
        if not self.given:
            return points[:, :0]
        values = dict(zip(self.space.names, self.space.values(points).T, strict=True))
        return np.column_stack([prior.deviations(values[name]) for name, prior in self.given.items()])

    def log_jacobian(self, points: Array) -> Array:
        """From the cube to the values, for the parameters that have no prior of their own."""
        return self.space.log_uniform_density(np.where([name in self.given for name in self.space.names], 0.0, points))

    def log_density(self, points: Array) -> Array:
        """In the cube, up to a constant. A lognormal prior is normal there, and so has no Jacobian."""
        lognormal = [name in self.given and self.given[name].relative for name in self.space.names]
        jacobian = self.space.log_uniform_density(np.where(lognormal, 0.0, points))
        return np.asarray(jacobian - 0.5 * (self(points) ** 2).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Misfit:
    """A `Model` of independent residuals of variance 1: those of the readings, and then those of the priors."""

    model: Model
    observed: Array
    standardised: Callable[[Array], Array]
    priors: Priors

    def residuals(self, points: Array) -> Array:
        found = self.model(points) - self.observed
        return np.where(np.isfinite(found), found, _FAILED * (1 + np.abs(self.observed).max()))

    def __call__(self, points: Array) -> Array:
        return np.hstack([self.standardised(self.residuals(points)), self.priors(points)])

    def squares(self, points: Array) -> Array:
        return np.asarray((self(points) ** 2).sum(axis=1))

    def fits(self, start: Array, random: np.random.Generator, tolerance: float = 1e-14) -> Array:
        """The point of least misfit, then any others that fit nearly as well but lie beyond a ridge from it."""
        starts = qmc.LatinHypercube(len(start), rng=random).random(20 * len(start))
        starts = np.vstack([start, starts[np.argsort(self.squares(starts))[:_STARTS]], starts[:_STARTS]])
        found = np.array([minimise(self, each, tolerance) for each in starts])
        kept, *others = found[np.argsort(self.squares(found).round(6), kind="stable"), None]
        ceiling = self.squares(kept)[0] + _RIVAL
        for other in others:
            if self.squares(other)[0] < ceiling and (self.squares((kept + other) / 2) > ceiling).all():
                kept = np.vstack([kept, other])
        return np.asarray(kept)


def minimise(residuals: Model, start: Array, tolerance: float = 1e-14, reach: float = 1.0) -> Array:
    """The least sum of squares within the cube, and within `reach` of the start along every axis."""

    # SciPy's first step is as long as the start is far from the origin, so the cube is moved away from that.
    def at(shifted: Array) -> Array:
        return np.asarray(residuals(shifted[None] - 1)[0])

    def jacobian(shifted: Array) -> Array:
        return slopes(residuals, shifted - 1)

    low, high = 1 + (start - reach).clip(min=0), 1 + (start + reach).clip(max=1)
    inside = (1 + start).clip(low + 1e-3 * reach, high - 1e-3 * reach)  # from a bound, it would hardly move
    xtol = min(tolerance, 1e-8)
    found = least_squares(at, inside, jacobian, (low, high), ftol=tolerance, xtol=xtol, gtol=1e-12, max_nfev=200)
    return np.asarray(found.x - 1)


def covariance(jacobian: Array, bounded: bool = True) -> Array:
    """The linearised covariance, for a Jacobian of residuals; unless `bounded`, with no help from the bounds."""
    count = jacobian.shape[1]
    _, strengths, directions = np.linalg.svd(np.vstack([jacobian, np.zeros((count, count))]), full_matrices=False)
    strengths[strengths < 1e-8 * strengths.max(initial=0)] = 0  # all that differences can tell from zero
    return np.asarray(directions.T / (strengths**2 + (UNIFORM_DEVIATION**-2 if bounded else 1e-8)) @ directions)


def deviations(jacobian: Array, bounded: bool = True) -> Array:
    return np.asarray(np.sqrt(covariance(jacobian, bounded).diagonal()))


def correlation(matrix: Array) -> Array:
    return np.asarray(matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal())))


def robust_errors(residuals: Array, noise: Array) -> Array:
    """Errors as large as most of these residuals, and larger for those that stand out: Cauchy's weights."""
    scale = noise * max(1.0, 1.4826 * float(np.median(np.abs(residuals) / noise)))
    return np.asarray(np.hypot(scale, residuals / 3))
