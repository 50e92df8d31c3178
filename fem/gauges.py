"""Virtual gauges: displacement at any point, counted from the gauge's installation."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from pydantic import field_validator, model_validator
from scipy import sparse

from damwright.fem.gauge_history import History
from damwright.fem.stages import Stage, Step
from damwright.fem.static import State
from damwright.inputs.dates import is_date, parse_dates
from damwright.inputs.errors import InputError, suggest
from damwright.inputs.quantities import Array
from damwright.inputs.schema import Spec
from damwright.meshes.locate import Location, locate
from damwright.meshes.mesh import Mesh

MAX_GAUGES = 1000


class GaugeSpec(Spec):
    at: list[float]
    installed: str | None = None  # it is zeroed at this stage's end, or on this date; default: as the fill reaches it

    @model_validator(mode="before")
    @classmethod
    def _from_point(cls, value: object) -> object:
        return {"at": value} if isinstance(value, list) else value

    @field_validator("installed", mode="before")
    @classmethod
    def _from_date(cls, value: object) -> object:
        return value.isoformat() if isinstance(value, datetime.date) else value


@dataclass(frozen=True, eq=False)
class Gauge:
    name: str
    spec: GaugeSpec  # whose `installed` is a stage: for a date, the one in which it falls
    location: Location
    row: int  # in a state's `track`
    steps: Sequence[Step]
    date: datetime.date | None = None  # on which it is zeroed

    @property
    def fingerprint(self) -> list[object]:
        """Its name, place and installation, for a stored result's key."""
        return [self.name, self.spec, str(self.date)]

    def readings(self, stages: Sequence[Stage], states: Sequence[State]) -> Iterator[tuple[str, Array]]:
        """Displacement (axes,) at the end of each stage since the gauge has been there."""
        if self.date is not None:
            names = [stage.name for stage in stages[: len(states)]]
            if self.spec.installed in names and (whole := self._undated.history(stages, states)):
                later, offset = names[names.index(self.spec.installed) :], whole.on(self.date)
                yield from (
                    (name, now - offset) for name, now in self._undated.readings(stages, states) if name in later
                )
            return
        cell, nodes, weights = self.location.cell, self.location.nodes, self.location.weights
        zero = None
        for stage, state in zip(stages, states, strict=False):
            now = weights @ state.displacement[nodes]
            if self.spec.installed == stage.name or (stage.initial and zero is not None):
                zero = now
            elif zero is None and self.spec.installed is None and state.active[cell]:
                zero = weights @ state.datum[cell, : len(nodes)]
            if zero is not None:
                yield stage.name, now - zero

    def history(self, stages: Sequence[Stage], states: Sequence[State]) -> History | None:
        """In a case with creep. None until the gauge is there."""
        at_ends, days, values = dict(self.readings(stages, states)), [], []
        if not at_ends:
            return None
        if self.date is not None:
            whole = self._undated.history(stages, states)
            return whole and whole.zeroed(self.date)
        for (stage, steps), state in zip(groupby(self.steps, key=lambda step: step.stage), states, strict=False):
            if stage not in at_ends:
                continue
            track = state.track[:, self.row] - state.track[-1, self.row] + at_ends[stage]
            for step, value in list(zip(steps, track, strict=True))[-(stage == self.spec.installed) :]:
                if step.weight == 1 and step.active[self.location.cell]:
                    days.append(step.day)
                    values.append(value)
        ends = np.array([day.toordinal() for stage in stages for day in (stage.start, stage.date) if day])
        return History(np.array(days), np.array(values), ends)

    @property
    def _undated(self) -> "Gauge":
        return replace(self, spec=GaugeSpec(at=self.spec.at), date=None)


