"""The finite-element model as a function from parameters to a survey's readings."""

import datetime
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from damwright.analyses import Outcome, analyse
from damwright.case import Case
from damwright.fem.gauges import interpolation
from damwright.fem.influence import influences
from damwright.fem.stages import EARTHQUAKE
from damwright.fineness import finer
from damwright.histories import histories
from damwright.inputs.errors import ConvergenceError
from damwright.inputs.quantities import Array
from damwright.meshes.locate import locate
from damwright.meshes.mesh import Mesh
from damwright.model import Model, build
from damwright.parameters import law_of, with_values
from damwright.store import Store
from damwright.survey import Survey

_SITES = 200  # nodes at which a further gauge is considered
Reading = tuple[str, str | datetime.date, str]  # gauge, stage or date, component


def free_sites(model: Model, survey: Survey) -> Array:
    """Nodes away from the gauges, each as far as can be from those before; none if the mesh may change."""
    free = np.asarray(~model.structure.supports.held.all(axis=1))
    for gauge in model.gauges:
        free[gauge.location.nodes[gauge.location.weights > 0.1]] = False
    points = model.mesh.points[free]
    keys = [key for parameter in survey.parameters for key in parameter.keys]
    if any(key[0] == "dam" or key[-1] in ("fill_to", "slab_to") for key in keys):
        return points[:0]
    sites = []
    distance = 1e9 + points[:, -1]  # the first is the highest
    for _ in range(min(_SITES, len(points))):
        sites.append(distance.argmax())
        distance = np.minimum(distance, np.linalg.norm(points - points[sites[-1]], axis=1))
    return points[sites]


def _at_points(mesh: Mesh, points: Array, field: Array) -> Array:
    """A field's values: those of a node that is there, else of the cell that is there, else of the nearest node."""
    distances, nearest = KDTree(mesh.points).query(points)
    values = field[nearest]
    between = np.flatnonzero(distances > mesh.tolerance)
    for row, found in zip(between, locate(mesh, points[between]), strict=True):
        if found:
            values[row] = np.tensordot(found[0].weights, field[found[0].nodes], 1)
    return np.asarray(values)


@dataclass(frozen=True, eq=False)
class Readings:
    """Gives the survey's readings, then the largest settlement, then readings that might be added.

    It holds the steps of the case as given, so that a run repeats only those that its parameters touch.
    """

    case: Case
    model: Model  # whose parts are reused where a run leaves them the same
    survey: Survey
    steps: Store
    sites: Array  # (points, axes): where readings might be added
    fineness: float = 1.0  # of the cells and lifts, against the case's

    def __call__(self, values: Array) -> Array:
        return np.asarray(self.under_each_motion(values).mean(axis=0))

    def under_each_motion(self, values: Array) -> Array:
        model, outcome = self.run(values, self.stages[-1])
        return np.array([self.of(model, each) for each in outcome.suite.values() or [outcome]])

    def run(self, values: Array, last_stage: str) -> tuple[Model, Outcome]:
        case = with_values(self.case, self.survey.parameters, values.tolist())
        model = build(finer(case, self.fineness), like=self.model)
        outcome = analyse(model if last_stage == EARTHQUAKE else model.static_part(last_stage), self.steps.fork())
        if outcome.failure is not None:
            raise ConvergenceError(outcome.failure)
        return model, outcome

    def of(self, model: Model, outcome: Outcome) -> Array:
        found: dict[Reading, float] = {
            (gauge, stage, axis): value for gauge, stage, axis, value in outcome.readings(model)
        }
        if dated := [(row.gauge, row.date, row.component) for row in self.survey.observations if row.date]:
            read, axes = histories(model, outcome.states), model.mesh.axes
            found |= {(gauge, date, axis): read[gauge].on(date)[axes.index(axis)] for gauge, date, axis in dated}
        fields = {
            stage.name: state.displacement for stage, state in zip(model.tables.stages, outcome.states, strict=False)
        }
        if outcome.permanent is not None:
            fields[EARTHQUAKE] = outcome.permanent.displacement
        at_sites = _at_points(model.mesh, self.sites, np.stack([fields[stage] for stage in self.stages], axis=1))
        return np.concatenate(
            [
                [found[reading] for reading in self._observed],
                [-fields[self.stages[-1]][:, -1].min()],
                [found.get(reading, 0.0) for reading in self._unobserved],
                at_sites.swapaxes(0, 1).ravel(),
            ]
        )

    @cached_property
    def stages(self) -> list[str]:
        """Those surveyed, in order."""
        names = [*(stage.name for stage in self.model.tables.stages), EARTHQUAKE]
        return [name for name in names if name in {row.stage for row in self.survey.observations}]

    @cached_property
    def labels(self) -> list[str]:
        mesh = self.model.mesh
        sites = [
            (f"the point {mesh.describe(site)}", stage, axis)
            for stage in self.stages
            for site in self.sites
            for axis in mesh.axes
        ]
        labels = [
            f"{axis} of {where} in {stage}" for where, stage, axis in [*self._observed, *self._unobserved, *sites]
        ]
        labels.insert(len(self._observed), f"the largest settlement in {self.stages[-1]}")
        return labels

    @cached_property
    def gauges(self) -> list[str]:
        """Of the outputs, as far as they are of gauges."""
        return [*(gauge for gauge, _, _ in self._observed), "", *(gauge for gauge, _, _ in self._unobserved)]

    @cached_property
    def _observed(self) -> list[Reading]:
        return [(row.gauge, row.date or row.stage, row.component) for row in self.survey.observations]

    @cached_property
    def _unobserved(self) -> list[Reading]:
        every = [
            (gauge.name, stage, axis)
            for gauge in self.model.gauges
            for stage in self.stages
            for axis in self.model.mesh.axes
        ]
        ends = {stage.name: stage.date for stage in self.model.tables.stages}
        observed = {
            (r.gauge, r.stage, r.component) for r in self.survey.observations if r.date in (None, ends.get(r.stage))
        }
        return [reading for reading in every if reading not in observed]


