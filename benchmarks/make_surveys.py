"""Write the shipped synthetic surveys again: `python benchmarks/make_surveys.py`."""

from pathlib import Path

import numpy as np
import pandas as pd

import damwright

CASES = Path(__file__).parents[1] / "cases"
TRUTHS = {
    "zipingpu-back-analysis": {
        f"materials.{zone}.residual.{name}": value
        for zone in ("cushion", "transition", "rockfill")
        for name, value in {"c1": 0.5, "c2": 0.65, "c4": 4.5, "c5": 0.95}.items()
    },
    "construction-back-analysis": {
        f"materials.rockfill.static.{name}": value
        for name, value in {"K": 880.0, "Kb": 470.0, "n": 0.4, "m": 0.18}.items()
    },
}


def write_survey(folder: Path, readings: pd.DataFrame, error: float) -> None:
    survey = readings.assign(value=np.random.default_rng(1).normal(readings.value, error))
    heading = "# Synthetic: computed from known parameters and given normal noise. See README.md.\n"
    (folder / "synthetic-survey.csv").write_text(heading + survey.to_csv(index=False, float_format="%.4f"))


if __name__ == "__main__":
    for name, truth in TRUTHS.items():
        case = damwright.load(CASES / name)
        readings = damwright.run(case.changed({"back_analysis": False, **truth})).gauges
        if case.tables.earthquake is not None:
            readings = readings.query("stage == 'earthquake'")
        write_survey(CASES / name, readings, case.tables.back_analysis.error)
