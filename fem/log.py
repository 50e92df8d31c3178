"""A log of fill, slab and pool elevations by date, as read from a table."""

import datetime
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from damwright.inputs.dates import Times
from damwright.inputs.errors import InputError
from damwright.inputs.numerals import parse_numbers, quoted
from damwright.inputs.quantities import Array, Mask
from damwright.inputs.rows import Row
from damwright.inputs.schema import Positive
from damwright.inputs.tables import Table, read_table
from damwright.inputs.timeline import required_column, time_columns, timed_rows
from damwright.meshes.elevations import LengthFile, thinned

MAX_STAGES = 200
_SCATTER = 0.5  # [m] by which a later reading of the fill may be lower, as it settles or is trimmed
_BLANK = {"", "-", "--", "/", "—", "na", "n/a", "#n/a", "nan", "null"}
Extent = tuple[float, float] | None  # the elevations of the dam's base and crest, where they are known


class LogFile(LengthFile):
    """`fill`, `slab`, `pool` and `time` are headings of columns."""

    fill: str | None = None
    slab: str | None = None
    pool: str | None = None
    time: str | None = None
    day_first: bool | None = None
    tolerance: Positive | None = None  # [m]
    lift_height: Positive | None = None  # [m]
    dates: Annotated[list[datetime.date], Field(max_length=100)] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.fill is None and self.slab is None and self.pool is None:
            raise ValueError("no column of the log is named. Give `fill`, `slab` or `pool` a column's heading.")
        return self


@dataclass(frozen=True, eq=False)
class Log:
    days: Times
    levels: dict[str, Array]  # of fill, slab and pool on those days [m]; NaN before the first reading
    span: float  # from the lowest of all readings to the highest [m]


@lru_cache(maxsize=4)
def read_log(settings: str, _stamp: object, dam: Extent = None) -> Log:
    """The days that shape the log. `settings` is a `LogFile` as JSON."""
    spec = LogFile.model_validate_json(settings)
    table = read_table(Path(spec.file), dated=True, sheet=spec.sheet)
    rows, times = _rows(table, spec)
    keys = [key for key in ("fill", "slab", "pool") if getattr(spec, key) is not None]
    series = {key: _series(table, spec, key, rows, times, dam) for key in keys}
    asked, read = np.array(spec.dates, "datetime64[D]"), np.concatenate([days for days, _ in series.values()])
    for day in asked[(asked < read.min()) | (asked > read.max())][:1]:
        raise table.error(None, f"{day} is not within the log", f"Give `dates` from {read.min()} to {read.max()}.")
    days = np.union1d(read, asked)
    clock = days.astype(float)
    levels = {key: np.interp(clock, at.astype(float), values, left=np.nan) for key, (at, values) in series.items()}
    if "slab" in series:  # a pour is there from the day that it is recorded
        levels["slab"] = np.append(np.nan, series["slab"][1])[np.searchsorted(series["slab"][0], days, side="right")]
    span = max(float(np.ptp(np.concatenate([values for _, values in series.values()]))), 1.0)
    lines = np.column_stack([np.where(np.isnan(levels[key]), series[key][1][0], levels[key]) for key in keys])

    def misfit(a: int, b: int) -> Array:
        share = (clock[a + 1 : b] - clock[a]) / (clock[b] - clock[a])
        off = np.abs(lines[a + 1 : b] - lines[a] - share[:, None] * (lines[b] - lines[a])).max(axis=1)
        # A stage fills first and floods afterwards, so it must be short where both go on at once.
        together = np.sort(np.append(np.abs(lines[b] - lines[a]), 0))[-2]
        return np.asarray(np.maximum(off, together * np.minimum(share, 1 - share)))

    marks = [len(days) - 1, *np.searchsorted(days, asked).tolist()]
    marks += [int(index) for line in levels.values() for index in (np.isnan(line).argmin(), np.nanargmax(line))]
    tolerance = spec.tolerance or span / 20
    if (kept := thinned(marks, misfit, tolerance, MAX_STAGES)) is None:
        cause = f"it takes over {MAX_STAGES} stages to follow the log to {tolerance:.3g} m"
        raise table.error(None, cause, "Set a larger `tolerance`, or shorten the log.")
    return Log(days[kept], {key: line[kept] for key, line in levels.items()}, span)


def _rows(table: Table, spec: LogFile) -> tuple[list[Row], Times]:
    try:
        clock = time_columns(table, spec.time, required=spec.time is not None)
        rows, times, unusable = timed_rows(table, clock, spec.day_first)
    except InputError as error:
        error.fix = error.fix.replace("monitoring.day_first", "log.day_first")
        raise
    for row, fault in unusable:
        if not row.comment and any(character.isdigit() for character in row.text):
            raise table.error(row, f"the row has {fault}: {quoted(row.text)}", "Correct or remove it.")
    for at in _strays(times)[:1]:
        cause = f"the date {times[at].astype('datetime64[D]')} is far from those of the rows beside it"
        raise table.error(rows[at], cause, "Correct its year, or move the row to its place.")
    order = np.argsort(times, kind="stable")
    return [rows[index] for index in order], times[order].astype("datetime64[D]")


def _strays(times: Times) -> list[int]:
    """The rows of an otherwise ordered log that leap most of a year out of order, and back."""
    steps = np.diff(times.astype("datetime64[D]").astype(float))
    if min((steps > 0).sum(), (steps < 0).sum()) > len(steps) / 10:
        return []
    return [
        int(at) + 1
        for at in np.flatnonzero((steps[:-1] * steps[1:] < 0) & (np.minimum(abs(steps[:-1]), abs(steps[1:])) > 300))
    ]


def _no_elevation(values: Array, dam: Extent) -> Mask:
    """Slips, and 0 or -9999 for no reading. They would empty the pool, and stretch the range that sets the lifts."""
    if dam:
        base, crest = dam
        return np.asarray((values < base - max((crest - base) / 2, 10)) | ((values == 0) & (base > 5)))
    others = values[values > 0]
    return np.asarray((values <= -999) | ((values == 0) & (len(others) > 10 and others.min() > np.ptp(others))))


def _series(table: Table, spec: LogFile, key: str, rows: list[Row], days: Times, dam: Extent) -> tuple[Times, Array]:
    """The days with a reading, and the last reading of each."""
    column = required_column(table, name := getattr(spec, key))
    read = [index for index, row in enumerate(rows) if row.cell(column).casefold() not in _BLANK]
    if not read:
        raise table.error(table.header, f"the column '{name}' is empty", f"Fill it in, or remove `{key}`.")
    values = parse_numbers([(rows[i].line, rows[i].cell(column)) for i in read], table.path) * spec.scale(table, column)
    for at in np.flatnonzero(_no_elevation(values, dam))[:1]:
        cause = f"the {key} at {values[at]:g} m is far below the dam"
        raise table.error(rows[read[at]], cause, "Give elevations, not depths, and leave a missing reading blank.")
    if key != "pool":
        highest = np.maximum.accumulate(values)
        for at in np.flatnonzero(values < highest - _SCATTER)[:1]:
            cause = f"the {key} falls from {highest[at]:g} to {values[at]:g} m"
            raise table.error(rows[read[at]], cause, "Correct the reading or its date: nothing is dug out again.")
        # A finished dam is never surveyed at exactly its design crest.
        values = np.where(np.abs(highest - dam[1]) <= _SCATTER, dam[1], highest) if dam else highest
    last = np.append(days[read][1:] != days[read][:-1], True)
    return days[read][last], values[last]
