"""The `[[stages]]` tables, and the load steps that they come to."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from damwright.fem.log import LogFile
from damwright.fem.structure import Structure
from damwright.fem.supports import loose_cell
from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Mask
from damwright.inputs.schema import Spec
from damwright.meshes.geometry import FOUNDATION, SLAB
from damwright.meshes.mesh import Mesh
from damwright.meshes.sets import named_faces

EARTHQUAKE = "earthquake"
MAX_LOAD_STEPS = 20_000
WAITING_STEPS, _PAUSE_STEPS = 20, 8
Count = Annotated[int, Field(ge=1, le=1000)]
# The displacement that is set to zero after a step. In a "lift" it is what new nodes did before the fill reached them.
Zeroing = Literal["nothing", "new nodes", "lift", "all"]


class Stage(Spec):
    """What one stage does, in this order: place, fill, cast the slab, then change the loads."""

    name: Annotated[str, Field(min_length=1, max_length=100)]
    date: datetime.date | None = None  # of its end
    start: datetime.date | None = None  # of its work; default: when the stage before it ends
    place: Annotated[list[str], Field(min_length=1)] | None = None
    lift: bool = False
    initial: bool = False
    fill_to: float | None = None
    fill_from: float | None = None
    lifts: Count = 10
    slab_to: float | None = None
    reservoir: float | None = None
    pressures: dict[str, float] = Field(default_factory=dict)
    steps: Count = 5
    log: LogFile | None = None  # stands for the stages that it comes to when the case is loaded

    @property
    def waits(self) -> bool:
        """Whether nothing happens but that time passes."""
        return (self.place, self.fill_to, self.slab_to, self.reservoir, self.pressures) == (None, None, None, None, {})

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name.casefold() == EARTHQUAKE:
            raise ValueError("the name 'earthquake' is kept for the permanent displacement. Choose another.")
        if self.log is not None:
            if self.model_fields_set - {"name", "log"}:
                raise ValueError("a stage with a `log` has only a name besides. Move the rest to another stage.")
            return self
        if self.fill_from is not None and (self.fill_to is None or self.fill_to <= self.fill_from):
            raise ValueError("`fill_from` needs a `fill_to` above it. Give both as elevations in m.")
        stepped = self.place is not None or self.reservoir is not None or bool(self.pressures)
        if self.waits and self.date is None:
            raise ValueError(
                "the stage does nothing. Give place, fill_to, slab_to, reservoir or pressures, or a date to wait until."
            )
        if self.start is not None and (self.date is None or self.date < self.start):
            raise ValueError("`start` needs a `date` on or after it. Give the date on which the stage ends.")
        if "lifts" in self.model_fields_set and self.fill_to is None:
            raise ValueError("`lifts` goes with `fill_to`. For place, reservoir and pressures use `steps`.")
        if "steps" in self.model_fields_set and not (stepped or self.waits):
            raise ValueError("`steps` goes with place, reservoir or pressures. For fill_to use `lifts`.")
        if (self.lift or self.initial) and (self.place is None or (self.lift and self.initial)):
            raise ValueError("`lift` and `initial` are two ways to `place` zones. Give `place` and one of them.")
        if self.initial and (self.fill_to, self.slab_to, self.reservoir, self.pressures) != (None, None, None, {}):
            raise ValueError("an `initial` stage only places zones. Move the rest to the next stage.")
        return self


class LowWaterStage(Stage):
    """A stage of a log, whose pool may lie below the wetted face: the reservoir is then empty."""


@dataclass(frozen=True, eq=False)
class Step:
    """The state of the loads at the end of one increment."""

    stage: str
    label: str
    active: Mask  # the cells in place
    placing: Mask  # those among them whose weight is being applied
    weight: float = 1.0  # the share of their weight applied so far
    zeroes: Zeroing = "nothing"
    reservoir: float | None = None
    pressures: Mapping[str, float] = field(default_factory=dict)
    day: float = 0.0  # the ordinal of its date, in a case with creep
    days: float = 0.0  # how long it takes
    tailwater: float | None = None

    @property
    def pool(self) -> float | None:
        """The level of the water on the wetted faces."""
        return max((level for level in (self.reservoir, self.tailwater) if level is not None), default=None)


def lift_tops(stages: Sequence[Stage], base: float) -> list[float]:
    """The elevations at which lifts and slab stages end, for a fill that starts at `base`."""
    tops = [stage.slab_to for stage in stages if stage.slab_to is not None]
    for stage in stages:
        if stage.fill_to is not None:
            tops += _tops(base if stage.fill_from is None else stage.fill_from, stage.fill_to, stage.lifts)
            base = stage.fill_to
    return tops


def _tops(start: float, end: float, count: int) -> list[float]:
    return [float(level) for level in np.linspace(start, end, count + 1)[1:]]


def plan(
    structure: Structure, stages: Sequence[Stage], creeps: bool = False, tailwater: float | None = None
) -> list[Step]:
    """The load steps of all stages, each checked to be a model that can be solved. Time passes only if it `creeps`."""
    if (count := sum(stage.steps + stage.lifts * (stage.fill_to is not None) for stage in stages)) > MAX_LOAD_STEPS:
        cause = f"the stages have {count:,} lifts and steps, over the limit of {MAX_LOAD_STEPS:,}"
        raise InputError(cause, "Use fewer.", place="stages")
    nothing = np.zeros(structure.mesh.cell_count, dtype=bool)
    steps = [Step("", "", nothing, nothing, tailwater=tailwater)]
    filled, clock = None, next((day.toordinal() for stage in stages if (day := stage.start or stage.date)), 0)
    for index, stage in enumerate(stages):
        place = f"stages.{index}"
        start = stage.start.toordinal() if stage.start else clock
        if start < clock:
            cause = "it starts before the stage before it ends"
            raise InputError(cause, "Give a later date, or leave `start` out.", place=f"{place}.start")
        if creeps and start > clock:
            steps += timed(waiting(steps[-1], stage.name, _PAUSE_STEPS), clock, start, waits=True)
        first, clock = len(steps), stage.date.toordinal() if stage.date else clock
        if stage.waits:
            if not index:
                raise InputError("there is nothing yet to wait for", "Place or fill something first.", place=place)
            steps += waiting(steps[-1], stage.name, stage.steps if "steps" in stage.model_fields_set else WAITING_STEPS)
        for label, cells, count, zeroes in _placements(structure.mesh, stage, steps[-1].active, filled, place):
            last = replace(steps[-1], stage=stage.name, active=steps[-1].active | cells, placing=cells)
            _check_held(structure, last, place)
            steps += [
                replace(last, label=f"{label}, step {i} of {count}", weight=i / count, zeroes="nothing")
                for i in range(1, count)
            ]
            steps.append(replace(last, label=label, weight=1.0, zeroes=zeroes))
        if stage.reservoir is not None or stage.pressures:
            last = replace(steps[-1], stage=stage.name, placing=nothing, zeroes="nothing")
            steps += _load_steps(structure, stage, last, place)
        for step in steps[first:]:
            _check_faces(structure, step, place)
        if creeps:
            steps[first:] = timed(steps[first:], start, clock, stage.waits)
        filled = filled if stage.fill_to is None else stage.fill_to
    return steps[1:]


def waiting(last: Step, stage: str, count: int) -> list[Step]:
    """Steps that change no load."""
    still = replace(last, stage=stage, placing=np.zeros_like(last.placing), zeroes="nothing")
    return [replace(still, label=f"waiting, step {i} of {count}") for i in range(1, count + 1)]


def timed(steps: Sequence[Step], start: float, end: float, waits: bool) -> list[Step]:
    """A stage's lifts and load steps share its time evenly. While it waits they lengthen, as creep slows."""
    done = np.cumsum([0, *(step.weight == 1 for step in steps)])
    days = (start + (end - start) * (done / done[-1]) ** (2 if waits else 1)).tolist()
    return [
        replace(step, day=day, days=day - before) for step, (before, day) in zip(steps, pairwise(days), strict=True)
    ]


