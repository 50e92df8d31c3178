"""The shipped cases, made quick to run."""

import shutil
from pathlib import Path

import tomli_w

import damwright

ROOT = Path(__file__).parents[1]


def _shaking(axes):
    return {f"earthquake.{axis}.synthetic.duration": 4 for axis in axes}


SMALLER = {
    "arch-dam-stress": {"monitoring.targets": ["heel.s1"], "monitoring.epr": {"particles": 5, "iterations": 2}},
    "core-dam": {"dam.cell_size": 40, "stages.fill.lifts": 4, "stages.impound.steps": 2} | _shaking("xz"),
    "own-mesh": _shaking("x"),
    "section": {"dam.cell_size": 25, "stages.fill.lifts": 4, "stages.impound.steps": 2} | _shaking("xz"),
    "zipingpu": {"dam.cell_size": 80, "stages.0.lifts": 2, "stages.1.lifts": 1, "stages.3.steps": 1} | _shaking("xyz"),
    "zipingpu-back-analysis": {
        "back_analysis.methods": ["least-squares"],
        "back_analysis.workers": 1,
        "back_analysis.model_error": [],
    },
}


def copy_small_cases(folder):
    shutil.copytree(ROOT / "cases", folder, ignore=shutil.ignore_patterns("results", "__pycache__"))
    for name, changes in SMALLER.items():
        case = damwright.load(folder / name, changes)
        case.path.write_text(tomli_w.dumps(case.document), "utf-8")
    readings = folder / "arch-dam-stress" / "synthetic-readings.csv"
    lines = readings.read_text("utf-8").splitlines(keepends=True)
    readings.write_text("".join(lines[:2] + lines[2::20]), "utf-8")
    return folder
