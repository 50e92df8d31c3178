"""How well a number is known: one standard deviation, in its own unit or as a percentage of it."""

import re
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from damwright.inputs.quantities import Array

_PERCENTAGE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")


def _checked(spread: float | str) -> float | str:
    percentage = _PERCENTAGE.fullmatch(spread) if isinstance(spread, str) else None
    if (percentage is None and (isinstance(spread, str) or spread < 0)) or (percentage and float(percentage[1]) > 1000):
        raise ValueError(f'{spread!r} is not a spread. Give one standard deviation, such as 0.05 or "20%".')
    return spread


Spread = Annotated[float | str, AfterValidator(_checked)]


@dataclass(frozen=True)
class Prior:
    """A normal distribution about `value`; or, if `spread` is a percentage such as "20%", a lognormal one."""

    value: float
    spread: Spread

    @property
    def relative(self) -> bool:
        return isinstance(self.spread, str)

    @property
    def deviation(self) -> float:
        """Of the number, or of its logarithm."""
        if isinstance(self.spread, str):
            share = float(_checked(self.spread).replace("%", "")) / 100  # type: ignore[union-attr]
            return float(np.sqrt(np.log1p(share**2)))
        return self.spread

    def at(self, deviations: Array | float) -> Array:
        """The values that lie so many standard deviations from the middle."""
        change = self.deviation * np.asarray(deviations)
        return np.asarray(self.value * np.exp(change) if self.relative else self.value + change)

    def deviations(self, values: Array) -> Array:
        """The inverse of `at`."""
        change = np.log(values / self.value) if self.relative else values - self.value
        return np.asarray(change / self.deviation)
