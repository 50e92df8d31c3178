"""An earthquake's results beside an empirical estimate, the freeboard left, and what the analysis cannot say."""

from typing import Any

import numpy as np

from damwright.analyses import Outcome
from damwright.fem.screening import swaisgood
from damwright.fem.slope_section import soil_cells
from damwright.inputs.quantities import Array, Mask
from damwright.meshes.core import CORE
from damwright.meshes.geometry import FOUNDATION
from damwright.model import Model
from damwright.results import Results
from damwright.summary import LARGE_STRAIN

_CREST = 0.01  # of the height: nodes this near the top of the soil are the crest
_SWAISGOOD_PEAK = 0.7  # [g], about the strongest shaking among his dams


def second_opinion(model: Model, outcome: Outcome) -> Results:
    mesh, result, earthquake = model.mesh, outcome.seismic, model.tables.earthquake
    soil = soil_cells(model.materials) & model.steps[-1].active
    if earthquake is None or result is None or not result.converged or not soil.any():
        return Results({"notices": []}, {}, {}, {})
    nodes, reservoir = mesh.nodes_of(soil), model.steps[-1].reservoir
    levels = mesh.points[nodes, -1]
    height, peak = float(np.ptp(levels)), float(np.abs(result.ground[:, :-1]).max())
    crest = levels >= levels.max() - _CREST * height
    sunk = min(outcome.states[-1].displacement[nodes, -1][crest].min(), 0.0)  # by the pool, and by creep
    found: dict[str, Any] = {"height": height, "crest": float(levels.max() + sunk), "ground_acceleration": peak}
    statements = []
    if earthquake.magnitude is not None and peak > 0:
        found["swaisgood"] = height * swaisgood(peak, earthquake.magnitude)
        if peak > _SWAISGOOD_PEAK:
            statements.append(f"Above about {_SWAISGOOD_PEAK} g, Swaisgood's estimate is an extrapolation.")
    if outcome.permanent is not None:
        found["crest_settlement"] = float(-outcome.permanent.displacement[nodes, -1][crest].min()) + 0.0
    if reservoir is not None:
        found["freeboard"] = found["crest"] - reservoir
        for key, settlement in (("freeboard_left", "crest_settlement"), ("freeboard_left_swaisgood", "swaisgood")):
            if settlement in found:
                found[key] = found["freeboard"] - found[settlement]
        if min(value for key, value in found.items() if key.startswith("freeboard")) <= 0:
            statements.append("NO FREEBOARD is left to the top of the fill, by at least one estimate.")
        found |= _core_freeboard(model, outcome, levels.max(), reservoir)
        if min(found.get(key, np.inf) for key in ("core_freeboard", "core_freeboard_left")) <= 0:
            statements.append("NO FREEBOARD is left to the top of the core.")
    if (strained := result.peak_strain > LARGE_STRAIN).any():
        statements.append(
            f"Shear strain passes {LARGE_STRAIN:.0%} in {strained.sum()} cells. An equivalent-linear analysis does "
            "not hold there, so the response and settlement need a nonlinear check."
        )
    statements.append(_liquefaction(model, soil, outcome.states[-1].saturation))
    return Results({"second_opinion": found | {"statements": statements}, "notices": []}, {}, {}, {})


def _core_freeboard(model: Model, outcome: Outcome, crest: float, reservoir: float) -> dict[str, float]:
    """Of a core that stops below the crest: the fill over it holds no water back."""
    mesh = model.mesh
    nodes = mesh.nodes_of(mesh.zone(CORE) & model.steps[-1].active)
    if not nodes.any() or (level := mesh.points[nodes, -1].max()) >= crest - mesh.tolerance:
        return {}
    top = nodes & (mesh.points[:, -1] >= level - mesh.tolerance)
    before = float(level + min(outcome.states[-1].displacement[top, -1].min(), 0.0) - reservoir)
    if outcome.permanent is None:
        return {"core_freeboard": before}
    return {
        "core_freeboard": before,
        "core_freeboard_left": before + float(outcome.permanent.displacement[top, -1].min()),
    }


def _liquefaction(model: Model, soil: Mask, saturation: Array) -> str:
    mesh, last = model.mesh, model.steps[-1]
    exposed = np.zeros(mesh.cell_count, dtype=bool)
    if last.reservoir is not None:
        faces = model.structure.wetted
        exposed[mesh.faces.owner[faces[mesh.points[mesh.faces.nodes[faces], -1].min(axis=1) < last.reservoir]]] = True
    if last.tailwater is not None:
        exposed |= mesh.centroids[:, -1] < last.tailwater
    exposed |= mesh.zone(FOUNDATION)
    saturated = saturation > 0
    # With no water in the model, the seepage says nothing of a foundation's water table.
    doubtful = exposed & ~(model.materials.pervious & saturated.any())
    statements = [
        f"{what}: {', '.join(names)}."
        for what, cells in (
            ("Soil is saturated below the phreatic surface", saturated),
            ("Soil in the foundation or against the water has no pore pressure here, but may be saturated", doubtful),
        )
        if (names := [part.name for part in model.materials.parts if (cells & soil)[part.cells].any()])
    ]
    if not statements:
        return "All soil is taken as dry. Liquefaction of any saturated soil is not modelled."
    return " ".join(statements) + (
        " If it is loose, it may liquefy. Neither liquefaction nor any rise of pore pressure in shaking is modelled, "
        "and none of these figures holds if it occurs."
    )
