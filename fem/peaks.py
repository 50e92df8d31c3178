"""Peaks over time of fields that are products (places, parts, vectors) x (instants, vectors).

The products are formed in small tiles, in single precision, so that places x instants is never held.
"""

from collections.abc import Callable

import numpy as np

from damwright.fem import tensors
from damwright.fem.threads import in_parallel
from damwright.inputs.quantities import Array, Single

Magnitude = Callable[
    [Single], Single
]  # (places, parts, instants) -> (places, instants): a square, at most that of the parts

# Each measure in simple shear of size 1. All but "principal" are multiples of 2 sqrt(J2).
STRAIN_MEASURES = {"invariant": 1.0, "principal": 1.0, "octahedral": (2 / 3) ** 0.5, "equivalent": 3**-0.5}
_TENSOR_FROM_SHEARS = np.linalg.pinv(tensors.SHEARS).T / tensors.ENGINEERING
_ROWS, _INSTANTS = 480, 512  # of a tile
_TINY = 1e-18
_PHASE = 1.0  # [rad] between the instants of a first scan, where a sine falls 12 % short of its peak
_NEAR = 0.75  # of the largest value in the first scan: instants above it are scanned again in full


def sum_of_squares(histories: Single) -> Single:
    return np.asarray(np.einsum("cst,cst->ct", histories, histories))


def _principal_shear_squared(shears: Single) -> Single:
    major, _, minor = tensors.principal(shears.swapaxes(1, 2) @ _TENSOR_FROM_SHEARS[: shears.shape[1]])
    return np.asarray((major - minor) ** 2, dtype=np.float32)


def strain_magnitude(measure: str) -> Magnitude:
    """The measure's square, before its factor in `STRAIN_MEASURES`."""
    return _principal_shear_squared if measure == "principal" else sum_of_squares


def peaks(shapes: Single, amplitudes: Single, magnitude: Magnitude = sum_of_squares, stride: int = 1) -> Array:
    """The largest magnitude at each place. With a stride, instants between are seen only near a peak.

    The strongest instants go first, and the scan ends once Cauchy and Schwarz's bound rules out the rest.
    """
    places, parts, vectors = shapes.shape
    between = np.array([offset for offset in range(1 - stride, stride) if offset], dtype=int)
    sample = shapes[:: places // 256 + 1]
    # Any weights give a bound. These make it close, by evening out the sizes of shapes and amplitudes.
    weights = np.sqrt(np.abs(amplitudes[::stride]).mean(axis=0) + _TINY) / np.sqrt(
        np.abs(sample).mean(axis=(0, 1)) + _TINY
    )
    strength = ((amplitudes[::stride] / weights) ** 2).sum(axis=1)
    order = np.argsort(-strength)
    scanned = amplitudes[::stride][order]

    def of_tile(start: int) -> Single:
        tile = shapes[start : start + _ROWS // parts].reshape(-1, vectors)

        def scan(instants: Single) -> Single:
            return magnitude((tile @ instants.T).reshape(-1, parts, len(instants)))

        squares = [scan(scanned[:_INSTANTS])]
        largest: Single = squares[0].max(axis=1)
        if len(order) > _INSTANTS:
            reach = (tile**2 @ weights**2).reshape(-1, parts).sum(axis=1)
            for first in range(_INSTANTS, len(order), _INSTANTS):
                if (reach * strength[order[first]] <= _NEAR**2 * largest).all():
                    break
                squares.append(scan(scanned[first : first + _INSTANTS]))
                largest = np.maximum(largest, squares[-1].max(axis=1))
        if between.size:
            near = np.flatnonzero(np.hstack([(each > _NEAR**2 * largest[:, None]).any(axis=0) for each in squares]))
            instants = np.unique((order[near, None] * stride + between).clip(0, len(amplitudes) - 1))
            for first in range(0, len(instants), _INSTANTS):
                largest = np.maximum(largest, scan(amplitudes[instants[first : first + _INSTANTS]]).max(axis=1))
        return largest

    return np.asarray(np.sqrt(np.concatenate(in_parallel(of_tile, range(0, places, _ROWS // parts))), dtype=float))


def scan_stride(shapes: Single, amplitudes: Single) -> int:
    """A stride that follows the quickest of a sample of the places, judged by their mean frequency."""
    sample = shapes[:: len(shapes) // 64 + 1]
    histories = (sample.reshape(-1, shapes.shape[2]) @ amplitudes.T).reshape(*sample.shape[:2], -1)
    size, rate = (sum_of_squares(values).sum(axis=1) for values in (histories, np.diff(histories)))
    phase = np.sqrt(rate[size > 0] / size[size > 0]).max(initial=0.0)
    return int(_PHASE / max(phase, _PHASE / 32)) or 1
