"""The section of a model that `[slopes]` asks for."""

import numpy as np

from damwright.fem.slope_section import Section, soil_cells
from damwright.fem.static import State
from damwright.inputs.errors import InputError
from damwright.meshes.geometry import FOUNDATION
from damwright.model import Model


def slope_section(model: Model, state: State) -> tuple[Section, float | None]:
    """In the state after the last stage, with its y in 3D."""
    assert model.tables.slopes is not None
    mesh, materials, last, y = model.mesh, model.materials, model.steps[-1], model.tables.slopes.y
    if mesh.dimension == 2 and y is not None:
        raise InputError("a 2D model has only one section", "Remove y.", place="slopes.y")
    if mesh.dimension == 3 and y is None:
        y = _deepest(model)
    inputs = mesh, materials, last.active, y, last.reservoir, model.structure.wetted, state.pore_pressure
    density = materials.wet_density(state.saturation)
    return Section(*inputs, pervious=materials.pervious, density=density, tailwater=last.tailwater), y


def _deepest(model: Model) -> float:
    """The y of the middle of the lowest fill; if a ridge stands there, the nearest y at which the fill is as low."""
    mesh, active = model.mesh, model.steps[-1].active
    fill = soil_cells(model.materials) & active & ~mesh.zone(FOUNDATION)
    fill = fill if fill.any() else active
    nodes, (_, y, z) = mesh.nodes_of(fill), mesh.points.T
    lowest = nodes & (z <= z[nodes].min() + mesh.tolerance)
    middle, faces = y[lowest].mean(), mesh.faces.nodes[fill[mesh.faces.owner]]
    ends = np.where(lowest[faces], y[faces], np.nan)[lowest[faces].any(axis=1)]
    nearest = np.clip(middle, np.nanmin(ends, axis=1), np.nanmax(ends, axis=1))
    return float(nearest[np.abs(nearest - middle).argmin()])
