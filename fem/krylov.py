"""A basis for the damped response: the second-order Krylov space of M, C and K about a real shift s.

With A = s^2 M + s C + K, it starts from X0 = A^-1 (loads) and goes on by
X(j) = -A^-1 ((C + 2 s M) X(j-1) + M X(j-2)). Block Arnoldi orthogonalises the pairs [s X(j); X(j-1)]. Both
halves of every pair lie in the one basis V, so the pairs are kept as small coefficient vectors (two-level
orthogonal Arnoldi). A basis from K and M alone would ignore how damping varies from cell to cell.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from damwright.fem.oscillator import Driver, Oscillator
from damwright.fem.threads import background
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
    """Grows by one vector at a time (Ruhe's order), so the next solves run while that one is orthogonalised."""

    def __init__(self, shifted: _Shifted) -> None:
        self._shifted, self._rows = shifted, Rows(len(shifted.loads))
        self._pairs = np.empty((0, 0, 2), dtype=np.float32)  # (pairs, basis vectors, upper and lower half)
        self._followed = 0  # how many of the pairs have had their successors
        for solution in shifted.solve(shifted.loads).T:
            self._add(solution, np.empty(0, dtype=np.float32))

    @property
    def vectors(self) -> Single:
        """V', shape (size, equations), with V' M V = I. Growth only appends rows."""
        return self._rows.filled

    @property
    def size(self) -> int:
        return len(self.vectors)

    @property
    def complete(self) -> bool:
        """Whether the basis holds the whole response, so that there is nothing to add."""
        return self._followed == len(self._pairs) or self.size == self.vectors.shape[1]

    def grow(self, size: int) -> None:
        started: deque[Callable[[], Array]] = deque()
        with background(self.vectors.shape[1]) as start:
            while self.size < size and not self.complete:
                for pair in self._pairs[self._followed + len(started) : self._followed + size - self.size]:
                    started.append(start(partial(self._successor, pair, self.vectors)))
                self._add(started.popleft()(), self._pairs[self._followed, :, 0])
                self._followed += 1

    def _successor(self, pair: Single, vectors: Single) -> Array:
        shifted, (upper, lower) = self._shifted, np.vecmat(pair.T.copy(), vectors)
        return shifted.solve(-shifted.first_order(upper) - shifted.shift**2 * (shifted.mass @ lower))

    def _add(self, upper: Array, lower: Single) -> None:
        """A pair whose upper half is this vector, and whose lower half has these coefficients."""
        added, coefficients = _orthonormalise(upper, self.vectors, self._shifted.mass.__matmul__)
        self._rows.append(added)
        pairs = np.zeros((len(self._pairs) + 1, self.size, 2), dtype=np.float32)
        pairs[:-1, : self._pairs.shape[1]], pairs[-1, :, 0], pairs[-1, : len(lower), 1] = (
            self._pairs,
            coefficients,
            lower,
        )
        flat = pairs.reshape(len(pairs), 2 * self.size)
        added = _orthonormalise(flat[-1], flat[:-1], lambda row: row)[0]
        flat[len(flat) - len(added) :] = added
        self._pairs = pairs[: len(self._pairs) + len(added)]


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
            return np.concatenate([model.solve(forces[:count] + pushed), other])

        mass = sparse.block_diag([model.mass, sparse.csr_array(unit)], format="csr").astype(np.float32)
        loads = np.vstack([model.loads[:, : driver.loads.shape[1]], driver.loads])
        self._both = KrylovBasis(_Shifted(shift, mass, first_order, solve, loads))
        self._mass, self._taken = model.mass, 0
        self._rows = Rows(count)

    @property
    def vectors(self) -> Single:
        return self._rows.filled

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
            for row in rows:
                self._rows.append(_orthonormalise(row, self.vectors, self._mass.__matmul__)[0])


def _orthonormalise(row: Array | Single, known: Single, weigh: Callable[[Single], Single]) -> tuple[Single, Single]:
    """The unit row, or none, that extends the orthonormal `known` to span `row`; and its coefficients in all."""
    row, coefficients = row.astype(np.float32), np.zeros(len(known), dtype=np.float32)
    weighed = weigh(row)
    lengths = [np.sqrt(row @ weighed)]
    # Sweep again whenever most of the row cancels, since its rounding errors do not.
    while len(lengths) == 1 or _DEPENDENT * lengths[0] < lengths[-1] < _CANCELLED * lengths[-2]:
        shares = known @ weighed
        coefficients += shares
        row -= shares @ known
        weighed = weigh(row)
        lengths.append(np.sqrt(row @ weighed))
    if lengths[-1] > _DEPENDENT * lengths[0]:
        return row[None] / lengths[-1], np.append(coefficients, lengths[-1])
    return known[:0], coefficients
