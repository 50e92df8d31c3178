"""What a verification problem is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from damwright.inputs.quantities import Array


@dataclass(frozen=True)
class Check:
    quantity: str  # with its unit
    expected: float
    computed: float
    tolerance: float  # of the error
    scale: float | None = None  # what the error is a share of; default: the expected value

    @property
    def error(self) -> float:
        return (self.computed - self.expected) / abs(self.expected if self.scale is None else self.scale)

    @property
    def passed(self) -> bool:
        return bool(abs(self.error) <= self.tolerance)


def worst(quantity: str, expected: Array, computed: Array, tolerance: float, scale: float | None = None) -> Check:
    """The check of the value with the largest error."""
    at = np.abs((computed - expected) / (expected if scale is None else scale)).argmax()
    return Check(quantity, float(expected[at]), float(computed[at]), tolerance, scale)


@dataclass(frozen=True)
class Problem:
    name: str
    source: str  # of the expected values
    run: Callable[
        [Path, Path], Iterable[Check]
    ]  # given an empty folder to work in, and the folder of its outside files
    files: str | None = None  # the name of that folder, under the one that the user gives
    package: str | None = None  # another program that it imports
    remark: str = ""
