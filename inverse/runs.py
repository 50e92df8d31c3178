"""Runs of a problem's function, and of its variations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Array
from damwright.inverse.batches import Batches, Failure, Job, attempt
from damwright.inverse.problem import Function, Problem, Variation

_REPEATABLE = 1e-4  # of the largest output
_LISTED = 100


@dataclass(frozen=True, eq=False)
class _Functions:
    """A job is the parameters' values, and then the label of a variation if it is of one."""

    main: Function
    variations: Mapping[str, Function]

    def __call__(self, job: Job) -> list[float]:
        function, values = (self.variations[job[-1]], job[:-1]) if isinstance(job[-1], str) else (self.main, job)
        outputs = np.array(function(np.array(values)), dtype=float).ravel()
        if not np.isfinite(outputs).all():
            raise ValueError("the outputs are not all finite")
        return list(outputs.tolist())


class Runs(Batches):
    """Takes values (count, parameters) to outputs (count, outputs), with a row of NaN for a run that failed."""

    def __init__(self, problem: Problem, readings: int, journal: Path | None, on_run: Callable[[int], None]) -> None:
        variations = [each for variation in problem.variations for each in (variation, variation.base) if each]
        self._functions = _Functions(problem.function, {each.label: each.function for each in variations})
        self._readings = readings
        self._parameters = len(problem.bounds)
        super().__init__(self._functions, journal, on_run)
        self._check_journal()

    def _check_journal(self) -> None:
        """Nothing but running it shows that a function is the one that made the journal."""
        for job in [job for job in self.stored if not isinstance(job[-1], str)][:1]:
            stored = np.array(self.stored[job])
            found = attempt(self._functions, job)[1] if len(job) == self._parameters else []
            alike = not isinstance(found, Failure) and len(found) == len(stored)
            if not (alike and np.allclose(found, stored, rtol=0, atol=_REPEATABLE * np.abs(stored).max())):
                raise InputError("its runs are of another function", "Delete it, or name another.", file=self._journal)

    def __call__(self, values: Array) -> Array:
        return self._outputs([_job(row) for row in values])

    def varied(self, values: Array, variations: Sequence[Variation | None]) -> Array:
        """The outputs of each variation at one set of values. None stands for the problem's own function."""
        return self._outputs([_job(values, variation) for variation in variations])

    def _outputs(self, jobs: list[Job]) -> Array:
        self.run(jobs)
        count = max(map(len, self.finished.values()), default=self._readings)
        self._check_count(count)
        return np.array([self.finished.get(job, np.full(count, np.nan)) for job in jobs])

    def unrecorded(self, values: Array) -> Array:
        """The readings of a quick function, which is called too often to keep more than its first failures."""
        readings = np.full((len(values), self._readings), np.nan)
        for row, job in zip(readings, map(tuple, values.tolist()), strict=True):
            outcome = attempt(self._functions, job)[1]
            if not isinstance(outcome, Failure):
                self._check_count(len(outcome))
                row[:] = outcome[: self._readings]
            elif len(self.failed) < _LISTED:
                self.failed[job] = outcome.cause
        return readings

    def cause(self, values: Array, variation: Variation | None = None) -> str | None:
        """Why this run failed, if it did."""
        return self.failed.get(_job(values, variation))

    def failures(self) -> Iterator[tuple[Array, str]]:
        """The values and the cause of each failed run of the problem's own function."""
        return ((np.array(job), cause) for job, cause in self.failed.items() if not isinstance(job[-1], str))

    def samples(self) -> tuple[Array, Array]:
        """The values and outputs of all finished runs of the problem's own function."""
        jobs = [job for job in self.finished if not isinstance(job[-1], str)]
        return np.array(jobs), np.array([self.finished[job] for job in jobs])

    def _check_count(self, outputs: int) -> None:
        if outputs < self._readings:
            cause = f"the function returns {outputs} values for {self._readings} readings"
            raise InputError(cause, "Return one for each reading, in their order.", place="observations")


def _job(values: Array, variation: Variation | None = None) -> Job:
    """Rounding keeps the last digit's noise from making a run new."""
    rounded = tuple(float(f"{value:.12g}") for value in values)
    return rounded if variation is None else (*rounded, variation.label)
