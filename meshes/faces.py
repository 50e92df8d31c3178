"""The faces of a mesh's cells, and which cells share them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from damwright.inputs.quantities import Array, Indices, Mask
from damwright.meshes.cells import KINDS

_CHUNK = 8192  # rows at a time, which stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Faces:
    """Every face of every cell; a face between two cells is here twice, under one label."""

    nodes: Indices  # (faces, 2) in 2D, (faces, 4) in 3D; the normal points out of the owner
    owner: Indices
    label: Indices
    shared: Indices  # the pairs of faces that coincide, shape (pairs, 2)

    @property
    def both_ways(self) -> Indices:
        """The `shared` pairs, and then each of them turned round."""
        return np.vstack([self.shared, self.shared[:, ::-1]])

    def owners(self, active: Mask) -> Indices:
        """How many of the active cells share each face."""
        return np.bincount(self.label[active[self.owner]], minlength=len(self.label))[self.label]


def faces_of_cells(blocks: Iterable[tuple[str, Indices, slice]]) -> Faces:
    blocks = list(blocks)
    count, width = (
        sum(len(cells) * len(KINDS[kind].faces) for kind, cells, _ in blocks),
        len(KINDS[blocks[0][0]].faces[0]),
    )
    table, end = np.empty((width + 2, count), dtype=np.intp), 0  # the nodes, the owner and a key of each face
    for kind, cells, numbers in blocks:
        columns, owners = np.ascontiguousarray(cells.T), np.arange(numbers.start, numbers.stop)
        marks = _marks(columns).take(columns)
        for face in KINDS[kind].faces:
            nodes = [columns[node] for node in face]
            key, distinct = _key(nodes, [marks[node] for node in face])
            # A collapsed cell has faces that have shrunk to an edge or a point.
            real = distinct >= min(width, 3)
            start, end = end, end + int(np.count_nonzero(real))
            for row, values in zip(table, [*nodes, owners, key], strict=True):
                row[start:end] = values if real.all() else values[real]
    return Faces(table[:width, :end].T, table[-2, :end], *_grouped(table[-1, :end]))


def distinct_nodes(rows: Indices) -> Indices:
    """Each row's nodes in rising order, with -1 in front for each repeat."""
    ordered = np.sort(rows, axis=1)
    ordered[:, 1:][np.diff(ordered, axis=1) == 0] = -1
    return np.sort(ordered, axis=1)


def label_rows(rows: Indices) -> Indices:
    """Labels from 0 up, equal for rows that hold the same set of nodes."""
    marks, keys = _marks(rows), np.empty(len(rows), dtype=np.intp)
    for start in range(0, len(rows), _CHUNK):
        columns = np.ascontiguousarray(rows[start : start + _CHUNK].T)
        keys[start : start + _CHUNK] = _key(list(columns), list(marks.take(columns)))[0]
    return _grouped(keys)[0]


def _marks(nodes: Indices) -> Indices:
    """A fixed random number for each node. Sums of these tell sets of nodes apart, but for one pair in 2**64."""
    return np.asarray(np.random.default_rng(0).integers(-(2**63), 2**63, nodes.max(initial=0) + 2))


def _key(columns: list[Indices], marks: list[Indices]) -> tuple[Indices, NDArray[np.uint8]]:
    """For each row, the sum of the marks of its distinct nodes, and their number."""
    key, distinct = marks[0].copy(), np.ones(len(marks[0]), dtype=np.uint8)
    for index in range(1, len(columns)):
        new = columns[index] != columns[0]
        for earlier in columns[1:index]:
            new &= columns[index] != earlier
        np.add(key, marks[index], out=key, where=new)
        distinct += new
    return key, distinct


def _grouped(keys: Indices) -> tuple[Indices, Indices]:
    """A label for each key, and the pairs of rows that have the same, the earlier first."""
    # Sorting is far quicker than argsort, so each row's number rides in its key's last bits.
    low = 2 ** len(keys).bit_length() - 1
    order = keys & ~low
    order |= np.arange(len(keys))
    order.sort()
    order &= low
    ordered = keys.take(order)
    if (ordered[1:] < ordered[:-1]).any():  # the few keys that differ in those bits alone
        order = order.take(np.argsort(ordered, kind="stable"))
        ordered = keys.take(order)
    differs = ordered[1:] != ordered[:-1]
    ordered[:1], ordered[1:] = 0, differs
    labels = np.empty_like(order)
    labels[order] = np.cumsum(ordered, out=ordered)
    same = np.flatnonzero(~differs)
    pairs = np.empty((2, len(same)), dtype=np.intp)
    for side in (0, 1):
        order[side:].take(same, out=pairs[side], mode="clip")  # which, unlike "raise", needs no buffer
    return labels, pairs.T


def area_vectors(corners: Array) -> Array:
    """Outward normal times area, for the faces' node coordinates (faces, 2 or 4, axes)."""
    if corners.shape[1] == 2:
        return np.asarray((corners[:, 1] - corners[:, 0])[:, ::-1] * np.array([1.0, -1.0]))
    return 0.5 * np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
