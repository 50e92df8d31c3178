"""The one adapter to the sparse direct solver, for symmetric positive definite matrices and a few others."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import rslab
from scipy import sparse

from damwright.inputs.errors import ConvergenceError
from damwright.inputs.machine import spare_memory
from damwright.inputs.quantities import Array

_BACKWARD_ERROR = 1e-10
_ROUGH_ERROR = 0.01
_LARGE = 20_000_000  # entries of a factor
_SOLVES_PER_ROW = 0.06  # a factorisation's cost, over the mean length of the factor's rows


@dataclass(frozen=True, eq=False)
class Factor:
    handle: rslab.Ldlt

    @property
    def exact(self) -> bool:
        return self.handle.dtype == "float64"

    def solve(self, right: Array) -> Array:
        """The solution for one right-hand side (equations,) or several (equations, count)."""
        right = np.ascontiguousarray(right, dtype=self.handle.dtype)
        return (self.handle.solve(right) if right.ndim == 1 else self.handle.solve_many(right)).astype(float)


class Analysis:
    """The ordering of one pattern, which serves every matrix on that pattern."""

    def __init__(self, pattern: sparse.csr_array) -> None:
        # A symmetric matrix's upper rows are its lower columns, which is the form that the solver takes.
        size = pattern.shape[0]
        rows = np.repeat(np.arange(size), np.diff(pattern.indptr))
        self._upper = np.flatnonzero(pattern.indices >= rows)
        starts = np.searchsorted(rows[self._upper], np.arange(size + 1))
        lower = sparse.csc_array((pattern.data[self._upper], pattern.indices[self._upper], starts), (size, size))
        self._symbolic = rslab.analyze(lower, path="ldlt", ordering="metis", scaling="identity")
        # In rough solves of one vector, as measured on 3D meshes of 20,000 to 200,000 equations.
        self.cost = round(_SOLVES_PER_ROW * self._symbolic.factor_nnz / size)

    def factor(self, matrix: sparse.csr_array, rough: bool = False) -> Factor:
        """Factor the matrix, and check the factor on one right-hand side.

        A `rough` factor is in single precision wherever that solves to within 1 %. It serves to find the
        vectors on which the exact matrices are then projected.
        """
        diagonal = matrix.diagonal()
        if rough and (factor := self._positive_factor(matrix, np.float32)):
            solution = factor.solve(diagonal)
            if np.abs(factor.solve(diagonal - matrix @ solution)).max() <= _ROUGH_ERROR * np.abs(solution).max():
                return factor
        if factor := self._positive_factor(matrix, np.float64):
            solution = factor.solve(diagonal)
            if np.abs((matrix @ solution) / diagonal - 1).max() <= _BACKWARD_ERROR * np.abs(solution).max():
                return factor
        raise ConvergenceError("the equations are singular: part of the model is free to move, or has no stiffness")

    def _positive_factor(self, matrix: sparse.csr_array, precision: type[np.floating]) -> Factor | None:
        if self._symbolic.factor_nnz > _LARGE:  # the solver would abort the process, with no message
            needed = self._symbolic.memory_plan(np.dtype(precision).name)["factor_peak_bytes"]
            if needed > spare_memory():
                raise MemoryError(f"factoring {matrix.shape[0]:,} equations needs {needed / 1e9:.1f} GB more")
        try:
            handle = self._symbolic.factor(matrix.data[self._upper].astype(precision, copy=False))
        except (RuntimeError, ValueError):  # a pivot that is zero or not finite
            return None
        assert isinstance(handle, rslab.Ldlt)
        return Factor(handle) if handle.inertia[0] == handle.n else None


def solve_unsymmetric(matrix: sparse.csr_array, right: Array) -> Array:
    """One solution, for a matrix with a positive diagonal. Rows may differ in size by many orders."""
    scale = 1 / matrix.diagonal()
    matrix, right = sparse.csr_array(matrix * scale[:, None]), right * scale
    with suppress(RuntimeError, ValueError):
        factor = rslab.lu(matrix, ordering="amd")
        solution: Array = factor.solve(right)
        solution += factor.solve(right - matrix @ solution)
        if np.abs(right - matrix @ solution).max() <= _BACKWARD_ERROR * (abs(matrix) @ np.abs(solution)).max():
            return solution
    raise ConvergenceError("the equations are singular")
