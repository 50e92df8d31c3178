"""A pass integrated in a Krylov basis, which grows until the response stops changing."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from damwright.fem.krylov import Rows, basis_for
from damwright.fem.oscillator import Oscillator, Response
from damwright.fem.peaks import STRAIN_MEASURES, peaks, scan_stride, strain_magnitude
from damwright.fem.recurrence import Recurrence
from damwright.fem.threads import in_parallel
from damwright.inputs.errors import ConvergenceError
from damwright.inputs.quantities import Array, Mask, Single

States = Array | Single
MAX_VECTORS = 1500
_GROWTH = 1.2
_PROBES = 128  # instants at which two bases are compared
# A place whose peak is below this share of the largest is judged against that share.
_SMALL_STRAIN, _SMALL_ACCELERATION = 1e-3, 0.05


class ReducedSolution:
    def __init__(self, oscillator: Oscillator, expected_size: int = 0) -> None:
        """`expected_size` is the size that the last pass needed."""
        self._shaking = oscillator.shaking
        self._basis = basis_for(oscillator)
        self._matrices = [self._shaking.system.matrix(e) for e in (oscillator.damping, oscillator.stiffness)]
        self._projected = np.empty((2, 0, 0))  # C and K; M is the identity
        self._shears = Rows(self._shaking.shears.shape[0])
        self._finer = self._solve(max(48, expected_size))
        self._coarser = self._solve(round(self.size / _GROWTH))
        self._peak_strain: tuple[int, Array] | None = None

    @property
    def size(self) -> int:
        return self._finer.size

    def peak_strain(self, tolerance: float, judged: Mask | bool = True) -> Array:
        self._refine(self._strain_shapes, _displacements, tolerance, _SMALL_STRAIN, judged)
        if self._peak_strain is None or self._peak_strain[0] != self.size:
            shapes, amplitudes = self._strain_shapes(), _displacements(self._finer, self._finer.states)
            found = peaks(shapes, amplitudes, strain_magnitude(self._shaking.measure), scan_stride(shapes, amplitudes))
            self._peak_strain = self.size, STRAIN_MEASURES[self._shaking.measure] * found
        return self._peak_strain[1]

    def response(self, tolerance: float) -> Response:
        self._refine(self._acceleration_shapes, _accelerations, tolerance, _SMALL_ACCELERATION)
        shapes, amplitudes = self._acceleration_shapes(), _accelerations(self._finer, self._finer.states)
        at_gauges = self._of_vectors(self._shaking.gauges).T
        return Response(
            peaks(shapes, amplitudes, stride=scan_stride(shapes, amplitudes)),
            _displacements(self._finer, self._finer.states) @ at_gauges,
            amplitudes[:, -self.size :] @ at_gauges,
            self._watched(),
            _displacements(self._finer, self._finer.states[self._shaking.filmed]) @ self._basis.vectors,
        )

    def history(self, tolerance: float) -> tuple[Single, Recurrence]:
        """The basis (vectors, equations), and the response in it."""
        self._refine(self._acceleration_shapes, _accelerations, tolerance, _SMALL_ACCELERATION)
        return self._basis.vectors, self._finer

    def _watched(self) -> Array:
        if not self._shaking.watched.shape[0]:
            return np.empty(0)
        shapes = self._of_vectors(self._shaking.watched).astype(np.float32)[:, None]
        amplitudes = _displacements(self._finer, self._finer.states)
        return peaks(shapes, amplitudes, stride=scan_stride(shapes, amplitudes))

    def _of_vectors(self, operator: sparse.csr_array) -> Array:
        used = np.unique(operator.indices)
        return np.asarray(operator[:, used] @ self._basis.vectors[:, used].T)

    def _strain_shapes(self) -> Single:
        return self._shears.filled.T.reshape(self._shaking.cell_count, -1, self.size)

    def _acceleration_shapes(self) -> Single:
        return np.vstack([self._shaking.influence.T, self._basis.vectors], dtype=np.float32).T[:, None]

    def _refine(
        self,
        shapes: Callable[[], Single],
        amplitudes: Callable[[Recurrence, States], Single],
        tolerance: float,
        small: float,
        judged: Mask | bool = True,
    ) -> None:
        """Grow the basis until its last sixth changes no place's history by more than `tolerance` of its peak."""
        while not self._basis.complete:
            fine = amplitudes(self._finer, self._finer.samples)
            change = fine.copy()
            coarse = amplitudes(self._coarser, self._coarser.samples)
            change[:, : coarse.shape[1]] -= coarse
            current = shapes()
            peak, error = (peaks(current, _strongest(values)) for values in (fine, change))
            worst = (judged * error / np.maximum(peak, small * peak.max() + 1e-300)).max()
            if worst <= tolerance:
                return
            if self.size >= MAX_VECTORS:
                raise ConvergenceError(
                    f"earthquake: the response still changes by {worst:.1%} with {self.size} basis vectors, and "
                    'is too lightly damped to reduce. Set earthquake.solver = "direct".'
                )
            self._coarser, self._finer = self._finer, self._solve(round(self.size * _GROWTH))

    def _solve(self, size: int) -> Recurrence:
        """The response in the first vectors of the basis: at least `size`, if there are that many."""
        if size > self._projected.shape[1]:
            self._basis.grow(size)
            self._project()
            size = self._basis.size
        damping, stiffness = self._projected[:, :size, :size]
        loads = (self._basis.vectors[:size] @ self._shaking.loads.astype(np.float32)).astype(float)
        return Recurrence(damping, stiffness, loads, self._shaking.ground, self._shaking.time_step)

    def _project(self) -> None:
        """Bring the projected matrices and the vectors' strains up to the basis's size."""
        done, vectors = self._projected.shape[1], self._basis.vectors

        def project(batch: Single) -> tuple[Array, Single]:
            single = batch.T.copy()
            new = single.astype(float)  # stiff cells' forces nearly cancel, and need double precision
            forces = [vectors @ (matrix @ new).astype(np.float32) for matrix in self._matrices]
            return np.array(forces, dtype=float), (self._shaking.single_shears @ single).T.copy()

        columns, shears = zip(
            *in_parallel(project, np.array_split(vectors[done:], (len(vectors) - done) // 64 * 2 + 2)), strict=True
        )
        projected = np.pad(self._projected, ((0, 0), *[(0, len(vectors) - done)] * 2))
        projected[:, :, done:] = np.concatenate(columns, axis=2)
        self._projected = np.triu(projected) + np.triu(projected, 1).swapaxes(1, 2)
        for each in shears:
            self._shears.append(each)


def _displacements(solved: Recurrence, states: States) -> Single:
    return states[:, : solved.size].astype(np.float32)


def _accelerations(solved: Recurrence, states: States) -> Single:
    """The ground's acceleration, then the basis vectors' relative to it."""
    relative = states @ solved.acceleration.astype(states.dtype)
    return np.hstack([states[:, 2 * solved.size :], relative], dtype=np.float32)


def _strongest(amplitudes: Single) -> Single:
    return amplitudes[np.argsort(np.vecdot(amplitudes, amplitudes))[-_PROBES:]]
