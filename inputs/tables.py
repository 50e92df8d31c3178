"""The one reader of tables, in delimited text or xlsx."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from charset_normalizer import from_bytes

from damwright.inputs.dated import dated_header
from damwright.inputs.errors import InputError, suggest
from damwright.inputs.headings import UNIT_COLUMN, Heading, is_units_row, parse_heading
from damwright.inputs.numerals import is_number, parse_numbers, quoted
from damwright.inputs.quantities import Array
from damwright.inputs.rows import MAX_BYTES, Row, text_rows, too_large, workbook_rows
from damwright.inputs.units import LENGTHS, unit_named, units_mentioned

# Among all encodings, a few Chinese names in a table of numbers are as likely Korean.
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_MAX_TITLE_ROWS = 1000
_RULE = re.compile(r"[-=_*]{3}[-=_* ]*")
_SPOILT_NUMBERS = [
    r"\W*\d\S*",  # 0.1x, (12)
    r"\W*\d*[.,]\d.*",  # 0.1 g
    r"(?!dt)(?:[^\s=:]+\s)?[^\s=:]*[.,]\d\S*",  # O.12, about 0.1
    r'#\S+|[-+]?(?:nan|inf|infinity)|n/?a|null|none|[-?*"]+',
]
_SPOILT_NUMBER = re.compile("|".join(_SPOILT_NUMBERS), re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Rows of data, the headings of their columns, and the titles and comments above them."""

    path: Path
    titles: Sequence[Row]
    header: Row | None
    columns: dict[int, Heading]  # by position in a row; without a header, the headings are blank
    rows: Sequence[Row]

    def error(self, row: Row | None, cause: str, fix: str) -> InputError:
        return InputError(cause, fix, file=self.path, place=f"line {row.line}" if row else "")

    def find(self, names: Collection[str]) -> int | None:
        """The column that has one of `names`, if any."""
        found = [column for column, heading in self.columns.items() if heading.name in names]
        if len(found) > 1:
            first, second = (quoted(self.columns[column].text) for column in found[:2])
            cause = f"the columns {first} and {second} mean the same"
            raise self.error(self.header, cause, "Remove or rename one of them.")
        return found[0] if found else None

    def named_columns(self, names: Mapping[str, Sequence[str]], optional: Sequence[str]) -> dict[str, int]:
        """The column of each name, which may be headed by one of its other names."""
        found = {key: self.find([key, *others]) for key, others in names.items()}
        columns = {key: column for key, column in found.items() if column is not None}
        required = [key for key in names if key not in optional]
        for key in required:
            if key not in columns:
                fix = f"Head the columns {', '.join(required)} and, where they apply, {', '.join(optional)}."
                raise self.error(self.header, f"there is no column '{key}'", fix)
        # Other columns are ignored, but a misspelt optional one would change the results unnoticed.
        for heading in self.columns.values():
            near = get_close_matches(heading.name.partition(" ")[0], optional, cutoff=0.75)
            if near and near[0] not in columns:
                fix = f"Head it '{near[0]}' if that is meant; otherwise rename or remove it."
                raise self.error(self.header, f"the column {quoted(heading.text)} is not understood", fix)
        return columns

    def metres_per_unit(self, column: int, lengths: Sequence[int]) -> float:
        """The unit of one of the columns that hold `lengths`: metres, unless the file says or hints otherwise."""
        heading = self.columns[column]
        if heading.unit in LENGTHS:
            return LENGTHS[heading.unit]
        fix = f"Head each length with its unit, as in '{heading.name} (m)'; choose from {', '.join(LENGTHS)}."
        if heading.unit:
            raise self.error(self.header, f"the unit of {quoted(heading.text)} is not a known length", fix)
        # A unit stated elsewhere may or may not be meant for this column.
        elsewhere = [(row, unit) for row in self.titles for unit in units_mentioned(row.text)]
        elsewhere += [(self.header or self.rows[0], self.columns[other].unit or "") for other in lengths]
        if (listed := self.find(UNIT_COLUMN)) is not None:
            elsewhere += [(row, unit_named(row.cell(listed)) or "") for row in self.rows]
        for row, unit in elsewhere:
            if LENGTHS.get(unit, 1.0) != 1.0:
                raise self.error(row, f"the file mentions {unit}, but {quoted(heading.text)} has no unit", fix)
        return 1.0

    def numbers(self, columns: Sequence[int]) -> Array:
        """The values in `columns`, shape (rows, columns). Every row must have them, and none astray."""
        for row in self.rows:
            if stray := [column for column in row.filled if column not in self.columns]:
                raise self.error(
                    row,
                    f"{quoted(row.cells[stray[0]])} lies outside the table's {len(self.columns)} columns",
                    "Give every row the same columns, and quote any value that contains the separator.",
                )
        cells = [(row.line, row.cell(column)) for row in self.rows for column in columns]
        return parse_numbers(cells, self.path).reshape(len(self.rows), len(columns))


