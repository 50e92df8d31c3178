"""A table of gauges: their names, positions and the stages or dates of their installation."""

from dataclasses import dataclass
from pathlib import Path

from damwright.inputs.headings import TOTALS
from damwright.inputs.numerals import quoted
from damwright.inputs.tables import read_table

_NAMES = {
    "gauge": ("name", "gage", "gauge name", "gauge id", "测点", "测点编号", "名称"),
    "x": ("x coordinate", "x坐标"),
    "y": ("y coordinate", "y坐标"),
    "z": ("elevation", "z coordinate", "z坐标", "高程"),
    "installed": (),
}


@dataclass(frozen=True)
class GaugeRow:
    """A gauge at (x, y, z) or, in 2D, (x, z) [m]; the stage or date of its installation; and its line in the file."""

    name: str
    at: tuple[float, ...]
    installed: str | None
    line: int


def read_gauges(path: Path) -> list[GaugeRow]:
    """The gauges of a table with the columns gauge, x, y (in 3D), z and, optionally, installed."""
    table = read_table(path, [*_NAMES, *(name for others in _NAMES.values() for name in others)])
    columns = table.named_columns(_NAMES, optional=["y", "installed"])
    axes = [columns[axis] for axis in "xyz" if axis in columns]
    points = table.numbers(axes) * [table.metres_per_unit(column, axes) for column in axes]
    gauges: dict[str, GaugeRow] = {}
    for row, point in zip(table.rows, points.tolist(), strict=True):
        name = row.cell(columns["gauge"])
        if not name:
            raise table.error(row, "the gauge has no name", "Give it one.")
        if row is table.rows[-1] and name.casefold() in TOTALS:
            raise table.error(row, f"{quoted(name)} is a row of totals, not a gauge", "Remove it.")
        if name in gauges:
            cause = f"the gauge {quoted(name)} is already on line {gauges[name].line}"
            raise table.error(row, cause, "Give each gauge a name of its own.")
        installed = row.cell(columns["installed"]) if "installed" in columns else ""
        gauges[name] = GaugeRow(name, tuple(point), installed or None, row.line)
    return list(gauges.values())
