"""The best fit on a quick model, together with all that is inferred of the readings' errors."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from damwright.inputs.quantities import Array, Mask
from damwright.inverse.fitting import UNIFORM_DEVIATION, Misfit, minimise, robust_errors, slopes
from damwright.inverse.forward import Forward
from damwright.inverse.likelihood import SIZES, Errors, Likelihood, infer
from damwright.inverse.model_error import ModelError
from damwright.inverse.space import Model
from damwright.inverse.suspects import Suspect, find_suspects

AT_BOUND = 0.005  # of the range
_REWEIGHTINGS = 5
_FAULT = 0.2  # the intervals allow a doubtful gauge to read wrong by this share
AS_GOOD = 0.5  # fits whose chi-squared differ by less than this


@dataclass(frozen=True, eq=False)
class Fit:
    """A best point, with any rivals, under one likelihood."""

    misfit: Misfit
    likelihood: Likelihood
    points: Array  # (fits, parameters)

    @property
    def best(self) -> Array:
        return np.asarray(self.points[0])

    @property
    def misfit_size(self) -> float:
        return float(SIZES[self.likelihood.levels[0]])

    @cached_property
    def jacobian(self) -> Array:
        """Of the standardised residuals, at the best point."""
        return slopes(self.misfit, self.best)

    def under(self, likelihood: Likelihood) -> "Fit":
        """The same points, under another likelihood."""
        return Fit(replace(self.misfit, standardised=likelihood.standardised), likelihood, self.points)

    def with_patterns(self, patterns: Array) -> "Fit":
        return self.under(replace(self.likelihood, patterns=np.hstack([self.likelihood.patterns, patterns])))


@dataclass(frozen=True, eq=False)
class Fits:
    narrow: Fit  # from the readings alone, on the model as it is
    wide: Fit  # allowing for the model's own error; the same as `narrow` if none is known
    robust_point: Array
    suspects: list[Suspect]
    kept: Mask  # the readings that are fitted
    model_error: ModelError
    all_outputs: Model
    converged: bool = True
    surrogate_error: float | None = None  # RMS, on the last runs before it had seen them


def fit_all(forward: Forward, model: Model, all_outputs: Model, start: Array, error: ModelError) -> Fits:
    """Gauges are judged at a fit near `start` that no outlier can pull far."""
    start = robust_point(forward, model, start)
    patterns = error.patterns[: len(forward.observed)]
    [computed] = model(start[None])
    errors = forward.known_errors(computed)
    loose = replace(errors, scatter=error.scatter[: len(computed)])
    suspects, doubted = find_suspects(loose, computed - forward.observed, np.hstack([_free(model, start), patterns]))
    if not forward.settings.keep_suspects:
        for suspect in suspects:
            errors = errors.without(suspect.readings)

    narrow = _with_rivals(forward, model, start, errors, patterns[:, :0])
    wide = narrow
    if patterns.size:
        faults = [_FAULT * computed * np.isin(np.arange(len(computed)), each.readings) for each in doubted]
        patterns = np.column_stack([patterns, *faults])
        wide = _with_rivals(forward, model, narrow.best, replace(loose, kept=errors.kept), patterns)
    return Fits(narrow, wide, start, suspects, errors.kept, error, all_outputs)


def robust_point(forward: Forward, model: Model, point: Array) -> Array:
    """By reweighted least squares."""
    for _ in range(_REWEIGHTINGS):
        errors = robust_errors(model(point[None])[0] - forward.observed, forward.errors)
        point = minimise(forward.misfit(model, errors), point, 1e-4)
    return point


def _with_rivals(forward: Forward, model: Model, start: Array, errors: Errors, patterns: Array) -> Fit:
    fit = _fit(forward, model, start, errors, patterns)
    points = fit.misfit.fits(fit.best, forward.random("starts"), _tolerance(forward))
    if fit.misfit.squares(points)[0] < fit.misfit.squares(fit.points)[0] - AS_GOOD:
        fit = _fit(forward, model, points[0], errors, patterns)
        points[0] = fit.best
    return replace(fit, points=points)


def _tolerance(forward: Forward) -> float:
    return 1e-14 if forward.problem.cheap else 1e-5


def _free(model: Model, point: Array) -> Array:
    """What a standard deviation of each parameter within its bounds does to the readings."""
    return UNIFORM_DEVIATION * np.nan_to_num(slopes(model, point))


def _fit(forward: Forward, model: Model, point: Array, errors: Errors, patterns: Array) -> Fit:
    """Infer the misfit at a point, and move the point to fit under it, until the misfit stays the same."""
    levels: list[int] = []
    while True:
        inside = np.abs(point - 0.5) < 0.5 - AT_BOUND  # a parameter on its bound can take up no more of the misfit
        likelihood = infer(errors, model(point[None])[0] - forward.observed, _free(model, point) * inside, patterns)
        misfit = Misfit(model, forward.observed, likelihood.standardised, forward.priors)
        point = minimise(misfit, point, _tolerance(forward))
        if likelihood.levels[0] in levels:
            return Fit(misfit, likelihood, point[None])
        levels.append(likelihood.levels[0])
