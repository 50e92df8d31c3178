import json
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from damwright import pipeline
from damwright.case import load
from damwright.cli import app
from damwright.results import open_results

CASES = Path(__file__).parents[2] / "cases"


@pytest.mark.parametrize(
    ("name", "known"),
    [
        ("case", {"K": 1100, "n": 0.35, "Rf": 0.8, "Kb": 600, "m": 0.25, "phi0": 50, "dphi": 8}),
        ("dynamic", {"k1": 20, "k2": 2400, "n": 0.45, "max_damping": 0.22}),
        ("residual", {"c1": 0.7, "c2": 0.75, "c3": 0.8, "c4": 9, "c5": 0.9}),
    ],
)
def test_a_shipped_calibration_reports_a_material_that_a_dam_accepts(tmp_path, name, known):
    ran = CliRunner().invoke(app, ["run", str(CASES / "calibration" / f"{name}.toml"), "--out", str(tmp_path)])
    assert ran.exit_code == 0
    assert "Least squares" in ran.stdout
    found = json.loads((tmp_path / "summary.json").read_text())["calibration"]
    assert {key: found["parameters"][key] for key in known} == pytest.approx(known, rel=0.05)  # the files are noisy
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "(calibration.png)" in page
    assert f"[materials.rockfill.{found['law']}]" in page
    assert open_results(tmp_path).figures == ["calibration"]
    law = tomllib.loads((tmp_path / "material.toml").read_text())["materials"]["rockfill"][found["law"]]
    dam = load(CASES / "section")
    material = next(name for name, each in dam.tables.materials.items() if each.residual)
    pasted = getattr(
        dam.changed({f"materials.{material}.{found['law']}": law}).tables.materials[material], found["law"]
    )
    assert found["parameters"].items() <= pasted.model_dump().items()


def test_a_fit_says_when_it_replaces_another(tmp_path):
    def fit(name):
        case = str(CASES / "calibration" / name)
        return CliRunner().invoke(app, ["run", case, "--out", str(tmp_path), "--no-report"]).stdout

    assert "They replace" not in fit("dynamic.toml")
    assert "They replace those of dynamic.toml" in fit("residual.toml")


def test_real_tests_say_what_the_model_cannot_follow(shared):
    notices = " ".join(pipeline.check(load(shared / "examples/calibration.toml")).notices)
    assert all(words in notices for words in ("follow dilation", "follow softening", "Kur is not measured"))
