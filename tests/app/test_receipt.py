import subprocess
import sys

import pytest
from typer.testing import CliRunner

import damwright
from damwright import examples, program
from damwright.cli import app
from damwright.folder import ResultsFolder
from damwright.receipt import Receipt
from damwright.sources import watched


@pytest.fixture
def signed(tmp_path):
    (tmp_path / "a.csv").write_text("1")
    receipt, folder = Receipt(tmp_path / "out", ["case"]), ResultsFolder(tmp_path / "out")
    receipt.watch([tmp_path / "*.csv"])
    with folder.claimed([]):
        folder.publish(lambda to: [(to / name).write_text('{"a": 1}') for name in ("summary.json", "table.csv")])
        receipt.sign()
    assert receipt.standing() == {"a": 1}
    return receipt


@pytest.mark.parametrize("name", ["a.csv", "b.csv", "out/table.csv", "out/summary.json", "out/steps/receipt.json"])
def test_any_changed_or_missing_file_voids_a_receipt(signed, tmp_path, name):
    (tmp_path / name).write_text("2")
    assert signed.standing() is None
    (tmp_path / name).unlink()
    assert (signed.standing() is None) == (name != "b.csv")


def test_an_input_that_changes_during_the_run_is_not_signed_for(signed, tmp_path):
    (tmp_path / "out/steps/receipt.json").unlink()
    (tmp_path / "a.csv").write_text("2")
    signed.sign()
    (tmp_path / "a.csv").write_text("1")
    assert signed.standing() is None


def test_another_request_or_program_voids_a_receipt(signed, tmp_path, monkeypatch):
    assert Receipt(tmp_path / "out", ["other"]).standing() is None
    assert {"numpy", "scikit_fem", "emd_signal"} < {name.split("-")[0].lower() for name in program.required()}
    monkeypatch.setattr(program, "installed", lambda: ["numpy-9"])
    assert Receipt(tmp_path / "out", ["case"]).standing() is None


def test_the_files_of_a_monitored_dam_are_watched(tmp_path):
    examples.copy_example("creep-back-analysis", tmp_path)
    dam = 'dam = {file = "case.toml", units = "m", targets.a = {gauge = "a", component = "z"}}'
    (tmp_path / "base.toml").write_text(f'[monitoring]\nfiles = ["*.csv"]\ntargets = ["a"]\n{dam}')
    (tmp_path / "top.toml").write_text('extends = "base.toml"')
    names = {file.name for file in watched(damwright.load(tmp_path / "top.toml"))}
    assert names == {"top.toml", "base.toml", "*.csv", "case.toml", "synthetic-survey.csv"}


def test_a_repeated_command_loads_no_numerical_library(tmp_path):
    examples.copy_example("section", tmp_path)
    words = ["run", str(tmp_path), "--no-report", "--set", "earthquake=false", "--set", "dam.cell_size=25"]
    first = CliRunner().invoke(app, words).stdout
    code = f"import sys; sys.path[:] = {sys.path}; sys.modules['numpy'] = None; from damwright.cli import app; app()"
    again = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True, check=True).stdout
    assert again.splitlines()[0] == first.splitlines()[0]
    assert "Nothing has changed" in again
    with (tmp_path / "case.toml").open("a") as stream:
        stream.write("\n# edited\n")
    assert "Reused: static" in CliRunner().invoke(app, words).stdout
