"""The convergence check: the case again with finer cells and more lifts, and how far each main figure moves."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from damwright import outputs
from damwright.analyses import Progress, analyse, follow_with_slab, search_slopes
from damwright.case import Case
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
    stages = []
    for stage in tables.stages:
        counts = {}
        if stage.fill_to is not None:
            counts["lifts"] = math.ceil(factor * stage.lifts)
        if stage.place or stage.reservoir is not None or stage.pressures:
            counts["steps"] = math.ceil(factor * stage.steps)
        stages.append(stage.model_copy(update=counts))  # a copy, since a log's stages cannot all be written as tables
    cells = {"dam.cell_size": tables.dam.cell_size / factor} if tables.dam else {}
    cells |= {"mesh.halvings": tables.mesh.halvings + 1} if tables.mesh else {}
    finer = case.changed(cells)
    return build(replace(finer, tables=finer.tables.model_copy(update={"stages": stages}))), factor


def refinement(coarse: Mapping[str, Any], finer: Model, factor: float, store: Store, progress: Progress) -> Results:
    """`coarse` is the summary of the case as given."""
    outcome = analyse(
        finer, store, lambda analysis, done, total, label: progress(f"finer {analysis}", done, total, label)
    )
    search_slopes(finer, store, outcome)
    follow_with_slab(finer, store, outcome)
    if outcome.failure is not None:
        return Results(
            {"status": "unconverged", "failure": f"with finer cells, {outcome.failure}", "notices": []}, {}, {}, {}
        )
    fine = {name: value for name, _, value in _figures(outputs.results(finer, outcome).summary)}
    rows: dict[str, dict[str, Any]] = {
        name: {"unit": unit, "given": value, "finer": fine[name], "change": fine[name] / value - 1}
        for name, unit, value in _figures(coarse)
        if name in fine and abs(value) > 1e-5
    }
    moved = [f"{name} ({row['change']:+.0%})" for name, row in rows.items() if abs(row["change"]) > _SETTLED]
    notices = [f"With finer cells these move by over {_SETTLED:.0%}, and have not converged: {'; '.join(moved)}."]
    summary = {"factor": factor, "cells": finer.mesh.cell_count, "figures": rows}
    table = pd.DataFrame([{"figure": name} | row for name, row in rows.items()])
    return Results({"refinement": summary, "notices": notices * bool(moved)}, {"refinement": table}, {}, {})


def _figures(summary: Mapping[str, Any]) -> Iterator[tuple[str, str, float]]:
    last = list(summary["static"]["stages"].values())[-1]
    yield "settlement at the end of filling", "m", summary["static"]["max_settlement"]
    for key, unit in (("settlement", "m"), ("downstream", "m"), ("compression", "kPa"), ("stress_level", "")):
        yield f"last stage, {key.replace('_', ' ')}", unit, last[f"max_{key}"]
    if dynamic := summary.get("dynamic"):
        yield "first frequency", "Hz", dynamic["initial_frequencies"][0]
        yield "first frequency, softened", "Hz", dynamic["final_frequencies"][0]
        yield "peak shear strain", "", dynamic["max_shear_strain"]
        yield from (
            (f"peak acceleration {axis}", "g", dynamic[f"max_acceleration_{axis}"]) for axis in summary["mesh"]["axes"]
        )
    if permanent := summary.get("permanent"):
        yield from ((f"earthquake, {key}", "m", permanent[f"max_{key}"]) for key in ("settlement", "downstream"))
    if seepage := summary.get("seepage"):
        yield "seepage", "L/s", 1e3 * seepage["stages"][seepage["fullest"]]["flow"]
    for key in ("arching", "first_filling", "steady_seepage"):
        if key in summary.get("core", {}):
            yield f"core's ratio, {key.replace('_', ' ')}", "", summary["core"][key]["ratio"]
    for side, methods in summary.get("slopes", {}).get("sides", {}).items():
        yield from ((f"{side} slope, {name.replace('_', ' ')}", "", each["value"]) for name, each in methods.items())
    for name, entry in summary.get("slab", {}).items():
        for condition in ("static", "shaking", "permanent"):
            if condition in entry:
                yield f"{condition} {name.replace('_', ' ')}", entry["unit"], entry[condition]["value"]
