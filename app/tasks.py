"""Each stored step: the inputs that it depends on, beside the call that computes it.

An input that is left out of a step's name would let a stale result be reused.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic

from scipy import sparse

from damwright.fem import static
from damwright.fem.earthquake import SeismicSettings
from damwright.fem.gauges import interpolation
from damwright.fem.permanent import PermanentResult, deform
from damwright.fem.riding import Ridden, ride
from damwright.fem.seepage import Waters, seep
from damwright.fem.seismic import SeismicResult, shake
from damwright.fem.slope_section import Section
from damwright.fem.slopes import Critical, critical_circles
from damwright.fem.stages import Step
from damwright.model import Model
from damwright.store import Result, Store, key


@dataclass(frozen=True, eq=False)
class Task(Generic[Result]):
    name: str
    kind: type[Result]
    compute: Callable[..., Result]

    def result(self, store: Store, **options: object) -> Result:
        """`options` go to the computation, and must not change its result."""
        return store.get(self.name, self.kind, partial(self.compute, **options))


class Construction:
    """The tasks of each stage in turn. `name` stands for all the stages that have been asked for."""

    def __init__(self, model: Model) -> None:
        self._model, mesh, structure, materials = model, model.mesh, model.structure, model.materials
        self._site = key(
            "site",
            [mesh.points, mesh.blocks, mesh.full_integration, mesh.zones, mesh.node_sets, mesh.face_sets],
            [structure.supports.held, structure.supports.leader, structure.wetted, structure.drained],
            [structure.links.index, structure.links.nodes, model.steps[0].tailwater, materials.permeability],
        )
        self._tracked = interpolation(mesh, model.gauges) if materials.creep_laws else None  # to be read by date
        laws = [
            (each.density, each.saturated_density, each.static, each.wetting, each.creep)
            for each in (part.material for part in materials.parts)
        ]
        self.name = key(
            "model", self._site, structure.links.laws, materials.index, laws, model.tables.static, _plain(self._tracked)
        )

    def seepage(self, steps: Sequence[Step]) -> Task[Waters]:
        name = key("seepage", self._site, [(step.active, step.reservoir) for step in steps])
        return Task(name, Waters, partial(seep, self._model.structure, self._model.materials, steps))

    def stage(self, before: static.State, steps: Sequence[Step], waters: Waters | None) -> Task[static.State]:
        loads = [(step.placing, step.weight, step.zeroes, step.reservoir, step.pressures, step.days) for step in steps]
        self.name, model = key("static", self.name, loads), self._model
        inputs = model.structure, model.materials, before, steps, model.tables.static
        return Task(self.name, static.State, partial(static.advance, *inputs, gauges=self._tracked, waters=waters))


def slopes(model: Model, state: static.State, section: Section) -> Task[Critical]:
    assert model.tables.slopes is not None
    laws, settings = [part.material.static for part in model.materials.parts], model.tables.slopes
    name = key("slopes", section.fingerprint, model.materials.index, laws, state.stress, settings)
    return Task(name, Critical, partial(critical_circles, section, state.stress, settings))


def shaking(
    model: Model, state: static.State, construction: str, traced: sparse.csr_array | None
) -> Task[SeismicResult]:
    assert model.tables.earthquake is not None
    settings = SeismicSettings(**model.tables.earthquake.model_dump(include=set(SeismicSettings.model_fields)))
    structure, gauges = model.structure, interpolation(model.mesh, model.gauges)
    name = key(
        "dynamic",
        construction,
        [part.material.dynamic for part in model.materials.parts],
        {axis: (motion.dt, motion.acceleration) for axis, motion in model.motions.items()},
        [_plain(gauges), _plain(traced)],
        [structure.base, structure.sides, structure.half_space, structure.massless],
        [structure.shaken_supports.held, structure.modal_supports.held],
        settings,
    )
    inputs = structure, model.materials, state, model.steps[-1].pool, model.motions
    return Task(name, SeismicResult, partial(shake, *inputs, settings, gauges, traced=traced))


def permanent(model: Model, state: static.State, seismic: SeismicResult, shaken: str) -> Task[PermanentResult]:
    """`shaken` is the name of the task that gave `seismic`."""
    assert model.cycles is not None
    laws, settings = [part.material.residual for part in model.materials.parts], model.tables.permanent
    compute = partial(deform, model.structure, model.materials, state, seismic, model.cycles, settings)
    return Task(key("permanent", shaken, laws, model.cycles, settings), PermanentResult, compute)


def slab(model: Model, state: static.State, fill: PermanentResult) -> Task[Ridden]:
    settings = model.tables.static
    name = key("slab", fill.displacement, state.stress, state.gap, model.structure.links.laws, settings)
    return Task(name, Ridden, partial(ride, model.structure, model.materials, state, fill.displacement, settings))


def _plain(matrix: sparse.csr_array | None) -> object:
    return None if matrix is None else [matrix.data, matrix.indices, matrix.indptr]
