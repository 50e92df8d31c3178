"""A slope during shaking: the factor's history, and Newmark's sliding block."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from damwright.fem.seismic import SeismicResult
from damwright.fem.slices import SLICES, Slices
from damwright.fem.slope_section import Section
from damwright.fem.slopes import MASSES, SIDES, Critical
from damwright.fem.structure import Structure
from damwright.inputs.quantities import GRAVITY, Array

_ROWS = 3 * SLICES + len(MASSES)  # of a side: three strains of each base, and each mass's mean motion


@dataclass(frozen=True, eq=False)
class History:
    """Of one side, for those circles that it has."""

    factor: Array | None  # on the circle that is critical under the static stresses
    accelerations: dict[str, Array]  # [g], the mean of each of `MASSES`; positive drives it out


def newmark(acceleration: Array, time_step: float, yield_acceleration: float) -> Array:
    """The slip [m] at each instant, of a rigid block that slides one way. Accelerations are in g.

    The trapezoidal rule on the block's relative acceleration, which is zero while it sticks.
    """
    speeds, speed, before = [], 0.0, 0.0
    for excess in (GRAVITY * (acceleration - yield_acceleration)).tolist():
        relative = excess if speed > 0 else max(excess, 0.0)
        speed = max(speed + time_step * (before + relative) / 2, 0.0)
        before = relative if speed > 0 else 0.0
        speeds.append(speed)
    return np.asarray(time_step * (np.cumsum(speeds) - np.array(speeds) / 2))


def mass_shares(slices: Slices) -> Array:
    """Each cell's share of the mass above one circle."""
    section = slices.section
    x = section.x[section.column]
    thickness = (section.high - np.maximum(section.low, slices.arc(x[None])[0])).clip(min=0)
    weights = section.unit_weight * thickness * ((slices.x.min() <= x) & (x <= slices.x.max()))
    return np.asarray(np.bincount(section.cell, weights, len(section.soil)) / weights.sum())


def traced(structure: Structure, section: Section, critical: Critical) -> sparse.csr_array:
    """The operator from displacements to all that `histories` needs, shape (quantities, dofs)."""
    mesh, rows = structure.mesh, []
    for side in range(len(SIDES)):
        strains, mean = sparse.csr_array((3 * SLICES, mesh.points.size)), np.zeros((len(MASSES), *mesh.points.shape))
        if (slices := critical.slices(section, side, "stress")) is not None:
            (tx, tz), (nx, nz) = (vector[:, 0] for vector in slices.axes())
            weights = np.zeros((3, SLICES, 6))  # of volume, along the normal, and of shear
            weights[0, :, :3] = 1
            weights[1][:, [0, 2, 5]] = np.column_stack([nx * nx, nz * nz, nx * nz])
            weights[2][:, [0, 2, 5]] = np.column_stack([2 * tx * nx, 2 * tz * nz, tx * nz + tz * nx])
            columns = np.tile((6 * slices.cell[0, :, None] + np.arange(6)).ravel(), 3)
            chosen = sparse.csr_array(
                (weights.ravel(), (np.repeat(np.arange(3 * SLICES), 6), columns)), (3 * SLICES, 6 * mesh.cell_count)
            )
            strains = sparse.csr_array(chosen @ structure.elements.strain_operator)
        for row, mass in enumerate(MASSES):
            if (slices := critical.slices(section, side, mass)) is not None:
                mean[row, :, 0] = mesh.node_volumes @ (mass_shares(slices) / mesh.volumes)
        rows += [strains, sparse.csr_array(mean.reshape(len(MASSES), -1))]
    return sparse.csr_array(sparse.vstack(rows))


def histories(section: Section, critical: Critical, stress: Array, result: SeismicResult, side: int) -> History:
    factor, means = None, {}
    displacements, accelerations = result.traced[:, :, side * _ROWS : (side + 1) * _ROWS]
    if (slices := critical.slices(section, side, "stress")) is not None:
        volume, stretch, distortion = np.split(displacements[:, : 3 * SLICES], 3, axis=1)
        (normal, shear), (bulk, modulus) = slices.tractions(stress), result.moduli[:, slices.cell[0]]
        # Shaking is undrained, so under water the pore pressure takes the change of mean stress.
        normal = normal - (slices.pore[0] <= 0) * bulk * volume - 2 * modulus * (stretch - volume / 3)
        factor = slices.stress_factor(normal, shear + modulus * distortion)
    for mass, relative in zip(MASSES, accelerations[:, 3 * SLICES :].T, strict=True):
        if (slices := critical.slices(section, side, mass)) is not None:
            means[mass] = -slices.direction.item() * (relative / GRAVITY + result.ground[:, 0])
    return History(factor, means)
