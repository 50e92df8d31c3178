"""What a converged back-analysis adds to the results of the calibrated dam: its case file, and the dam before."""

from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

from damwright.case import Case
from damwright.fem.stages import EARTHQUAKE
from damwright.main_figures import main_figures
from damwright.results import CALIBRATED, Results

BEFORE = "back-analysis-before"


def calibrated_results(case: Case, study: Results, before: Results, after: Results, folder: Path | None) -> Results:
    """`case` is the calibrated one. Its file names others by their paths from `folder`, if there is one."""
    found = study.summary["back_analysis"]
    readings = study.tables["back-analysis-readings"]
    misfit = float(np.sqrt(np.mean((readings["before"] - readings["observed"]) ** 2)))
    figures = {}
    if before.summary["failure"] is None and after.summary["failure"] is None:
        earlier = {each.key: each.value for each in main_figures(before.summary)}
        figures = {
            each.name: {"unit": each.unit, "before": earlier[each.key], "calibrated": each.value}
            for each in main_figures(after.summary)
            if each.key in earlier
        }
    surveyed = [name for name in (*before.summary["static"]["stages"], EARTHQUAKE) if name in set(readings["stage"])]
    stage = surveyed[-1]
    found = found | {"results_of": "calibrated", "rms_misfit_before": misfit, "last_stage": stage, "figures": figures}
    tables = dict(study.tables)
    if figures:
        tables["back-analysis-figures"] = pd.DataFrame([{"figure": name} | row for name, row in figures.items()])
    heading = f"# Calibrated by {found['chosen']}. summary.json says how far to trust each value.\n"
    return Results(
        study.summary | {"back_analysis": found},
        tables,
        {BEFORE: before.grids["permanent"] if stage == EARTHQUAKE else before.stage(stage)},
        {CALIBRATED: heading + tomli_w.dumps(case.written(folder))},
    )
