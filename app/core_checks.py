"""Arching in the zone `core`, and its stress against the reservoir's pressure. All stress here is total."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from damwright.analyses import Outcome, analyse
from damwright.fem import tensors
from damwright.fem.static import State
from damwright.grids import cell_grid
from damwright.inputs.quantities import GRAVITY, WATER_DENSITY, Array, Indices
from damwright.meshes.columns import overburden
from damwright.meshes.core import CORE
from damwright.meshes.faces import area_vectors
from damwright.meshes.geometry import FOUNDATION
from damwright.model import Model
from damwright.pictures.planes import Site
from damwright.results import Results
from damwright.store import Store

FILES = ("core-face.csv", "core-profile.csv")
_FACING = 0.2  # the least upstream part of the normal of the core's upstream face: it is steeper than about 1 in 5
_WATER = WATER_DENSITY * GRAVITY
_CHECKS = {"first_filling": "in a rapid first filling", "steady_seepage": "under steady seepage"}


def core_results(model: Model, outcome: Outcome, site: Site) -> Results:
    mesh, ends = model.mesh, list({step.stage: step for step in model.steps}.values())
    core = mesh.zone(CORE) & ends[-1].active
    if not core.any() or len(outcome.states) < len(ends):
        return Results({"notices": []}, {}, {}, {})
    filled = next(index for index, step in enumerate(ends) if np.array_equal(step.active, ends[-1].active))
    early = any(step.reservoir is not None for step in ends[: filled + 1])
    built = _built_empty(model, ends[filled].stage) if early else outcome
    if len(built.states) <= filled:
        notice = f"The core is NOT CHECKED for arching or hydraulic fracture. With no reservoir, {built.failure}"
        return Results({"notices": [notice]}, {}, {}, {})

    cells, face, state = np.flatnonzero(core), _upstream_cells(model), built.states[filled]
    weight, vertical = np.zeros(mesh.cell_count), _total_stress(model, state)[:, 2]
    weight[cells] = _column_weight(model, state, cells)
    summary: dict[str, Any] = {"y": None if site.flat else site.station, "without_reservoir": early}
    if (loaded := cells[weight[cells] > 0]).size:
        summary["arching"] = _least(model, vertical[loaded] / weight[loaded], loaded, ends[filled].stage)

    table = pd.DataFrame(mesh.centroids[face], face, list(mesh.axes))
    pools = [(step.reservoir, index) for index, step in enumerate(ends) if step.reservoir is not None]
    for pool, index in sorted(pools):  # so the tables are left with the highest
        pressure = _WATER * (pool - mesh.centroids[face, -1]).clip(min=0)
        if not (under := (pressure > _WATER * mesh.tolerance) & ends[index].active[face]).any():
            continue
        table["water_pressure"], summary["reservoir"] = pressure, pool
        for check, each in zip(_CHECKS, (built.states[min(index, filled)], outcome.states[index]), strict=True):
            table[f"s3_{check}"] = minor = tensors.principal(_total_stress(model, each)[face])[2]
            found = _least(model, minor[under] / pressure[under], face[under], ends[index].stage) | {"reservoir": pool}
            summary[check] = min(summary.get(check, found), found, key=lambda entry: entry["ratio"])
    tables = {"core-face": table.reset_index(drop=True), "core-profile": _profile(model, site, table, vertical, weight)}
    notices = _notices(model, summary)
    if pools and not face.size:
        notices.append("The core is not checked for hydraulic fracture: none of its faces looks upstream, along x.")
    return Results({"core": summary, "notices": notices}, tables, {}, {})


def _built_empty(model: Model, last_stage: str) -> Outcome:
    """The filling again with no reservoir, whose steady pore pressure would add to the stress that is to resist it."""
    part = model.static_part(last_stage)
    return analyse(replace(part, steps=[replace(step, reservoir=None) for step in part.steps]), Store(None))


def _total_stress(model: Model, state: State) -> Array:
    pore = (model.mesh.node_volumes.T @ state.pore_pressure / model.mesh.volumes).clip(min=0)
    return np.asarray(state.stress + np.outer(pore * model.materials.pervious, tensors.IDENTITY))


def _column_weight(model: Model, state: State, cells: Indices) -> Array:
    unit_weight = GRAVITY * model.materials.wet_density(state.saturation) * state.active
    weight, top = overburden(model.mesh, unit_weight, model.mesh.centroids[cells])
    river = model.steps[-1].tailwater
    return weight if river is None else weight + _WATER * (river - top).clip(min=0)


def _upstream_cells(model: Model) -> Indices:
    """Those of the core that have a face towards the reservoir, and not against the ground."""
    mesh, active = model.mesh, model.steps[-1].active
    core, rock = (mesh.zone(name) & active for name in (CORE, FOUNDATION))
    faces = mesh.outer_faces(core)
    faces = faces[(mesh.faces.owners(active & ~rock | core)[faces] == 2) | np.isin(faces, model.structure.wetted)]
    normals, wetted = (area_vectors(mesh.points[mesh.faces.nodes[each]]) for each in (faces, model.structure.wetted))
    upstream = 1 if wetted[:, 0].sum() > _FACING * np.abs(wetted[:, 0]).sum() else -1  # a mirrored dam faces +x
    return np.unique(mesh.faces.owner[faces[upstream * normals[:, 0] > _FACING * np.linalg.norm(normals, axis=1)]])


def _least(model: Model, ratios: Array, cells: Indices, stage: str) -> dict[str, Any]:
    return {"ratio": float(ratios.min()), "at": model.mesh.centroids[cells[ratios.argmin()]].tolist(), "stage": stage}


def _profile(model: Model, site: Site, face: pd.DataFrame, vertical: Array, weight: Array) -> pd.DataFrame:
    """The rows of `face` on the largest section, each with the means over the core's width at its elevation."""
    plane = site.across(cell_grid(model, model.steps[-1].active, {}, {"cell": np.arange(len(weight))}))
    triangles, polygon = plane.triangles
    cells, z = np.asarray(plane.polygons["cell"])[polygon], plane.points[triangles, 1]
    low, high = np.full((2, len(weight)), [[np.inf], [-np.inf]])
    np.minimum.at(low, cells, z.min(axis=1))
    np.maximum.at(high, cells, z.max(axis=1))
    areas, cut = np.bincount(cells, plane.areas, len(weight)), np.unique(cells[weight[cells] > 0])
    rows = face[face.index.isin(cut)].sort_values("z")
    middles = (low[rows.index] + high[rows.index])[:, None] / 2
    widths = ((low[cut] <= middles) & (middles <= high[cut])) * areas[cut]
    stress, column = (widths @ values[cut] / widths.sum(axis=1) for values in (vertical, weight))
    return rows.assign(vertical_stress=stress, column_weight=column, arching_ratio=stress / column).reset_index(
        drop=True
    )


def _notices(model: Model, summary: dict[str, Any]) -> list[str]:
    return [
        f"HYDRAULIC FRACTURE is possible {when}: the core's total minor stress is {found['ratio']:.3f} of the "
        f"reservoir's pressure, in '{found['stage']}' at {model.mesh.describe(np.array(found['at']))}."
        for check, when in _CHECKS.items()
        if (found := summary.get(check)) and found["ratio"] < 1
    ]
