"""Construction and loading by midpoint increments, with excess stress redistributed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import sparse

from damwright.fem import tensors
from damwright.fem.loading import loads
from damwright.fem.materials import Materials
from damwright.fem.potential import strain_potential
from damwright.fem.redistribution import Redistribution
from damwright.fem.seepage import Water, Waters
from damwright.fem.stages import Step
from damwright.fem.static_laws import past_for
from damwright.fem.step_parts import SMALLEST_PART, StepParts
from damwright.fem.structure import Structure
from damwright.fem.threads import single_threaded_blas
from damwright.inputs.errors import ConvergenceError
from damwright.inputs.quantities import GRAVITY, Array, Mask, Single
from damwright.inputs.schema import Spec

# A step is cut if its two solutions differ by more than this share of the largest displacement so far.
# New cells start from a guess, so a lift's always differ, and the number of lifts is the user's choice.
_STEP_ERROR_LIMIT = 0.01
_LIFT_ERROR_LIMIT = 1.0
# A lift is solved again, with moduli moved a share of the way to those of its true midpoint, while its strain energy
# with those would differ by more than the limit. Otherwise a fill with a low Poisson's ratio swings between loading
# and unloading from lift to lift.
_MISMATCH_LIMIT, _RELAXATION, _CORRECTIONS = 0.05, 0.25, 20
_PREDICTED = 1e-5  # the tolerance of a step's first solution, which only gives the moduli for its second
_FRAMES = 30
_RELIEF = 0.05  # the fall of s1 at which soaked fill has its unloading moduli in full
_BALANCE = 1e-7  # the most that reactions may differ from loads, as a share of the loads


class StaticSettings(Spec):
    """The `[static]` table."""

    tolerance: Annotated[float, Field(ge=1e-8, le=0.1)] = 0.0005
    max_iterations: Annotated[int, Field(ge=1, le=100_000)] = 1000


@dataclass(frozen=True, eq=False)
class State:
    """The model at the end of a load step. Cells and nodes not yet in place hold zeros."""

    active: Mask
    displacement: Array  # (nodes, axes) [m]
    stress: Array  # (cells, 6) [kPa], compression positive; effective in pervious cells
    past_loading: Array  # (cells,): the largest value of the loading function so far
    past_major: Array  # and of s1
    yielded: Mask  # (cells,): shed stress in this step, in tension or in shear
    bending: Array  # (dofs,): the nodal forces of the cells' varying stress fields
    gap: Array  # (link points, parts) [m]: opening and slips since each point was made
    traction: Array  # likewise [kPa]
    datum: Array  # (cells, nodes, axes): the displacement of each cell's nodes just before it was placed
    load: Array  # (axes,) [kN]: the sum of all loads
    reaction: Array  # (axes,) [kN]: the sum of the supports' forces on the model
    history: Single  # (frames, nodes) [m]: the settlement after each of the stage's `filmed` steps
    creep: Array  # (2, cells): the volumetric and shear strain of creep so far
    track: Array  # (steps, gauges, axes) [m]: the displacement after each of the stage's steps, if gauges were given
    pore_pressure: Array  # these four are those of `Water`
    saturation: Array
    gradient: Array
    flow: float
    soaked: Array  # (cells,): the largest saturation so far


def empty_site(structure: Structure) -> State:
    """The state before anything is placed."""
    mesh = structure.mesh
    cells, nothing = mesh.cell_count, np.zeros(mesh.cell_count, dtype=bool)
    return State(
        active=nothing,
        displacement=np.zeros(mesh.points.shape),
        stress=np.zeros((cells, 6)),
        past_loading=np.zeros(cells),
        past_major=np.zeros(cells),
        yielded=nothing,
        bending=np.zeros(mesh.points.size),
        gap=np.zeros(structure.links.places.shape),
        traction=np.zeros(structure.links.places.shape),
        datum=np.zeros((cells, max(nodes.shape[1] for nodes in mesh.blocks.values()), mesh.dimension)),
        load=np.zeros(mesh.dimension),
        reaction=np.zeros(mesh.dimension),
        history=np.zeros((0, len(mesh.points)), dtype=np.float32),
        creep=np.zeros((2, cells)),
        track=np.zeros((0, 0, mesh.dimension)),
        pore_pressure=np.zeros(len(mesh.points)),
        saturation=np.zeros(cells),
        gradient=np.zeros((cells, mesh.dimension)),
        flow=0.0,
        soaked=np.zeros(cells),
    )


def filmed(steps: int) -> list[int]:
    """Which of a stage's steps are kept for the film of construction. The last always is."""
    return sorted(range(steps - 1, -1, -math.ceil(steps / _FRAMES)))


