"""The likelihood of readings that a model cannot fit to their noise.

A residual is the sum of three normal errors:

- the reading's stated noise, and any scatter of known size;
- a misfit of unknown size, which grows with the reading, and which persists from one reading of a gauge to the next;
- a few known patterns, such as the mesh's error, each times an unknown factor of variance 1.

The factors are integrated out exactly, and the misfit's size on a grid.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from damwright.inputs.quantities import Array, Indices, Mask

# The misfit over a reading's amplitude. Before the readings are seen it is as likely to be 0 as not.
SIZES = np.append(0.0, np.geomspace(5e-4, 2.0, 32))
LOG_PRIOR = np.log(np.append(0.5, np.full(len(SIZES) - 1, 0.5 / (len(SIZES) - 1))))
_UNSTEADY = 0.04  # of the variance of `scatter`, added to each reading on its own
_NEGLIGIBLE = 12.0  # a size that is this much less probable than the best, in logarithms, is dropped


class Shape(NamedTuple):
    """Of the misfit along one series."""

    decay: float  # two readings correlate by exp(-decay * their distance in time over the series' length)
    scale_share: float  # of its variance, which is in proportion to the reading; the rest is an offset


_INDEPENDENT = Shape(1e6, 0.5)
_FADING = (Shape(15, 0.5), Shape(2, 0.5))
_LASTING = (Shape(0.3, 0.5), Shape(0.03, 0.5), Shape(0.003, 1.0), Shape(0.003, 0.0))
_FEWEST_SERIES = 4  # to show the size of a lasting misfit; with fewer, it would only free their levels


@dataclass(frozen=True, eq=False)
class Errors:
    """What is known of the errors of the readings."""

    noise: Array  # (readings,): standard deviations
    computed: Array  # (readings,)
    typical: float  # the RMS of the readings
    gauge: Indices  # (readings,): the number of each one's gauge
    series: list[Indices]  # the readings of one quantity at one gauge
    times: Array
    kept: Mask  # the readings that are fitted
    scatter: Array  # (readings, any): errors of known size, each with a factor of its own in every series

    def amplitude(self, computed: Array) -> Array:
        """The standard deviation of a misfit of size 1, if half its variance is a wrong scale and half an offset."""
        return np.asarray(np.sqrt((computed**2 + self.typical**2) / 2))

    def without(self, readings: Indices) -> "Errors":
        kept = self.kept.copy()
        kept[readings] = False
        return replace(self, kept=kept)


@dataclass(frozen=True, eq=False)
class Whitening:
    """`matrix` makes noise and misfit independent from row to row, with variances 1 + size^2 `gains`.

    It mixes only the readings of one series. The rows of readings that are not kept are zero.
    """

    matrix: sparse.csr_array | Array
    gains: Array
    correlation: float | None  # of the misfit of two successive readings: the median over all series

    @classmethod
    def of(cls, errors: Errors, shape: Shape) -> "Whitening":
        count = len(errors.noise)
        gains = np.zeros(count)
        entries: list[tuple[Array, Indices, Indices]] = []
        successive: list[float] = []
        for series in errors.series:
            rows = series[errors.kept[series]]
            times = errors.times[rows] / (np.ptp(errors.times[series]) or 1.0)
            correlation = np.exp(-shape.decay * np.abs(times[:, None] - times))
            scales = np.outer(errors.computed[rows], errors.computed[rows])
            sizes = shape.scale_share * scales + (1 - shape.scale_share) * errors.typical**2
            known = errors.scatter[rows] @ errors.scatter[rows].T
            known += np.diag(errors.noise[rows] ** 2 + _UNSTEADY * known.diagonal())
            root = np.linalg.inv(np.linalg.cholesky(known))
            gains[rows], axes = np.linalg.eigh(root @ (correlation * sizes) @ root.T)
            entries.append(((axes.T @ root).ravel(), rows.repeat(len(rows)), np.tile(rows, len(rows))))
            successive += np.exp(-shape.decay * np.diff(np.sort(times))).tolist()
        values, down, across = (np.concatenate(part) for part in zip(*entries, strict=True))
        matrix = sparse.csr_array((values, (down, across)), shape=(count, count))
        dense = count < 100 or matrix.nnz > count**2 / 20
        typical = float(np.median(successive)) if successive else None
        return cls(matrix.toarray() if dense else matrix, gains.clip(min=0), typical)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """For residuals of shape (count, readings)."""

    whitening: Whitening
    patterns: Array  # (readings, patterns)
    levels: Indices  # the places in `SIZES` of the sizes that are considered

    @cached_property
    def weights(self) -> Array:
        """(sizes, readings): one over the standard deviation of each whitened row."""
        return np.asarray((1 + SIZES[self.levels, None] ** 2 * self.whitening.gains) ** -0.5)

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        """The patterns' principal axes (sizes, readings, patterns), and the variance that they add along each."""
        columns = self.weights[:, :, None] * (self.whitening.matrix @ self.patterns)
        axes, strengths, _ = np.linalg.svd(columns, full_matrices=False)
        return axes, strengths**2

    @cached_property
    def explained(self) -> Array:
        """V (sizes, readings, patterns), where the precision of the weighted rows is I - V V'."""
        axes, variances = self._axes
        return np.asarray(axes * np.sqrt(variances / (1 + variances))[:, None, :])

    @cached_property
    def _log_scales(self) -> Array:
        logarithms = np.log(self.weights).sum(axis=1) - 0.5 * np.log1p(self._axes[1]).sum(axis=1)
        return np.asarray(LOG_PRIOR[self.levels] + logarithms)

    @cached_property
    def _projection(self) -> Array:
        columns = (self.explained * self.weights[:, :, None]).swapaxes(0, 1)
        return columns.reshape(len(columns), -1)

    def rows(self, residuals: Array) -> Array:
        return np.asarray((self.whitening.matrix @ residuals.T).T)

    def log_joint(self, residuals: Array) -> Array:
        """(count, sizes): the logarithm of the density of the residuals and each size, up to a constant."""
        rows = self.rows(residuals)
        explained = (rows @ self._projection).reshape(len(rows), len(self.levels), -1)
        squares = rows**2 @ self.weights.T**2 - (explained**2).sum(axis=2)
        return np.asarray(self._log_scales - 0.5 * squares)

    def __call__(self, residuals: Array) -> Array:
        """The log-likelihood (count,), up to a constant."""
        return np.asarray(np.logaddexp.reduce(self.log_joint(residuals), axis=1))

    def standardised(self, residuals: Array) -> Array:
        """Residuals that are independent and of variance 1, if the misfit has the first of the sizes."""
        axes, variances = (part[0] for part in self._axes)
        rows = self.rows(residuals) * self.weights[0]
        return np.asarray(rows - (rows @ axes * (1 - (1 + variances) ** -0.5)) @ axes.T)

    def factors(self, residuals: Array, random: np.random.Generator) -> Array:
        """A draw (count, patterns) of the factors that cancel each row of residuals, at the first of the sizes."""
        columns = self.weights[0, :, None] * (self.whitening.matrix @ self.patterns)
        covariance = np.linalg.inv(np.eye(columns.shape[1]) + columns.T @ columns)
        means = -(self.rows(residuals) * self.weights[0]) @ columns @ covariance
        return np.asarray(means + random.multivariate_normal(0 * means[0], covariance, len(means), method="eigh"))


def infer(errors: Errors, residuals: Array, free: Array, patterns: Array) -> Likelihood:
    """The likelihood with the most probable shape of misfit, and with the probable sizes: their median first.

    `free` (readings, parameters) is what a standard deviation of each parameter's prior does to the readings.
    """
    every = np.arange(len(SIZES))
    whitenings = [Whitening.of(errors, shape) for shape in possible_shapes(errors)]
    evidence = np.array(
        [Likelihood(each, np.hstack([free, patterns]), every).log_joint(residuals[None])[0] for each in whitenings]
    )
    best = int(logsumexp(evidence, axis=1).argmax())
    chances = np.exp(evidence[best] - logsumexp(evidence[best]))
    median = int(np.searchsorted(chances.cumsum(), 0.5))
    others = every[(evidence[best] > evidence[best].max() - _NEGLIGIBLE) & (every != median)]
    return Likelihood(whitenings[best], patterns, np.append(median, others))


def possible_shapes(errors: Errors) -> tuple[Shape, ...]:
    if all(len(series) == 1 for series in errors.series):
        return (_INDEPENDENT,)
    return (_INDEPENDENT, *_FADING, *(_LASTING if len(errors.series) >= _FEWEST_SERIES else ()))
