"""The slab after the earthquake: it rides on the deformed fill, sliding, lifting and opening its joints.

The fill's own step is linear, so that a back-analysis stays exact and quick. Its links can neither slide nor part, and
would load the slab far beyond what they can pass on. So the slab is solved again, with the fill's movement given.
"""

from dataclasses import dataclass

import numpy as np

from damwright.fem.materials import Materials
from damwright.fem.redistribution import Redistribution
from damwright.fem.static import State, StaticSettings
from damwright.fem.structure import Structure
from damwright.fem.threads import single_threaded_blas
from damwright.inputs.quantities import Array, Mask
from damwright.meshes.geometry import SLAB
from damwright.meshes.mesh import Mesh

_STEPS = 4


@dataclass(frozen=True, eq=False)
class Ridden:
    """Changes by the earthquake alone."""

    displacement: Array  # (nodes, axes): the slab's own, and elsewhere the fill's
    stress_change: Array  # (cells, 6), of the slab's cells


def loose_slab(mesh: Mesh, active: Mask) -> Mask | None:
    """The slab's cells, if links alone join it to the rest."""
    slab = mesh.zone(SLAB) & active
    return (
        slab
        if slab.any() and mesh.origin is not None and not (mesh.nodes_of(slab) & mesh.nodes_of(active & ~slab)).any()
        else None
    )


@single_threaded_blas
def ride(structure: Structure, materials: Materials, state: State, fill: Array, settings: StaticSettings) -> Ridden:
    """`fill` is the permanent displacement of the linear step."""
    links, slab = structure.links, loose_slab(structure.mesh, state.active)
    assert slab is not None
    moved = fill * ~structure.mesh.nodes_of(slab)[:, None]
    present = links.in_place(state.active) & slab[links.cells].any(axis=1)
    imposed = links.gaps(moved) * present[:, None] / _STEPS
    moduli = materials.moduli(state.stress, state.past_loading) * slab
    stress, gap, traction = state.stress * slab[:, None], state.gap, state.traction
    slip, nothing = np.zeros_like(gap), np.zeros(moved.size)
    for _ in range(_STEPS):
        shear = links.initial_shear(links.pressure(gap))
        solver = Redistribution(structure, materials, moduli, present, shear, stress, gap, traction, imposed)
        found = solver.solve(nothing, slip, settings.tolerance, settings.max_iterations, patient=True)
        slip, stress, gap, traction = found.gap - gap, found.stress, found.gap, found.traction
        moved = moved + found.movement.reshape(moved.shape)
    return Ridden(moved, (stress - state.stress) * slab[:, None])
