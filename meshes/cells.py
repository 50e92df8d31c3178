"""The kinds of cell: node order, faces, shape functions and quadrature.

Nodes are in Gmsh's and Abaqus's order: counter-clockwise in the x-z plane, and in 3D counter-clockwise round
the first face as seen from the rest of the cell. Shape functions and Gauss rules are scikit-fem's.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import skfem
from skfem.quadrature import get_quadrature

from damwright.inputs.quantities import Array


@dataclass(frozen=True)
class CellKind:
    element: Any  # scikit-fem's scalar element
    corners: tuple[str, ...]  # for each node, the points of the reference cell that it stands on; h is a half
    faces: tuple[tuple[int, ...], ...]  # normals point outward; a triangular face repeats its last node
    mirrored: tuple[int, ...]  # the node order that turns the cell inside out
    edges: tuple[tuple[int, int], ...] = ()  # of a second-order cell: the corners that each midside node lies between
    order: int = 2  # of its Gauss rule

    @cached_property
    def _nodes_from_corners(self) -> Array:
        names = ["".join("0h1"[round(2 * value)] for value in corner) for corner in self.element.doflocs]
        return np.array([[name in node.split() for name in names] for node in self.corners], dtype=float)

    @property
    def reference_nodes(self) -> Array:
        """Where each node stands in the reference cell, shape (nodes, axes)."""
        return np.array([["0h1".index(mark) / 2 for mark in node.split()[0]] for node in self.corners])

    def shape(self, reference: Array) -> tuple[Array, Array]:
        """Values (points, nodes) and derivatives (points, nodes, axes) at reference points (points, axes)."""
        functions = [self.element.lbasis(reference.T, i) for i in range(len(self.element.doflocs))]
        values, slopes = (np.array(part) for part in zip(*functions, strict=True))
        merge = self._nodes_from_corners
        return (merge @ values).T, np.einsum("nc,cap->pna", merge, slopes)

    def quadrature(self, order: int | None = None) -> tuple[Array, Array]:
        """Reference points (points, axes) and weights that integrate polynomials of this order."""
        order = order or self.order
        if not isinstance(self.element, skfem.ElementWedge1):
            points, weights = get_quadrature(self.element, order)
            return points.T, weights
        # scikit-fem's own wedge rule gives half the volume, so take a triangle's rule times a line's.
        plane, areas = KINDS["triangle"].quadrature(order)
        line, lengths = KINDS["line"].quadrature(order)
        points = np.hstack([np.tile(plane, (len(line), 1)), np.repeat(line, len(plane), axis=0)])
        return points, np.outer(lengths, areas).ravel()

    def jacobians(self, coordinates: Array, reference: Array) -> Array:
        """dx/d(reference), shape (cells, points, x, reference), for node coordinates (cells, nodes, x)."""
        jacobians: Array = coordinates.transpose(0, 2, 1)[:, None] @ self.shape(reference)[1]
        return jacobians

    def nearest_inside(self, reference: Array) -> Array:
        """Reference points, with those outside the cell moved onto its surface."""
        simplex_axes = {skfem.ElementTriP1: 2, skfem.ElementWedge1: 2, skfem.ElementTetP1: 3}
        simplex_axes |= {skfem.ElementTriP2: 2, skfem.ElementTetP2: 3}
        axes = simplex_axes.get(type(self.element), 0)
        inside = reference.clip(0.0, 1.0)
        inside[:, :axes] /= np.maximum(inside[:, :axes].sum(axis=1, keepdims=True), 1.0)
        return inside


def shape_of(kind: str) -> str:
    """The first-order kind with the same corners."""
    return kind.rstrip("0123456789")


_SQUARE = ("000", "100", "110", "010")
KINDS = {
    "line": CellKind(skfem.ElementLineP1(), ("0", "1"), (), (1, 0)),
    "triangle": CellKind(skfem.ElementTriP1(), ("00", "10", "01"), ((0, 1), (1, 2), (2, 0)), (0, 2, 1)),
    "quad": CellKind(skfem.ElementQuad1(), ("00", "10", "11", "01"), ((0, 1), (1, 2), (2, 3), (3, 0)), (0, 3, 2, 1)),
    "tetra": CellKind(
        skfem.ElementTetP1(),
        ("000", "100", "010", "001"),
        ((0, 2, 1, 1), (0, 1, 3, 3), (1, 2, 3, 3), (2, 0, 3, 3)),
        (0, 2, 1, 3),
    ),
    "pyramid": CellKind(  # a hexahedron whose top is one node
        skfem.ElementHex1(),
        (*_SQUARE, "001 101 111 011"),
        ((0, 3, 2, 1), (0, 1, 4, 4), (1, 2, 4, 4), (2, 3, 4, 4), (3, 0, 4, 4)),
        (0, 3, 2, 1, 4),
    ),
    "wedge": CellKind(
        skfem.ElementWedge1(),
        ("000", "100", "010", "001", "101", "011"),
        ((0, 2, 1, 1), (3, 4, 5, 5), (0, 1, 4, 3), (1, 2, 5, 4), (2, 0, 3, 5)),
        (0, 2, 1, 3, 5, 4),
    ),
    "hexahedron": CellKind(
        skfem.ElementHex1(),
        (*_SQUARE, "001", "101", "111", "011"),
        ((0, 3, 2, 1), (4, 5, 6, 7), (0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7)),
        (0, 3, 2, 1, 4, 7, 6, 5),
    ),
}


def _second_order(
    name: str, element: Any, edges: tuple[tuple[int, int], ...], order: int, centre: str = ""
) -> CellKind:
    """The first-order kind with a node in the middle of each edge, in VTK's order, and perhaps one in the centre."""
    kind = KINDS[name]
    middles = [
        "".join(a if a == b else "h" for a, b in zip(*(kind.corners[n] for n in edge), strict=True)) for edge in edges
    ]
    numbers = {frozenset(edge): len(kind.corners) + index for index, edge in enumerate(edges)}
    mirrored = [*kind.mirrored, *(numbers[frozenset(kind.mirrored[n] for n in edge)] for edge in edges)]
    nodes = (*kind.corners, *middles, *[centre] * bool(centre))
    return replace(
        kind,
        element=element,
        corners=nodes,
        mirrored=(*mirrored, *range(len(mirrored), len(nodes))),
        edges=edges,
        order=order,
    )


_TRIANGLE, _QUAD = ((0, 1), (1, 2), (2, 0)), ((0, 1), (1, 2), (2, 3), (3, 0))
KINDS |= {
    "line3": _second_order("line", skfem.ElementLineP2(), ((0, 1),), 4),
    "triangle6": _second_order("triangle", skfem.ElementTriP2(), _TRIANGLE, 4),
    "quad8": _second_order("quad", skfem.ElementQuadS2(), _QUAD, 4),
    "quad9": _second_order("quad", skfem.ElementQuad2(), _QUAD, 4, "hh"),
    "tetra10": _second_order("tetra", skfem.ElementTetP2(), (*_TRIANGLE, (0, 3), (1, 3), (2, 3)), 2),
}
SOLIDS = {
    2: ("quad", "triangle", "quad8", "quad9", "triangle6"),
    3: ("hexahedron", "wedge", "pyramid", "tetra", "tetra10"),
}
