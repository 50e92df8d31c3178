"""A case with smaller or larger cells, and lifts and steps to match."""

import math
from dataclasses import replace

from damwright.case import Case


def finer(case: Case, factor: float) -> Case:
    """`factor` times finer; below 1, coarser. A mesh file can only be halved. The result must not be `changed`."""
    if factor == 1:
        return case
    tables = case.tables
    stages = []
    for stage in tables.stages:
        counts = {}
        if stage.fill_to is not None:
            counts["lifts"] = math.ceil(factor * stage.lifts)
        if stage.place or stage.reservoir is not None or stage.pressures:
            counts["steps"] = math.ceil(factor * stage.steps)
        stages.append(stage.model_copy(update=counts))  # a copy, since a log's stages cannot all be written as tables
    cells = {"dam.cell_size": tables.dam.cell_size / factor} if tables.dam else {}
    cells |= {"mesh.halvings": tables.mesh.halvings + 1} if tables.mesh else {}
    changed = case.changed(cells)
    return replace(changed, tables=changed.tables.model_copy(update={"stages": stages}))
