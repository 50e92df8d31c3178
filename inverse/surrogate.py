"""A spline through the runs of a costly function, to stand in for it."""

from functools import cached_property

import numpy as np
from scipy.interpolate import RBFInterpolator

from damwright.inputs.quantities import Array

_SMOOTHING = 1e-7  # runs closer than its cube root are averaged, since solvers' tolerances would wrinkle the spline
_LEAST_STRETCH = 0.05


def _slopes(points: Array, values: Array) -> Array:
    return np.asarray(np.linalg.lstsq(points - points.mean(axis=0), values - values.mean(axis=0))[0])


class Surrogate:
    """A `Model` of the readings, which are the first outputs. `all_outputs` models the rest as well.

    It is a cubic polyharmonic spline, which goes on straight beyond its runs. It models what is left of the outputs
    after their common size, which in a dam follows a power of the moduli, is taken out.
    """

    def __init__(self, points: Array, outputs: Array, errors: Array) -> None:
        self._points = points
        sizes = np.hypot(np.linalg.norm(outputs[:, : len(errors)] / errors, axis=1), 1.0)
        self._growth = _slopes(points, np.log(sizes))
        self._rest = outputs / self._factor(points)
        readings = self._rest[:, : len(errors)]
        # A parameter that matters little also bends the readings little, so distances along it count for less.
        stretch = np.sqrt(np.linalg.norm(_slopes(points, readings / errors), axis=1)) + 1e-300
        self._stretch = (stretch / stretch.max()).clip(min=_LEAST_STRETCH)
        self._readings = self._spline(readings)

    def _spline(self, values: Array) -> RBFInterpolator:
        return RBFInterpolator(self._points * self._stretch, values, kernel="cubic", smoothing=_SMOOTHING)

    @cached_property
    def _outputs(self) -> RBFInterpolator:
        return self._spline(self._rest)

    def _factor(self, points: Array) -> Array:
        return np.asarray(np.exp((points - 0.5) @ self._growth)[:, None])

    def __call__(self, points: Array) -> Array:
        return np.asarray(self._factor(points) * self._readings(points * self._stretch))

    def all_outputs(self, points: Array) -> Array:
        return np.asarray(self._factor(points) * self._outputs(points * self._stretch))
