"""Anderson's acceleration of a fixed-point iteration."""

import numpy as np

from damwright.inputs.quantities import Array


class Anderson:
    def __init__(self, depth: int, cautious: bool = False) -> None:
        """A `cautious` one forgets its history whenever the residual grows."""
        self._depth, self._cautious, self._count = depth, cautious, 0
        self._last: tuple[Array, Array] | None = None

    def next_guess(self, image: Array, residual: Array) -> Array:
        """The blend of recent images whose residuals (image less guess, weighted as you like) nearly cancel."""
        last, self._last = self._last, (image.ravel(), residual.ravel())
        if last is None or (self._cautious and np.linalg.norm(residual) > np.linalg.norm(last[1])):
            self._changes, self._count = np.empty((2, self._depth, image.size)), 0  # of images and residuals, in a ring
            return image
        for changes, now, before in zip(self._changes, self._last, last, strict=True):
            np.subtract(now, before, out=changes[self._count % self._depth])
        self._count += 1
        images, residuals = self._changes[:, : self._count]
        weights = np.linalg.lstsq(residuals @ residuals.T, residuals @ residual.ravel(), rcond=1e-12)[0]
        return np.asarray(image - (weights @ images).reshape(image.shape))
