"""The loads on a dam at given times. Each value uses only readings up to its time, or of the same round."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from damwright.inputs.dates import Times
from damwright.inputs.decay import decayed_sums
from damwright.inputs.quantities import Array, Indices, Mask
from damwright.inputs.series import Series

YEAR = 365.25
STALE = 45.0  # days after which a load's last reading no longer stands for it
_SAME_ROUND = 15 / 1440  # days: a load read this soon after an instrument is its load
# Time constants [days] of the exponential averages that stand for delayed response.
WATER_LAGS = (2, 7, 30, 120)
TEMPERATURE_LAGS = (2, 7, 20, 60, 150)
RAIN_LAGS = (1, 3, 10, 30, 90)


def days(times: Times) -> Array:
    return np.asarray(times.astype("datetime64[s]").astype(float) / 86400)


@dataclass(frozen=True, eq=False)
class Conditions:
    """Rows are times. A load that is not given has no columns."""

    day: Array  # (times,), from 1970
    water: Array  # the depth, then its averages
    temperature: Array  # (times, thermometers, 1 + lags): each reading, then its averages
    rain: Array  # its averages
    cover: Array  # the concrete above the gauge

    def __len__(self) -> int:
        return len(self.day)

    def __getitem__(self, rows: slice | Mask | Indices) -> "Conditions":
        return Conditions(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def present(self) -> Array:
        """The loads themselves, without their averages."""
        return np.hstack([self.water[:, :1], self.temperature[:, :, 0], self.cover])

    @property
    def known(self) -> Mask:
        return np.asarray(np.isfinite(np.hstack([self.present, self.rain])).all(axis=1))

    def harmonics(self, count: int) -> Array:
        angles = 2 * np.pi / YEAR * np.outer(self.day, np.arange(1, count + 1))
        return np.hstack([np.sin(angles), np.cos(angles)])


@dataclass(frozen=True, eq=False)
class Loads:
    water_level: Series | None
    base_elevation: float | None  # lower water does not load the dam
    temperatures: Mapping[str, Series]
    rainfall: Series | None
    cover: Series | None

    def at(self, times: Times) -> Conditions:
        """NaN where a load has no reading yet, or none for too long. Cover holds for ever."""
        day = days(times)
        water = rain = cover = np.empty((len(day), 0))
        if (level := self.water_level) is not None:
            if self.base_elevation is not None:
                level = Series(level.times, (level.values - self.base_elevation).clip(min=0))
            water = np.column_stack([_latest(level, day), _averages(level, day, WATER_LAGS)])
        thermometers = [
            np.column_stack([_latest(series, day), _averages(series, day, TEMPERATURE_LAGS)])
            for series in self.temperatures.values()
        ]
        temperature = (
            np.stack(thermometers, axis=1) if thermometers else np.empty((len(day), 0, 1 + len(TEMPERATURE_LAGS)))
        )
        if self.rainfall is not None:
            rain = _averages(self.rainfall, day, RAIN_LAGS, amounts=True)
        if self.cover is not None:
            cover = _latest(self.cover, day, np.inf)[:, None]
        return Conditions(day, water, temperature, rain, cover)


def _latest(series: Series, day: Array, stale: float = STALE) -> Array:
    known = days(series.times)
    last = np.searchsorted(known, day, side="right") - 1
    bounded = np.concatenate([[-np.inf], known, [np.inf]])
    last += bounded[last + 2] - day < np.minimum(day - bounded[last + 1], _SAME_ROUND)
    return np.where((last >= 0) & (day - known[last] <= stale), series.values[last], np.nan)


def _averages(series: Series, day: Array, lags: tuple[int, ...], amounts: bool = False) -> Array:
    """Exponential averages up to the last midnight. A day with no reading has the last level, or no amount."""
    midnight = np.ceil(days(series.times)).astype(int)
    index = np.floor(day).astype(int) - midnight[0]
    length = max(index.max(initial=0), midnight[-1] - midnight[0]) + 1
    daily = np.bincount(midnight - midnight[0], series.values, length).astype(float)
    if not amounts:
        counts = np.bincount(midnight - midnight[0], minlength=length)
        last = np.maximum.accumulate(np.where(counts > 0, np.arange(length), 0))
        daily = daily[last] / counts[last]
    columns = []
    for decay in np.exp(-1 / np.array(lags)):
        # Dividing by the weight so far keeps the first values from being drawn to zero.
        total, weight = decayed_sums(np.array([daily, np.ones(length)]), decay)
        columns.append((total / weight)[index.clip(min=0)])
    return np.where((index >= 0)[:, None], np.column_stack(columns), 0.0 if amounts else series.values[0])
