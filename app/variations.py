"""The other models whose differences from a case give its own error: another mesh, and other held numbers."""

from contextlib import suppress
from dataclasses import replace

from damwright.fineness import finer
from damwright.held import STEP
from damwright.inputs.errors import InputError
from damwright.inverse.problem import Variation
from damwright.model import build
from damwright.parameters import with_keys
from damwright.readings import Readings
from damwright.store import Store, key

_LARGEST_FINER = 12_000  # cells: rather than pass this, a generated dam is compared with a coarser one
_MESH_SCATTER = 0.5  # a third mesh would show another pattern of error
_FEWEST_CELLS = 250  # of a rough copy


def variations(readings: Readings) -> list[Variation]:
    survey, mesh = readings.survey, readings.model.mesh
    large = readings.case.tables.dam is not None and mesh.cell_count * 2**mesh.dimension > _LARGEST_FINER
    found = [_other_mesh(readings, large)] if "mesh" in survey.model_error else []
    source = _rough_copy(readings) if large and survey.held else readings
    base = None if source is readings else Variation("a rough copy", source)
    for held in survey.held:
        moved = replace(source, case=with_keys(source.case, held.moved))
        version = key("held", list(held.moved.items()), source.fineness)
        found.append(Variation(held.name, moved, STEP, base, version=version))
    return found


def _other_mesh(readings: Readings, large: bool) -> Variation:
    """An error in proportion to the cells' size changes twice as much when they are doubled as when they are halved."""
    if large and (coarser := _coarser(readings, 0.5)):
        return Variation("cells and lifts twice as coarse", coarser, deviations=2.0, scatter=_MESH_SCATTER)
    # This model is built in its one run. If it is too large, that run fails, and the study says so.
    halved = replace(readings, steps=Store(), fineness=2.0)
    return Variation("cells and lifts twice as fine", halved, scatter=_MESH_SCATTER)


def _rough_copy(readings: Readings) -> Readings:
    """A held number's effect need be known only roughly. Vertical joints go, since they keep the cells narrow."""
    survey, plain = readings.survey, readings
    varied = [each for part in survey.parameters for each in part.keys]
    varied += [each for held in survey.held for each in held.moved]
    if readings.case.tables.joints.vertical and not any(each[0] == "joints" for each in varied):
        plain = replace(readings, case=readings.case.changed({"joints.vertical": False}))
    for fineness in (1 / 4, 1 / 3, 1 / 2):
        if (copy := _coarser(plain, fineness)) and copy.model.mesh.cell_count >= _FEWEST_CELLS:
            return copy
    return readings


def _coarser(readings: Readings, fineness: float) -> Readings | None:
    with suppress(InputError):  # such as a gauge that falls outside the larger cells
        return replace(readings, model=build(finer(readings.case, fineness)), steps=Store(), fineness=fineness)
    return None
