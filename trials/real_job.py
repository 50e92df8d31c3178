"""The tutorial's job on real files, by the command line: `python trials/real_job.py DATA_FOLDER [JOB_FOLDER]`.

DATA_FOLDER holds, as published:

- `lab/karlsruhe_fine_sand_drained/`: Wichtmann and Triantafyllidis's drained triaxial tests;
- `records/`: PEER's El Centro and Pacoima Dam records, and CSMIP's of station 36456;
- `monitoring/icold2022/`: the dam of docs/monitoring-scores.md.

The dam, its valley and its dynamic and residual laws are invented. So is its survey, which is computed from known
values and given noise. Give JOB_FOLDER, a new folder, to keep the cases and reports.
"""

import json
import subprocess
import sys
import time
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import tomli_w

VALLEY = "Station (m),Level (m)\nK0+000,268\nK0+030,246\nK0+075,212\nK0+100,204\nK0+135,204\nK0+170,231\nK0+220,267\n"
TRUTH = {"K": 260.0, "Kb": 190.0}
ERROR = 0.005  # m


def laboratory(data: Path) -> dict:
    tests = [
        {"file": str(data / f"lab/karlsruhe_fine_sand_drained/TMD{number}.dat"), "confining_pressure": pressure}
        for number, pressure in zip(range(16, 21), (50, 100, 200, 300, 400), strict=True)
    ]
    columns = {"axial_strain": "eps1", "volumetric_strain": "epsv", "deviator_stress": "q"}
    series = {"model": "duncan-chang-eb", "material": "rockfill", "strain_units": "percent"}
    return {"title": "Dense Karlsruhe sand", "calibration": series | {"columns": columns, "tests": tests}}


def design(data: Path) -> dict:
    def motion(name: str, pga: float, **keys: object) -> dict:
        return {"file": str(data / "records" / name), "pga": pga, **keys}

    return {
        "title": "An invented 60 m faced dam of dense sand, under three recorded motions",
        "extends": ["lab/material.toml"],
        "dam": {
            "type": "concrete-face",
            "crest_elevation": 264.0,
            "base_elevation": 204.0,
            "crest_width": 8.0,
            "upstream_slope": 1.9,
            "downstream_slope": 2.0,
            "valley": {"file": "valley.csv"},
            "cell_size": 15.0,
            "slab_thickness": [0.3, 0.5],
        },
        "materials": {
            "rockfill": {
                "density": 1.9,
                "dynamic": {"model": "menq", "K": 1100, "n": 0.5, "poisson": 0.33, "Cu": 1.5, "d50_mm": 0.14},
                "residual": {"model": "zou", "c1": 0.6, "c2": 0.7, "c4": 7.0, "c5": 0.9},
            },
            "slab": {
                "density": 2.4,
                "static": {"model": "linear", "E": 2.8e7, "poisson": 0.167},
                "dynamic": {"model": "linear", "shear_modulus": 1.2e7, "poisson": 0.167, "damping": 0.05},
            },
        },
        "stages": [
            {"name": "fill", "fill_to": 264.0},
            {"name": "slab", "slab_to": 264.0},
            {"name": "impound", "reservoir": 259.0},
        ],
        "earthquake": {
            "magnitude": 6.5,
            "suite": {
                "el-centro": {
                    "x": motion("at2_new/RSN6_IMPVALL.I_I-ELC180-hor1.AT2", 0.15),
                    "z": motion("at2_new/RSN6_IMPVALL.I_I-ELC-UP.AT2", 0.1),
                },
                "pacoima": {"x": motion("at2_new/RSN77_SFERN_PUL164-hor1.AT2", 0.15)},
                "station-36456": {"x": motion("csmip_v2/ce36456p_CE36456.V2", 0.15, channel=1)},
            },
        },
        "gauges": {f"S{x}_{z}": [x, 118, z] for x, z in [(0, 252), (0, 234), (0, 222), (-40, 234), (45, 234)]},
    }


def month(data: Path) -> dict:
    return {
        "title": "The ICOLD benchmark dam, after its drains were cleaned",
        "monitoring": {
            "files": [str(data / "monitoring/icold2022/theme_a_1995_2009.xlsx")],
            "time": "Date",
            "targets": ["CB2_236_196", "CB3_195_161", "C4_C5", "PZCB2", "PZCB3", "Seepage"],
            "water_level": "Water_Level",
            "base_elevation": 196.0,
            "temperatures": ["Tb"],
            "rainfall": "Rainfall",
            "train_until": date(2007, 12, 31),
            "period": [date(2008, 11, 1), date(2008, 11, 30)],
        },
    }


def job(data: Path, folder: Path) -> None:
    def run(case: str, out: str, *options: str, tables: dict | None = None) -> dict:
        if tables:
            (folder / case).write_text(tomli_w.dumps(tables), "utf-8")
        start, command = time.perf_counter(), ["damwright", "run", case, "--out", out, *options]
        subprocess.run([sys.executable, "-m", *command], cwd=folder, check=True)
        print(f"{' '.join(command)}: {time.perf_counter() - start:.0f} s\n", flush=True)
        return json.loads((folder / out / "summary.json").read_text("utf-8"))

    fitted = run("lab.toml", "lab", tables=laboratory(data))["calibration"]["parameters"]
    (folder / "valley.csv").write_text(VALLEY, "utf-8")
    designed = run("design.toml", "results", tables=design(data))
    assert fitted.items() <= designed["case"]["materials"]["rockfill"]["static"].items()
    assert len(designed["suite"]["motions"]) == 3
    assert not designed["dynamic"]["synthetic"]

    keys = {f"materials.rockfill.static.{name}": value for name, value in TRUTH.items()}
    run("design.toml", "truth", "--no-report", "--set=earthquake=false", *(f"--set={k}={v}" for k, v in keys.items()))
    survey = pd.read_csv(folder / "truth/gauges.csv").query("stage != 'slab' and component != 'y'")
    survey["value"] = np.random.default_rng(1).normal(survey["value"], ERROR)
    survey.to_csv(folder / "synthetic-survey.csv", index=False)
    study = {"observations": "synthetic-survey.csv", "error": ERROR, "parameters": dict.fromkeys(keys, (120, 480))}
    found = run("survey.toml", "results", tables={"extends": "design.toml", "back_analysis": study})["back_analysis"]
    for key, (low, high) in found["methods"]["posterior"]["intervals"].items():
        assert low < keys[key] < high, key

    november = run("month.toml", "november", tables=month(data))["monitoring"]
    assert all(each["time"].startswith("2008-11") for each in november["period"]["targets"])
    assert "PZCB3" in {each["target"] for each in november["attention"] if each["active"]}
    later = "--set=monitoring.period=[2008-12-01, 2008-12-31]", "--set=monitoring.stored_model=november/model.json"
    assert not run("month.toml", "december", *later)["monitoring"]["refitted"]
    print("The job is done, and every check holds.")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch:
        (kept := Path(sys.argv[2] if sys.argv[2:] else Path(scratch, "job"))).mkdir(parents=True)
        job(Path(sys.argv[1]).absolute(), kept)