def _placements(
    mesh: Mesh, stage: Stage, active: Mask, filled: float | None, place: str
) -> Iterator[tuple[str, Mask, int, Zeroing]]:
    """Each set of cells that the stage adds, with its label, its number of increments and what it zeroes."""
    elevation, top = mesh.centroids[:, -1], mesh.points[:, -1].max()
    slab = mesh.zone(SLAB)

    def new(cells: Mask, key: str, fix: str) -> Mask:
        if key != "place" and (level := getattr(stage, key)) > top + mesh.tolerance:
            cause = f"{level:g} is above the top of the model at {top:g}"
            raise InputError(cause, "Give an elevation in m.", place=f"{place}.{key}")
        if not (cells & ~active).any():
            raise InputError("it adds no cell to those already in place", fix, place=f"{place}.{key}")
        return cells & ~active

    if stage.place is not None:
        cells = new(mesh.cells_in(stage.place, f"{place}.place"), "place", "Name zones not yet placed.")
        active = active | cells
        yield "placing", cells, stage.steps, "all" if stage.initial else "new nodes" if stage.lift else "nothing"
    if stage.fill_to is not None:
        cells = new(~slab & (elevation < stage.fill_to), "fill_to", "Give an elevation above the fill so far.")
        start = mesh.points[mesh.nodes_of(cells), -1].min() if filled is None else filled
        start = start if stage.fill_from is None else stage.fill_from
        for number, level in enumerate(_tops(start, stage.fill_to, stage.lifts), start=1):
            if (lift := cells & ~active & (elevation < level)).any():
                active = active | lift
                yield f"lift {number} of {stage.lifts}", lift, 1, "lift"
    if stage.slab_to is not None:
        cells = new(slab & (elevation < stage.slab_to), "slab_to", "It casts the zone 'slab' up to an elevation.")
        rock = mesh.zone(FOUNDATION)  # its banks rise above the fill
        fill_top = mesh.points[mesh.nodes_of(active & ~slab & ~rock), -1].max(initial=-np.inf)
        if (~active & ~slab).any() and elevation[cells].max() > fill_top:
            raise InputError("the slab would stand above the fill", "Raise the fill first.", place=f"{place}.slab_to")
        yield "slab", cells, 1, "new nodes"


