"""The time of each row in a table of readings, and the rows that cannot be trusted."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from damwright.inputs.dates import Times, at_clock, heads_dates, is_clock, is_date, parse_dates
from damwright.inputs.errors import suggest
from damwright.inputs.numerals import quoted
from damwright.inputs.rows import Row
from damwright.inputs.tables import Table, is_workbook
from damwright.inputs.units import plain

_PAST_MIDNIGHT = re.compile(r"[1-9]\d?:|:\d?[1-9]")


def folded(name: str) -> str:
    return " ".join(plain(name).casefold().replace("_", " ").split())


def sample(rows: Sequence[Row]) -> Sequence[Row]:
    return rows[:: len(rows) // 40 + 1]


def column_named(table: Table, name: str) -> int | None:
    """The column with that heading, in any case, and with or without its unit."""
    headings, wanted = table.columns.items(), folded(name)
    found = [index for index, heading in headings if folded(heading.text) == wanted]
    found = found or [index for index, heading in headings if folded(heading.name) == wanted]
    if len(found) > 1:
        fix = "Rename all but one, and save tables that stand side by side as separate files."
        raise table.error(table.header, f"several columns are headed '{name}'", fix)
    return found[0] if found else None


def required_column(table: Table, name: str) -> int:
    if (column := column_named(table, name)) is None:
        known = (heading.text for heading in table.columns.values())
        raise table.error(table.header, f"there is no column '{name}'", suggest(name, known))
    return column


def time_columns(table: Table, name: str | None, required: bool) -> list[int]:
    """The column of dates, then that of the times of day if they stand apart.

    It is the one named, or else the only one of dates, since files from different sources head theirs differently.
    """
    rows = sample(table.rows)

    def holding(kind: Callable[[str], bool]) -> list[int]:
        filled = {index: [row.cell(index) for row in rows if row.cell(index)] for index in table.columns}
        return [index for index, cells in filled.items() if 2 * sum(map(kind, cells)) > len(cells)]

    dates, clocks = holding(is_date), holding(is_clock)
    named = None if name is None else (required_column if required else column_named)(table, name)
    if named in clocks:
        clocks = [named]
    elif named is not None:
        dates = [named]
    dates = [index for index in dates if table.columns[index].text == "TIMESTAMP"] or dates  # a logger's own
    if len(dates) != 1:
        if not dates:
            raise table.error(table.header, "no column is mostly dates", "Write each date as 2020-12-31.")
        known = (table.columns[index].text for index in dates)
        raise table.error(table.header, "several columns hold dates", f"Set `time`. {suggest('', known)}")
    # Other clocks, such as the time of a daily maximum, are no part of the row's time.
    beside = [i for i in clocks if i == named or (abs(i - dates[0]) == 1 and _heads_clock(table.columns[i].name))]
    timed = any(_PAST_MIDNIGHT.search(row.cell(dates[0])[:60]) for row in rows)
    return dates if timed else dates + beside[-1:]


def _heads_clock(name: str) -> bool:
    return heads_dates(name) or name in ("", "hour", "hora", "heure", "zeit", "uhrzeit", "时刻")


def timed_rows(
    table: Table, clock: Sequence[int], day_first: bool | None
) -> tuple[list[Row], Times, list[tuple[Row, str]]]:
    """The usable rows, their times, and each other row with its fault."""
    date, *hour = clock
    cells = [(row.line, "" if row.comment else row.cell(date)) for row in table.rows]
    if hour:
        cells = [(line, at_clock(text, row.cell(*hour))) for (line, text), row in zip(cells, table.rows, strict=True)]
    times = parse_dates(cells, table.path, day_first)
    faults = {} if is_workbook(table.path) else _slipped(table, np.flatnonzero(~np.isnat(times)).tolist())
    heading, headers = table.header and table.header.cell(date), {_headings(row) for row in table.titles}
    for index in np.flatnonzero(np.isnat(times)).tolist():
        row = table.rows[index]
        faults[index] = "a comment mark" if row.comment else "no date"
        if row.cell(date) == heading != "" and row.filled[1:] and _headings(row) not in headers:
            raise table.error(row, "a second header has other columns", "Save each table as a file of its own.")
    unusable = [(table.rows[index], faults[index]) for index in sorted(faults)]
    if 2 * len(unusable) > len(table.rows) + 2 or len(unusable) == len(table.rows):
        row, fault = unusable[len(unusable) // 2]
        fix = "Give each row a date such as 2020-12-31, and the columns of the header."
        raise table.error(row, f"most rows have {fault}: {quoted(row.text)}", fix)
    return [row for index, row in enumerate(table.rows) if index not in faults], np.delete(times, [*faults]), unusable


def _headings(row: Row) -> tuple[str, ...]:
    return row.cells[: row.filled[-1] + 1]


def _slipped(table: Table, dated: Sequence[int]) -> dict[int, str]:
    """The rows of text that were cut off, or lost or gained a separator, so that values may be in the wrong column."""
    rows, width = table.rows, len(table.columns)
    short = [index for index in dated if len(rows[index].cells) < width]
    if len(short) > max(1, len(dated) / 10) and not rows[0].spaced:  # its writer leaves out empty cells at the end
        short = []
    long = [index for index in dated if any(rows[index].cells[width:])]
    return dict.fromkeys(short, "fewer cells than the header") | dict.fromkeys(long, "more cells than the header")
