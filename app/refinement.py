"""The convergence check: the case again with finer cells and more lifts, and how far each main figure moves."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from damwright import outputs
from damwright.analyses import Progress, analyse, complete
from damwright.case import Case
from damwright.fineness import finer
from damwright.main_figures import main_figures
from damwright.model import Model, build
from damwright.results import Results
from damwright.store import Store

FILES = ("refinement.csv",)
_SETTLED = 0.05  # a figure that moves by more than this is named in a notice


def finer_model(case: Case, model: Model) -> tuple[Model, float]:
    """With the factor by which it is finer. A mesh file can only be halved."""
    tables = case.tables
    assert tables.refinement is not None
    factor = 2.0 if tables.mesh else tables.refinement.factor or (2.0 if model.mesh.dimension == 2 else 1.5)
    return build(finer(case, factor)), factor


def refinement(coarse: Mapping[str, Any], model: Model, factor: float, store: Store, progress: Progress) -> Results:
    """`coarse` is the summary of the case as given."""
    outcome = analyse(
        model, store, lambda analysis, done, total, label: progress(f"finer {analysis}", done, total, label)
    )
    complete(model, store, outcome)
    if outcome.failure is not None:
        return Results(
            {"status": "unconverged", "failure": f"with finer cells, {outcome.failure}", "notices": []}, {}, {}, {}
        )
    fine = {name: value for name, _, value in _figures(outputs.results(model, outcome).summary)}
    rows: dict[str, dict[str, Any]] = {
        name: {"unit": unit, "given": value, "finer": fine[name], "change": fine[name] / value - 1}
        for name, unit, value in _figures(coarse)
        if name in fine and abs(value) > 1e-5
    }
    moved = [f"{name} ({row['change']:+.0%})" for name, row in rows.items() if abs(row["change"]) > _SETTLED]
    notices = [f"With finer cells these move by over {_SETTLED:.0%}, and have not converged: {'; '.join(moved)}."]
    summary = {"factor": factor, "cells": model.mesh.cell_count, "figures": rows}
    table = pd.DataFrame([{"figure": name} | row for name, row in rows.items()])
    return Results({"refinement": summary, "notices": notices * bool(moved)}, {"refinement": table}, {}, {})


def _figures(summary: Mapping[str, Any]) -> Iterator[tuple[str, str, float]]:
    for _, name, unit, value in main_figures(summary):
        yield (name, "L/s", 1e3 * value) if unit == "m³/s" else (name, unit, value)