def _load_steps(structure: Structure, stage: Stage, last: Step, place: str) -> Iterator[Step]:
    """Move the pool and the pressures evenly from their last values to the stage's."""
    mesh = structure.mesh
    if not last.active.any():
        raise InputError("there is nothing yet to load", "Place or fill something first.", place=place)
    levels: Sequence[float | None] = [last.reservoir] * stage.steps
    if stage.reservoir is not None:
        crest = mesh.points[mesh.nodes_of(last.active), -1].max()
        if not structure.wetted.size:
            raise InputError("no face is wetted", "List the faces in boundary.wetted.", place=f"{place}.reservoir")
        bed = mesh.points[mesh.faces.nodes[structure.wetted], -1].min()
        if stage.reservoir > crest + mesh.tolerance:
            cause = f"the pool at {stage.reservoir:g} is above the crest, which is at {crest:g} by then"
            raise InputError(cause, "Lower the pool, or raise the fill first.", place=f"{place}.reservoir")
        start = bed if last.reservoir is None else last.reservoir
        lowest = bed - (mesh.tolerance if start <= bed else crest - bed)
        if stage.reservoir < lowest and not isinstance(stage, LowWaterStage):
            cause = f"the pool at {stage.reservoir:g} is below the wetted face, which starts at {bed:g}"
            raise InputError(cause, "Give an elevation, not a depth.", place=f"{place}.reservoir")
        levels = _tops(start, max(stage.reservoir, bed), stage.steps)
    for number, level in enumerate(levels, start=1):
        pressures = dict(last.pressures)
        for name, pressure in stage.pressures.items():
            pressures[name] = _tops(pressures.get(name, 0.0), pressure, stage.steps)[number - 1]
        yield replace(last, label=f"step {number} of {stage.steps}", reservoir=level, pressures=pressures)


def _check_held(structure: Structure, step: Step, place: str) -> None:
    if (cell := loose_cell(structure.mesh, structure.supports, step.active)) is not None:
        cause = f"in stage '{step.stage}' the model is free to move, at {structure.mesh.describe_cell(cell)}"
        raise InputError(cause, "Support it under [boundary], or first place what it rests on.", place=place)


def _check_faces(structure: Structure, step: Step, place: str) -> None:
    """A loaded face must belong to exactly one cell in place: a missing or buried one would lose its load."""
    mesh = structure.mesh
    named = {name: named_faces(mesh, name, f"{place}.pressures.{name}") for name in step.pressures}
    loaded = {f"the pressure on '{name}'": faces for name, faces in named.items() if step.pressures[name]}
    if step.reservoir is not None:
        lowest = mesh.points[mesh.faces.nodes[structure.wetted], -1].min(axis=1)
        loaded["the reservoir"] = structure.wetted[lowest < step.reservoir - mesh.tolerance]
    for load, faces in loaded.items():
        owners = mesh.faces.owners(step.active)[faces]
        if (owners != 1).any():
            first = int(np.argmax(owners != 1))
            where = mesh.describe_cell(mesh.faces.owner[faces[first]])
            state, fix = ("buried", "Load outer faces only.") if owners[first] else ("not yet built", "Build it first.")
            raise InputError(
                f"in stage '{step.stage}' {load} acts on a face that is {state}, at {where}", fix, place=place
            )
