"""Parameters with bounds. Every method works on the unit cube, so that all parameters weigh alike."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Array, Mask

MAX_PARAMETERS = 20
_WIDEST_UNIFORM = 20  # the ratio of the bounds
Model = Callable[[Array], Array]  # points of the unit cube (count, parameters) -> outputs (count, outputs)


class Space:
    """If `logarithmic`, the cube is even in the logarithms of positive parameters, where a power law is straight."""

    def __init__(self, bounds: Mapping[str, Sequence[float]], logarithmic: bool = False) -> None:
        if not 0 < len(bounds) <= MAX_PARAMETERS:
            raise InputError(f"there are {len(bounds)} parameters", f"Give 1 to {MAX_PARAMETERS}.", place="parameters")
        for name, (low, high) in bounds.items():
            if not -np.inf < low < high < np.inf:
                cause = f"the bounds {low:g} and {high:g} are reversed, equal or not finite"
                raise InputError(cause, "Give [lowest, highest].", place=f"parameters.{name}")
        self.names = list(bounds)
        self.low, self.high = np.array(list(bounds.values()), dtype=float).T
        self._logged = (self.low > 0) & logarithmic
        self._origin = self._straightened(self.low)
        self._span = self._straightened(self.high) - self._origin

    def __len__(self) -> int:
        return len(self.names)

    def _straightened(self, values: Array) -> Array:
        return np.log(values, out=np.array(values, dtype=float), where=self._logged)

    def values(self, points: Array) -> Array:
        straight = self._origin + points * self._span
        values = np.exp(straight, out=straight, where=self._logged)
        inside = (points >= 0) & (points <= 1)
        return np.where(inside, values.clip(self.low, self.high), values)  # rounding must not pass a bound

    def points(self, values: Array) -> Array:
        return np.asarray((self._straightened(values) - self._origin) / self._span)

    def log_uniform_density(self, points: Array) -> Array:
        """The logarithm, up to a constant, of the density in the cube that is uniform in the values.

        Bounds that span orders of magnitude, as a permeability's do, are taken as uniform in the logarithm instead.
        """
        return np.asarray(points @ (self._span * (self._logged & (self.high <= _WIDEST_UNIFORM * self.low))))

    def chosen(self, mask: Mask) -> list[str]:
        return [name for name, is_chosen in zip(self.names, mask, strict=True) if is_chosen]

    def named(self, values: Array) -> dict[str, object]:
        """Values along the first axis, by parameter."""
        return dict(zip(self.names, values.tolist(), strict=True))
