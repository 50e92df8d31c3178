"""Solutions for a run of similar matrices, with as few factorisations as will do."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from damwright.fem.assembly import System
from damwright.fem.factorization import Factor
from damwright.inputs.quantities import Array

EXACT = 1e-9  # of the forces: what a solution may leave unbalanced
_LEAST_GAIN = 12  # a system whose factor costs fewer solves than this is always factored, in double precision
_JUMP, _PER_JUMP = 30, 2  # a spring that changes by this factor, as in losing contact, costs this many iterations


class Solver:
    """Conjugate gradients, preconditioned by a single-precision factor of this matrix or of an earlier one."""

    def __init__(self, system: System) -> None:
        self.system = system
        self._factor: Factor | None = None
        self._factored = np.empty(0)  # its springs

    def take(self, entries: Array, springs: Array) -> None:
        """The matrix of the solutions that follow, and the stiffnesses of the links in it."""
        if self._factor is not None:
            low, high = np.sort([springs, self._factored], axis=0)
            if _PER_JUMP * (high > _JUMP * low).sum() > self.system.analysis.cost:
                self._factor = None
        self._springs, self._entries, self._last, self._fresh = springs, entries, np.zeros(self.system.size), False
        self._left = self.system.analysis.cost  # iterations to spend before this matrix gets its own factor

    def forget(self) -> None:
        """Start the next solution from zero, not from the last."""
        self._last = np.zeros(self.system.size)

    def solve(self, force: Array, tolerance: float = EXACT) -> Array:
        if self.system.analysis.cost >= _LEAST_GAIN:
            if self._iterate(force, tolerance):
                return self._last
            if not self._fresh:
                self._refactor(rough=True)
                if self._iterate(force, tolerance):
                    return self._last
        if not (self._fresh and self._factor and self._factor.exact):
            self._refactor(rough=False)
        assert self._factor is not None
        return self._factor.solve(force)

    def _refactor(self, rough: bool) -> None:
        self._factor = None  # freed before the next is made
        self._factor, self._factored, self._fresh = self.system.factor(self._entries, rough), self._springs, True

    def _iterate(self, force: Array, tolerance: float) -> bool:
        most = self.system.analysis.cost if self._fresh else self._left
        if self._factor is None or (self._fresh and self._factor.exact) or most < 1:
            return False
        matrix, steps = self.system.matrix(self._entries), list[Array]()
        inverse = LinearOperator(matrix.shape, self._factor.solve, dtype=float)
        self._last, failed = cg(
            matrix, force, self._last, rtol=tolerance, maxiter=most, M=inverse, callback=steps.append
        )
        self._left -= len(steps)
        return not failed
