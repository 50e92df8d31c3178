"""One linear pass as a problem: M a + C v + K u = -M R g(t), and what is wanted from its solution."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from damwright.fem.assembly import System
from damwright.inputs.quantities import Array, Indices, Mask, Single


@dataclass(frozen=True, eq=False)
class Shaking:
    """What all passes share. Displacements are relative to the ground: over an absorbing base, to its outcrop."""

    system: System
    mass: sparse.csr_array
    influence: Array  # R, (equations, components): 1 where an equation lies along that component
    ground: Array  # g, (instants, components) [m/s2]
    time_step: float
    shears: sparse.csr_array  # (cells * shears, equations): see tensors.SHEARS
    measure: str  # of shear strain: see peaks.STRAIN_MEASURES
    gauges: sparse.csr_array  # (channels, equations)
    watched: sparse.csr_array  # (quantities, equations): those whose peaks are wanted
    filmed: Indices  # the instants at which every displacement is kept
    forces: Array | float = 0.0  # (equations, components): see `with_forces`

    def with_forces(self, forces: Array, histories: Array) -> "Shaking":
        """With more loads, as components of the ground's motion along which no equation lies."""
        return replace(
            self,
            influence=np.hstack([self.influence, np.zeros_like(forces)]),
            ground=np.hstack([self.ground, histories]),
            forces=np.hstack([np.zeros_like(self.influence), forces]),
        )

    @cached_property
    def loads(self) -> Array:
        return np.asarray(self.forces - self.mass @ self.influence)

    @cached_property
    def mass_entries(self) -> Array:
        return self.system.entries(self.mass)

    @cached_property
    def single_shears(self) -> sparse.csr_array:
        shears: sparse.csr_array = self.shears.astype(np.float32)
        return shears

    @property
    def cell_count(self) -> int:
        return len(self.system.active)


@dataclass(frozen=True, eq=False)
class Driver:
    """A small system, a + C v + K u = loads g(t), whose motion puts forces on the model and feels none back."""

    damping: Array
    stiffness: Array
    loads: Array  # (unknowns, components)
    forces: Array  # (equations, patterns)
    shares: Array  # (2, patterns, unknowns): each pattern's size, for unit displacements and unit velocities


@dataclass(frozen=True, eq=False)
class Oscillator:
    shaking: Shaking
    damping: Array  # entries on the system's pattern
    stiffness: Array
    frequency: float  # the lowest natural one [rad/s]
    driver: Driver | None = None  # where the shaking's `forces` come from

    def blend(self, mass: float, damping: float, stiffness: float) -> Array:
        """The entries of a weighted sum of the three matrices."""
        return mass * self.shaking.mass_entries + damping * self.damping + stiffness * self.stiffness


@dataclass(frozen=True, eq=False)
class Response:
    peak_acceleration: Array  # (equations,), absolute [m/s2]
    displacement: Array  # (instants, channels), relative
    acceleration: Array  # (instants, channels), relative
    watched: Array  # the peaks
    frames: Single  # (filmed instants, equations), relative


class Solution(Protocol):
    """A solved pass. Only the last is asked for more than its strains."""

    @property
    def size(self) -> int: ...  # the number of unknowns that were integrated

    def peak_strain(self, tolerance: float, judged: Mask | bool = True) -> Array: ...  # of every cell

    def response(self, tolerance: float) -> Response: ...


def newmark_weights(time_step: float) -> tuple[float, float, float]:
    """The weights of M, C and K in the matrix that `newmark_step` solves with."""
    return 4 / time_step**2, 2 / time_step, 1.0


def newmark_step(
    solve: Callable[[Array], Array],
    mass: sparse.csr_array | Array,
    stiffness: sparse.csr_array | Array,
    time_step: float,
    state: tuple[Array, Array],
    load_sum: Array,
) -> tuple[Array, Array]:
    """Displacement and velocity after one step of Newmark's (1/4, 1/2), given the loads at both ends summed."""
    displacement, velocity = state
    change = solve(np.asarray(load_sum - 2 * (stiffness @ displacement) + 4 / time_step * (mass @ velocity)))
    return displacement + change, 2 / time_step * change - velocity
