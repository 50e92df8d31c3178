"""The results of seepage: the flow, the largest gradients, and the phreatic line."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from damwright.analyses import Outcome
from damwright.fem.static import State
from damwright.grids import cell_grid
from damwright.inputs.quantities import Array
from damwright.model import Model
from damwright.pictures.planes import Site
from damwright.results import Results

FILES = ("phreatic-line.csv",)
_WET = 1e-6  # [kPa]: just above zero, which is the pressure all over a seepage face


def seepage_results(model: Model, outcome: Outcome, site: Site) -> Results:
    stages: dict[str, Any] = {}
    rows, pools = [], {}
    for step, state in zip({step.stage: step for step in model.steps}.values(), outcome.states, strict=False):
        if step.pool is None or not (state.active & model.materials.pervious).any():
            continue
        sizes, materials = np.linalg.norm(state.gradient, axis=1), {}
        for part in model.materials.parts:
            if (wet := part.cells[state.saturation[part.cells] >= 0.5]).size:
                cell = wet[sizes[wet].argmax()]
                at = model.mesh.centroids[cell].tolist()
                materials[part.name] = {"max_gradient": float(sizes[cell]), "max_gradient_at": at}
        pools[step.stage] = step.pool
        levels = {"reservoir": step.reservoir, "tailwater": step.tailwater}
        stages[step.stage] = levels | {"flow": state.flow, "materials": materials}
        for number, line in enumerate(_phreatic_lines(model, state, site), start=1):
            rows += [(step.stage, number, x, z) for x, z in line.tolist()]
    fullest = max(reversed(pools), key=pools.__getitem__, default=None)
    summary = {"y": None if site.flat else site.station, "fullest": fullest, "stages": stages}
    table = pd.DataFrame(rows, columns=["stage", "line", "x", "z"])
    return Results({"seepage": summary, "notices": []}, {"phreatic-line": table}, {}, {})


def _phreatic_lines(model: Model, state: State, site: Site) -> Iterator[Array]:
    """Each unbroken line (x, z) of zero pressure on the largest section, from its upstream end."""
    grid = cell_grid(model, state.active & model.materials.pervious, {"pressure": state.pore_pressure}, {})
    if not (section := site.across(grid).polygons).n_cells:
        return
    if (contour := section.contour([_WET], "pressure")).n_cells:
        joined = contour.clean(tolerance=model.mesh.tolerance).strip(join=True, max_length=100_000)
        lines = [np.asarray(cell.points)[:, ::2] for cell in joined.cell if cell.dimension == 1]
        yield from sorted(
            (line[:: 1 if line[0, 0] <= line[-1, 0] else -1] for line in lines), key=lambda line: line[0, 0]
        )
