"""A basis for the damped response: the second-order Krylov space of M, C and K about a real shift s.

With A = s^2 M + s C + K, it starts from X0 = A^-1 (loads) and goes on by
X(j) = -A^-1 ((C + 2 s M) X(j-1) + M X(j-2)). Block Arnoldi orthogonalises the pairs [s X(j); X(j-1)]. Both
halves of every pair lie in the one basis V, so the pairs are kept as small coefficient vectors (two-level
orthogonal Arnoldi). A basis from K and M alone would ignore how damping varies from cell to cell.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from damwright.fem.oscillator import Driver, Oscillator
from damwright.inputs.quantities import Array, Single

_SHIFT = 3.0  # times the lowest natural frequency
_ROOM = 400  # rows
_CANCELLED = 0.7  # a sweep that leaves less than this share of a vector is repeated
_DEPENDENT = 1e-6  # a vector with less than this share of its length outside a space adds nothing to it


@dataclass(frozen=True, eq=False)
class _Shifted:
    shift: float
    mass: sparse.csr_array  # in single precision
    first_order: Callable[[Single], Array]  # times s (C + 2 s M)
    solve: Callable[[Array], Array]  # with A
    loads: Array


def basis_for(oscillator: Oscillator) -> "KrylovBasis | DrivenBasis":
    shaking, system = oscillator.shaking, oscillator.shaking.system
    shift = _SHIFT * oscillator.frequency
    shifted = _Shifted(
        shift,
        shaking.mass.astype(np.float32),
        system.matrix(oscillator.blend(2 * shift**2, shift, 0.0)).__matmul__,
        system.factor(oscillator.blend(shift**2, shift, 1.0), rough=True).solve,
        shaking.loads,
    )
    return KrylovBasis(shifted) if oscillator.driver is None else DrivenBasis(shifted, oscillator.driver)


class Rows:
    """A matrix that grows by rows, seldom moving. Memory that is not yet written to costs nothing."""

    def __init__(self, width: int) -> None:
        self._room = np.empty((_ROOM, width), dtype=np.float32)
        self.filled: Single = self._room[:0]

    def append(self, rows: Single) -> None:
        start, end = len(self.filled), len(self.filled) + len(rows)
        if end > len(self._room):
            self._room = np.empty((2 * end, rows.shape[1]), dtype=np.float32)
            self._room[:start] = self.filled
        self._room[start:end] = rows
        self.filled = self._room[:end]


class KrylovBasis:
    def __init__(self, shifted: _Shifted) -> None:
        self._shifted, self._mass, self._shift = shifted, shifted.mass, shifted.shift
        self._rows = Rows(len(shifted.loads))
        self.size = 0
        self._pairs = np.empty((0, 0, 2), dtype=np.float32)  # (pairs, basis vectors, upper and lower half)
        self._newest = 0  # how many of the pairs the last block added
        self._extend(shifted.loads, np.empty((shifted.loads.shape[1], 0), dtype=np.float32))

    @property
    def vectors(self) -> Single:
        """V', shape (size, equations), with V' M V = I. Growth only appends rows."""
        return self._rows.filled

    @property
    def complete(self) -> bool:
        """Whether the basis holds the whole response, so that there is nothing to add."""
        return self._newest == 0 or self.size == self.vectors.shape[1]

    def grow(self, size: int) -> None:
        while self.size < size and not self.complete:
            upper, lower = self._pairs[-self._newest :].transpose(2, 0, 1)
            halves = np.vecmat(np.vstack([upper, lower]), self.vectors)
            forces = [
                self._shifted.first_order(x) + self._shift**2 * (self._mass @ y)
                for x, y in zip(*np.split(halves, 2), strict=True)
            ]
            self._extend(-np.column_stack(forces), upper)

    def _extend(self, forces: Array, lower: Single) -> None:
        """Add pairs whose upper halves answer these forces, and whose lower halves are these coefficients."""
        upper = self._shifted.solve(forces).T
        added, coefficients = _orthonormalise(upper, self.vectors, self._mass.__matmul__)
        self._rows.append(added)
        self.size += len(added)
        known = np.pad(self._pairs, ((0, 0), (0, len(added)), (0, 0))).reshape(-1, 2 * self.size)
        pairs = np.stack([coefficients, np.pad(lower, ((0, 0), (0, len(added))))], axis=2)
        pairs = _orthonormalise(pairs.reshape(len(pairs), -1), known, lambda row: row)[0]
        self._pairs, self._newest = np.vstack([known, pairs]).reshape(-1, self.size, 2), len(pairs)


class DrivenBasis:
    """The model's part of the Krylov space of the model and its driver together.

    That space starts from the ground's few components. Taking each of the driver's forces as a load of its own
    would need several times the vectors.
    """

    def __init__(self, model: _Shifted, driver: Driver) -> None:
        shift, count, unit = model.shift, len(model.loads), np.eye(len(driver.loads))
        inverse = np.linalg.inv(shift**2 * unit + shift * driver.damping + driver.stiffness)

        def first_order(vector: Single) -> Array:
            own, other = vector[:count], vector[count:]
            pushed = model.first_order(own) - shift * (driver.forces @ (driver.shares[1] @ other))
            return np.concatenate([pushed, 2 * shift**2 * other + shift * (driver.damping @ other)])

        def solve(forces: Array) -> Array:
            other = inverse @ forces[count:]
            pushed = driver.forces @ ((driver.shares[0] + shift * driver.shares[1]) @ other)
            return np.vstack([model.solve(forces[:count] + pushed), other])

        mass = sparse.block_diag([model.mass, sparse.csr_array(unit)], format="csr").astype(np.float32)
        loads = np.vstack([model.loads[:, : driver.loads.shape[1]], driver.loads])
        self._both = KrylovBasis(_Shifted(shift, mass, first_order, solve, loads))
        self._mass, self._taken = model.mass, 0
        self.vectors: Single = np.empty((0, count), dtype=np.float32)

    @property
    def size(self) -> int:
        return len(self.vectors)

    @property
    def complete(self) -> bool:
        return self.size == self.vectors.shape[1] or (self._both.complete and self._taken == self._both.size)

    def grow(self, size: int) -> None:
        while self.size < size and not self.complete:
            self._both.grow(self._taken + size - self.size)
            rows, self._taken = self._both.vectors[self._taken :, : self.vectors.shape[1]], self._both.size
            self.vectors = np.vstack([self.vectors, _orthonormalise(rows, self.vectors, self._mass.__matmul__)[0]])


def _orthonormalise(rows: Array | Single, known: Single, weigh: Callable[[Single], Single]) -> tuple[Single, Single]:
    """Unit rows that extend the orthonormal `known` to span `rows`, and the coefficients of `rows` in all."""
    added = known[:0]
    coefficients = np.zeros((len(rows), len(known) + len(rows)), dtype=np.float32)
    for row, found in zip(np.array(rows, dtype=np.float32, order="C"), coefficients, strict=True):
        weighed = weigh(row)
        lengths = [np.sqrt(row @ weighed)]
        # Sweep again whenever most of the row cancels, since its rounding errors do not.
        while len(lengths) == 1 or _DEPENDENT * lengths[0] < lengths[-1] < _CANCELLED * lengths[-2]:
            shares = known @ weighed, added @ weighed
            found[: len(known) + len(added)] += np.concatenate(shares)
            row -= shares[0] @ known + shares[1] @ added
            weighed = weigh(row)
            lengths.append(np.sqrt(row @ weighed))
        if lengths[-1] > _DEPENDENT * lengths[0]:
            found[len(known) + len(added)] = lengths[-1]
            added = np.vstack([added, row / lengths[-1]])
    return added, coefficients[:, : len(known) + len(added)]
