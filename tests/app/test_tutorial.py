"""The tutorial's commands and the notebook's cells, from the files themselves, on a coarser dam."""

import json
import re
import shlex
from pathlib import Path

import joblib
import matplotlib as mpl
import pytest
from typer.testing import CliRunner

import damwright
from damwright.cli import app
from damwright.examples import copy_example

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text("utf-8")
SMALLER = {r"cell_size = \S+": "cell_size = 60.0", r"lifts = \d+": "lifts = 5", r"duration = [\d.]+": "duration = 2.0"}
SMALLER |= {r"error = \S+": "error = 0.05"}  # so coarse a dam misses the survey by that much
SMALLER |= {r'.*static\.Kb".*': "", r"reservoir = \S+": r"\g<0>\nsteps = 2"}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.S)


def shrink(folder):
    for file in Path(folder).glob("*.toml"):
        text = file.read_text("utf-8")
        for pattern, smaller in SMALLER.items():
            text = re.sub(pattern, smaller, text)
        file.write_text(text, "utf-8")


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def _in_one_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(joblib, "cpu_count", lambda *_, **__: 1)
    with joblib.parallel_config("sequential"):
        yield


def test_the_tutorial_runs_as_written(monkeypatch):
    printed = {}
    for line in "".join(blocks("sh")).splitlines():
        program, *words = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(*words)
            shrink(".")
            continue
        quick = ["--no-report"] * (words[0] == "run" and words[-1] != "june")  # the others' reports have their tests
        ran = CliRunner().invoke(app, words + quick, catch_exceptions=False)
        assert (program, ran.exit_code) == ("damwright", 0), ran.output
        printed[line] = ran.stdout
    assert "Motion long, x" in printed["damwright check design.toml"]
    found = summary("results")
    rockfill = found["case"]["materials"]["rockfill"]
    rockfill["static"] |= {key.rpartition(".")[2]: value for key, value in found["back_analysis"]["start"].items()}
    for law in ("static", "dynamic", "residual"):
        assert summary(f"lab/{law}")["calibration"]["parameters"].items() <= rockfill[law].items()
    assert {"static", "dynamic"} <= set(found["reused"])
    answer = found["back_analysis"]["methods"]["posterior"]["parameters"]["materials.rockfill.static.K"]
    assert summary("as-built")["case"]["materials"]["rockfill"]["static"]["K"] == answer
    june = summary("june")["monitoring"]
    assert {each["target"] for each in june["attention"]} == {"seepage"}
    assert june["attention"][0]["reason"].startswith("above its band, since 2024-0")
    assert "(monitoring-01-seepage-period.png)" in Path("june/report.html").read_text("utf-8")
    assert summary("july")["monitoring"]["period"]["last"] == "2024-07-31"

    quoted, record = blocks("toml")
    assert quoted in Path("design.toml").read_text("utf-8")
    Path("recorded.toml").write_text(f'extends = "design.toml"\n{record}', "utf-8")
    assert damwright.load("recorded.toml").tables.earthquake.suite["short"].x.file.endswith(".AT2")


def test_the_notebook_is_stored_bare_and_runs(monkeypatch):
    copy_example("tutorial", Path())
    shrink(".")
    monkeypatch.setitem(mpl.rcParams, "backend", "agg")
    monkeypatch.setattr("damwright.report.writer.write", lambda *_: [])  # test_report.py draws a dam's
    names = {}
    for cell in json.loads((DOCS / "parameter-study.ipynb").read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            assert (cell["outputs"], cell["execution_count"]) == ([], None)
            exec("".join(cell["source"]), names)
        if "parameters" in cell["metadata"].get("tags", []):
            names.update(slopes=names["slopes"][:1], peaks=names["peaks"][:2])
    assert names["study"]["settlement"].is_monotonic_increasing
    assert names["results"].summary["permanent"]["max_settlement"] == pytest.approx(names["study"]["settlement"].max())
