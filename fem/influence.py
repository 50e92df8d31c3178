"""Permanent displacement at gauges for any residual-strain coefficients, without solving again.

The permanent step is linear in the strain potential, so one adjoint solve gives a reading's response to each
cell's residual strains. Those are smooth in the logarithm of the cell's dynamic strain and in its stress level,
so interpolation on a Chebyshev grid of the two moves the whole sum onto the grid's few points, to rounding.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev
from scipy import sparse

from damwright.fem import tensors
from damwright.fem.materials import Materials
from damwright.fem.permanent import permanent_moduli, permanent_springs
from damwright.fem.potential import strain_potential
from damwright.fem.residual_laws import PermanentSettings, ResidualLaw
from damwright.fem.seismic import SeismicResult
from damwright.fem.static import State
from damwright.fem.structure import Structure
from damwright.fem.threads import single_threaded_blas
from damwright.inputs.quantities import Array

_ROUNDING = 1e-15


@dataclass(frozen=True, eq=False)
class Influence:
    """One material's share of the readings."""

    law: ResidualLaw
    peak_strain: Array  # (points,)
    stress_level: Array
    weights: Array  # (2, points, readings): of volumetric and of shear strain

    def readings(self, coefficients: Mapping[str, Array], cycles: float, settings: PermanentSettings) -> Array:
        """(count, readings) for coefficients that are each (count,); the law supplies the rest."""
        law = self.law.model_copy(update={name: values[:, None] for name, values in coefficients.items()})
        volumetric, shear = law.strains(self.peak_strain, self.stress_level, cycles, settings)
        return np.asarray(volumetric @ self.weights[0] + shear @ self.weights[1])


@single_threaded_blas
def influences(
    structure: Structure,
    materials: Materials,
    state: State,
    seismic: SeismicResult,
    settings: PermanentSettings,
    readings: sparse.csr_array,
    largest: Mapping[str, ResidualLaw],
) -> dict[str, Influence]:
    """By material. `readings` is (readings, dofs), and `largest` has each material's largest coefficients."""
    structure.release()
    elements, moduli = structure.elements, permanent_moduli(materials, state, seismic, settings)
    ones, zeros = np.ones(len(state.active)), np.zeros(len(state.active))
    units = (ones, zeros), (zeros, settings.shear_factor * ones)
    stresses = np.array([tensors.elastic_stress(moduli, strain_potential(state.stress, *unit)) for unit in units])
    springs = permanent_springs(structure, state)
    weights = np.empty((2, len(ones), readings.shape[0]))
    for row in range(readings.shape[0]):
        adjoint = structure.displacement(moduli, springs, readings[[row]].toarray()[0])
        weights[:, :, row] = -np.vecdot(stresses, elements.strain(adjoint)) * structure.mesh.volumes
    level, found = materials.stress_level(state.stress).clip(0, 1), {}
    for part in materials.parts:
        cells = part.cells[seismic.peak_strain[part.cells] > 0]
        if part.material.residual is not None and cells.size:
            each = Influence(part.material.residual, seismic.peak_strain[cells], level[cells], weights[:, cells])
            found[part.name] = _on_grid(each, largest[part.name])
    return found


def _on_grid(cells: Influence, largest: ResidualLaw) -> Influence:
    logarithm = np.log(cells.peak_strain)
    middle, half = (logarithm.max() + logarithm.min()) / 2, np.ptp(logarithm) / 2 + 1e-3
    counts = _terms(max(largest.c2, largest.c5) * half), 2 * _terms(largest.c3 / 2) + 1
    if counts[0] * counts[1] >= len(logarithm):
        return cells
    (strains, along), (levels, across) = (
        _lagrange((logarithm - middle) / half, counts[0]),
        _lagrange(2 * cells.stress_level - 1, counts[1]),
    )
    shares = (along[:, :, None] * across[:, None, :]).reshape(len(logarithm), -1)
    grid = np.exp(middle + half * strains).repeat(counts[1]), np.tile((levels + 1) / 2, counts[0])
    return Influence(cells.law, *grid, shares.T @ cells.weights)


def _terms(rate: float) -> int:
    """How many Chebyshev terms give exp(rate x) on [-1, 1] to rounding; the n-th is about (rate/2)^n / n!."""
    count, term = 1, rate / 2
    while term > _ROUNDING:
        count += 1
        term *= rate / 2 / count
    return count


def _lagrange(at: Array, count: int) -> tuple[Array, Array]:
    """Chebyshev points, and the weights (len(at), count) that interpolate from them."""
    nodes = chebyshev.chebpts1(count)
    return nodes, chebyshev.chebvander(at, count - 1) @ np.linalg.inv(chebyshev.chebvander(nodes, count - 1))
