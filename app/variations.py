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


def variations(readings: Readings) -> list[Variation]:
    survey, found = readings.survey, []
    source, base = readings, None
    if (coarser := _coarser(readings)) is not None:
        # An effect need be known only roughly, so a large model's are found on its coarser copy.
        source, base = (
            coarser,
            Variation("cells and lifts twice as coarse", coarser, deviations=2.0, scatter=_MESH_SCATTER),
        )
    if "mesh" in survey.model_error:
        found.append(base or Variation("cells and lifts twice as fine", _finer(readings), scatter=_MESH_SCATTER))
    for held in survey.held:
        moved = replace(source, case=with_keys(readings.case, held.moved))
        found.append(Variation(held.name, moved, STEP, base, version=key("held", list(held.moved.items()))))
    return found


def _coarser(readings: Readings) -> Readings | None:
    mesh = readings.model.mesh
    if (
        readings.survey.model_error
        and readings.case.tables.dam
        and mesh.cell_count * 2**mesh.dimension > _LARGEST_FINER
    ):
        with suppress(InputError):  # such as a gauge that falls outside the larger cells
            return replace(readings, model=build(finer(readings.case, 0.5)), steps=Store(), fineness=0.5)
    return None


def _finer(readings: Readings) -> Readings:
    """Its model is built in its one run. If it is too large, that run fails, and the study says so."""
    return replace(readings, steps=Store(), fineness=2.0)
