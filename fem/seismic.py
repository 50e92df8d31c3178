"""The equivalent-linear analysis: linear passes, until every cell's properties suit its strain."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from damwright.fem import earthquake, surface, tensors
from damwright.fem.absorbing import dashpots, impedances
from damwright.fem.anderson import Anderson
from damwright.fem.direct import DirectSolution
from damwright.fem.earthquake import SeismicSettings
from damwright.fem.free_field import FreeField
from damwright.fem.materials import Materials
from damwright.fem.modes import HeldModes, Modes
from damwright.fem.oscillator import Oscillator, Response, Shaking, Solution
from damwright.fem.reduced import ReducedSolution
from damwright.fem.slab import on_bed, slab_face
from damwright.fem.softening import Softening
from damwright.fem.static import State
from damwright.fem.structure import Structure
from damwright.fem.threads import single_threaded_blas
from damwright.inputs.motions import Motion, resample
from damwright.inputs.quantities import GRAVITY, Array, Indices, Mask, Single
from damwright.meshes.geometry import FOUNDATION

MODES = 6
PASS_COLUMNS = ("change", "worst_cell", "first_frequency", "damping_frequency_1", "damping_frequency_2", "vectors")
_FRAMES = 80
_SMALLEST_STRAIN = 1e-9
_SETTLING_PASSES = 4
_MASSLESS = 1e-4  # the share of its mass that a massless zone keeps, since the basis is orthogonal in the mass
_ROUGHNESS = 1.0  # the basis tolerance of a pass, over the change in the pass before
_FEEDBACK = 0.4  # about how far a cell's strain follows its own softening, in logarithms
_SAME_MODE = 0.05  # while moduli change by less than this (rms), the first mode keeps its shape


@dataclass(frozen=True, eq=False)
class SeismicResult:
    """The last pass. Frequencies are in Hz, and accelerations absolute, in g."""

    converged: bool
    passes: Array  # (passes, PASS_COLUMNS)
    initial_frequencies: Array
    final_frequencies: Array
    mode_shapes: Array  # (modes, nodes, axes), at small strain
    peak_strain: Array  # (cells,)
    modulus_ratio: Array
    damping: Array
    moduli: Array  # (2, cells): bulk and shear
    beyond_curves: Mask
    peak_acceleration: Array  # (nodes, axes)
    time_step: float
    ground: Array  # (instants, axes)
    gauge_acceleration: Array  # (instants, gauges, axes)
    gauge_displacement: Array  # (instants, gauges, axes) [m], relative to the ground
    added_mass: Array  # (axes,) [t]: what ground motion along each axis has to drive
    peak_gap: Array  # (link points, parts) [m]
    peak_slab_stress: Array  # (2, faces of the slab) [kPa]: along the slope and along the axis
    frame_times: Array
    frames: Single  # (frames, the mesh's outer nodes, axes) [m], relative to the ground
    traced: Single  # (2, instants, quantities): the `traced` operator on relative displacement, and on acceleration


@single_threaded_blas
def shake(
    structure: Structure,
    materials: Materials,
    state: State,
    reservoir: float | None,
    motions: Mapping[str, Motion],
    settings: SeismicSettings,
    gauges: sparse.csr_array,
    on_pass: Callable[[str], None] = lambda label: None,
    traced: sparse.csr_array | None = None,
) -> SeismicResult:
    """Shake the model in its static `state`. `gauges` interpolates from nodes, with shape (gauges, nodes).

    `traced`, with shape (quantities, dofs), gives more quantities whose histories are kept.
    """
    structure.release()
    model = _Model(structure, materials, state, reservoir, motions, settings, gauges, traced)
    softening, nonlinear = model.softening, model.softening.nonlinear
    strain, mixer = model.first_strain(), Anderson(depth=5, cautious=True)
    passes: list[list[float]] = []
    size = 0
    while True:
        used, final = softening.properties(strain), len(passes) + 1 == settings.max_passes
        # A pass need be no more exact than the properties that it starts from, unless it is the last.
        rough = _ROUGHNESS * (passes[-1][0] if passes else float(nonlinear.any()))
        if model.drift(used) > max(0 if final else rough, _SAME_MODE):
            model.find_first_mode(used)
        oscillator, damping_frequencies = model.oscillator(used, settled=len(passes) >= _SETTLING_PASSES)
        solution: Solution = (
            DirectSolution(oscillator) if settings.solver == "direct" else ReducedSolution(oscillator, size)
        )
        # Nor do the strains of linear cells matter before then, and a slab's are the slowest to settle.
        for tolerance, judged in (
            (max(rough, settings.basis_tolerance), nonlinear),
            (settings.basis_tolerance, model.active),
        ):
            peak_strain = solution.peak_strain(tolerance, judged)
            change = (np.abs(softening.properties(peak_strain) - used) / used.clip(min=1e-3)).max(axis=0)
            last = final or (change.max() <= settings.tolerance and model.drift(used) <= _SAME_MODE)
            if not last:
                break
        size, frequencies = (solution.size, np.array([oscillator.frequency, *damping_frequencies]) / (2 * np.pi))
        passes.append([change.max(), float(change.argmax()), *frequencies, size])
        on_pass(f"pass {len(passes)}: the worst cell changes by {change.max():.1%}")
        if last:
            response = solution.response(settings.basis_tolerance)
            del solution, oscillator
            return model.result(response, peak_strain, used, np.array(passes))
        guess, found = np.log(strain[nonlinear]), np.log(peak_strain[nonlinear].clip(min=_SMALLEST_STRAIN))
        step = (found - guess) / (1 - _FEEDBACK * softening.slope(peak_strain)[nonlinear])
        mixed = mixer.next_guess(guess + step, step)
        strain[nonlinear] = np.exp(mixed.clip(found - 1, found + 1))  # the blend may not leap far
        del solution  # frees its factor and basis before the next are made


def _strongest(ground: Array, period: float) -> Indices:
    """Instants that film the strongest stretch of a motion, at about twelve to a `period` of so many steps."""
    stride = max(round(period / 12), 1)
    span = min(_FRAMES * stride, len(ground) - 1)
    energy = np.cumsum((ground**2).sum(axis=1))
    return np.arange(0, span, stride) + int((energy[span:] - energy[:-span]).argmax())


class _Model:
    """The matrices of the model, for any modulus and damping of each cell."""

    def __init__(
        self,
        structure: Structure,
        materials: Materials,
        state: State,
        reservoir: float | None,
        motions: Mapping[str, Motion],
        settings: SeismicSettings,
        gauges: sparse.csr_array,
        traced: sparse.csr_array | None = None,
    ) -> None:
        self.mesh, self.settings, self.active = structure.mesh, settings, state.active
        mesh, self.system = structure.mesh, structure.system_on(structure.shaken_supports, state.active)
        self.softening = Softening(materials, state, settings)
        self.density = materials.wet_density(state.saturation) * state.active
        self.density[structure.massless] *= _MASSLESS
        expansion = self.system.expansion
        self.water = sparse.csr_array((mesh.points.size,) * 2)
        if reservoir is not None and settings.added_mass != "none":
            loaded = state.active if settings.added_mass_on_bed else state.active & ~mesh.zone(FOUNDATION)
            faces = structure.wetted[loaded[mesh.faces.owner[structure.wetted]]]
            self.water = surface.added_mass(
                mesh, faces, reservoir, settings.added_mass_direction, settings.added_mass_area, settings.added_mass
            )
            self.water = on_bed(mesh, state.active, self.water)
        mass = self._lumped(self.density) + expansion.T @ self.water @ expansion
        self.held = HeldModes(self.system, structure.system_on(structure.modal_supports, state.active), mass)
        base, sides = (faces[state.active[mesh.faces.owner[faces]]] for faces in (structure.base, structure.sides))
        rock = impedances(self.density, self.softening.max_moduli, structure.half_space)
        self.radiation = self.system.entries_of_dofs(dashpots(mesh, base, rock)) if base.size else 0.0
        self.by_cell = self.system.stiffness_by_cell(self.softening.max_moduli)
        links, self.slab = structure.links, slab_face(mesh, state.active)
        springs, bedded = (links.frozen(state.gap, state.active, "dynamic_K1", each) for each in (False, True))
        # A patch of slab over a void has a slow mode of its own, which is not the dam's: modes take it as bedded.
        self.linked, self.link_damping, self.bedded = (
            structure.link_entries(self.system, each) for each in (springs, springs * links.damping[:, None], bedded)
        )
        self.link_shape, watched = state.gap.shape, [links.operator]
        if self.slab is not None:
            watched.append(self.slab.stress_operator(structure.elements, self.softening.max_moduli))
        self.initial = self.held.lowest(self.by_cell @ np.ones(mesh.cell_count) + self.bedded, MODES)
        self.modes, self.modes_ratio, self.multiple = self.initial, np.ones(mesh.cell_count), 1
        self.predominant = 0.0 if settings.damping_frequencies else earthquake.predominant_frequency(motions)

        time_step = settings.time_step or earthquake.default_time_step(
            motions, self.initial.frequencies[0] / (2 * np.pi)
        )
        self.components = np.eye(mesh.dimension)[:, [mesh.axes.index(axis) for axis in motions]]
        rigid = np.tile(self.components, (len(mesh.points), 1))
        to_shears = sparse.kron(
            sparse.diags_array(state.active * 1.0), sparse.csr_array(tensors.shears(mesh.dimension))
        )
        ground = GRAVITY * resample(list(motions.values()), time_step)
        channels = sparse.csr_array(sparse.kron(gauges, sparse.eye_array(mesh.dimension)))
        self.gauge_count = gauges.shape[0]
        self.shaking = Shaking(
            system=self.system,
            mass=sparse.csr_array(mass),
            influence=self.system.gather(rigid).clip(max=1),
            ground=ground,
            time_step=time_step,
            shears=sparse.csr_array(to_shears @ structure.elements.strain_operator @ expansion),
            measure=settings.strain_measure,
            gauges=sparse.csr_array((channels if traced is None else sparse.vstack([channels, traced])) @ expansion),
            watched=sparse.csr_array(sparse.vstack(watched) @ expansion),
            filmed=_strongest(ground, 2 * np.pi / self.initial.frequencies[0] / time_step),
        )
        self.free_field = (
            FreeField(structure, self.shaking, sides, self.density, self.softening.max_moduli, rock)
            if sides.size
            else None
        )

    def _lumped(self, density: Array) -> sparse.csr_array:
        masses = np.repeat(self.mesh.lumped_volumes @ density, self.mesh.dimension)
        return sparse.diags_array(self.system.gather(masses), format="csr")

    def first_strain(self) -> Array:
        """A start for the passes: the ground's peak velocity over each cell's shear-wave speed."""
        ground = self.shaking.ground - self.shaking.ground.mean(axis=0)
        velocity = np.abs(ground.cumsum(axis=0)).max() * self.shaking.time_step
        slowness = np.sqrt(self.density / self.softening.max_moduli[1].clip(min=1e-300))
        return np.asarray((velocity * slowness).clip(_SMALLEST_STRAIN, 0.002))

    def drift(self, properties: Array) -> float:
        """How far the moduli are from those of the first mode's shape."""
        return float(np.sqrt(np.mean(np.log(properties[0] / self.modes_ratio) ** 2, where=self.active)))

    def find_first_mode(self, properties: Array) -> None:
        self.modes_ratio = properties[0]
        self.modes = self.held.lowest(self.by_cell @ self.modes_ratio + self.bedded, 1, near=self.modes)

    def oscillator(self, properties: Array, settled: bool) -> tuple[Oscillator, Array]:
        """The linear problem with Rayleigh damping in each cell, and its two frequencies [rad/s]."""
        ratio, damping = properties
        cells = self.by_cell @ ratio
        shape = self.modes.shapes[:, 0]
        first = float(np.sqrt(shape @ (self.system.matrix(cells + self.bedded) @ shape)))  # Rayleigh's quotient
        if self.settings.damping_frequencies:
            pair = 2 * np.pi * np.array(self.settings.damping_frequencies)[[0, -1]]
        else:
            # Once the passes have settled the multiple may only rise, or it could jump to and fro for ever.
            self.multiple = max(earthquake.odd_multiple(first, 2 * np.pi * self.predominant), self.multiple * settled)
            pair = np.array([first, self.multiple * first])
        beta = 2 * damping / pair.sum()
        entries = self.by_cell @ (beta * ratio) + self.system.entries(self._lumped(beta * pair.prod() * self.density))
        entries += 2 / pair.sum() * self.link_damping + self.radiation
        oscillator = Oscillator(self.shaking, entries, cells + self.linked, first)
        if self.free_field is not None:
            oscillator = self.free_field.drive(
                oscillator, ratio, beta * pair.prod(), beta, self.settings.basis_tolerance
            )
        return oscillator, pair

    def result(self, response: Response, peak_strain: Array, used: Array, passes: Array) -> SeismicResult:
        mesh, shaking, expansion = self.mesh, self.shaking, self.system.expansion
        final: Modes = self.initial
        if self.softening.nonlinear.any():
            final = self.held.lowest(self.by_cell @ used[0] + self.bedded, MODES)
        ground = shaking.ground @ self.components.T
        held = (np.diff(expansion.indptr) == 0).reshape(mesh.points.shape) & mesh.nodes_of(self.active)[:, None]
        peak = self.system.spread(response.peak_acceleration).reshape(held.shape) + held * np.abs(ground).max(axis=0)
        by_gauge = len(ground), self.gauge_count, mesh.dimension
        channels = self.gauge_count * mesh.dimension
        gaps, stresses = np.split(response.watched, [np.prod(self.link_shape)])
        outer = np.flatnonzero(np.repeat(mesh.visible_nodes(self.active), mesh.dimension))
        return SeismicResult(
            converged=bool(passes[-1, 0] <= self.settings.tolerance),
            passes=passes,
            initial_frequencies=self.initial.frequencies / (2 * np.pi),
            final_frequencies=final.frequencies / (2 * np.pi),
            mode_shapes=self.system.spread(self.initial.shapes).T.reshape(-1, *held.shape),
            peak_strain=peak_strain,
            modulus_ratio=used[0] * self.active,
            damping=used[1] * self.active,
            moduli=self.softening.max_moduli * used[0],
            beyond_curves=self.softening.beyond_curves(peak_strain),
            peak_acceleration=peak / GRAVITY,
            time_step=shaking.time_step,
            ground=ground / GRAVITY,
            gauge_acceleration=(response.acceleration[:, :channels].reshape(by_gauge) + ground[:, None]) / GRAVITY,
            gauge_displacement=response.displacement[:, :channels].reshape(by_gauge),
            added_mass=self.water.diagonal().reshape(held.shape).sum(axis=0),
            peak_gap=gaps.reshape(self.link_shape),
            peak_slab_stress=stresses.reshape(-1, 2).T * (1 if self.slab is None else used[0][self.slab.cells]),
            frame_times=shaking.filmed.astype(float) * shaking.time_step,
            frames=(expansion[outer].astype(np.float32) @ response.frames.T).T.reshape(
                len(shaking.filmed), -1, mesh.dimension
            ),
            traced=np.array([response.displacement[:, channels:], response.acceleration[:, channels:]], np.float32),
        )
