"""Runs of a costly function: in parallel, never twice, and on record as they finish."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import joblib
import numpy as np

from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Array
from damwright.inverse.parcel import Function, Parcel
from damwright.inverse.space import Space

_REPEATABLE = 1e-4  # of the largest output
_LISTED = 100
Values = tuple[float, ...]


class Runs:
    """A `Model` that gives a row of NaN for a run that failed. `journal` is a file to resume from and add to."""

    def __init__(
        self, function: Function, space: Space, readings: int, journal: Path | None, on_run: Callable[[int], None]
    ) -> None:
        self._function, self._space, self._journal, self._on_run = Parcel(function), space, journal, on_run
        self._readings = readings
        self._known: dict[Values, Array] = {}
        self.finished: dict[Values, Array] = {}  # those that this study has asked for, in that order
        self.failed: dict[Values, str] = {}
        self.resumed = 0
        self.workers = 1
        if journal is not None and journal.exists():
            for line in journal.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line cut short by a kill is run again
                    values, outputs = json.loads(line)
                    self._known[tuple(values)] = np.array(outputs, dtype=float)
            self._check_journal()

    def _check_journal(self) -> None:
        """Nothing but running it shows that a function is the one that made the journal."""
        for values, stored in list(self._known.items())[:1]:
            found = _attempt(self._function, values)[1] if len(values) == len(self._space) else ""
            alike = not isinstance(found, str) and found.shape == stored.shape
            if not (alike and np.allclose(found, stored, rtol=0, atol=_REPEATABLE * np.abs(stored).max())):
                raise InputError("its runs are of another function", "Delete it, or name another.", file=self._journal)

    def __len__(self) -> int:
        return len(self.finished) + len(self.failed)

    def __call__(self, points: Array) -> Array:
        asked = self._rounded(points)
        new = [values for values in dict.fromkeys(asked) if values not in self.finished and values not in self.failed]
        waiting = [values for values in new if values not in self._known]
        self.resumed += len(new) - len(waiting)
        causes = {}
        parallel = joblib.Parallel(self.workers if len(waiting) > 1 else 1, return_as="generator_unordered")
        attempts = parallel(joblib.delayed(_attempt)(self._function, values) for values in waiting)
        for count, (values, outcome) in enumerate(attempts, start=len(self) + len(new) - len(waiting) + 1):
            if isinstance(outcome, str):
                causes[values] = outcome
            else:
                self._record(values, outcome)
            self._on_run(count)
        self.finished |= {values: self._known[values] for values in new if values not in causes}
        self.failed |= {values: causes[values] for values in new if values in causes}
        missing = np.full(max(map(len, self.finished.values()), default=self._readings), np.nan)
        return np.array([self.finished.get(values, missing) for values in asked])

    def unrecorded(self, points: Array) -> Array:
        """The readings of a quick function, which is called too often to keep more than its first failures."""
        readings = np.full((len(points), self._readings), np.nan)
        for row, values in zip(readings, self._space.values(points).tolist(), strict=True):
            if not isinstance(outcome := _attempt(self._function, tuple(values))[1], str):
                row[:] = self._checked(outcome)[: self._readings]
            elif len(self.failed) < _LISTED:
                self.failed[tuple(values)] = outcome
        return readings

    def cause(self, point: Array) -> str:
        """Why the run at this point failed."""
        return self.failed[self._rounded(point[None])[0]]

    def _rounded(self, points: Array) -> list[Values]:
        """Rounding keeps the last digit's noise from making a point new."""
        return [tuple(float(f"{value:.12g}") for value in row) for row in self._space.values(points)]

    def _checked(self, outputs: Array) -> Array:
        if len(outputs) < self._readings:
            cause = f"the function returns {len(outputs)} values for {self._readings} readings"
            raise InputError(cause, "Return one for each reading, in their order.", place="observations")
        return outputs

    def samples(self) -> tuple[Array, Array]:
        """The points and outputs of all finished runs."""
        return self._space.points(np.array(list(self.finished))), np.array(list(self.finished.values()))

    def _record(self, values: Values, outputs: Array) -> None:
        self._known[values] = self._checked(outputs)
        if self._journal is not None:
            self._journal.parent.mkdir(parents=True, exist_ok=True)
            with self._journal.open("a", encoding="ascii") as stream:
                stream.write("\n" + json.dumps([values, outputs.tolist()]))
                stream.flush()
                os.fsync(stream.fileno())

    @contextmanager
    def spread(self, workers: int | None, scheduler: str | None) -> Iterator[None]:
        """Run batches on this many processes (default: all cores), or on the Dask cluster at an address."""
        with ExitStack() as stack:
            if scheduler is not None:
                stack.enter_context(_client(scheduler))
                stack.enter_context(joblib.parallel_config("dask"))
            self.workers = -1 if scheduler or workers is None else workers
            yield


def _attempt(function: Function, values: Values) -> tuple[Values, Array | str]:
    """The outputs, or why there are none."""
    try:
        outputs = np.array(function(np.array(values)), dtype=float).ravel()
    except MemoryError:  # no fault of these values
        raise
    except Exception as error:  # a user's function may raise anything, and one run must not end the study
        return values, f"{type(error).__name__}: {error}"
    return values, outputs if np.isfinite(outputs).all() else "the outputs are not all finite"


@contextmanager
def _client(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "Dask is not installed", 'Install the extra: pip install ".[dask]"', place="scheduler"
        ) from error
    try:
        client = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        cause = f"no Dask scheduler answers at {address} ({error})"
        raise InputError(cause, "Start it, or remove this key to use this computer.", place="scheduler") from error
    with client:
        yield
