"""The forward model as the methods see it: real runs, and the networks' samples."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path

import numpy as np

from damwright.inputs.errors import ConvergenceError
from damwright.inputs.quantities import Array
from damwright.inverse import designs
from damwright.inverse.fitting import Misfit, Priors
from damwright.inverse.likelihood import Errors
from damwright.inverse.patterns import Samples
from damwright.inverse.problem import Problem, check_priors
from damwright.inverse.runs import Runs
from damwright.inverse.settings import StudySettings
from damwright.inverse.space import Model, Space
from damwright.inverse.surrogate import Surrogate

# Readings free of noise are taken to be this exact, as a share of the largest: by the model, or by a surrogate.
_EXACT, _NEARLY_EXACT = 1e-6, 1e-3


class Forward:
    """Designs, sensitivities and networks work in `space`; least squares and the posterior in `log_space`."""

    def __init__(
        self, problem: Problem, settings: StudySettings, journal: Path | None, on_run: Callable[[int], None]
    ) -> None:
        self.problem = problem
        self.settings = settings
        self.space = Space(problem.bounds)
        self.log_space = Space(problem.bounds, logarithmic=True)
        check_priors(problem.priors, problem.bounds)
        self.priors = Priors(self.log_space, problem.priors)
        self.observed, self.noise = problem.readings()
        self.runs = Runs(problem, len(self.observed), journal, on_run)
        least = (_EXACT if problem.cheap else _NEARLY_EXACT) * (np.abs(self.observed).max() or 1.0)
        self.errors = self.noise if self.noise.any() else np.full(len(self.observed), least)
        self.given = np.array([(problem.start or {}).get(name, np.nan) for name in self.space.names])
        self.start = self.log_space.points(self.given.clip(self.space.low, self.space.high))  # NaN where none is given
        self.gauges = list(dict.fromkeys(map(problem.gauge, range(len(self.observed)))))

    def random(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that one method's answer does not depend on the others'."""
        return np.random.default_rng([self.settings.seed, zlib.crc32(purpose.encode())])

    def exact(self, points: Array) -> Array:
        """The readings by the model itself, at points of `space`; NaN where it fails."""
        return self._readings(self.space.values(points))

    def readings(self, points: Array) -> Array:
        """Likewise at points of `log_space`."""
        return self._readings(self.log_space.values(points))

    def _readings(self, values: Array) -> Array:
        if callable(cheap := self.problem.cheap):
            return cheap(values)
        return self.runs.unrecorded(values) if cheap else self.runs(values)[:, : len(self.observed)]

    def misfit(self, model: Model, errors: Array) -> Misfit:
        """For independent errors."""
        return Misfit(model, self.observed, lambda residuals: residuals / errors, self.priors)

    def known_errors(self, computed: Array) -> Errors:
        problem, count = self.problem, len(self.observed)
        numbers = {name: number for number, name in enumerate(self.gauges)}
        gauge = np.array([numbers[problem.gauge(reading)] for reading in range(count)])
        series: dict[Hashable, list[int]] = defaultdict(list)
        for reading in range(count):
            series[gauge[reading], problem.series[reading] if len(problem.series) else None].append(reading)
        typical = float(np.sqrt(np.mean(self.observed**2)))
        times = np.array(problem.times if len(problem.times) else range(count), dtype=float)
        groups = [np.array(readings) for readings in series.values()]
        return Errors(self.errors, computed, typical, gauge, groups, times, np.ones(count, bool), np.zeros((count, 0)))

    @cached_property
    def sets(self) -> dict[str, Samples]:
        """The training, validation and test samples, less those that failed."""
        settings, count, random = self.settings, len(self.space), self.random("design")
        design = designs.latin_hypercube if settings.design == "latin-hypercube" else designs.composite_and_orthogonal
        points = {
            "training": design(count, settings.training or max(30, round(22.5 * count)), random),
            "validation": random.random((settings.validation or max(6, round(1.5 * count)), count)),
            "test": random.random((settings.test, count)),
        }
        readings = np.split(self.exact(np.vstack(list(points.values()))), np.cumsum([*map(len, points.values())])[:-1])
        sets = {}
        for (name, chosen), found in zip(points.items(), readings, strict=True):
            sound = np.isfinite(found).all(axis=1)
            self.require(sound.sum() >= len(found) / 3, f"the {name} samples")
            sets[name] = Samples(chosen[sound], found[sound])
        return sets

    def everywhere(self) -> Model:
        """The readings, quickly, over all of `space`. A surrogate for that is fitted to the training samples."""
        if self.problem.cheap:
            return self.exact
        return Surrogate(self.sets["training"].points, self.sets["training"].readings, self.errors)

    def require(self, enough: object, what: str) -> None:
        if not enough:
            cause = next(iter(self.runs.failed.values()), "the outputs are not all finite")
            raise ConvergenceError(f"back-analysis: too many of {what} failed. Narrow the bounds. The first: {cause}")