def read_text(path: Path, allow_nul: bool = False) -> str:
    """The text of a file in UTF-8, UTF-16, GB2312 or Windows-1252."""
    return decoded(_read_bytes(path), path, allow_nul)


def decoded(data: bytes, path: Path, allow_nul: bool = False) -> str:
    """`read_text` for a caller that has read the bytes, under a limit of its own."""
    # Scored as prose, a table in valid UTF-8 can lose. With next to no sample to score, validity decides.
    match = from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=10, preemptive_behaviour=False
    ).best()
    if match is None or ("\0" in str(match) and not allow_nul):
        raise InputError("the file is not readable text", "Save it as text in UTF-8.", file=path)
    return str(match)


def is_workbook(path: Path) -> bool:
    """Whether the file is a zip archive, as xlsx is, whatever its name."""
    return _read_bytes(path, 4) == b"PK\x03\x04"


def read_table(path: Path, names: Collection[str] = (), dated: bool = False, sheet: str | None = None) -> Table:
    """The table in a text file, or in a workbook: on `sheet`, or else on the one sheet that holds a table.

    Given the `names` that columns may have, the header is the row with most of them. A `dated` table has
    its header above the first date. Any other is one of numbers, and may have no header.
    """
    if is_workbook(path):
        sheets = workbook_rows(_read_bytes(path), path)
    else:
        sheets = {"": text_rows(read_text(path), path, names)}
    if sheet is not None:
        if sheet not in sheets:
            raise InputError(f"there is no visible sheet '{sheet}'", suggest(sheet, filter(None, sheets)), file=path)
        sheets = {sheet: sheets[sheet]}
    tables = {
        title: table
        for title, rows in sheets.items()
        if (
            table := _dated_table(path, rows)
            if dated
            else _named_table(path, rows, names)
            if names
            else _numeric_table(path, rows)
        )
    }
    if len(tables) > 1:
        cause = f"several sheets hold a table: {', '.join(tables)}"
        fix = "Hide the others, or save the one to read as a file of its own."
        raise InputError(cause, "List each as { file = ..., sheet = ... }." if dated else fix, file=path)
    if not tables and dated and (days := _day_number(sheets.values())):
        cause = f"there are no dates, but {days} may be a spreadsheet's count of days, from 1900 or 1904"
        raise InputError(cause, "Format the column as dates, and save the file again.", file=path)
    if not tables:
        wanted = f"a header that names the columns ({', '.join(list(names)[:5])}), and " if names else ""
        wanted = "a header, a column of dates such as 2020-12-31, and " if dated else wanted
        raise InputError("the file holds no table", f"It needs {wanted}rows of values.", file=path)
    return tables.popitem()[1]


def _day_number(sheets: Iterable[Sequence[Row]]) -> str | None:
    cells = (cell for rows in sheets for row in rows[-3:] for cell in row.cells[:3])
    return next((cell for cell in cells if re.fullmatch(r"[2-5]\d{4}([.,]\d{1,15})?", cell)), None)


def _read_bytes(path: Path, count: int = MAX_BYTES) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large(path)
        with path.open("rb") as stream:
            return stream.read(count)
    except FileNotFoundError:
        raise InputError("there is no such file", "Check its name and folder.", file=path) from None
    except OSError as error:
        cause = f"the file cannot be read ({error.strerror})"
        raise InputError(cause, "Name a file that you may read and no other program locks.", file=path) from None


