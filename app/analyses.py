"""The analyses of a model, in order, each taken from the store while its inputs are unchanged."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from scipy import sparse

from damwright.fem import sliding, static
from damwright.fem.earthquake import SeismicSettings
from damwright.fem.gauges import interpolation
from damwright.fem.permanent import PermanentResult, deform
from damwright.fem.riding import Ridden, loose_slab, ride
from damwright.fem.seepage import Waters, seep
from damwright.fem.seismic import SeismicResult, shake
from damwright.fem.slope_section import Section, soil_cells
from damwright.fem.slopes import Critical, critical_circles
from damwright.fem.stages import EARTHQUAKE
from damwright.inputs.errors import ConvergenceError, InputError
from damwright.memory import side_by_side
from damwright.meshes.geometry import FOUNDATION
from damwright.model import Model
from damwright.store import Store, key

# Called with the analysis, the work done, the work in all (None while unknown) and a line about it.
Progress = Callable[[str, int, int | None, str], None]
Task = Callable[..., SeismicResult]


@dataclass
class Outcome:
    """What was finished. `failure` says why the rest was not."""

    states: list[static.State] = field(default_factory=list)  # at the end of each stage
    seismic: SeismicResult | None = None
    permanent: PermanentResult | None = None
    slab: Ridden | PermanentResult | None = None  # what the earthquake did to the slab and the links
    slopes: Critical | None = None
    failure: str | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    suite: dict[str, "Outcome"] = field(default_factory=dict)  # under each motion
    governing: str = ""  # the motion whose seismic and permanent results are those above

    def readings(self, model: Model) -> Iterator[tuple[str, str, str, float]]:
        """Gauge, stage, component and displacement, for all that was finished."""
        for gauge in model.gauges:
            found = list(gauge.readings(model.tables.stages, self.states))
            if self.permanent is not None:
                found.append((EARTHQUAKE, gauge.location.weights @ self.permanent.displacement[gauge.location.nodes]))
            for stage, reading in found:
                yield from ((gauge.name, stage, *pair) for pair in zip(model.mesh.axes, reading.tolist(), strict=True))

    @property
    def severity(self) -> float:
        """The largest permanent settlement or, without one, the largest acceleration."""
        assert self.seismic is not None
        return float(
            -self.permanent.displacement[:, -1].min() if self.permanent else self.seismic.peak_acceleration.max()
        )

    @contextmanager
    def timed(self, analysis: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[analysis] = self.seconds.get(analysis, 0.0) + time.perf_counter() - start


def analyse(model: Model, store: Store, progress: Progress = lambda *_: None) -> Outcome:
    outcome = Outcome()
    try:
        last = _static(model, store, progress, outcome)
        if model.motions:
            _earthquakes(model, store, progress, outcome, last)
    except ConvergenceError as error:
        outcome.failure = f"{outcome.governing and f'under {outcome.governing!r}, '}{error}"
    return outcome


def follow_with_slab(model: Model, store: Store, outcome: Outcome) -> None:
    """A step of its own, which the runs of a back-analysis do without."""
    for name, each in outcome.suite.items():
        follow_with_slab(model, store, each)
        outcome.failure = outcome.failure or (each.failure and f"under {name!r}, {each.failure}")
    outcome.slab = permanent = outcome.permanent
    if permanent is None or loose_slab(model.mesh, outcome.states[-1].active) is None:
        return
    state, settings = outcome.states[-1], model.tables.static
    name = key("slab", permanent.displacement, state.stress, state.gap, model.structure.links.laws, settings)
    try:
        outcome.slab = store.get(
            name, Ridden, partial(ride, model.structure, model.materials, state, permanent.displacement, settings)
        )
    except ConvergenceError as error:
        outcome.slab, outcome.failure = None, f"the slab after the earthquake: {error}"


def slope_section(model: Model, state: static.State) -> tuple[Section, float | None]:
    """The section that `[slopes]` asks for, in the state after the last stage, and its y in 3D."""
    assert model.tables.slopes is not None
    mesh, materials, last, y = model.mesh, model.materials, model.steps[-1], model.tables.slopes.y
    if mesh.dimension == 2 and y is not None:
        raise InputError("a 2D model has only one section", "Remove y.", place="slopes.y")
    if mesh.dimension == 3 and y is None:
        fill = soil_cells(materials) & last.active
        fill[mesh.zones.get(FOUNDATION, [])] = False
        points = mesh.points[mesh.nodes_of(fill if fill.any() else last.active)]
        y = float(points[points[:, 2] <= points[:, 2].min() + mesh.tolerance, 1].mean())
    inputs = mesh, materials, last.active, y, last.reservoir, model.structure.wetted, state.pore_pressure
    density = materials.wet_density(state.saturation)
    return Section(*inputs, pervious=materials.pervious, density=density, tailwater=last.tailwater), y


def search_slopes(model: Model, store: Store, outcome: Outcome) -> None:
    """Before any shaking, which follows the circles; otherwise a step that a back-analysis does without."""
    settings = model.tables.slopes
    if settings is None or outcome.slopes is not None or len(outcome.states) < len(model.tables.stages):
        return
    section, stress = slope_section(model, outcome.states[-1])[0], outcome.states[-1].stress
    laws = [part.material.static for part in model.materials.parts]
    name = key("slopes", section.fingerprint, model.materials.index, laws, stress, settings)
    with outcome.timed("slopes"):
        outcome.slopes = store.get(name, Critical, partial(critical_circles, section, stress, settings))


def _earthquakes(model: Model, store: Store, progress: Progress, outcome: Outcome, static_key: str) -> None:
    """A case with one motion is a suite of one, which has no name."""
    members = model.suite or {"": model}
    search_slopes(model, store, outcome)
    state = outcome.states[-1]
    traced = sliding.traced(model.structure, slope_section(model, state)[0], outcome.slopes) if outcome.slopes else None
    tasks = {name: _seismic_task(member, state, static_key, traced) for name, member in members.items()}
    found = {name: Outcome(outcome.states) for name in members}
    with outcome.timed("dynamic"):
        _shake_all(dict(tasks.values()), store, progress, side_by_side(model.mesh, model.tables))
    for name, (stored, _) in tasks.items():
        result = found[name].seismic = store.find(stored, SeismicResult)
        if result is not None and not result.converged:
            outcome.governing, outcome.seismic, (change, cell) = name, result, result.passes[-1, :2]
            raise ConvergenceError(
                f"earthquake: after {len(result.passes)} passes the modulus or damping still changes by {change:.1%} "
                f"at {model.mesh.describe_cell(int(cell))}. Raise earthquake.max_passes."
            )
    if model.cycles is not None:
        with outcome.timed("permanent"):
            for name, member in members.items():
                outcome.governing, outcome.seismic = name, found[name].seismic
                _permanent(member, store, progress, found[name], tasks[name][0])
    outcome.governing = max(found, key=lambda name: found[name].severity)
    outcome.seismic, outcome.permanent = found[outcome.governing].seismic, found[outcome.governing].permanent
    outcome.suite = found if model.suite else {}


def _static(model: Model, store: Store, progress: Progress, outcome: Outcome) -> str:
    mesh, structure, materials, settings = model.mesh, model.structure, model.materials, model.tables.static
    site = key(
        "site",
        [mesh.points, mesh.blocks, mesh.full_integration, mesh.node_sets, mesh.face_sets],
        [structure.supports.held, structure.supports.leader, structure.wetted, structure.drained],
        [structure.links.index, structure.links.nodes, model.steps[0].tailwater, materials.permeability],
    )
    laws = [(m.density, m.saturated_density, m.static, m.wetting) for m in (part.material for part in materials.parts)]
    last = key("model", site, structure.links.laws, materials.index, laws, settings)
    gauges = interpolation(mesh, model.gauges) if materials.creep_laws else None  # creep is read against dates
    if gauges is not None:
        last = key(
            "creep",
            last,
            [part.material.creep for part in materials.parts],
            [gauges.data, gauges.indices, gauges.indptr],
        )
    state, done = static.empty_site(structure), 0

    def on_step(label: str) -> None:
        nonlocal done
        done += 1
        progress("static", done, len(model.steps), label)

    for name, group in groupby(model.steps, key=lambda step: step.stage):
        steps = list(group)
        last = key("static", last, [(s.placing, s.weight, s.zeroes, s.reservoir, s.pressures) for s in steps])
        last = last if gauges is None else key("static", last, [step.days for step in steps])
        end = done + len(steps)
        progress("static", done, len(model.steps), name)
        waters = None
        if materials.pervious.any() and steps[-1].pool is not None:
            with outcome.timed("seepage"):
                conditions = key("seepage", site, [(step.active, step.reservoir) for step in steps])
                waters = store.get(conditions, Waters, partial(seep, structure, materials, steps))
        with outcome.timed("static"):
            advance = partial(static.advance, structure, materials, state, steps, settings, on_step, gauges, waters)
            state = store.get(last, static.State, advance)
        outcome.states.append(state)
        done = end
    progress("static", done, done, "done")
    return last


def _seismic_task(
    model: Model, state: static.State, static_key: str, traced: sparse.csr_array | None
) -> tuple[str, Task]:
    assert model.tables.earthquake is not None
    settings = SeismicSettings(**model.tables.earthquake.model_dump(include=set(SeismicSettings.model_fields)))
    structure, gauges = model.structure, interpolation(model.mesh, model.gauges)
    name = key(
        "dynamic",
        static_key,
        [part.material.dynamic for part in model.materials.parts],
        {axis: (motion.dt, motion.acceleration) for axis, motion in model.motions.items()},
        [gauges.data, gauges.indices, gauges.indptr],
        None if traced is None else [traced.data, traced.indices, traced.indptr],
        [structure.base, structure.sides, structure.half_space, structure.massless],
        [structure.shaken_supports.held, structure.modal_supports.held],
        settings,
    )
    inputs = structure, model.materials, state, model.steps[-1].pool, model.motions
    return name, partial(shake, *inputs, settings, gauges, traced=traced)


def _shake_all(tasks: dict[str, Task], store: Store, progress: Progress, workers: int) -> None:
    """Worker processes while all have a motion; the motions left over then take all the cores in turn."""
    waiting = [name for name in tasks if store.find(name, SeismicResult) is None]
    workers = min(workers, len(waiting))
    together = waiting[: len(waiting) // workers * workers] if workers > 1 else []
    progress("dynamic", 0, None, f"{len(waiting)} motions" if len(tasks) > 1 else "natural frequencies")
    if together:
        import joblib

        found = joblib.Parallel(workers, return_as="generator", max_nbytes=None)(
            joblib.delayed(tasks[n])() for n in together
        )
        for done, (name, result) in enumerate(zip(together, found, strict=True), start=1):
            store.put(name, result)
            progress("dynamic", 0, None, f"motion {done} of {len(waiting)}")
    for name in waiting[len(together) :]:
        store.put(name, tasks[name](lambda label: progress("dynamic", 0, None, label)))
    progress("dynamic", 1, 1, "done")


def _permanent(model: Model, store: Store, progress: Progress, outcome: Outcome, seismic_key: str) -> None:
    assert outcome.seismic is not None
    assert model.cycles is not None
    laws, settings = [part.material.residual for part in model.materials.parts], model.tables.permanent
    progress("permanent", 0, 1, "")
    compute = partial(
        deform, model.structure, model.materials, outcome.states[-1], outcome.seismic, model.cycles, settings
    )
    outcome.permanent = store.get(key("permanent", seismic_key, laws, model.cycles, settings), PermanentResult, compute)
    progress("permanent", 1, 1, "done")
