"""Response spectra, exact for an acceleration that is linear between its samples.

Within a step, an oscillator's absolute acceleration is the ground's plus a free vibration Re(z exp(s t)),
and z changes only where the ground's slope does. That is Nigam and Jennings's solution as one complex
recurrence, which also gives the response between samples.
"""

import math

import numpy as np
from numpy.typing import NDArray

from damwright.inputs.decay import decayed_sums
from damwright.inputs.quantities import Array

PERIODS: Array = np.geomspace(0.02, 5.0, 100)  # s
PERIODS.flags.writeable = False

_CHANNELS_AT_ONCE = 8  # few enough to stay in the cache, which halves the time
_POINTS_PER_CYCLE = 64  # misses the top of a free vibration by at most 0.12 %


def response_spectrum(acceleration: Array, dt: float, periods: Array, damping: float = 0.05) -> Array:
    """The peak absolute acceleration of oscillators that start at rest, in the unit of `acceleration`.

    `acceleration` is (steps,) or (steps, channels); the result is (periods,) or (periods, channels).
    """
    if not 0 <= damping < 1 or dt <= 0 or np.any(np.asarray(periods) <= 0):
        raise ValueError("a spectrum needs positive periods and time step, and damping from 0 to below 1")
    ground = np.ascontiguousarray(np.reshape(acceleration, (len(acceleration), -1)).T, dtype=np.float64)
    peaks = np.empty((len(periods), len(ground)))
    for first in range(0, len(ground), _CHANNELS_AT_ONCE):
        block = slice(first, first + _CHANNELS_AT_ONCE)
        kinks = _kinks(ground[block], dt)
        for index, period in enumerate(periods):
            peaks[index, block] = _peak(ground[block], kinks, dt, _pole(period, damping))
    return peaks.reshape(len(periods), *np.shape(acceleration)[1:])


def response_histories(acceleration: Array, dt: float, periods: Array, damping: float = 0.05) -> Array:
    """The oscillators' absolute accelerations at the samples of one channel, shape (periods, steps)."""
    ground = acceleration[np.newaxis]
    kinks = _kinks(ground, dt)
    return np.vstack([ground + _vibration(ground, kinks, dt, _pole(each, damping)).real for each in periods])


def _pole(period: float, damping: float) -> complex:
    return 2 * math.pi / period * complex(-damping, math.sqrt(1 - damping**2))


def _kinks(ground: Array, dt: float) -> Array:
    """The change of the ground's slope at each sample."""
    slopes = np.diff(ground, append=ground[:, -1:]) / dt
    return np.diff(slopes, prepend=0.0)


def _vibration(ground: Array, kinks: Array, dt: float, pole: complex) -> NDArray[np.complex128]:
    """z at the start of each step, shape (channels, steps)."""
    jumps = kinks * (1j / pole.imag)
    jumps[:, 0] += ground[:, 0] * complex(-1, pole.real / pole.imag)  # from rest
    return decayed_sums(np.asarray(jumps, dtype=np.complex128), np.exp(pole * dt))


def _peak(ground: Array, kinks: Array, dt: float, pole: complex) -> Array:
    vibration = _vibration(ground, kinks, dt, pole)
    sampled = np.abs(ground + vibration.real)
    peak: Array = sampled.max(axis=1)
    # The response leaves its chord by at most this much, so that few steps can hide a higher peak.
    angle = abs(pole) * dt
    reach = np.abs(vibration[:, :-1])
    reach *= min(angle**2 / 8, 2.0)
    reach += np.maximum(sampled[:, :-1], sampled[:, 1:])
    channel, step = np.divmod(np.flatnonzero(reach > peak[:, np.newaxis]), max(reach.shape[1], 1))
    parts = min(max(math.ceil(_POINTS_PER_CYCLE * angle / (2 * math.pi)), 4), 512)
    fractions = np.arange(1, parts) / parts
    turn = np.exp(pole * dt * fractions)
    shapes = np.stack([1 - fractions, fractions, turn.real, -turn.imag], axis=1)
    free = vibration[channel, step]
    terms = np.stack([ground[channel, step], ground[channel, step + 1], free.real, free.imag])
    np.maximum.at(peak, channel, np.abs(np.einsum("pk,kc->pc", shapes, terms)).max(axis=0))
    return peak