@single_threaded_blas
def advance(
    structure: Structure,
    materials: Materials,
    state: State,
    steps: Sequence[Step],
    settings: StaticSettings,
    on_step: Callable[[str], None] = lambda label: None,
    gauges: sparse.csr_array | None = None,
    waters: Waters | None = None,
) -> State:
    """The state after these load steps. `gauges` takes nodal values to the points that are to be tracked."""
    structure.release()
    increment, history, track = _Increment(structure, materials, settings), [], []
    for number, step in enumerate(steps):
        try:
            state = increment.take(state, step, Water.none(structure.mesh) if waters is None else waters[number])
        except ConvergenceError as error:
            raise ConvergenceError(f"stage '{step.stage}', {step.label}: {error}") from error
        if number in filmed(len(steps)):
            history.append(-state.displacement[:, -1])
        track.append(state.displacement[:0] if gauges is None else gauges @ state.displacement)
        on_step(f"{step.stage}, {step.label}")
    return replace(state, history=np.array(history, dtype=np.float32), track=np.array(track))


class _Increment:
    """Takes load steps."""

    def __init__(self, structure: Structure, materials: Materials, settings: StaticSettings) -> None:
        self.structure, self.materials, self.settings = structure, materials, settings
        self.mesh, self.elements, self.links = structure.mesh, structure.elements, structure.links

    def _resistance(self, state: State) -> Array:
        return self.elements.resisting_force(state.stress) + state.bending + self.links.force(state.traction)

    def take(self, state: State, step: Step, water: Water) -> State:
        """Apply the step's loads: at once, or in smaller parts where the fill responds too unevenly for that."""
        load = loads(self.structure, self.materials, step, water).ravel()
        before = self._resistance(state)
        born, flooded = step.active & ~state.active, (water.saturation - state.soaked).clip(min=0)
        limit = _LIFT_ERROR_LIMIT if born.any() else _STEP_ERROR_LIMIT
        current = replace(state, active=step.active)
        movement = np.zeros_like(load)
        parts = StepParts()
        while parts.left > 0:
            part = parts.size
            guess = self._first_guess(born, step.weight * part) if parts.left == 1 else 0.0
            target = load - (parts.left - part) * (load - before)
            try:
                after, moved, difference = self._midpoint(
                    current, target, guess, step.days * part, flooded * part, bool(born.any()), parts.smallest
                )
            except ConvergenceError as error:
                if parts.smallest:
                    raise ConvergenceError(f"even under 1/{1 / SMALLEST_PART:g} of the step, {error}") from error
                parts.halve()
                continue
            size = max(np.abs(state.displacement).max(), np.abs(movement + moved).max(), self.mesh.tolerance)
            if parts.accepts(difference / (limit * size)):
                current = after
                movement += moved

        applied = load.reshape(self.mesh.points.shape)
        support = (self._resistance(current) - load).reshape(applied.shape)
        reaction = (support * self.structure.supports.held).sum(axis=0)
        reaction -= self.links.force(current.traction).reshape(applied.shape).sum(axis=0)  # of joints to the ground
        scale = max(np.abs(load).sum(), np.abs(before).sum(), np.abs(support).sum(), 1e-6)
        if not np.abs(reaction + applied.sum(axis=0)).max() <= _BALANCE * scale:
            raise ConvergenceError("reactions do not balance the loads. Check for extreme contrasts of stiffness.")
        displacement, datum = self._moved(state, step, movement.reshape(applied.shape))
        current = replace(current, displacement=displacement, datum=datum, load=applied.sum(axis=0), reaction=reaction)
        current = replace(current, pore_pressure=water.pressure, gradient=water.gradient, flow=water.flow)
        return replace(current, saturation=water.saturation, soaked=state.soaked + flooded)

    def _midpoint(
        self, state: State, load: Array, guess: Array | float, days: float, flooded: Array, lift: bool, patient: bool
    ) -> tuple[State, Array, float]:
        """The stresses under a load, the movement (dofs,), and how far that is from the first solution's."""
        settings = self.settings
        unbalanced, links, present = (
            load - self._resistance(state),
            self.links,
            self.links.in_place(state.active)[:, None],
        )
        moduli = self._moduli(state, state.stress + guess, flooded)
        shear = links.tangent_shear(state.gap, state.traction, 0 * state.gap, 0 * state.gap)
        springs = links.stiffness(state.gap[:, 0] <= 0, shear) * present
        _, relief, force = self._free_strain(state, state.stress + guess, moduli, days, flooded)
        first = self.structure.displacement(moduli, springs, unbalanced + force, _PREDICTED)
        change, slip = tensors.elastic_stress(moduli, self.elements.strain(first)) - relief, links.gaps(first) * present
        midway = state.stress + change / 2
        moduli = self._moduli(state, midway, flooded)
        shear = links.tangent_shear(state.gap, state.traction, slip, springs * slip)
        for _ in range(_CORRECTIONS):
            creep, relief, force = self._free_strain(state, midway, moduli, days, flooded)
            start = state.stress - relief, state.gap, state.traction
            solver = Redistribution(self.structure, self.materials, moduli, present[:, 0], shear, *start)
            found = solver.solve(unbalanced + force, slip, settings.tolerance, settings.max_iterations, patient)
            corrected = self._corrected(state, found.stress, moduli, flooded) if lift else None
            if corrected is None:
                break
            moduli = corrected
        after = replace(
            state,
            stress=found.stress,
            past_loading=np.maximum(state.past_loading, self.materials.loading(found.stress)),
            past_major=np.maximum(state.past_major, tensors.principal(found.stress)[0]),
            yielded=found.yielded,
            bending=state.bending + self.elements.bending_force(solver.moduli, found.movement),
            gap=found.gap,
            traction=found.traction,
            creep=state.creep + creep,
        )
        return after, found.movement, float(np.abs(found.movement - first).max())

    def _corrected(self, state: State, stress: Array, used: Array, flooded: Array) -> Array | None:
        """Better moduli for a step that ended at `stress`; None if those `used` will do."""
        true = self._moduli(state, (state.stress + stress) / 2, flooded)
        change = (stress - state.stress)[state.active]
        squares = np.array([tensors.mean_stress(change) ** 2, tensors.deviator_stress(change) ** 2 / 3])
        squares *= self.mesh.volumes[state.active]
        energy, true_energy = (squares / moduli[:, state.active] for moduli in (used, true))
        excess = np.abs(true_energy - energy).sum() / (_MISMATCH_LIMIT * energy.sum() + 1e-300) - 1
        share = min(2 * excess, _RELAXATION)  # which starts from nothing, so that results do not jump
        return np.asarray(used ** (1 - share) * true**share) if excess > 0 else None

    def _moduli(self, state: State, stress: Array, flooded: Array) -> Array:
        """Soaked fill also unloads when s1 falls, or wetting would soften its rebound from buoyancy."""
        past, soaked = state.past_loading, state.soaked + flooded
        if soaked.any():
            relief = 1 - tensors.principal(stress)[0] / state.past_major.clip(min=1e-6)
            past = np.maximum(past, past_for(self.materials.loading(stress), soaked * (relief / _RELIEF).clip(0, 1)))
        return np.asarray(self.materials.moduli(stress, past) * state.active)

    def _free_strain(
        self, state: State, stress: Array, moduli: Array, days: float, flooded: Array
    ) -> tuple[Array, Array | float, Array | float]:
        """The step's creep; the stress that it and wetting would relieve in a held cell; and that stress's forces."""
        creep = self.materials.creep(stress, state.creep, days) * state.active
        free = creep + self.materials.collapse(stress, flooded) if flooded.any() else creep
        if not free.any():
            return creep, 0.0, 0.0
        relief = tensors.elastic_stress(moduli, strain_potential(stress, *free))
        return creep, relief, self.elements.resisting_force(relief)

    def _first_guess(self, born: Mask, weight: float) -> Array:
        """Stress for the first moduli of new cells: half their overburden, and half of that sideways."""
        elevations = self.mesh.points[:, -1]
        top = elevations[self.mesh.nodes_of(born)].max(initial=elevations.min())
        overburden = GRAVITY * self.materials.density * (top - self.mesh.centroids[:, -1]) * weight * born
        return np.outer(overburden / 2, [0.5, 0.5, 1.0, 0.0, 0.0, 0.0])

    def _moved(self, state: State, step: Step, movement: Array) -> tuple[Array, Array]:
        """The displacement and the datum after a step."""
        datum, born = state.datum, step.active & ~state.active
        if born.any():
            datum = datum.copy()
            for _, nodes, cells in self.mesh.each_block():
                datum[cells][born[cells], : nodes.shape[1]] = state.displacement[nodes[born[cells]]]
        displacement = state.displacement + movement
        if step.zeroes == "all":
            return np.zeros_like(displacement), np.zeros_like(datum)
        if step.zeroes != "nothing":
            new, elevation = ~self.mesh.nodes_of(step.active & ~step.placing), self.mesh.points[:, -1]
            placed = elevation[self.mesh.nodes_of(step.placing)]
            # A node inside a lift feels only the share of the lift that goes in above it.
            above = ((placed.max() - elevation[new]) / np.ptp(placed)).clip(0, 1)
            displacement[new] *= above[:, None] if step.zeroes == "lift" else 0.0
        return displacement, datum
