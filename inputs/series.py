"""Monitoring files: named series of dated readings, from wide or long tables."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from damwright.inputs.dates import Times
from damwright.inputs.errors import InputError, suggest
from damwright.inputs.files import matching
from damwright.inputs.headings import UNIT_COLUMN
from damwright.inputs.numerals import LARGEST, Cell, decimal_mark, numbers_or_nan, quoted
from damwright.inputs.quantities import Array
from damwright.inputs.rows import Row
from damwright.inputs.schema import Spec
from damwright.inputs.tables import Table, read_table
from damwright.inputs.timeline import folded, required_column, sample, time_columns, timed_rows

MAX_FILES = 5000
_NO_VALUE = {'""', "-", "--", "/", "—", "na", "n/a", "#n/a", "nan", "inf", "-inf", "null"}
_ACCOUNTING = re.compile(r"\(\d[\d.,]*\)|\d[\d.,]*-")


class SeriesFile(Spec):
    """A file, or a pattern of files. In a long table, the `names` columns say what each `value` is a reading of."""

    file: str
    sheet: str | None = None
    time: str | None = None
    names: list[str] = Field(default_factory=list)
    value: str | None = None
    prefix: bool = False  # puts the sheet or the file's stem, and a dot, before each name

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: object) -> object:
        return {"file": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.names) != (self.value is not None):
            raise ValueError("a long table needs both `names` and `value`. Give both, or neither for a wide one.")
        return self

    def paths(self) -> list[Path]:
        found = matching(self.file)
        if not 0 < len(found) <= MAX_FILES:
            cause = f"{len(found)} files match {self.file}" if found else f"no such file: {self.file}"
            raise InputError(
                cause, f"Name 1 to {MAX_FILES} files, relative to the case file.", place="monitoring.files"
            )
        return found


@dataclass(frozen=True, eq=False)
class Series:
    times: Times  # rising, with no two alike
    values: Array  # all finite

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, chosen: object) -> "Series":
        index = np.arange(len(self))[chosen]  # type: ignore[call-overload]
        return Series(self.times[index], self.values[index])

    def joined(self, later: "Series") -> "Series":
        """Both sets of readings; where they share a time, those of `later`."""
        times, first = np.unique(np.append(later.times, self.times), return_index=True)
        return Series(times, np.append(later.values, self.values)[first])


@dataclass(frozen=True)
class Dropped:
    file: str
    line: int
    column: str
    reason: str
    text: str


@dataclass(frozen=True, eq=False)
class _Column:
    path: Path
    rows: Sequence[Row]
    times: Times
    index: int
    example: Sequence[Cell]  # a number, if the file has one, that shows its decimal mark


@dataclass(eq=False)
class SeriesFiles:
    """The series of some files, by name. Only those asked for are parsed; `dropped` lists what could not be used."""

    missing: Sequence[float | str] = ()
    dropped: list[Dropped] = field(default_factory=list)
    _columns: dict[str, list[_Column]] = field(default_factory=lambda: defaultdict(list))
    _aliases: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    _parsed: dict[str, Series] = field(default_factory=dict)

    def add(self, spec: SeriesFile, time: str | None, day_first: bool | None) -> None:
        for path in spec.paths():
            table = read_table(path, dated=True, sheet=spec.sheet)
            clock = time_columns(table, spec.time or time, required=spec.time is not None)
            rows, times, unusable = timed_rows(table, clock, day_first)
            self.dropped += [Dropped(path.name, row.line, "", reason, row.text[:80]) for row, reason in unusable]
            stem = f"{spec.sheet or path.stem}." * spec.prefix
            for name, alias, column in _split(table, spec, clock, rows, times):
                if not name:
                    self.dropped += [Dropped(path.name, row.line, "", "no name", row.text[:80]) for row in column.rows]
                    continue
                self._columns[stem + name].append(column)
                for other in (name, alias):
                    self._aliases[folded(stem + other)].add(stem + name)

    def matching(self, pattern: str) -> list[str]:
        """A name may leave out its heading's unit and differ in case, or be a glob pattern."""
        if pattern in self._columns:
            return [pattern]
        alike = self._aliases.get(folded(pattern), set())
        return sorted(alike) or [name for name in self._columns if fnmatchcase(name, pattern)]

    def series(self, pattern: str, place: str) -> Series:
        names = self.matching(pattern)
        if len(names) != 1:
            cause = f"{'several columns' if names else 'no column of the files'} could be '{pattern}'"
            raise InputError(cause, suggest("" if names else pattern, names or self._columns), place=place)
        if (name := names[0]) not in self._parsed:
            self._refuse_respelt(name)
            self._parsed[name] = self._joined(name)
        return self._parsed[name]

    def _refuse_respelt(self, name: str) -> None:
        """Were "P1" headed "p1" or "P1 (m)" in the newest file, its latest readings would go unseen."""
        paths = {column.path for column in self._columns[name]}
        for other in sorted(self._aliases[folded(name)] - {name}):
            if paths.isdisjoint(column.path for column in self._columns[other]):
                fix = "Head them alike if they are one instrument; if not, list a file with prefix = true."
                raise InputError(
                    f"'{other}' may be the '{name}' of another file", fix, file=self._columns[other][0].path
                )

    def _joined(self, name: str) -> Series:
        columns = self._columns[name]
        parts = [self._parse(name, column) for column in columns]
        source = np.repeat(np.arange(len(parts)), [len(rows) for rows, _ in parts])
        times = np.concatenate([column.times[rows] for column, (rows, _) in zip(columns, parts, strict=True)])
        order = np.argsort(times, kind="stable")
        rows, values = (np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True))
        times, source = times[order], source[order]
        repeated = np.flatnonzero(times[1:] == times[:-1])
        differ = repeated[~np.isclose(values[repeated], values[repeated + 1], rtol=2e-7, atol=0)]
        # Files that overlap may each hold a reading and its correction.
        unlike = differ[source[differ] != source[differ + 1]]
        for index in unlike.tolist():
            last = np.searchsorted(times, times[index], side="right") - 1
            if not np.isclose(values[index], values[last], rtol=2e-7, atol=0):
                column = columns[source[last]]
                cause = f"'{name}' has another value at {times[index]} in an earlier file or column"
                fix = "If they are different instruments, list the files as { file = ..., prefix = true }."
                raise InputError(cause, fix, file=column.path, place=f"line {column.rows[rows[last]].line}")
        if len(differ) > max(2, len(times) / 4):
            column = columns[source[differ[0]]]
            cause = f"'{name}' often has several values at one time, such as {times[differ[0]]}"
            fix = "Set `names` and `value` to tell the instruments of a long table apart, or give the times of day."
            raise InputError(cause, fix, file=column.path, place=f"line {column.rows[rows[differ[0]]].line}")
        for index in repeated:
            self._drop(name, columns[source[index]], rows[index], "a later row has the same time")
        return Series(np.delete(times, repeated), np.delete(values, repeated))

    def _parse(self, name: str, column: _Column) -> tuple[NDArray[np.intp], Array]:
        """The rows that hold a reading, and their values."""
        cells = [(row.line, row.cell(column.index)) for row in column.rows]
        values = numbers_or_nan([*cells, *column.example], column.path)[: len(cells)]
        codes = numbers_or_nan([(0, str(code)) for code in self.missing], column.path)
        coded = np.isin(values, codes)
        usable = ~coded & (abs(values) <= LARGEST)
        blanks = _NO_VALUE | {str(code).casefold() for code in self.missing}
        for index in np.flatnonzero(~usable).tolist():
            line, text = cells[index]
            if coded[index] or text.casefold() in blanks:
                self._drop(name, column, index, "marked as missing")
            elif _ACCOUNTING.fullmatch(text):  # leaving out just the negative readings would bias the rest
                fix = "Write a minus sign before a negative number, or list the text in monitoring.missing."
                raise InputError(f"{quoted(text)} may be negative", fix, file=column.path, place=f"line {line}")
            elif text:
                self._drop(name, column, index, "not a number")
        return np.flatnonzero(usable), values[usable]

    def _drop(self, name: str, column: _Column, index: int, reason: str) -> None:
        row = column.rows[index]
        self.dropped.append(Dropped(column.path.name, row.line, name, reason, row.cell(column.index)[:80]))


