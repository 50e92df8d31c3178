"""One pool of threads at a time. BLAS's workers spin while idle, and would starve the sparse solver's."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import joblib
import rslab
from threadpoolctl import threadpool_limits

# Worker processes of joblib and Dask are told their share of the cores in this way.
_TOLD = os.environ.get("OMP_NUM_THREADS", "")
_CORES = (_TOLD.isdecimal() and int(_TOLD)) or joblib.cpu_count()
rslab.set_threads(min(_CORES, rslab.threads()))  # its default is four, whatever the machine

_LARGE = 4000  # equations from which a thread pays
_SIDE_BY_SIDE = 3  # solves: one for each component of a motion

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Result = TypeVar("Result")


def single_threaded_blas(analysis: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(analysis)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with threadpool_limits(1, user_api="blas"):
            return analysis(*args, **kwargs)

    return limited


def cores() -> int:
    """Those that this process may use."""
    return int(_CORES)


@contextmanager
def background(equations: int) -> Iterator[Callable[[Callable[[], Any]], Callable[[], Any]]]:
    """Gives a function that starts some work, and gives in turn a function that waits for its result."""
    if equations < _LARGE or cores() == 1:
        yield lambda work: work
        return
    count = rslab.threads()
    try:
        rslab.set_threads(1 if cores() <= _SIDE_BY_SIDE else count)  # its own threads would only compete with these
        with ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:
            yield lambda work: pool.submit(work).result
    finally:
        rslab.set_threads(count)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map on a thread for each core. NumPy and SciPy release the interpreter's lock."""
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))
