"""The best fit on a quick model, together with all that is inferred of the readings' errors."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from damwright.inputs.quantities import Array, Mask
from damwright.inverse.fitting import UNIFORM_DEVIATION, Misfit, minimise, slopes
from damwright.inverse.forward import Forward
from damwright.inverse.likelihood import SIZES, Errors, Likelihood, infer
from damwright.inverse.model_error import ModelError
from damwright.inverse.space import Model
from damwright.inverse.suspects import Suspect, find_suspects

AT_BOUND = 0.005  # of the range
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
    suspects: list[Suspect]
    kept: Mask  # the readings that are fitted
    model_error: ModelError
    all_outputs: Model
    converged: bool = True
    surrogate_error: float | None = None  # RMS, on the last runs before it had seen them


def fit_all(forward: Forward, model: Model, all_outputs: Model, start: Array, error: ModelError) -> Fits:
    """`start` is a good fit, that no outlier has pulled far."""
    patterns = error.patterns[: len(forward.observed)]
    [computed] = model(start[None])
    errors = forward.known_errors(computed)
    suspects = find_suspects(errors, computed - forward.observed, np.hstack([_free(model, start), patterns]))
    if not forward.settings.keep_suspects:
        for suspect in suspects:
            errors = errors.without(suspect.readings)

    narrow = _fit(forward, model, start, errors, patterns[:, :0])
    best, *rivals = narrow.misfit.fits(narrow.best, forward.random("starts"), _tolerance(forward))
    if narrow.misfit.squares(best[None]) < narrow.misfit.squares(narrow.points) - AS_GOOD:
        narrow = _fit(forward, model, best, errors, patterns[:, :0])
        best = narrow.best
    narrow = replace(narrow, points=np.array([best, *rivals]))
    wide = narrow
    if patterns.size:
        wide = _fit(forward, model, best, errors, patterns)
        wide = replace(wide, points=np.array([wide.best, *(minimise(wide.misfit, each, 1e-5) for each in rivals)]))
    return Fits(narrow, wide, suspects, errors.kept, error, all_outputs)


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
