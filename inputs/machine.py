"""How much memory this process may use."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

from damwright.inputs.errors import InputError


def memory() -> float:
    """In bytes: the machine's, or less in a container or under `ulimit -v`."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):  # no container, or "max"
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if sys.platform == "linux":
        process = psutil.Process()
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            used = process.memory_info()
            limits.append(cap - (used.vms - used.rss))  # that cap also counts addresses that are only reserved
    return float(min(limits))


def spare_memory() -> float:
    return memory() - psutil.Process().memory_info().rss


def require_memory(needed: float, what: str, fix: str, place: str) -> None:
    if needed > (present := memory()):
        cause = f"{what} would need about {needed / 1e9:,.1f} GB of memory, and there are {present / 1e9:.1f} GB"
        raise InputError(cause, fix, place=place)
