"""The tables of a run in one workbook. Text is always written as text, and so never runs as a formula."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from damwright.report import tables
from damwright.results import Results

MAX_CELLS = 150_000  # of a sheet; larger tables, and the histories of shaking, stay in their CSV files


def write_workbook(results: Results, file: Path) -> None:
    bulky = [
        name
        for name, table in results.tables.items()
        if table.size > MAX_CELLS or name.startswith(("accelerations", "displacements"))
    ]
    summary = results.summary
    about = [("Title", summary["title"]), ("Damwright", summary["version"]), ("Status", summary["status"])]
    about += [("Failure", summary["failure"])] * bool(summary["failure"])
    about += [("Note", notice) for notice in summary["notices"]]
    about += [("Too long for a sheet", f"{name}.csv") for name in bulky]
    figures = {
        key: value for key, value in summary.items() if isinstance(value, dict) and key not in ("case", "inputs")
    }
    stream = io.BytesIO()  # so that a full disk is an OSError
    with xlsxwriter.Workbook(stream, {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        _sheet(book, "about", ("Item", "Text"), about, 26)
        _sheet(book, "summary", ("Key of summary.json", "Value"), _spread(tables.flattened(figures)), 60)
        for name, table in results.tables.items():
            if name not in bulky:
                _sheet(book, name.removeprefix("back-analysis-")[:31], list(table), table.itertuples(index=False), 19)
        _sheet(book, "case", ("Key", "Value"), _spread(tables.flattened(summary["case"])), 50)
    file.write_bytes(stream.getvalue())


def _spread(pairs: Iterable[tuple[str, Any]]) -> Iterable[Sequence[Any]]:
    return ((key, *(value if isinstance(value, list) else [value])) for key, value in pairs)


def _sheet(book: Any, name: str, headings: Sequence[Any], rows: Iterable[Sequence[Any]], width: int) -> None:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, max(len(headings) - 1, 0), width)
    for column, heading in enumerate(headings):
        sheet.write_string(0, column, str(heading), bold)
    for row, values in enumerate(rows, start=1):
        for column, value in enumerate(values):
            if isinstance(value, str | list):
                sheet.write_string(row, column, str(value))
            elif not pd.isna(value):
                sheet.write(row, column, value)
