"""Write the tutorial's synthetic survey and readings again: `python benchmarks/make_tutorial.py`."""

import tomllib

import numpy as np
import pandas as pd
from make_surveys import CASES, write_survey

import damwright

FOLDER = CASES / "tutorial"
TRUTH = {"K": 880.0, "Kb": 470.0}


def survey() -> None:
    fitted = tomllib.loads(damwright.run(damwright.load(CASES / "calibration")).documents["material.toml"])
    law = fitted["materials"]["rockfill"]["static"] | TRUTH
    gauges = damwright.run(damwright.load(FOLDER, {"earthquake": False, "materials.rockfill.static": law})).gauges
    write_survey(FOLDER, gauges.query("stage != 'slab' and component != 'y' and gauge != 'crest'"), 0.005)


def readings() -> None:
    dates = pd.date_range("2020-01-06", "2024-07-29", freq="7D", name="date")
    years, noise = np.arange(len(dates)) * 7 / 365.25, np.random.default_rng(1).normal(size=(5, len(dates)))
    pool = 574 + 8 * np.sin(2 * np.pi * (years - 0.45)) + 1.5 * np.sin(2 * np.pi * years / 1.7) + 0.5 * noise[0]
    air = 14 - 10 * np.cos(2 * np.pi * (years - 0.04)) + 1.5 * noise[1]
    leak = ((dates - pd.Timestamp("2024-05-10")).days.to_numpy() / 7).clip(0, 8)
    table = {
        "pool (m)": pool,
        "air (C)": air,
        "crest_settlement (mm)": 90 * (1 - np.exp(-years / 1.5)) + 0.15 * (pool - 574) + 0.6 * noise[2],
        "joint_opening (mm)": 6 + 0.12 * (pool - 574) - 0.08 * (air - 14) + 0.1 * noise[3],
        "seepage (l/s)": 32 * ((pool - 500) / 74) ** 3 + leak + 0.7 * noise[4],
    }
    text = pd.DataFrame(table, index=dates).to_csv(float_format="%.2f")
    (FOLDER / "synthetic-readings.csv").write_text(f"# Synthetic: invented readings. See README.md.\n{text}")


if __name__ == "__main__":
    survey()
    readings()
