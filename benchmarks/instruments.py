"""Many instruments through the command line, beside boosted trees: `python benchmarks/instruments.py`.

The readings are synthetic. The trees get the same inputs and cores. They are timed on a sample, in workers that have
already started, and scaled; they read no file, give no band, raise no alarm and write nothing.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
import tomli_w
from real_dams import trees
from scipy.signal import lfilter
from timing import command

import damwright

COUNT, YEARS, TREES, SAMPLE = 500, 10, 1000, 20


def write_case(folder: Path, count: int = COUNT, years: int = YEARS, **settings: object) -> Path:
    """Daily loads, and weekly displacements, piezometers and flows, with gaps, late starts, outliers and shifts."""
    random, day = np.random.default_rng(7), np.arange(365 * years)
    dates, angle = pd.date_range("1920-01-01", periods=len(day)), 2 * np.pi * day / 365.25
    weather = lfilter([1.0], [1.0, -0.97], random.normal(size=(2, len(day))))
    level, air = 80 + 12 * np.sin(angle + 1) + weather[0], 12 + 10 * np.sin(angle) + 0.5 * weather[1]
    rain = random.exponential(8, len(day)) * (random.random(len(day)) < 0.3)
    pd.DataFrame({"date": dates, "level": level, "air": air, "rain": rain}).to_csv(
        folder / "loads.csv", index=False, float_format="%.2f"
    )

    def lagged(load: np.ndarray, days: float) -> np.ndarray:
        return lfilter([1 / days], [1.0, 1 / days - 1], load - load.mean()) / load.std()

    readings = {"date": dates[::7]}
    for number in range(count):
        pool, warmth, wet = (lagged(load, random.uniform(1, 60)) for load in (level, air, rain))
        age = random.normal(0, 0.3) * np.log1p(day / random.uniform(100, 2000))
        signal = (
            pool + 0.2 * pool**2 - random.uniform(0.3, 2) * warmth + age,
            np.logaddexp(0, 2 * pool) + random.uniform(0, 2) * wet + age,
            pool + random.uniform(0, 3) * wet + 0.3 * age,
        )[number % 3][::7]
        weeks = np.arange(len(signal))
        signal += random.uniform(0.02, 0.2) * lfilter([1.0], [1.0, -0.5], random.standard_t(5, len(weeks)))
        signal += (random.random() < 0.1) * (weeks > random.integers(len(weeks)))
        values = random.uniform(1, 20) * (np.exp(0.6 * signal) if number % 3 == 2 else signal + random.normal(0, 10))
        outage = np.abs(weeks - random.integers(len(weeks))) < random.integers(10)
        late = weeks < (random.random() < 0.1) * random.integers(100)
        readings[f"G{number:03}"] = np.where(outage | late | (random.random(len(weeks)) < 0.03), np.nan, values)
    pd.DataFrame(readings).to_csv(folder / "readings.csv", index=False, float_format="%.3f")
    monitoring = {
        "files": ["loads.csv", "readings.csv"],
        "targets": ["G*"],
        "water_level": "level",
        "temperatures": ["air"],
        "rainfall": "rain",
        "train_until": dates[round(0.8 * len(day))].date(),
    }
    (folder / "case.toml").write_text(tomli_w.dumps({"title": "Instruments", "monitoring": monitoring | settings}))
    return folder


def main() -> None:
    with TemporaryDirectory() as folder:
        case = write_case(Path(folder))
        ours = command("run", case, "--no-report")
        instruments = damwright.check(damwright.load(case)).records.instruments
    with joblib.Parallel(-1) as parallel:
        parallel(joblib.delayed(trees)(each, TREES) for each in instruments[: 2 * joblib.cpu_count()])
        start = time.perf_counter()
        parallel(joblib.delayed(trees)(each, TREES) for each in instruments[:: COUNT // SAMPLE])
        theirs = (time.perf_counter() - start) * COUNT / SAMPLE
    print(f"{len(instruments)} instruments, {YEARS} years of weekly readings, the whole command: {ours:.1f} s")
    print(f"{TREES:,} boosted trees for each, timed on {SAMPLE} instruments and scaled: {theirs:.1f} s")
    print(f"Ours takes {ours / theirs:.2f} of the trees' time, on {joblib.cpu_count()} cores each")


if __name__ == "__main__":
    main()
