"""Assumed-stress elements, which lock neither when incompressible nor when thin.

A cell has one material point, with the cell's mean strain. Its other modes of deformation are resisted by the
varying stress fields of Pian and Sumihara (1984) and Pian and Tong (1986), less their means, so the patch
test holds. Each cell's stiffness is then Z' diag(d) Z: the rows of Z are its independent modes and depend on
its shape alone, while d depends on its moduli alone.

A mesh may instead ask for the fully integrated displacement elements of older programs, to compare with them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from damwright.fem import tensors
from damwright.fem.threads import in_parallel
from damwright.inputs.quantities import Array, Indices
from damwright.meshes.cells import KINDS
from damwright.meshes.mesh import Mesh

# Stress fields on the reference cell, with axes 0, 1, 2: terms of (component, axes it varies along, factor).
_BRICK = [
    *([(f"{a}{a}", along, 1)] for a, b, c in ("012", "120", "201") for along in (b, c, b + c)),
    *([(a + b, c, 1)] for a, b, c in ("012", "120", "201")),
]
_TWIST = [("02", "0", -1), ("02", "1", -2), ("12", "0", 2), ("12", "1", 1)]  # alike from all three corners
_PLANE, _SOLID = ("00", "11", "01"), ("00", "11", "22", "01", "12", "20")
# Second-order triangles and tetrahedra have every linear stress, and so are the usual displacement elements.
_QUADRATIC = [[(pair, along, 1)] for pair in _PLANE for along in ("0", "1", "01")] + [
    [("00", "11", 1)],
    [("11", "00", 1)],
]
_STRESS_FIELDS: dict[str, list[list[tuple[str, str, int]]]] = {
    "quad": [[("00", "1", 1)], [("11", "0", 1)]],
    "triangle6": [[(pair, along, 1)] for pair in _PLANE for along in "01"],
    "tetra10": [[(pair, along, 1)] for pair in _SOLID for along in "012"],
    "quad8": _QUADRATIC,
    "quad9": [*_QUADRATIC, [("00", "011", 1)], [("11", "001", 1)]],
    "hexahedron": _BRICK,
    "pyramid": _BRICK,
    "wedge": [*([(pair, "2", 1)] for pair in ("00", "11", "01")), [("22", "0", 1)], [("22", "1", 1)], _TWIST],
}


@dataclass(frozen=True, eq=False)
class Block:
    cells: slice
    dofs: Indices  # (cells, dofs); a node's component is dof dimension * node + component
    modes: Array  # Z, (cells, modes, dofs): volume change, the shears, then the varying fields
    traces: Array  # (cells, varying fields): the integral of each unit field's trace squared

    def matrices(self, rigidities: Array, chosen: Indices | slice) -> Array:
        """The stiffness matrices (cells, dofs, dofs) of the chosen cells."""
        modes = self.modes[chosen]
        return modes.transpose(0, 2, 1) @ (rigidities[chosen, :, None] * modes)


class Elements:
    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self.size = mesh.points.size
        self.blocks: list[Block] = []
        operators = []
        for name, cells, numbers in mesh.each_block():
            dofs = (cells[:, :, None] * mesh.dimension + np.arange(mesh.dimension)).reshape(len(cells), -1)
            strain, varying, traces = _integrate(name, mesh.points[cells], mesh.full_integration)
            uniform = _volume_and_shears(strain, mesh.dimension)
            uniform *= np.sqrt(mesh.volumes[numbers])[:, None, None]
            self.blocks.append(Block(numbers, dofs, np.concatenate([uniform, varying], axis=1), traces))
            cell, row, column = np.nonzero(strain)
            entries = strain[cell, row, column], (6 * cell + row, dofs[cell, column])
            operators.append(sparse.csr_array(entries, shape=(6 * len(cells), self.size)))
        self.strain_operator: sparse.csr_array = sparse.vstack(operators, format="csr")

    def strain(self, displacement: Array) -> Array:
        """Each cell's mean strain, (cells, 6), for displacements (dofs,)."""
        return np.asarray((self.strain_operator @ displacement).reshape(-1, 6))

    def resisting_force(self, stress: Array) -> Array:
        """The nodal forces (dofs,) that hold the cells at these mean stresses."""
        return np.asarray(-(self.strain_operator.T @ (stress * self.mesh.volumes[:, None]).ravel()))

    def bending_force(self, moduli: Array, displacement: Array) -> Array:
        """The nodal forces (dofs,) of the varying stress fields alone."""
        force = np.zeros(self.size)
        for block in self.blocks:
            first = 2 * self.mesh.dimension
            modes = block.modes[:, first:]
            amounts = self.rigidities(block, moduli)[:, first:] * np.matvec(modes, displacement[block.dofs])
            force += np.bincount(block.dofs.ravel(), np.vecmat(amounts, modes).ravel(), self.size)
        return force

    def rigidities(self, block: Block, moduli: Array) -> Array:
        """d, (cells, modes). Cells with zero moduli have none."""
        bulk, shear = moduli[:, block.cells, None]
        poisson = (3 * bulk - 2 * shear) / np.maximum(6 * bulk + 2 * shear, 1e-300)
        coupling = poisson if self.mesh.dimension == 2 else poisson / (1 + poisson)
        shears = np.repeat(shear, 2 * self.mesh.dimension - 1, axis=1)
        if self.mesh.full_integration:
            return np.tile(np.hstack([bulk, shears]), block.modes.shape[1] // (2 * self.mesh.dimension))
        return np.hstack([bulk, shears, 2 * shear / (1 - coupling * block.traces)])


def _volume_and_shears(strain: Array, dimension: int) -> Array:
    return np.asarray(np.vstack([tensors.IDENTITY, tensors.shears(dimension)]) @ strain)


def _strain_rows(gradients: Array) -> Array:
    """(..., 6, dofs), from the shape functions' gradients (..., nodes, axes)."""
    strain = np.zeros((*gradients.shape[:-2], 6, *gradients.shape[-2:]))
    axes = {0: 0, 2: 1} if gradients.shape[-1] == 2 else {0: 0, 1: 1, 2: 2}
    for row, (i, j) in enumerate(zip(tensors.ROWS, tensors.COLUMNS, strict=True)):
        if i in axes and j in axes:
            strain[..., row, :, axes[i]], strain[..., row, :, axes[j]] = (
                gradients[..., axes[j]],
                gradients[..., axes[i]],
            )
    return strain.reshape(*strain.shape[:-2], -1)


def _integrate(name: str, corners: Array, full: bool) -> tuple[Array, Array, Array]:
    """The mean strain operator (cells, 6, dofs), and the varying fields' modes and traces."""
    kind, (count, nodes, dimension) = KINDS[name], corners.shape
    reference, weights = kind.quadrature()
    jacobians = kind.jacobians(corners, reference)
    volumes = np.linalg.det(jacobians) * weights
    gradients = kind.shape(reference)[1] @ np.linalg.inv(jacobians)  # (cells, points, nodes, axes)
    mean = np.einsum("cp,cpna->cna", volumes / volumes.sum(axis=1, keepdims=True), gradients)
    strain = _strain_rows(mean)
    if name not in _STRESS_FIELDS:
        return strain, strain[:, :0], np.zeros((count, 0))
    if full:
        varying = (
            _volume_and_shears(_strain_rows(gradients - mean[:, None]), dimension) * np.sqrt(volumes)[..., None, None]
        )
        return strain, varying.reshape(count, -1, nodes * dimension), np.zeros((count, 0))
    chunks = [slice(start, start + 256) for start in range(0, count, 256)]  # each fits the processor's cache
    parts = in_parallel(lambda chunk: _varying_modes(name, corners[chunk], volumes[chunk], gradients[chunk]), chunks)
    modes, traces = (np.concatenate(part) for part in zip(*parts, strict=True))
    return strain, modes, traces


def _varying_modes(name: str, corners: Array, volumes: Array, gradients: Array) -> tuple[Array, Array]:
    kind, (count, points, nodes, dimension) = KINDS[name], gradients.shape
    reference, weights = kind.quadrature()
    centre = weights @ reference / weights.sum()
    fields: Array = np.zeros((len(_STRESS_FIELDS[name]), points, dimension, dimension))
    for field, terms in zip(fields, _STRESS_FIELDS[name], strict=True):
        for (i, j), along, factor in ((map(int, pair), along, factor) for pair, along, factor in terms):
            field[:, i, j] += factor * (reference - centre)[:, [int(axis) for axis in along]].prod(axis=1)
    fields = (fields + fields.swapaxes(2, 3)).reshape(-1, dimension**2)

    frame = kind.jacobians(corners, centre[None])[:, 0]
    stress = fields @ np.einsum("cai,cbj->cijab", frame, frame).reshape(count, dimension**2, -1)
    stress = stress.reshape(count, -1, points, dimension**2)
    stress -= (volumes / volumes.sum(axis=1, keepdims=True))[:, None, None] @ stress
    stress *= np.sqrt(volumes)[:, None, :, None]
    # Combine the fields so that the complementary energy is diagonal for every Poisson's ratio.
    unit = np.linalg.qr(stress.reshape(count, -1, points * dimension**2).swapaxes(1, 2))[0].swapaxes(1, 2)
    trace = unit.reshape(stress.shape)[..., :: dimension + 1].sum(axis=-1)
    traces, combinations = np.linalg.eigh(trace @ trace.swapaxes(1, 2))
    stress = (combinations.swapaxes(1, 2) @ unit).reshape(count, -1, points, dimension, dimension)
    weighted = gradients * np.sqrt(volumes)[:, :, None, None]
    work = np.einsum("cfpab,cpnb->cfna", stress, weighted, optimize=True)
    return work.reshape(count, -1, nodes * dimension), traces
