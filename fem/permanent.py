"""Permanent deformation: residual strains as a strain potential, applied as equivalent nodal forces."""

from dataclasses import dataclass

import numpy as np

from damwright.fem import tensors
from damwright.fem.materials import Materials
from damwright.fem.potential import strain_potential
from damwright.fem.residual_laws import PermanentSettings
from damwright.fem.seismic import SeismicResult
from damwright.fem.static import State
from damwright.fem.structure import Structure
from damwright.fem.threads import single_threaded_blas
from damwright.inputs.quantities import Array


@dataclass(frozen=True, eq=False)
class PermanentResult:
    displacement: Array  # (nodes, axes) [m], from the earthquake alone
    volumetric_strain: Array  # (cells,): the law's, contraction positive
    shear_strain: Array  # (cells,): the law's
    stress_change: Array  # (cells, 6) [kPa], compression positive


@single_threaded_blas
def deform(
    structure: Structure,
    materials: Materials,
    state: State,
    seismic: SeismicResult,
    cycles: float,
    settings: PermanentSettings,
) -> PermanentResult:
    level = materials.stress_level(state.stress)
    volumetric, shear = strains = np.zeros((2, len(level)))
    for part in materials.parts:
        if (law := part.material.residual) is not None:
            strains[:, part.cells] = law.strains(seismic.peak_strain[part.cells], level[part.cells], cycles, settings)
    moduli = permanent_moduli(materials, state, seismic, settings)
    structure.release(unless=moduli)
    potential = strain_potential(state.stress, volumetric, settings.shear_factor * shear)
    displacement, stress_change = impose(structure, moduli, permanent_springs(structure, state), potential)
    return PermanentResult(displacement, volumetric, shear, stress_change)


def permanent_moduli(materials: Materials, state: State, seismic: SeismicResult, settings: PermanentSettings) -> Array:
    if settings.stiffness == "dynamic":
        return seismic.moduli
    # A law unloads when its past loading is far above the present one, and loads when there was none.
    past = np.full(len(state.active), np.inf if settings.stiffness == "unloading" else 0.0)
    return materials.moduli(state.stress, past) * state.active


def permanent_springs(structure: Structure, state: State) -> Array:
    """Links keep their static state of contact, which makes the step linear."""
    return structure.links.frozen(state.gap, state.active)


def impose(structure: Structure, moduli: Array, springs: Array, potential: Array) -> tuple[Array, Array]:
    """The displacement (nodes, axes) and stress (cells, 6) of cells that would like to strain by `potential`."""
    elements = structure.elements
    force = elements.resisting_force(tensors.elastic_stress(moduli, potential))
    displacement = structure.displacement(moduli, springs, force)
    stress = tensors.elastic_stress(moduli, elements.strain(displacement) - potential)
    return displacement.reshape(structure.mesh.points.shape), stress