class ResidualReadings:
    """The readings for many sets of residual-strain coefficients at once, exactly, from one finished run.

    Under a suite, they are the mean over its motions.
    """

    @staticmethod
    def serves(survey: Survey) -> bool:
        return all(law_of(key) == "residual" for each in survey.parameters for key in each.keys)

    def __init__(self, readings: Readings, outcome: Outcome) -> None:
        model, survey = readings.model, readings.survey
        self._settings = model.tables.permanent
        self._columns: dict[str, dict[str, int]] = defaultdict(dict)  # material -> coefficient -> parameter
        for column, parameter in enumerate(survey.parameters):
            for _, material, _, coefficient in parameter.keys:
                self._columns[material][coefficient] = column
        self._shaken = np.array([row.stage == EARTHQUAKE for row in survey.observations])
        self._as_given = readings.of(model, outcome)[: len(self._shaken)]

        gauges, axes = [gauge.name for gauge in model.gauges], model.mesh.axes
        channels = sparse.csr_array(sparse.kron(interpolation(model.mesh, model.gauges), sparse.eye_array(len(axes))))
        rows = [
            gauges.index(r.gauge) * len(axes) + axes.index(r.component)
            for r in survey.observations
            if r.stage == EARTHQUAKE
        ]
        highest = with_values(readings.case, survey.parameters, [each.bounds[1] for each in survey.parameters])
        laws = {name: material.residual for name, material in highest.tables.materials.items() if material.residual}
        members = list(zip(model.suite.values() or [model], outcome.suite.values() or [outcome], strict=True))
        self._share, self._influences = (
            1 / len(members),
            [
                (material, influence, member.cycles or 0.0)
                for member, each in members
                if each.seismic is not None
                for material, influence in influences(
                    model.structure,
                    model.materials,
                    outcome.states[-1],
                    each.seismic,
                    self._settings,
                    channels[rows],
                    laws,
                ).items()
            ],
        )

    def __call__(self, values: Array) -> Array:
        found = np.tile(np.where(self._shaken, 0.0, self._as_given), (len(values), 1))
        for material, influence, cycles in self._influences:
            coefficients = {name: values[:, column] for name, column in self._columns[material].items()}
            found[:, self._shaken] += self._share * influence.readings(coefficients, cycles, self._settings)
        return found
