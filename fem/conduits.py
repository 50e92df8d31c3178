"""Darcy's law in each cell, as a conductance between each pair of its corners.

Shape functions are integrated at the corners, so that in a rectangle water passes along the edges alone, and no head
overshoots however stretched or anisotropic the cell. Second-order cells take part by their corners.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from damwright.inputs.quantities import Array, Indices, Mask
from damwright.meshes.cells import KINDS, CellKind, shape_of
from damwright.meshes.mesh import Mesh

_NOTHING = 1e-9  # of the largest Jacobian or conductance in a cell


@dataclass(frozen=True, eq=False)
class Conduits:
    """Each runs from its upper node to its lower. Nodes that a link has parted are one node here."""

    cell: Indices
    upper: Indices
    lower: Indices
    conductance: Array  # [m2/s]; negative across an obtuse corner
    positive: Array  # the nearest that are never negative
    fall: Array  # [m]

    def within(self, cells: Mask) -> Self:
        return type(self)(*(values[cells[self.cell]] for values in vars(self).values()))

    def incidence(self, nodes: int) -> sparse.csr_array:
        """From the conduits' flows to what leaves each node."""
        count = len(self.cell)
        ends = np.column_stack([self.upper, self.lower]).ravel()
        return sparse.csc_array((np.tile([1.0, -1.0], count), ends, 2 * np.arange(count + 1)), (nodes, count)).tocsr()


def joined_nodes(mesh: Mesh) -> Indices:
    return np.arange(len(mesh.points)) if mesh.origin is None else mesh.origin


def first_order(name: str) -> CellKind:
    return KINDS[shape_of(name)]


def conduits(mesh: Mesh, permeability: Array) -> tuple[Conduits, sparse.csr_array]:
    """With the operator (cells * axes, nodes) that gives mean gradients. `permeability` is as in `Materials`."""
    node, axes, parts, slopes = joined_nodes(mesh), mesh.dimension, [], []
    for name, nodes, numbers in mesh.each_block():
        kind, cells = first_order(name), np.arange(numbers.start, numbers.stop)
        corners = nodes[:, : len(kind.corners)]
        weights, gradients = _at_corners(kind, mesh.points[corners])
        along = permeability[[0] * (axes - 1) + [1], numbers].T * mesh.volumes[numbers, None]
        matrix = np.einsum("cp,ca,cpia,cpja->cij", weights, along, gradients, gradients, optimize=True)
        cell, i, j = np.nonzero(np.triu(np.abs(matrix) > _NOTHING * matrix.max(axis=(1, 2), keepdims=True), 1))
        a, b = corners[cell, i], corners[cell, j]
        fall = mesh.points[a, -1] - mesh.points[b, -1]
        ends = node[np.where(fall > 0, [a, b], [b, a])]
        conductance, fall = -matrix[cell, i, j], np.abs(fall) * (np.abs(fall) > 1e-3 * mesh.tolerance)
        positive = _positive(cell, conductance, mesh.points[a] - mesh.points[b], along)
        parts.append((cells[cell], *ends, conductance, positive, fall))
        mean = np.einsum("cp,cpna->can", weights, gradients)
        columns, starts = np.repeat(node[corners], axes, axis=0), np.arange(0, mean.size + 1, mean.shape[-1])
        slopes.append(sparse.csr_array((mean.ravel(), columns.ravel(), starts), (len(cells) * axes, node.max() + 1)))
    return Conduits(*map(np.concatenate, zip(*parts, strict=True))), sparse.vstack(slopes, format="csr")


def on_every_node(mesh: Mesh, values: Array) -> Array:
    """Values at joined corners, on the mesh's own nodes."""
    found = values[joined_nodes(mesh)]
    for name, nodes, _ in mesh.each_block():
        if KINDS[name].edges:
            shape = first_order(name).shape(KINDS[name].reference_nodes)[0]
            found[nodes] = found[nodes[:, : shape.shape[1]]] @ shape.T
    return np.asarray(found)


def _positive(cell: Indices, conductance: Array, spans: Array, along: Array) -> Array:
    """Without its negative conduits a cell would pass too much, so the rest are scaled to its `along` on each axis."""
    found, obtuse = conductance.clip(min=0), np.isin(cell, cell[conductance < 0])
    cell, shares = cell[obtuse], spans[obtuse] ** 2 / along[cell[obtuse]]
    for _ in range(10):
        passed = np.array([np.bincount(cell, found[obtuse] * share)[cell] for share in shares.T]).T
        found[obtuse] /= np.exp((shares * np.log(passed)).sum(axis=1) / shares.sum(axis=1))
    return np.asarray(found)


def _at_corners(kind: CellKind, corners: Array) -> tuple[Array, Array]:
    """Each corner's share of its cell, and the shape functions' gradients there (cells, points, nodes, axes)."""
    reference = kind.reference_nodes[: 4 if kind is KINDS["pyramid"] else None]  # its apex has no Jacobian
    jacobians = kind.jacobians(corners, reference)
    weights = np.linalg.det(jacobians)
    flat = weights <= _NOTHING * weights.max(axis=1, keepdims=True)
    weights[flat], jacobians[flat] = 0, np.eye(corners.shape[-1])
    return weights / weights.sum(axis=1, keepdims=True), kind.shape(reference)[1] @ np.linalg.inv(jacobians)
