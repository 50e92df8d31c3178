"""Sparse matrices on a pattern that is found once and kept."""

from functools import cached_property

import numpy as np
from scipy import sparse

from damwright.fem.elements import Elements
from damwright.fem.factorization import Analysis, Factor
from damwright.inputs.quantities import Array, Indices, Mask

_CHUNK = 256  # cells whose matrices fit the processor's cache


class Pattern:
    """Every entry that the whole mesh can fill, and the place of each cell's entries among them."""

    def __init__(self, elements: Elements, linked: Indices) -> None:
        """`linked` has rows of nodes that something other than a cell couples."""
        self.elements = elements
        mesh, dimension = elements.mesh, elements.mesh.dimension
        nodes = len(mesh.points)
        pairs = [cells[:, :, None] * nodes + cells[:, None, :] for cells in (*mesh.blocks.values(), linked)]
        keys, places = np.unique(np.concatenate([pair.ravel() for pair in pairs]), return_inverse=True)
        # Entries are in the order of a CSR matrix of the dofs: each pair of nodes has a short run in several rows.
        node, starts = keys // nodes, np.searchsorted(keys, np.arange(nodes + 1) * nodes)
        first, width = dimension * ((dimension - 1) * starts[node] + np.arange(len(keys))), dimension * np.diff(starts)
        axes = np.arange(dimension)
        within = (first[:, None, None] + width[node, None, None] * axes[:, None] + axes).astype(np.int32)
        self.widths, self.columns = np.repeat(width, dimension), np.empty(within.size, dtype=np.int32)
        self.columns[within] = keys[:, None, None] % nodes * dimension + axes
        self.slots = [  # for each block, (cells, dofs * dofs)
            within[place.reshape(pair.shape)].swapaxes(2, 3).reshape(len(pair), -1)
            for pair, place in zip(pairs[:-1], np.split(places, np.cumsum([p.size for p in pairs])), strict=False)
        ]

    def stiffness(self, moduli: Array) -> Array:
        """The entries for moduli (2, cells); cells with zero moduli are absent."""
        entries = np.zeros(len(self.columns))
        for block, slots in zip(self.elements.blocks, self.slots, strict=True):
            present = np.flatnonzero(moduli[1, block.cells])
            rigidities = self.elements.rigidities(block, moduli)
            for start in range(0, len(present), _CHUNK):
                cells = present[start : start + _CHUNK]
                np.add.at(entries, slots[cells].ravel(), block.matrices(rigidities, cells).ravel())
        return entries


class System:
    """The equations that remain when supports are applied to the cells in place.

    `equations` gives each dof's equation, or -1 where it is held or absent. Tied dofs share one.
    """

    def __init__(self, pattern: Pattern, equations: Indices, active: Mask) -> None:
        self.pattern, self.active = pattern, active
        self.size = int(equations.max()) + 1
        free = np.flatnonzero(equations >= 0)
        self.expansion: sparse.csr_array = sparse.csr_array(
            (np.ones(len(free)), (free, equations[free])), shape=(len(equations), self.size)
        )
        narrow = equations.astype(np.int32)
        rows, columns = np.repeat(narrow, pattern.widths), narrow[pattern.columns]
        self._sources = np.flatnonzero((rows >= 0) & (columns >= 0)).astype(np.int32)  # among the pattern's entries
        rows, self._indices, self._targets = rows[self._sources], columns[self._sources], None
        if (np.diff(equations[free]) <= 0).any():  # tied dofs: their entries are added together
            keys, self._targets = np.unique(rows.astype(np.intp) * self.size + self._indices, return_inverse=True)
            rows, self._indices = np.array(np.divmod(keys, self.size), dtype=np.int32)
        self._starts = np.searchsorted(rows, np.arange(self.size + 1, dtype=np.int32)).astype(np.int32)

    def matrix(self, entries: Array) -> sparse.csr_array:
        return sparse.csr_array((entries, self._indices, self._starts), shape=(self.size, self.size))

    def stiffness(self, moduli: Array) -> Array:
        entries = self.pattern.stiffness(moduli * self.active)[self._sources]
        return entries if self._targets is None else np.bincount(self._targets, entries).astype(float, copy=False)

    def stiffness_by_cell(self, moduli: Array) -> sparse.csc_array:
        """A map from a factor on each cell's moduli to the matrix's entries: reassembly in one product."""
        pattern, elements = self.pattern, self.pattern.elements
        target = np.full(len(pattern.columns), -1, dtype=np.int32)
        target[self._sources] = np.arange(len(self._sources)) if self._targets is None else self._targets
        parts = []
        for block, slots in zip(elements.blocks, pattern.slots, strict=True):
            values = block.matrices(elements.rigidities(block, moduli), slice(None)).reshape(slots.shape)
            places = target[slots]
            kept = (places >= 0) & self.active[block.cells, None]
            starts = np.append(0, kept.sum(axis=1).cumsum()).astype(np.int32)
            parts.append(sparse.csc_array((values[kept], places[kept], starts), (len(self._indices), len(slots))))
        return sparse.hstack(parts, format="csc")

    def entries(self, matrix: sparse.csr_array) -> Array:
        """A matrix of the equations, laid on this pattern. Adding SciPy's matrices would drop zeros."""
        listed = matrix.tocoo()
        places = self._places[listed.row, listed.col] - 1 if listed.nnz else listed.row  # -1, which raises, if off it
        return np.bincount(places, listed.data, len(self._indices)).astype(float, copy=False)

    @cached_property
    def _places(self) -> sparse.csr_array:
        return self.matrix(np.arange(1, len(self._indices) + 1, dtype=np.int32))

    def entries_of_dofs(self, matrix: sparse.csr_array) -> Array:
        return self.entries(sparse.csr_array(self.expansion.T @ matrix @ self.expansion))

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.matrix(np.ones(len(self._indices))))

    def factor(self, entries: Array, rough: bool = False) -> Factor:
        return self.analysis.factor(self.matrix(entries), rough)

    def gather(self, values: Array) -> Array:
        """Values at dofs, summed on their equations."""
        return np.asarray(self.expansion.T @ values)

    def spread(self, values: Array) -> Array:
        """Values on equations, at every dof; 0 where it is held."""
        return np.asarray(self.expansion @ values)
