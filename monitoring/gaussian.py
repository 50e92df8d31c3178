"""Gaussian processes with the paper's kernel, a exp(-d^2 / 2 l^2) + noise, for several series on the same inputs.

For one length l, an eigendecomposition of the kernel gives the likelihood of any series, amplitude and noise in
linear time. So some lengths are decomposed, once for all the series, and the likelihood is interpolated between.
"""

import numpy as np
from scipy import linalg
from scipy.interpolate import make_interp_spline
from scipy.spatial.distance import cdist

from damwright.inputs.quantities import Array

# Of the logarithms of length, amplitude and noise, for inputs and series in z-scores.
BOUNDS = np.log([[0.3, 30.0], [1e-2, 1e2], [1e-5, 2.0]])
MAX_ROWS = 3000  # longer series are thinned evenly, since the cost is cubic
# With little noise the likelihood is sharp in the length: 12 lengths moved the test error by a tenth, 34 by about 1 %.
_LENGTHS = np.linspace(BOUNDS[0, 0], BOUNDS[0, 1], 34)
_NEGLIGIBLE = 1e-11  # the kernel's remainder after a pivoted Cholesky factorisation, far below any noise
_FLOOR = -100.0  # of the kernel's logarithm
_CHUNK = 2000


def _kernel(distances: Array, length: float) -> Array:
    """Of unit amplitude. The floor keeps subnormal numbers, which are slow, out of the factorisations."""
    kernel = distances * (-0.5 / length**2)
    return np.asarray(np.exp(np.maximum(kernel, _FLOOR, out=kernel), out=kernel))


def _projected(matrix: Array, columns: Array) -> tuple[Array, Array]:
    """A symmetric matrix's eigenvalues, and `columns` in its eigenvectors, which are never formed. Overwrites both."""
    if len(matrix) == 1:
        return matrix[0], columns
    lapack, work = linalg.lapack, 32 * max(columns.shape)
    reflectors, diagonal, beside, factors, _ = lapack.dsytrd(matrix.T, lower=1, lwork=work, overwrite_a=1)
    columns[1:] = lapack.dormqr("L", "T", reflectors[1:, :-1], factors, columns[1:], work)[0]
    values, vectors = linalg.eigh_tridiagonal(diagonal, beside)
    return np.asarray(values, float), vectors.T @ columns


class Processes:
    def __init__(self, inputs: Array, series: Array) -> None:
        """`series` is (rows, series)."""
        self._rows = rows = slice(None, None, -(-len(inputs) // MAX_ROWS))
        self._inputs, self._mean, self._scale = inputs[rows], series.mean(axis=0), series.std(axis=0) + 1e-300
        self._series = (series[rows] - self._mean) / self._scale
        self._distances = cdist(self._inputs, self._inputs, "sqeuclidean")
        self._spectra = [self._spectrum(length) for length in np.exp(_LENGTHS)]
        self._weights = make_interp_spline(_LENGTHS, np.eye(len(_LENGTHS)))

    def _spectrum(self, length: float) -> tuple[Array, Array, Array]:
        """The kernel's eigenvalues, how many directions have each, and each series's energy there."""
        kernel = _kernel(self._distances, length).T
        factor, pivots, rank, _ = linalg.lapack.dpstrf(kernel, tol=_NEGLIGIBLE, lower=1, overwrite_a=1)
        factor = np.tril(factor[:, :rank])
        values, projections = _projected(factor.T @ factor, factor.T @ self._series[pivots - 1])
        values = values.clip(min=_NEGLIGIBLE)
        energy = projections**2 / values[:, None]
        rest = ((self._series**2).sum(axis=0) - energy.sum(axis=0)).clip(min=0)
        return np.append(values, 0.0), np.append(np.ones(rank), len(kernel) - rank), np.vstack([energy, rest])

    def costs(self, index: int, settings: Array) -> Array:
        """Minus the log likelihood of one series, less a constant, for logarithms of settings (count, 3)."""
        amplitude, noise = np.exp(settings[:, 1:]).T[:, :, None]
        costs = []
        for values, counts, energy in self._spectra:
            variance = amplitude * values + noise
            costs.append((1 / variance) @ energy[:, index] + np.log(variance) @ counts)
        # Costs grow by orders of magnitude away from the best length, so their logarithm is what is smooth.
        floor = len(self._series) * (BOUNDS[2, 0] - 1)
        logarithms = np.log(np.transpose(costs) - floor)
        return np.asarray(0.5 * (np.exp(np.vecdot(self._weights(settings[:, 0]), logarithms)) + floor))

    def predict(self, index: int, settings: Array, inputs: Array, taught: slice = slice(0)) -> tuple[Array, Array]:
        """The exact mean and variance, noise included, of one series. The rows `taught` are those that it was given."""
        (length, amplitude, noise), series = np.exp(settings), self._series[:, index]
        ratio, kernel = noise / amplitude, _kernel(self._distances, length).T
        kernel[np.diag_indices_from(kernel)] += ratio
        factor = linalg.cholesky(kernel, lower=True, overwrite_a=True, check_finite=False)
        weights = linalg.cho_solve((factor, True), series, check_finite=False)
        means, unexplained, rows = np.empty(len(inputs)), np.empty(len(inputs)), np.arange(len(inputs))
        others = np.delete(rows, fitted := rows[taught][self._rows])
        for chunk in np.split(others, range(_CHUNK, len(others), _CHUNK)):
            cross = _kernel(cdist(inputs[chunk], self._inputs, "sqeuclidean"), length)
            means[chunk] = cross @ weights
            shares = linalg.solve_triangular(factor, cross.T, lower=True, overwrite_b=True, check_finite=False)
            unexplained[chunk] = 1 - np.einsum("ij,ij->j", shares, shares)
        if len(fitted):  # there a process needs just the diagonal of the inverse, at a third of the cost
            root = linalg.lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
            means[fitted] = series - ratio * weights
            unexplained[fitted] = ratio - ratio**2 * np.einsum("ij,ij->j", root, root)
        scale = self._scale[index]
        return self._mean[index] + scale * means, scale**2 * (noise + amplitude * unexplained.clip(min=0))
