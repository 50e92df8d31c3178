"""What each analysis asks of a model. Each check refuses what cannot be computed, and gives notices of the rest."""

from itertools import pairwise

import numpy as np

from damwright.fem.materials import Materials
from damwright.fem.stages import Step
from damwright.fem.static_laws import DuncanChang
from damwright.fem.structure import Structure
from damwright.fem.supports import loose_cell
from damwright.inputs.errors import InputError
from damwright.inputs.motions import Motion
from damwright.inputs.quantities import STRAIN_UNITS
from damwright.meshes.core import CORE
from damwright.meshes.geometry import FOUNDATION
from damwright.meshes.mesh import Mesh
from damwright.schema import Tables

_LARGEST_STRAIN = 0.05  # of creep or wetting: more is a slip of the unit


def check_water(tables: Tables, mesh: Mesh, materials: Materials, steps: list[Step]) -> list[str]:
    rock = mesh.zone(FOUNDATION)
    core = tables.dam is not None and tables.dam.type == "core"
    for part in materials.parts:
        material, place = part.material, f"materials.{part.name}"
        soil = isinstance(material.static, DuncanChang)
        if core and soil and material.permeability is None and not rock[part.cells].all():
            cause = "the fill of a core dam needs a `permeability`"
            raise InputError(cause, "Give it in m/s, with `saturated_density`.", place=place)
        if (law := material.wetting) is not None:
            if law.Dw > 0 and not soil:
                cause = "shear on wetting needs a stress level, and a linear static law has none"
                raise InputError(cause, "Use Duncan-Chang, or set Dw = 0.", place=f"{place}.wetting.Dw")
            if max(law.Cw, law.Dw) * STRAIN_UNITS[law.strain_units] > _LARGEST_STRAIN:
                cause = f"Cw or Dw is a strain of over {_LARGEST_STRAIN:.0%}"
                raise InputError(cause, "Check `strain_units`.", place=f"{place}.wetting")
    if core and not materials.pervious.any():
        cause = "no material of this core dam has a `permeability`"
        raise InputError(cause, "Give each its own in m/s, with `saturated_density`.", place="materials")
    low, high = mesh.points[:, -1].min(), mesh.points[:, -1].max()
    if (level := tables.seepage.tailwater) is not None and not low - mesh.tolerance <= level <= high + mesh.tolerance:
        cause = f"the tailwater at {level:g} is outside the model, which reaches from {low:g} to {high:g}"
        raise InputError(cause, "Give an elevation, not a depth.", place="seepage.tailwater")
    lowered = [b.stage for a, b in pairwise(steps) if None not in (a.pool, b.pool) and (b.pool or 0) < (a.pool or 0)]
    notice = "The pool falls in stage '{}'. Seepage is steady at each step, so this is no check of a rapid drawdown."
    return [notice.format(name) for name in lowered[:1] if materials.pervious.any()] + _overtopped(mesh, steps)


def _overtopped(mesh: Mesh, steps: list[Step]) -> list[str]:
    core = mesh.zone(CORE)
    for step in {step.stage: step for step in steps}.values():
        if step.reservoir is not None and (core & step.active).any():
            top = mesh.points[mesh.nodes_of(core & step.active), -1].max()
            if step.reservoir > top + mesh.tolerance:
                return [f"The pool at {step.reservoir:g} is ABOVE THE CORE, whose top is at {top:g} in '{step.stage}'."]
    return []


def check_creep(tables: Tables, materials: Materials) -> list[str]:
    if not materials.creep_laws:
        idle = [stage.name for stage in tables.stages if stage.waits]
        return [f"No material has a `creep` law, so nothing happens in stage '{name}'." for name in idle[:1]]
    for name, law in materials.creep_laws.items():
        place = f"materials.{name}.creep"
        if law.d > 0 and not isinstance(tables.materials[name].static, DuncanChang):
            cause = "shear creep needs a stress level, and a linear static law has none"
            raise InputError(cause, "Use Duncan-Chang, or set d = 0.", place=f"{place}.d")
        if max(law.b, law.c, law.d) * STRAIN_UNITS[law.strain_units] > _LARGEST_STRAIN:
            cause = f"b, c or d is a strain of over {_LARGEST_STRAIN:.0%}"
            raise InputError(cause, "Check `strain_units`.", place=place)
    for index, stage in enumerate(tables.stages):
        if stage.date is None and (index or not stage.initial or len(tables.stages) == 1):
            cause = f"a `creep` law needs the date of every stage, and '{stage.name}' has none"
            raise InputError(cause, "Give the day on which it ends, as date = 2005-06-30.", place=f"stages.{index}")
    first = next(stage for stage in tables.stages if stage.date)
    sudden = first.start is None and first.fill_to is not None
    return [f"Stage '{first.name}' has no `start`, so its fill is placed at once and creeps only afterwards."] * sudden


def check_shakable(structure: Structure, materials: Materials, last: Step) -> None:
    if structure.modal_supports.equations(structure.mesh.nodes_of(last.active)).max() < 0:
        raise InputError("every node is held, so nothing can shake", "Hold fewer nodes.", place="boundary")
    if structure.massless[last.active].all():
        raise InputError("every cell is massless", "Name the foundation's zones alone.", place="boundary.massless")
    if structure.sides.size and (cell := loose_cell(structure.mesh, structure.modal_supports, last.active)) is not None:
        cause = f"in the earthquake only the sides hold the cell at {structure.mesh.describe_cell(cell)}"
        raise InputError(cause, "Make the base fixed or absorbing.", place="boundary.absorbing")
    for part in materials.parts:
        material, place = part.material, f"materials.{part.name}"
        if not last.active[part.cells].any():
            continue
        if material.dynamic is None:
            raise InputError("an earthquake needs a `dynamic` law", "Add one, or remove [earthquake].", place=place)
        if material.density == 0:
            raise InputError("an earthquake needs mass", "Give a density above 0.", place=f"{place}.density")
        if not isinstance(material.static, DuncanChang):
            if getattr(material.dynamic, "reference_strain", None) == "strength":
                cause = "a linear static law has no strength"
                raise InputError(cause, "Give a number.", place=f"{place}.dynamic.reference_strain")
            if material.residual is not None and material.residual.c4 > 0:
                cause = "residual shear strain needs a stress level, and a linear static law has none"
                raise InputError(cause, "Use Duncan-Chang, or set c4 = 0.", place=f"{place}.residual.c4")


def check_dragged(structure: Structure, motions: dict[str, Motion]) -> list[str]:
    held = structure.shaken_supports.held
    axes = [axis for axis in motions if structure.base.size and held[:, structure.mesh.axes.index(axis)].any()]
    notice = (
        f"The base absorbs, but some nodes are held along {' and '.join(axes)}: they move as the outcrop does, and "
        "drag the ground with them. Make the sides absorbing or tied."
    )
    return [notice] if axes else []


def check_built(mesh: Mesh, last: Step) -> list[str]:
    notices = list(mesh.notices)
    if (absent := np.flatnonzero(~last.active)).size:
        notices.append(f"{absent.size} cells are never placed, the first at {mesh.describe_cell(absent[0])}.")
    if (pieces := mesh.pieces(last.active)).any():
        where = mesh.describe_cell(np.flatnonzero(last.active)[pieces.argmax()])
        notices.append(f"The model is in {pieces.max() + 1} pieces that share no face; one is at {where}.")
    return notices