def place_gauges(mesh: Mesh, specs: Mapping[str, GaugeSpec], steps: Sequence[Step]) -> list[Gauge]:
    if len(specs) > MAX_GAUGES:
        raise InputError(f"there are more than {MAX_GAUGES} gauges", "Read the fields instead.", place="gauges")
    for name, spec in specs.items():
        if len(spec.at) != mesh.dimension:
            fix = f"A point of this {mesh.dimension}D model is [{', '.join(mesh.axes)}]."
            raise InputError(f"the gauge has {len(spec.at)} coordinates", fix, place=f"gauges.{name}")
    age = np.zeros(mesh.cell_count, dtype=int)  # the number of steps for which each cell is in place
    for step in steps:
        age += step.active
    built = {step.stage: step.active for step in steps}
    gauges: list[Gauge] = []
    dates = _dates({name: text for name, spec in specs.items() if (text := spec.installed) and text not in built})
    points = np.array([spec.at for spec in specs.values()]).reshape(-1, mesh.dimension)
    for (name, spec), point, found in zip(specs.items(), points, locate(mesh, points), strict=True):
        place = f"gauges.{name}"
        location = max(found, key=lambda location: age[location.cell], default=None)
        if location is None or not age[location.cell]:
            nearest = mesh.points[np.linalg.norm(mesh.points - point, axis=1).argmin()]
            cause = f"the gauge at {mesh.describe(point)} is {'in cells never placed' if found else 'outside the dam'}"
            raise InputError(cause, f"Move it inside; the nearest node is at {mesh.describe(nearest)}.", place=place)
        gauge = Gauge(name, spec, location, len(gauges), steps)
        if name in dates:
            gauges.append(_dated(gauge, dates[name]))
            continue
        if spec.installed is not None and spec.installed not in built:
            raise InputError(f"no stage is named '{spec.installed}'", suggest(spec.installed, built), place=place)
        if spec.installed is not None and not built[spec.installed][location.cell]:
            cause = f"the fill has not reached the gauge by the end of '{spec.installed}'"
            raise InputError(cause, "Install it in a later stage, or leave `installed` out.", place=place)
        gauges.append(gauge)
    return gauges


def _dates(texts: Mapping[str, str]) -> dict[str, datetime.date]:
    """Those that are written as dates, by gauge. Together they settle the order of day and month."""
    names = [name for name, text in texts.items() if is_date(text)]
    fix = "Write it as 2020-03-31."
    try:
        days = parse_dates([(row, texts[name]) for row, name in enumerate(names)], Path(), None)
    except InputError as error:
        raise InputError(error.cause, fix, place=f"gauges.{names[int(error.place.split()[1])]}") from error
    for name, day in zip(names, days, strict=True):
        if np.isnat(day):
            raise InputError(f"'{texts[name]}' is not a day from 1901 to 2099", fix, place=f"gauges.{name}")
    return dict(zip(names, days.astype("datetime64[D]").tolist(), strict=True))


def _dated(gauge: Gauge, date: datetime.date) -> Gauge:
    """A date within the lift that covers the gauge means: as the fill reaches it."""
    steps, day, place = gauge.steps, date.toordinal(), f"gauges.{gauge.name}"
    if not steps[-1].day:
        raise InputError("installation by date needs a `creep` law", "Add one, or name a stage.", place=place)
    if day > steps[-1].day:
        cause = f"it is installed after the last stage, which ends on {datetime.date.fromordinal(int(steps[-1].day))}"
        raise InputError(cause, "Check the date, or add a stage with a name and a later date.", place=place)
    first = next(step for step in steps if step.active[gauge.location.cell] and step.weight == 1)
    if day < (start := int(first.day - first.days)):
        cause = f"the lift that covers the gauge starts only on {datetime.date.fromordinal(start)}"
        raise InputError(cause, "Check the gauge's date and elevation, or leave `installed` out.", place=place)
    if day < first.day:
        return replace(gauge, spec=GaugeSpec(at=gauge.spec.at))
    stage = ([step for step in steps if step.day == day][-1:] or [step for step in steps if step.day > day])[0].stage
    return replace(gauge, spec=GaugeSpec(at=gauge.spec.at, installed=stage), date=date)


def interpolation(mesh: Mesh, gauges: Sequence[Gauge]) -> sparse.csr_array:
    """The matrix (gauges, nodes) that takes nodal values to the gauges."""
    matrix = sparse.lil_array((len(gauges), len(mesh.points)))
    for row, gauge in enumerate(gauges):
        for node, weight in zip(gauge.location.nodes, gauge.location.weights, strict=True):
            matrix[row, node] += weight
    return matrix.tocsr()