def _example(rows: Sequence[Row], columns: Sequence[int]) -> list[Cell]:
    """A number with the commoner decimal mark, for a column whose own values all look like 1,234."""
    marked = defaultdict(list)
    for row in sample(rows):
        for column in columns:
            if mark := decimal_mark(row.cell(column)):
                marked[mark].append((row.line, row.cell(column)))
    return max(marked.values(), key=len)[:1] if marked else []


def _split(
    table: Table, spec: SeriesFile, clock: Sequence[int], rows: list[Row], times: Times
) -> Iterator[tuple[str, str, _Column]]:
    """Each series of a table, with its name and that name without its unit."""
    if spec.value is None:
        indices = [index for index, heading in table.columns.items() if index not in clock and heading.text]
        example = _example(rows, indices)
        for index in indices:
            heading = table.columns[index]
            yield heading.text, heading.name, _Column(table.path, rows, times, index, example)
        return
    *keys, value = (required_column(table, name) for name in (*spec.names, spec.value))
    groups = defaultdict(list)
    for index, row in enumerate(rows):
        groups[".".join([row.cell(key) for key in keys])].append(index)
    example, unit = _example(rows, [value]), table.find(UNIT_COLUMN)
    for name, members in groups.items():
        own = [rows[index] for index in members]
        if name and unit is not None and len(units := {row.cell(unit) for row in own} - {""}) > 1:
            fix = f"Add '{table.columns[unit].text}' to `names`."
            raise table.error(table.header, f"'{name}' is given in {' and '.join(sorted(units)[:3])}", fix)
        yield name if name.strip(".") else "", name, _Column(table.path, own, times[members], value, example)
