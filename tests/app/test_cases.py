"""Every shipped case runs, wherever it is put."""

import os
import subprocess
import sys

import pytest
from small_cases import ROOT, copy_small_cases

import damwright
from damwright import examples
from damwright.monitoring import lstm

RUN_BY_OTHER_TESTS = {"calibration", "construction-back-analysis", "creep-back-analysis", "section", "tutorial"}
RUN_BY_OTHER_TESTS |= {"zipingpu", "zipingpu-back-analysis", "malutang"}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return copy_small_cases(tmp_path_factory.mktemp("cases") / "我的 [dams]")


@pytest.mark.parametrize("name", sorted(set(examples.titles()) - RUN_BY_OTHER_TESTS))
def test_a_case_runs_and_draws_its_report(name, cases, monkeypatch):
    monkeypatch.setattr(lstm, "_STEPS", 8)
    results = damwright.run(damwright.load(cases / name), cases / name / "results")
    assert results.summary["status"] == "complete"
    assert "could not be drawn" not in (cases / name / "results" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("name", [case.parent.name for case in sorted(ROOT.glob("cases/*/case.toml"))])
def test_the_installed_package_copies_every_file_of_a_case(name, tmp_path):
    examples.copy_example(name, tmp_path)
    files = [file.name for file in (ROOT / "cases" / name).iterdir() if file.is_file()]
    assert [file for file in files if not (tmp_path / file).is_file()] == []


def test_brackets_in_the_folder_of_a_case_are_no_part_of_its_patterns(cases):
    case = damwright.load(cases / "arch-dam-stress", {"monitoring.files": ["synthetic-*.csv"]})
    assert damwright.check(case).records.instruments


def test_a_name_outside_the_encoding_of_the_output_is_still_printed(tmp_path):
    command = [sys.executable, "-m", "damwright", "new", "section", "大坝"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert printed.startswith(rb"Copied to \u5927\u575d")
