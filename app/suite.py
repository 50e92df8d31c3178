"""The results of a suite of motions: each one's figures, their mean and their envelope."""

from typing import Any

import numpy as np
import pandas as pd

from damwright.analyses import Outcome
from damwright.fem.stages import EARTHQUAKE
from damwright.grids import suite_grid
from damwright.model import Model
from damwright.results import Results
from damwright.summary import earthquake_figures, seismic_notices

FILES = ("suite.csv", "suite-gauges.csv", "suite.vtu")


def suite_results(model: Model, outcome: Outcome) -> Results:
    motions = {name: earthquake_figures(model.suite[name], each) for name, each in outcome.suite.items()}
    table = pd.DataFrame([_main_figures(found) for found in motions.values()], index=pd.Index(motions, name="motion"))
    summary = {"governing": outcome.governing, "mean": table.mean().to_dict(), "envelope": table.max().to_dict()}
    others = [name for name in motions if name != outcome.governing]
    notices = [
        f"Of the suite's {len(motions)} motions, the earthquake's figures and fields are those of the most severe, "
        f"'{outcome.governing}', unless they are called the suite's.",
        *(
            f"Under '{name}': {each}"
            for name in others
            for each in seismic_notices(model.suite[name], outcome.suite[name])
        ),
    ]
    readings = [
        (name, gauge, axis, motions[name]["dynamic"]["peak_acceleration"][gauge][axis], moved.get((gauge, axis)))
        for name, each in outcome.suite.items()
        for moved in [{(g, axis): value for g, stage, axis, value in each.readings(model) if stage == EARTHQUAKE}]
        for gauge in motions[name]["dynamic"]["peak_acceleration"]
        for axis in model.mesh.axes
    ]
    columns = ["motion", "gauge", "component", "peak_acceleration", "permanent_displacement"]
    tables = {
        "suite": table.reset_index(),
        "suite-gauges": pd.DataFrame(readings, columns=columns).astype({columns[-1]: np.float64}),
    }
    return Results(
        {"suite": summary | {"figures": table.to_dict("index"), "motions": motions}, "notices": notices},
        tables,
        {"suite": suite_grid(model, outcome)},
        {},
    )


def _main_figures(found: dict[str, Any]) -> dict[str, float]:
    figures = found["dynamic"] | found.get("permanent", {})
    ground = {"ground_acceleration": max(figures["ground_acceleration"].values())}
    return ground | {key: value for key, value in figures.items() if key.startswith("max_") and not key.endswith("_at")}
