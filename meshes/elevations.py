"""What tables of valleys, surveys and logs share: their unit of length, and thinning a dense line."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from damwright.inputs.errors import InputError
from damwright.inputs.files import existing
from damwright.inputs.headings import TOTALS
from damwright.inputs.numerals import quoted
from damwright.inputs.quantities import Array
from damwright.inputs.schema import Spec
from damwright.inputs.tables import Table, read_table
from damwright.inputs.units import LENGTHS

ELEVATION = ("z", "elevation", "elev", "el", "level", "rl", "ground", "ground elevation", "ground level", "h", "高程")
_CHAINAGE = {LENGTHS["m"]: 3, LENGTHS["ft"]: 2}  # the digits after the plus sign


class LengthFile(Spec):
    file: str
    sheet: str | None = None
    units: Literal["m", "cm", "mm", "km", "ft", "in"] | None = None  # of the columns whose headings state none

    @property
    def stamp(self) -> tuple[int, int]:
        """Changes when the file does, for those who keep what they read."""
        status = existing(self.file).stat()
        return status.st_mtime_ns, status.st_size

    def scale(self, table: Table, column: int) -> float:
        """Metres in a column's unit."""
        heading = table.columns[column]
        if heading.unit:
            return table.metres_per_unit(column, [column])
        if self.units is None:
            name = quoted(heading.text) if heading.text else f"column {column + 1}"
            fix = "State it in the heading, as in 'z (m)', or set `units` beside `file`."
            raise table.error(table.header, f"{name} has no unit", fix)
        return LENGTHS[self.units]

    def points(self, names: Sequence[Sequence[str]]) -> tuple[Table, list[int], Array]:
        """The table, its columns with these names or else all of a table without headings, and their values [m]."""
        path, known = Path(self.file), [name for others in names for name in others]
        try:
            table = read_table(path, known, sheet=self.sheet)
        except InputError:
            table = read_table(path, sheet=self.sheet)
        columns = [column for others in names if (column := table.find(others)) is not None]
        if not any(heading.name for heading in table.columns.values()):
            columns = list(table.columns)
        if len(columns) != len(names):
            fix = f"Head them {', '.join(others[0] for others in names)}, or give just these, without headings."
            raise table.error(table.header, "it is not clear which columns hold the points", fix)
        if {cell.casefold() for cell in table.rows[-1].cells} & TOTALS:
            raise table.error(table.rows[-1], "this is a row of totals, not a point", "Remove it.")
        scales = [self.scale(table, column) for column in columns]
        if len(columns) == 2 and scales[0] in _CHAINAGE:
            table = _without_chainages(table, columns[0], _CHAINAGE[scales[0]])
        return table, columns, table.numbers(columns) * scales


def _without_chainages(table: Table, column: int, digits: int) -> Table:
    """With K1+080.5 as 1080.5, and 0-020 as -20."""
    chainage = re.compile(rf"^[^\W\d]{{0,2}} ?(?:(\d+)\+|0(-))(?=\d{{{digits}}}(?!\d))")
    rows = [
        replace(
            row, cells=tuple(chainage.sub(r"\1\2", cell) if at == column else cell for at, cell in enumerate(row.cells))
        )
        for row in table.rows
    ]
    return replace(table, rows=rows)


def thinned(kept: Iterable[int], misfit: Callable[[int, int], Array], tolerance: float, most: int) -> list[int] | None:
    """Douglas and Peucker's choice of a line's points, or None if it takes more than `most`.

    `misfit(a, b)` is how far each point between a and b lies from their chord.
    """
    chosen = sorted(set(kept))
    spans = list(pairwise(chosen))
    while spans and len(chosen) <= most:
        a, b = spans.pop()
        if b > a + 1 and (off := misfit(a, b)).max() > tolerance:
            chosen.append(worst := a + 1 + int(np.argmax(off)))
            spans += [(a, worst), (worst, b)]
    return sorted(chosen) if len(chosen) <= most else None
