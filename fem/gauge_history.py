"""One gauge's displacement as a function of the date."""

import datetime
from dataclasses import dataclass, replace

import numpy as np

from damwright.inputs.quantities import Array


@dataclass(frozen=True, eq=False)
class History:
    """One gauge's displacement since its installation, after each step."""

    days: Array  # ordinals of dates; steps that take no time share one
    values: Array  # (days, axes) [m]
    ends: Array  # the days on which stages start and end
    since: int = 0  # earlier steps only shape the curve

    @property
    def dates(self) -> list[datetime.date]:
        """The whole days at or just after its steps, and the eve of a sudden load, lest a plot draw it as a ramp."""
        sudden = self.days[1:][np.diff(self.days) == 0]
        days = np.ceil(np.append(self.days, sudden - 1).clip(min=max(self.days[0], self.since)))
        return [datetime.date.fromordinal(day) for day in np.unique(days).astype(int).tolist()]

    def on(self, date: datetime.date) -> Array:
        """A monotone cubic within the stage, since the rate may jump between stages."""
        day = date.toordinal()
        if (exact := self.days == day).any():
            return np.asarray(self.values[exact][-1])
        start, end = self.ends[self.ends < day].max(initial=0), self.ends[self.ends > day].min()
        inside = slice(max(np.searchsorted(self.days, start, "right") - 1, 0), np.searchsorted(self.days, end) + 1)
        from scipy.interpolate import PchipInterpolator  # a slow import, which only creep needs

        return np.asarray(PchipInterpolator(self.days[inside], self.values[inside], extrapolate=False)(day))

    def zeroed(self, date: datetime.date) -> "History":
        return replace(self, values=self.values - self.on(date), since=date.toordinal())
