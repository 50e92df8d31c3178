"""A run's results, and their files."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyvista as pv
from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridWriter

from damwright.folder import SUMMARY, ResultsFolder
from damwright.inputs.errors import InputError, suggest

if TYPE_CHECKING:
    from damwright.pictures.style import Drawing
    from damwright.pictures.web import View

FORMAT = 1
PEAKS, PERMANENT = "earthquake peaks", "earthquake"  # the stages after the static ones
COLLECTION, CALIBRATED, STORED_MODEL = "static.pvd", "calibrated.toml", "model.json"
PAGE, WORKBOOK, MATERIAL = "report.html", "tables.xlsx", "material.toml"
TEXT_COLUMNS = (
    "gauge",
    "link",
    "motion",
    "stage",
    "component",
    "parameter",
    "output",
    "target",
    "load",
    "group",
    "file",
    "column",
    "text",
    "unit",
)
TIME_COLUMNS = ("time", "raised", "last")
_FORMULA = re.compile(r"^(?=['=+\-@\t\r])")  # what a spreadsheet would run, and the apostrophe that stops it


@dataclass(frozen=True, eq=False)
class Results:
    """`summary` is `summary.json`; `tables` and `grids` are the CSV and VTU files, by name."""

    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    grids: dict[str, pv.UnstructuredGrid]
    documents: dict[str, str]  # the text of other files, by file name

    def joined(self, other: "Results") -> "Results":
        """With the results of a further part of the run."""
        summary = self.summary | other.summary | {"notices": self.summary["notices"] + other.summary["notices"]}
        return Results(summary, self.tables | other.tables, self.grids | other.grids, self.documents | other.documents)

    @property
    def calibrated(self) -> str | None:
        """The case with a back-analysis's answer, as TOML."""
        return self.documents.get(CALIBRATED)

    @property
    def gauges(self) -> pd.DataFrame:
        return self.tables["gauges"]

    def stage(self, name: str) -> pv.UnstructuredGrid:
        """The static fields at the end of a stage."""
        stages = self.summary["static"]["stages"]
        if name not in stages:
            raise InputError(f"no finished stage is named '{name}'", suggest(name, stages))
        return self.grids[stages[name]["grid"]]

    @property
    def figures(self) -> list[str]:
        """The names of the figures that `plot` can draw."""
        from damwright.pictures.catalogue import pictures

        return [picture.name for picture in pictures(self)]

    def plot(self, name: str | None = None, stage: str | None = None) -> "Drawing | View":
        """One of `figures`; contours of a field, such as "settlement", at a stage; or "3d". A notebook shows it."""
        from damwright.pictures.catalogue import plot

        return plot(self, name, stage)

    def write(self, folder: Path) -> None:
        for name, table in self.tables.items():
            text = {column: table[column].map(_as_text) for column in TEXT_COLUMNS if column in table}
            digits = (
                "%#.8g" if name.startswith(("accelerations", "displacements", "slope-")) else None
            )  # the bulky ones
            table.assign(**text).rename(columns=_as_text).to_csv(
                folder / f"{name}.csv", index=False, float_format=digits
            )
        for name, grid in self.grids.items():
            (folder / f"{name}.vtu").write_text(_as_vtu(grid), "utf-8")
        for name, content in self.documents.items():
            (folder / name).write_text(content, "utf-8")
        (folder / SUMMARY).write_text(json.dumps(self.summary, indent=1, allow_nan=False), "utf-8")


def _as_vtu(grid: pv.UnstructuredGrid) -> str:
    """VTK must not write the file itself: on a full disk it leaves it short, or crashes."""
    writer = vtkXMLUnstructuredGridWriter()
    writer.SetInputData(grid)
    writer.SetDataModeToBinary()
    writer.WriteToOutputStringOn()
    writer.Write()
    return writer.GetOutputString()


def _as_text(text: str) -> str:
    return _FORMULA.sub("'", text)


def _from_text(text: str) -> str:
    return text.removeprefix("'")


def _read_table(file: Path) -> pd.DataFrame:
    table = pd.read_csv(file, dtype=dict.fromkeys(TEXT_COLUMNS, str), keep_default_na=False, na_values=[""])
    for column in table:
        if column in TEXT_COLUMNS:
            table[column] = table[column].fillna("").map(_from_text)
        elif column in TIME_COLUMNS and not pd.api.types.is_numeric_dtype(table[column]):
            table[column] = table[column].astype("datetime64[s]")
    return table.rename(columns=_from_text)


def open_results(path: str | Path, tables: bool = True) -> Results:
    """The results in a folder. The case and its files are not needed."""
    folder = Path(path)
    try:
        ResultsFolder(folder).recover()
        summary = json.loads((folder / SUMMARY).read_text("utf-8"))
        if summary["format"] > FORMAT:
            raise InputError("these results are from a later version", "Upgrade Damwright.", file=folder)
        read = {name: _read_table(folder / f"{name}.csv") for name in summary["tables"] if tables}
        grids = {name: pv.UnstructuredGrid(folder / f"{name}.vtu") for name in summary["grids"]}
        if empty := [name for name, grid in grids.items() if not grid.n_cells]:
            raise ValueError(f"{empty[0]}.vtu is damaged")
        documents = {name: (folder / name).read_text("utf-8") for name in summary["documents"]}
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"no whole results are here ({error})", "Run the case again.", file=folder) from error
    return Results(summary, read, grids, documents)
