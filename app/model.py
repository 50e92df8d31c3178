"""From a case to a model that is ready to solve. Bad input is refused here or before."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from damwright import memory
from damwright.case import Case
from damwright.fem.earthquake import MAX_STEPS, Earthquake, Event, default_time_step
from damwright.fem.gauges import Gauge, GaugeSpec, place_gauges
from damwright.fem.link_laws import Interface, Joints
from damwright.fem.materials import Materials, assign
from damwright.fem.resolution import coarse_cells
from damwright.fem.stages import Step, lift_tops, plan
from damwright.fem.static_laws import DuncanChang
from damwright.fem.structure import Structure
from damwright.fem.supports import Boundary
from damwright.fem.threads import single_threaded_blas
from damwright.inputs.errors import InputError
from damwright.inputs.files import existing
from damwright.inputs.gauges import read_gauges
from damwright.inputs.motions import Motion
from damwright.meshes.files import read_mesh
from damwright.meshes.generator import GROUND, UPSTREAM, generate
from damwright.meshes.geometry import FOUNDATION
from damwright.meshes.mesh import Mesh
from damwright.requirements import check_built, check_creep, check_dragged, check_shakable, check_water
from damwright.schema import Gauges, Tables


@dataclass(frozen=True, eq=False)
class Model:
    tables: Tables
    structure: Structure
    materials: Materials
    steps: list[Step]
    gauges: list[Gauge]
    motions: dict[str, Motion]
    cycles: float | None  # None where no permanent deformation is asked for
    notices: list[str]
    suite: dict[str, "Model"] = field(default_factory=dict)  # this model under each motion; the above are the first's

    @property
    def mesh(self) -> Mesh:
        return self.structure.mesh

    def static_part(self, last_stage: str | None = None) -> "Model":
        """Without the earthquake, and without the stages after this one."""
        last = max(index for index, step in enumerate(self.steps) if last_stage in (None, step.stage))
        return replace(self, steps=self.steps[: last + 1], motions={}, cycles=None, suite={})


@single_threaded_blas  # a synthetic motion's rounding is part of the keys of stored steps
def build(case: Case, like: Model | None = None) -> Model:
    """Make the mesh and read the files. Parts whose tables are as in the model `like` are taken from it."""
    tables = case.tables
    with case.blamed():
        if like is not None and _geometry(like.tables) == _geometry(tables):
            structure = like.structure
        else:
            structure = _structure(tables)
        materials = assign(structure.mesh, tables.materials)
        notices, creeps = check_creep(tables, materials), bool(materials.creep_laws)
        tailwater = _tailwater(tables, structure.mesh, materials)
        if like is not None and (like.structure, _plan(like)) == (structure, (tables.stages, creeps, tailwater)):
            steps, gauges = like.steps, like.gauges if like.tables.gauges == tables.gauges else None
        else:
            steps, gauges = plan(structure, tables.stages, creeps, tailwater), None
        gauges = _gauges(tables.gauges, structure.mesh, steps) if gauges is None else gauges
        notices = (
            check_built(structure.mesh, steps[-1]) + notices + check_water(tables, structure.mesh, materials, steps)
        )
        model = Model(tables, structure, materials, steps, gauges, {}, None, notices)
        if (earthquake := tables.earthquake) is None:
            return model
        check_shakable(structure, materials, steps[-1])
        suite = {
            name: _shaken(model, earthquake.member(name) if name else earthquake, name, like)
            for name in earthquake.suite or [""]
        }
        time_steps = [_time_steps(earthquake, member.motions) for member in suite.values()]
        memory.check_histories(structure.mesh, tables, time_steps, len(gauges))
    notices = list(dict.fromkeys(notice for member in suite.values() for notice in member.notices))
    return replace(next(iter(suite.values())), tables=tables, notices=notices, suite=suite if earthquake.suite else {})


def _plan(model: Model) -> object:
    return model.tables.stages, bool(model.materials.creep_laws), model.steps[0].tailwater


def _tailwater(tables: Tables, mesh: Mesh, materials: Materials) -> float | None:
    """By default a generated foundation that is pervious is full to the river's bed."""
    dam = tables.dam
    if tables.seepage.tailwater is None and dam and dam.foundation and materials.pervious[mesh.zones[FOUNDATION]].any():
        return dam.floor
    return tables.seepage.tailwater


