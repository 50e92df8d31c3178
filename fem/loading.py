"""The loads at the end of a step: weight, pressures, and water on the faces and in the pores."""

import numpy as np

from damwright.fem import surface
from damwright.fem.materials import Materials
from damwright.fem.seepage import Water
from damwright.fem.stages import Step
from damwright.fem.structure import Structure
from damwright.inputs.quantities import GRAVITY, WATER_DENSITY, Array, Indices, Mask
from damwright.meshes.sets import named_faces


def loads(structure: Structure, materials: Materials, step: Step, water: Water) -> Array:
    """Nodal loads (nodes, axes) on the skeleton, whose stress is therefore effective."""
    mesh, share = structure.mesh, np.where(step.placing, step.weight, step.active)
    body = WATER_DENSITY * water.thrust
    body[:, -1] -= materials.wet_density(water.saturation)
    force: Array = GRAVITY * mesh.node_volumes @ (body * share[:, None])

    def among(faces: Indices, cells: Mask) -> Indices:
        return faces[cells[mesh.faces.owner[faces]]]

    for name, pressure in step.pressures.items():
        force += surface.pressure_force(mesh, among(named_faces(mesh, name, "pressures"), step.active), pressure)
    if step.pool is None:
        return force
    # Open water presses on impervious faces only: on a pervious one the pore water takes it all.
    pervious, tight = step.active & materials.pervious, step.active & ~materials.pervious
    wetted, elsewhere, closed = structure.exposure(step.active)
    force += surface.water_force(mesh, among(wetted, tight), step.pool)
    if step.tailwater is not None:
        force += surface.water_force(mesh, among(elsewhere, tight), step.tailwater)
    if pervious.any():
        pore, pairs = water.pressure.clip(min=0), mesh.faces.both_ways
        beside = among(pairs[pervious[mesh.faces.owner[pairs[:, 1]]], 0], tight)
        # On a closed face it goes to the supports. Tied sides have none, and share their effective stress alone.
        leader = structure.supports.leader
        tied = (np.bincount(leader)[leader] > 1)[mesh.faces.nodes[closed]].all(axis=1)
        for faces, sign in ((beside, 1), (among(closed[~tied], pervious), -1)):
            force += surface.pressure_force(mesh, faces, pore, sign * share)
    return force