def _named_table(path: Path, rows: Sequence[Row], names: Collection[str]) -> Table | None:
    def score(row: Row) -> tuple[int, bool]:
        return len({parse_heading(cell).name for cell in row.cells if cell} & {*names}), not row.comment

    header = max(rows[:_MAX_TITLE_ROWS], key=score, default=None)
    if header is None or score(header)[0] < 2:
        return None
    below = [row for row in rows if row.line > header.line and not row.comment]
    if below and (_RULE.fullmatch(below[0].text) or {*below[0].cells} - {""} == {"-"}):
        del below[0]
    units = below.pop(0) if below and is_units_row(below[0].cells) else None
    # A blank heading before the last one is an index column; values after the last one have slipped.
    columns = _headings(header, units, range(header.filled[-1] + 1))
    titles = [row for row in rows if row.line < header.line]
    return Table(path, titles, header, columns, below) if below else None


def _dated_table(path: Path, rows: Sequence[Row]) -> Table | None:
    """Comments among the rows are kept, since a name or a spoilt date may look like one."""
    if (found := dated_header(rows, _MAX_TITLE_ROWS)) is None:
        return None
    header, units, end = found
    titles, below = [row for row in rows if row.line <= end], [row for row in rows if row.line > end]
    return Table(path, titles, header, _headings(header, units, range(len(header.cells))), below) if below else None


def _numeric_table(path: Path, rows: Sequence[Row]) -> Table | None:
    content = [row for row in rows if not row.comment]
    later = content[len(content) // 2 :: len(content) // 400 + 1]
    shapes = Counter(shape for row in later if (shape := _number_columns(row)))
    if not shapes:
        return None
    used = shapes.most_common(1)[0][0]
    start = _first_data_row(content, used)
    if start is None:
        return None
    titles = [row for row in rows if row.line < content[start].line and not _RULE.fullmatch(row.text)]
    # A header in a comment counts only where there is no other.
    above = [row for row in titles if not row.comment][-2:] or titles[-2:]
    units = above.pop() if above and is_units_row(above[-1].cells) else None
    header = above[-1] if above and _heads(above[-1], used) else None
    titles = [row for row in titles if row is not header and row is not units]
    columns = sorted({*used, *(header.filled if header else ())})
    return Table(path, titles, header or units, _headings(header, units, columns), content[start:])


def _number_columns(row: Row) -> tuple[int, ...]:
    """The columns in which a row holds a number, or what was meant as one."""
    cells = enumerate(row.cells)
    return tuple(column for column, cell in cells if is_number(cell) or _SPOILT_NUMBER.fullmatch(cell[:60]))


def _heads(row: Row, used: Sequence[int]) -> bool:
    """Whether a row has a heading for each column of numbers. An index in the first needs none."""
    return {*used[1:], used[-1]} <= {*row.filled} and not (row.spaced and row.filled[-1] > used[-1])


def _first_data_row(rows: Sequence[Row], used: Sequence[int]) -> int | None:
    """Where the numbers start, counting spoilt rows at their top so that these are refused, not skipped."""
    width = len(rows[-1].filled)

    def share(row: Row) -> float:
        """The part of a row that is numbers; of a title, none."""
        if _RULE.fullmatch(row.text) or is_units_row(row.cells):
            return 0.0
        numbers = _number_columns(row)
        if len(row.filled) > max(width, len(used)):
            remark = {*used} <= {*numbers} and (row.spaced or len(row.filled) == len(used) + 1)
            return float(remark or len(numbers) == len(row.filled))
        return len({*numbers} & {*used}) / len(used) if len(numbers) < len(row.filled) else 1.0

    top = list(enumerate(rows[:_MAX_TITLE_ROWS]))
    whole = [index for index, row in top if share(row) == 1]
    # A title may look like a spoilt number, so a row with a sound one goes first.
    start = next((index for index in whole if any(map(is_number, rows[index].cells))), min(whole, default=None))
    while start and share(rows[start - 1]) > 0:
        start -= 1
    return start


def _headings(header: Row | None, units: Row | None, columns: Sequence[int]) -> dict[int, Heading]:
    headings = {}
    for column in columns:
        text = header.cell(column) if header else ""
        unit = units.cell(column).strip("()[]-") if units else ""
        headings[column] = parse_heading(f"{text} ({unit})".lstrip() if unit else text)
    return headings