def _shaken(model: Model, earthquake: Earthquake, name: str, like: Model | None) -> Model:
    """The model under one event, which has a name in a suite. Motions taken from `like` bring no notices."""
    place, like = f"earthquake.suite.{name}" if name else "earthquake", like.suite.get(name) if like and name else like
    before, event, notices = like and like.tables.earthquake, set(Event.model_fields), list[str]()
    if like and before and before.model_dump(include=event) == earthquake.model_dump(include=event):
        motions = like.motions
    else:
        motions, notices = _motions(earthquake, model.mesh, place)
        notices += coarse_cells(model.mesh, model.materials, model.steps[-1].active, motions, model.structure.massless)
        notices += check_dragged(model.structure, motions)
    notices = model.notices + [f"Under '{name}': " * bool(name) + notice for notice in notices]
    cycles = _cycles(earthquake, model.materials, place)
    for part in model.materials.parts:
        if cycles and isinstance(part.material.static, DuncanChang) and part.material.residual is None:
            notices.append(f"Material '{part.name}' has no `residual` law, so it takes no residual strain.")
    tables = model.tables.model_copy(update={"earthquake": earthquake})
    return replace(model, tables=tables, motions=motions, cycles=cycles, notices=notices)


def _geometry(tables: Tables) -> object:
    levels = tables.dam and lift_tops(tables.stages, tables.dam.floor)
    return tables.mesh, tables.dam, tables.boundary, levels, _links(tables)


def _links(tables: Tables) -> tuple[dict[str, Interface], Joints, list[float]]:
    return tables.interfaces, tables.joints, [stage.slab_to for stage in tables.stages if stage.slab_to is not None]


def _structure(tables: Tables) -> Structure:
    boundary = tables.boundary or Boundary()
    if tables.mesh is not None:
        memory.check_mesh(mesh := read_mesh(tables.mesh), tables)
        return Structure(mesh, boundary, *_links(tables))
    assert tables.dam is not None
    vertical, construction = tables.joints.vertical, tables.joints.construction
    levels = lift_tops(tables.stages, tables.dam.floor) + ((construction and construction.at) or [])
    mesh = generate(tables.dam, levels)
    if vertical is not None and mesh.dimension == 3:  # on surveyed ground, only a mesh shows where the dam ends
        mesh = generate(tables.dam, levels, vertical.places(mesh.points[:, 1].min(), mesh.points[:, 1].max()))
    memory.check_mesh(mesh, tables)
    defaults = {"fixed": [GROUND], "wetted": [UPSTREAM]}
    if tables.dam.foundation is not None and boundary.absorbing:
        defaults["fixed"] = [] if {GROUND, "bottom"} & set(boundary.absorbing) else ["bottom"]
        if set(boundary.absorbing) == {"bottom"} and not (boundary.fixed or boundary.rollers or boundary.tied):
            cause = "nothing supports the foundation's sides"
            raise InputError(cause, 'Add "sides" here, or to `tied`.', place="boundary.absorbing")
    return Structure(mesh, Boundary.model_validate(defaults | boundary.model_dump(exclude_unset=True)), *_links(tables))


def _gauges(table: Gauges, mesh: Mesh, steps: list[Step]) -> list[Gauge]:
    specs: dict[str, GaugeSpec] = dict(table.model_extra or {})
    lines = {}
    if table.file is not None:
        for row in read_gauges(existing(table.file, "gauges.file")):
            if row.name in specs:
                cause = f"line {row.line} of {table.file} has a gauge of this name too"
                raise InputError(cause, "Rename one of them.", place=f"gauges.{row.name}")
            specs[row.name] = GaugeSpec(at=list(row.at), installed=row.installed)
            lines[f"gauges.{row.name}"] = Path(table.file), f"line {row.line}, gauge {row.name}"
    try:
        return place_gauges(mesh, specs, steps)
    except InputError as error:
        error.file, error.place = lines.get(error.place, (None, error.place))
        raise


def _motions(earthquake: Earthquake, mesh: Mesh, place: str) -> tuple[dict[str, Motion], list[str]]:
    try:
        motions, notices = earthquake.load(mesh.axes)
    except InputError as error:
        error.place = error.place if error.file else f"{place}.{error.place}".rstrip(".")
        raise
    if (steps := _time_steps(earthquake, motions)) > MAX_STEPS:
        cause = f"the shaking would take {steps:,.0f} time steps, over the limit of {MAX_STEPS:,}"
        raise InputError(cause, "Shorten the record, or set a longer time_step.", place=place)
    return motions, notices


def _time_steps(earthquake: Earthquake, motions: dict[str, Motion]) -> float:
    step = earthquake.time_step or default_time_step(motions, 1.0)
    return max(motion.duration for motion in motions.values()) / step


def _cycles(earthquake: Earthquake, materials: Materials, place: str) -> float | None:
    if all(part.material.residual is None for part in materials.parts):
        return None
    if earthquake.equivalent_cycles is None:
        cause = "a `residual` law needs the number of cycles"
        raise InputError(cause, "Give `magnitude` or `cycles`.", place=place)
    return earthquake.equivalent_cycles
