"""The mesh type."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from damwright.inputs.errors import InputError, suggest
from damwright.inputs.names import matches
from damwright.inputs.quantities import Array, Indices, Mask
from damwright.meshes.cells import KINDS
from damwright.meshes.faces import Faces, faces_of_cells

MAX_CELLS = 2_000_000
BYTES_PER_ENTRY = 60  # that a static analysis holds, for each entry of the cells' stiffness matrices


@dataclass(frozen=True, eq=False)
class Mesh:
    """Solid cells, with named sets. Points are (x, z) in 2D and (x, y, z) in 3D.

    Cells are numbered through `blocks` in order. Zones are sets of cells, and may overlap.
    """

    points: Array
    blocks: Mapping[str, Indices]  # kind of cell -> (cells, nodes)
    zones: Mapping[str, Indices]
    node_sets: Mapping[str, Indices] = field(default_factory=dict)
    face_sets: Mapping[str, Indices] = field(default_factory=dict)  # (faces, 2 or 4) corner nodes, in any order
    notices: tuple[str, ...] = ()  # what its reader or generator has to tell the user
    full_integration: bool = False  # of its elements, as in older programs
    origin: Indices | None = None  # of a mesh that was cut: the node that each was made from

    @property
    def dimension(self) -> int:
        return int(self.points.shape[1])

    @property
    def axes(self) -> str:
        return "xyz" if self.dimension == 3 else "xz"

    @property
    def cell_count(self) -> int:
        return sum(len(cells) for cells in self.blocks.values())

    @cached_property
    def tolerance(self) -> float:
        """The distance [m] within which two coordinates are the same."""
        return 1e-6 * float(np.ptp(self.points, axis=0).max())

    def each_block(self) -> Iterator[tuple[str, Indices, slice]]:
        """Each block's kind, its cells' nodes, and its cells' numbers."""
        start = 0
        for kind, cells in self.blocks.items():
            yield kind, cells, slice(start, start + len(cells))
            start += len(cells)

    @property
    def second_order(self) -> bool:
        return any(KINDS[name].edges for name in self.blocks)

    @cached_property
    def node_volumes(self) -> sparse.csr_array:
        """The integral of each node's shape function over each cell [m3], shape (nodes, cells)."""
        return self._shares(lumped=False)

    @cached_property
    def lumped_volumes(self) -> sparse.csr_array:
        """Likewise for masses, which must be positive: second-order cells share theirs by the functions' squares."""
        return self._shares(lumped=True) if self.second_order else self.node_volumes

    def _shares(self, lumped: bool) -> sparse.csr_array:
        shares = []
        for name, cells in self.blocks.items():
            kind = KINDS[name]
            reference, weights = kind.quadrature(5 if lumped else None)
            volumes, shape = (
                np.linalg.det(kind.jacobians(self.points[cells], reference)) * weights,
                kind.shape(reference)[0],
            )
            found = volumes @ shape ** (1 + lumped)
            shares.append((found * (volumes.sum(axis=1) / found.sum(axis=1))[:, None] if lumped else found).ravel())
        nodes = np.concatenate([cells.ravel() for cells in self.blocks.values()])
        sizes = np.concatenate([np.full(len(cells), cells.shape[1]) for cells in self.blocks.values()])
        owners = np.repeat(np.arange(self.cell_count), sizes)
        return sparse.csr_array((np.concatenate(shares), (nodes, owners)), shape=(len(self.points), self.cell_count))

    @cached_property
    def volumes(self) -> Array:
        """Each cell's volume [m3]; in 2D, its area."""
        return np.asarray(self.node_volumes.sum(axis=0))

    @cached_property
    def centroids(self) -> Array:
        return np.asarray(self.node_volumes.T @ self.points / self.volumes[:, None])

    @cached_property
    def faces(self) -> Faces:
        faces = faces_of_cells(self.each_block())
        if (origin := self.origin) is None:
            return faces
        whole = faces_of_cells((kind, origin[cells], numbers) for kind, cells, numbers in self.each_block())
        return replace(whole, nodes=faces.nodes)

    @cached_property
    def _middles(self) -> sparse.csr_array:
        """At (a, b), one more than the node between corners a and b."""
        parts = [
            cells[:, [*edge, 1 + max(map(max, KINDS[name].edges)) + index]]
            for name, cells in self.blocks.items()
            for index, edge in enumerate(KINDS[name].edges)
        ]
        edges = np.vstack(parts)
        first, second, middle = np.unique(np.vstack([edges, edges[:, [1, 0, 2]]]), axis=0).T
        return sparse.csr_array((middle + 1, (first, second)), shape=(len(self.points),) * 2)

    def with_middles(self, faces: Indices) -> Indices:
        """Faces' corners; on a second-order mesh, as the nodes of a "line3" or a "triangle6"."""
        if not (self.second_order and len(faces)):
            return faces
        if self.dimension == 3:  # a triangle repeats one of its nodes
            repeats = (faces[:, :, None] == faces[:, None, :]) & np.tri(4, k=-1, dtype=bool)
            faces = np.take_along_axis(faces, np.argsort(repeats.any(axis=2), axis=1, kind="stable")[:, :3], axis=1)
        edges = KINDS["line3" if self.dimension == 2 else "triangle6"].edges
        middles = np.column_stack([self._middles[faces[:, a], faces[:, b]] - 1 for a, b in edges])
        return np.hstack([faces, np.where(middles < 0, faces[:, :1], middles)])

    def nodes_of(self, cells: Mask) -> Mask:
        """The nodes that any of these cells uses."""
        used = np.zeros(len(self.points), dtype=bool)
        for _, nodes, numbers in self.each_block():
            used[nodes[cells[numbers]]] = True
        return used

    def outer_faces(self, cells: Mask) -> Indices:
        """The rows of `faces` that bound these cells."""
        return np.flatnonzero(cells[self.faces.owner] & (self.faces.owners(cells) == 1))

    def visible_nodes(self, cells: Mask) -> Mask:
        """Those that a picture of these cells shows: in 2D, all."""
        if self.dimension == 2:
            return self.nodes_of(cells)
        return np.isin(np.arange(len(self.points)), self.faces.nodes[self.outer_faces(cells)])

    def pieces(self, cells: Mask) -> Indices:
        """For each of these cells, the number of the piece that shared faces join it to."""
        neighbours = self.faces.owner[self.faces.shared]
        neighbours = neighbours[cells[neighbours].all(axis=1)]
        graph = sparse.coo_array((np.ones(len(neighbours)), tuple(neighbours.T)), shape=(self.cell_count,) * 2)
        return np.unique(connected_components(graph, directed=False)[1][cells], return_inverse=True)[1]

    def zone(self, name: str) -> Mask:
        """The cells of a zone that the mesh may lack."""
        chosen = np.zeros(self.cell_count, dtype=bool)
        chosen[self.zones.get(name, [])] = True
        return chosen

    def cells_in(self, patterns: Iterable[str], place: str = "") -> Mask:
        """The cells of the zones that have one of these names, or match it as a glob pattern."""
        chosen = np.zeros(self.cell_count, dtype=bool)
        for pattern in patterns:
            plain = pattern in self.zones and not {*"*?["} & {*pattern}
            names = [pattern] if plain else [name for name in self.zones if matches(name, pattern)]
            if not names:
                raise InputError(f"no zone matches '{pattern}'", suggest(pattern, self.zones), place=place)
            for name in names:
                chosen[self.zones[name]] = True
        return chosen

    def describe(self, point: Array) -> str:
        """A point as it reads in a message."""
        return ", ".join(f"{axis} = {value:.6g}" for axis, value in zip(self.axes, point.round(2), strict=True))

    def describe_cell(self, cell: int) -> str:
        zone = next(name for name, cells in self.zones.items() if cell in cells)
        return f"{self.describe(self.centroids[cell])} (zone {zone})"
