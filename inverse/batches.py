"""Costly jobs: in parallel, never twice, and on record as they finish."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from damwright.inputs.errors import InputError
from damwright.inverse.parcel import Parcel, Work
from damwright.inverse.settings import BatchSettings

Job = tuple[float | str, ...]


@dataclass(frozen=True)
class Failure:
    cause: str


class Batches:
    """`work` gives a job's result as JSON can hold it. `journal` is a file to resume from and add to."""

    def __init__(self, work: Work, journal: Path | None, on_run: Callable[[int], None]) -> None:
        self._work = Parcel(work)
        self._journal = journal
        self._on_run = on_run
        self._workers = 1
        self.stored: dict[Job, Any] = {}
        self.finished: dict[Job, Any] = {}  # those that have been asked for, in that order
        self.failed: dict[Job, str] = {}
        self.resumed = 0
        if journal is not None and journal.exists():
            for line in journal.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line cut short by a kill is run again
                    job, result = json.loads(line)
                    self.stored[tuple(job)] = result

    def __len__(self) -> int:
        return len(self.finished) + len(self.failed)

    def run(self, jobs: Sequence[Job]) -> None:
        """Afterwards each job is in `finished` or in `failed`."""
        new = [job for job in dict.fromkeys(jobs) if job not in self.finished and job not in self.failed]
        waiting = [job for job in new if job not in self.stored]
        self.resumed += len(new) - len(waiting)
        causes = {}
        parallel = joblib.Parallel(self._workers if len(waiting) > 1 else 1, return_as="generator_unordered")
        attempts = parallel(joblib.delayed(attempt)(self._work, job) for job in waiting)
        for count, (job, result) in enumerate(attempts, start=len(self) + len(new) - len(waiting) + 1):
            if isinstance(result, Failure):
                causes[job] = result.cause
            else:
                self._record(job, result)
            self._on_run(count)
        self.finished |= {job: self.stored[job] for job in new if job not in causes}
        self.failed |= {job: causes[job] for job in new if job in causes}

    def _record(self, job: Job, result: object) -> None:
        self.stored[job] = result
        if self._journal is not None:
            self._journal.parent.mkdir(parents=True, exist_ok=True)
            with self._journal.open("a", encoding="ascii") as stream:
                stream.write("\n" + json.dumps([job, result]))
                stream.flush()
                os.fsync(stream.fileno())

    @contextmanager
    def spread(self, settings: BatchSettings) -> Iterator[None]:
        """Run batches on several processes, or on a Dask cluster."""
        with ExitStack() as stack:
            if settings.scheduler is not None:
                stack.enter_context(_client(settings.scheduler))
                stack.enter_context(joblib.parallel_config("dask"))
            self._workers = -1 if settings.scheduler or settings.workers is None else settings.workers
            try:
                yield
            finally:
                self._workers = 1


def attempt(work: Work, job: Job) -> tuple[Job, Any]:
    """The job, and its result or a `Failure`."""
    try:
        return job, work(job)
    except MemoryError:  # no fault of this job
        raise
    except Exception as error:  # a user's function may raise anything, and one run must not end the study
        return job, Failure(f"{type(error).__name__}: {error}")


@contextmanager
def _client(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        fix = 'Install the extra: pip install ".[dask]"'
        raise InputError("Dask is not installed", fix, place="scheduler") from error
    try:
        client = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        cause = f"no Dask scheduler answers at {address} ({error})"
        raise InputError(cause, "Start it, or remove this key to use this computer.", place="scheduler") from error
    with client:
        yield
