"""The analyses of a model, in order, and what came of them."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from damwright import tasks
from damwright.fem import sliding
from damwright.fem.permanent import PermanentResult
from damwright.fem.riding import Ridden, loose_slab
from damwright.fem.seismic import SeismicResult
from damwright.fem.slopes import Critical
from damwright.fem.stages import EARTHQUAKE
from damwright.fem.static import State, empty_site
from damwright.inputs.errors import ConvergenceError
from damwright.memory import side_by_side
from damwright.model import Model
from damwright.sections import slope_section
from damwright.store import Store
from damwright.tasks import Task

# Called with the analysis, the work done, the work in all (None while unknown) and a line about it.
Progress = Callable[[str, int, int | None, str], None]


@dataclass
class Outcome:
    """What was finished. `failure` says why the rest was not."""

    states: list[State] = field(default_factory=list)  # at the end of each stage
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
        construction = _build(model, store, progress, outcome)
        if model.motions:
            _earthquakes(model, store, progress, outcome, construction)
    except ConvergenceError as error:
        outcome.failure = str(error)
    return outcome


def complete(model: Model, store: Store, outcome: Outcome) -> None:
    """Add the steps that the runs of a back-analysis do without."""
    _search_slopes(model, store, outcome)
    _follow_with_slab(model, store, outcome)


def _search_slopes(model: Model, store: Store, outcome: Outcome) -> None:
    """It must come before any shaking, which follows the circles."""
    if model.tables.slopes is None or outcome.slopes is not None or len(outcome.states) < len(model.tables.stages):
        return
    state = outcome.states[-1]
    with outcome.timed("slopes"):
        outcome.slopes = tasks.slopes(model, state, slope_section(model, state)[0]).result(store)


def _follow_with_slab(model: Model, store: Store, outcome: Outcome) -> None:
    for name, each in outcome.suite.items():
        _follow_with_slab(model, store, each)
        outcome.failure = outcome.failure or _under(name, each.failure)
    outcome.slab = outcome.permanent
    if outcome.permanent is None or loose_slab(model.mesh, outcome.states[-1].active) is None:
        return
    try:
        outcome.slab = tasks.slab(model, outcome.states[-1], outcome.permanent).result(store)
    except ConvergenceError as error:
        outcome.slab, outcome.failure = None, f"the slab after the earthquake: {error}"


def _under(motion: str, failure: str | None) -> str | None:
    return f"under {motion!r}, {failure}" if motion and failure else failure


def _build(model: Model, store: Store, progress: Progress, outcome: Outcome) -> str:
    """The static stages. Gives the name that later tasks know them by."""
    construction, state, done = tasks.Construction(model), empty_site(model.structure), 0

    def on_step(label: str) -> None:
        nonlocal done
        done += 1
        progress("static", done, len(model.steps), label)

    for name, group in groupby(model.steps, key=lambda step: step.stage):
        steps, waters = list(group), None
        end = done + len(steps)
        progress("static", done, len(model.steps), name)
        if model.materials.pervious.any() and steps[-1].pool is not None:
            with outcome.timed("seepage"):
                waters = construction.seepage(steps).result(store)
        with outcome.timed("static"):
            state = construction.stage(state, steps, waters).result(store, on_step=on_step)
        outcome.states.append(state)
        done = end
    progress("static", done, done, "done")
    return construction.name


def _earthquakes(model: Model, store: Store, progress: Progress, outcome: Outcome, construction: str) -> None:
    """A case with one motion is a suite of one, which has no name."""
    members, state = model.suite or {"": model}, outcome.states[-1]
    _search_slopes(model, store, outcome)
    traced = sliding.traced(model.structure, slope_section(model, state)[0], outcome.slopes) if outcome.slopes else None
    shakings = {name: tasks.shaking(member, state, construction, traced) for name, member in members.items()}
    with outcome.timed("dynamic"):
        _shake_all(shakings.values(), store, progress, side_by_side(model.mesh, model.tables))
    shaken = {name: task.result(store) for name, task in shakings.items()}
    found = {name: Outcome(outcome.states, each, failure=_unsettled(model, each)) for name, each in shaken.items()}
    if model.cycles is not None and not any(each.failure for each in found.values()):
        for name, member in members.items():
            progress("permanent", 0, 1, "")
            try:
                with outcome.timed("permanent"):
                    task = tasks.permanent(member, state, shaken[name], shakings[name].name)
                    found[name].permanent = task.result(store)
            except ConvergenceError as error:
                found[name].failure = str(error)
                break
            progress("permanent", 1, 1, "done")
    failed = [name for name, each in found.items() if each.failure]
    outcome.governing = failed[0] if failed else max(found, key=lambda name: found[name].severity)
    shown = found[outcome.governing]
    outcome.seismic, outcome.permanent = shown.seismic, shown.permanent
    outcome.failure = _under(outcome.governing, shown.failure)
    outcome.suite = found if model.suite and not failed else {}


def _unsettled(model: Model, result: SeismicResult) -> str | None:
    if result.converged:
        return None
    change, cell = result.passes[-1, :2]
    return (
        f"earthquake: after {len(result.passes)} passes the modulus or damping still changes by {change:.1%} "
        f"at {model.mesh.describe_cell(int(cell))}. Raise earthquake.max_passes."
    )


def _shake_all(shakings: Iterable[Task[SeismicResult]], store: Store, progress: Progress, workers: int) -> None:
    """Worker processes while all have a motion; the motions left over then take all the cores in turn."""
    distinct = {task.name: task for task in shakings}
    waiting = [task for task in distinct.values() if store.find(task.name, task.kind) is None]
    workers = min(workers, len(waiting))
    together = waiting[: len(waiting) // workers * workers] if workers > 1 else []
    progress("dynamic", 0, None, f"{len(waiting)} motions" if len(distinct) > 1 else "natural frequencies")
    if together:
        import joblib

        found = joblib.Parallel(workers, return_as="generator", max_nbytes=None)(
            joblib.delayed(task.compute)() for task in together
        )
        for done, (task, result) in enumerate(zip(together, found, strict=True), start=1):
            store.put(task.name, result)
            progress("dynamic", 0, None, f"motion {done} of {len(waiting)}")
    for task in waiting[len(together) :]:
        task.result(store, on_pass=partial(progress, "dynamic", 0, None))
    progress("dynamic", 1, 1, "done")
