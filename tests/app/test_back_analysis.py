import json
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import recovery
from builders import ZOU, case_of, small_dam
from typer.testing import CliRunner

import damwright
from damwright.cli import app
from damwright.examples import copy_example
from damwright.fem import static

RESIDUAL = {"c1": [0.42, 0.98], "c2": [0.42, 0.98], "c4": [4.8, 11.2], "c5": [0.54, 1.26]}
TRUTH = {"c1": 0.8, "c2": 0.6, "c4": 6.5, "c5": 1.0}


def never(*arguments):
    pytest.fail("this step should not have been solved")


def keyed(values, material="rockfill"):
    return {f"materials.{material}.residual.{name}": value for name, value in values.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("zoned")


@pytest.fixture(scope="module")
def zoned(folder):
    """A dam of two fills, with its own results under known coefficients as the survey."""
    tables = small_dam(cell_size=3.0)
    tables["dam"]["zones"] = {"toe": [[20, 0], [200, 0], [20, 60]]}
    tables["materials"]["toe"] = tables["materials"]["rockfill"] | {"residual": ZOU | {"model": "shen"}}
    case = case_of(folder, tables)
    damwright.run(case.changed(keyed(TRUTH) | keyed(TRUTH, "toe")), folder / "out", report=False)
    (folder / "survey.csv").write_bytes((folder / "out" / "gauges.csv").read_bytes())
    return case.changed({"back_analysis": dict(observations="survey.csv", error=0, parameters=keyed(RESIDUAL, "*"))})


def test_tied_coefficients_come_back_without_another_static_or_seismic_run(zoned, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(static, "advance", never)
    monkeypatch.setattr("damwright.tasks.shake", never)
    methods = ["least-squares", "posterior", "rbf", "bp", "morris", "sobol"]
    results = damwright.run(zoned.changed({"back_analysis.methods": methods}), folder / "out", report=False)
    found = results.summary["back_analysis"]
    assert found["methods"]["least-squares"]["parameters"] == pytest.approx(keyed(TRUTH, "*"), rel=1e-6)
    assert found["methods"]["rbf"]["parameters"] == pytest.approx(keyed(TRUTH, "*"), rel=0.02)
    assert results.tables["back-analysis-samples"]["set"].value_counts().to_dict() == dict(
        training=90, validation=6, test=3
    )
    opened = damwright.open_results(folder / "out")
    for name, table in results.tables.items():
        pd.testing.assert_frame_equal(opened.tables[name], table, rtol=1e-7)
    monkeypatch.undo()

    (tmp_path / "case.toml").write_text(opened.calibrated)
    fit = results.tables["back-analysis-fit"].query("method == 'posterior'")
    rerun = damwright.run(damwright.load(tmp_path)).gauges
    assert rerun.value.to_numpy() == pytest.approx(fit.computed.to_numpy(), abs=1e-7)
    assert rerun.gauge.tolist() == fit.gauge.tolist()


@pytest.mark.parametrize(
    "settings",
    [{}, {"stiffness": "dynamic", "shear_factor": 0.5, "logarithm": "lg", "dynamic_strain_units": "fraction"}],
)
def test_quick_evaluation_equals_the_full_analysis(zoned, folder, settings):
    parameters = keyed(RESIDUAL | {"c3": [0, 2]}) | {
        "both": {"keys": list(keyed({"c2": 0, "c5": 0}, "toe")), "bounds": [0.3, 2]}
    }
    case = zoned.changed({"permanent": settings, "back_analysis.parameters": parameters})
    problem = damwright.inverse_problem(case, folder / "out")
    for values in recovery.draw_truths(problem, 3, seed=1):
        changes = dict(zip(parameters, values[:5].tolist(), strict=False)) | keyed(
            dict.fromkeys(["c2", "c5"], values[5]), "toe"
        )
        full = damwright.run(
            case.changed({"back_analysis": False, **changes}), folder / "out", report=False
        ).gauges.value
        assert problem.cheap(values[None])[0] == pytest.approx(full.to_numpy(), rel=1e-8, abs=1e-12)


def test_morris_factors_of_c1_and_c4_sum_to_one_at_every_gauge(zoned, folder):
    results = damwright.run(zoned.changed({"back_analysis.methods": ["sensitivity"]}), folder / "out", report=False)
    table = results.tables["back-analysis-sensitivity"].pivot(index="output", columns="parameter", values="value")
    shaken = table.filter(regex="^z of .* earthquake", axis=0).rename(columns=lambda key: key[-2:])
    assert (shaken.c1 + shaken.c4).tolist() == pytest.approx([1] * 5, abs=1e-9)
    assert (shaken.c5 < 0).all()
    assert results.calibrated is None


def test_a_single_reading_resolves_nothing(zoned, folder):
    (folder / "one.csv").write_text("gauge,stage,component,value\nz60,earthquake,z,-0.2")
    changes = {"back_analysis.observations": "one.csv", "back_analysis.error": 0.01, "back_analysis.model_error": []}
    summary = damwright.run(zoned.changed(changes), folder / "out", report=False).summary
    assert summary["back_analysis"]["unresolved"] == list(keyed(RESIDUAL, "*"))
    assert any("cannot resolve" in notice for notice in summary["notices"])


def test_a_gauges_place_can_be_a_parameter(zoned, folder):
    problem = damwright.inverse_problem(
        zoned.changed({"back_analysis.parameters": {"gauges.z15.1": [10, 20]}}), folder / "out"
    )
    row = problem.labels.index("z of z15 in fill")
    assert problem.function(np.array([20.0]))[row] < problem.function(np.array([10.0]))[row] < 0


def test_a_dynamic_parameter_repeats_no_static_run(zoned, folder, monkeypatch):
    case = zoned.changed({"back_analysis.parameters": {"earthquake.x.pga": [0.1, 0.5]}})
    problem = damwright.inverse_problem(case, folder / "out")
    monkeypatch.setattr(static, "advance", never)
    weak, strong = (problem.function(np.array([pga]))[problem.response] for pga in (0.1, 0.5))
    assert 0 < weak < strong


@pytest.mark.parametrize(
    ("changes", "row", "message"),
    [
        ({}, "z61,earthquake,z,-0.2", r"bad.csv: line 2: the case has no gauge 'z61'"),
        ({}, "z60,quake,z,-0.2", "Did you mean 'earthquake'"),
        ({}, "z60,earthquake,y,-0.2", "2D model has no y"),
        ({}, "z60,earthquake,z,-200", "Give metres"),
        ({}, "z60,earthquake,z,", "no row has a value"),
        ({}, "z30,fill,z,-0.1", "changes no other"),
        ({}, "z60,earthquake,z,-0.2\nZ60,Earthquake,Z,-0.3", "line 2 has the same reading"),
        ({"gauges.z30": {"at": [0, 30], "installed": "slab"}}, "z30,fill,z,-0.1", "not installed until 'slab'"),
        ({"back_analysis.error": None}, "z60,earthquake,z,-0.2", "has no error"),
        ({"back_analysis.parameters": keyed({"c6": [0, 1]})}, "", "case.toml: .*no number .*c6'. Did you mean"),
        ({"back_analysis.parameters": keyed({"c1": [1, 0]})}, "", "c1: the bounds 1 and 0 are reversed"),
        ({"back_analysis.parameters": keyed({"c2": [-1, 1]})}, "z60,earthquake,z,-0.2", "at the bound -1"),
        ({"back_analysis.parameters": {"stages.fill.lifts": [5, 9]}}, "", "cannot be fitted"),
        ({"back_analysis.parameters": keyed({"c1": [0, 1]}) | keyed({"c?": [0, 1]})}, "", "sets the same number"),
    ],
)
def test_bad_input_is_refused_before_any_solving(zoned, folder, monkeypatch, changes, row, message):
    monkeypatch.setattr(static, "advance", never)
    (folder / "bad.csv").write_text(f"gauge,stage,component,value\n{row}")
    with pytest.raises(damwright.InputError, match=message):
        damwright.run(zoned.changed({"back_analysis.observations": "bad.csv", **changes}))


def test_results_never_replace_the_survey_that_they_were_given(zoned, folder):
    with pytest.raises(damwright.InputError, match="results would replace it"):
        damwright.run(zoned.changed({"back_analysis.observations": "out/gauges.csv"}), folder / "out", report=False)


@pytest.fixture(scope="module")
def example(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    survey = damwright.run(damwright.load(shared / "examples/cfrd.toml"), folder, report=False).gauges.query(
        "stage == 'earthquake'"
    )
    survey.to_csv(folder / "survey.csv", index=False)
    case = damwright.load(shared / "examples/back-analysis.toml", {"back_analysis.observations": folder / "survey.csv"})
    return damwright.inverse_problem(case, folder)


def test_example_recovers_a_hundred_truths_from_noise_free_readings(example):
    truths = recovery.draw_truths(example, 100, seed=0)
    assert recovery.noise_free_errors(example, truths, "least-squares").max() < 0.001
    errors = recovery.noise_free_errors(example, truths, "rbf")
    assert errors.mean() < 0.01
    assert np.percentile(errors, 95) < 0.04


@pytest.fixture(scope="module")
def construction(tmp_path_factory):
    folder = tmp_path_factory.mktemp("construction")
    copy_example("construction-back-analysis", folder)
    case = damwright.load(folder)
    return case, damwright.run(case.changed({"back_analysis.workers": 1})).summary["back_analysis"]


def test_construction_case_recovers_its_moduli_in_few_runs(construction):
    _, found = construction
    assert found["runs"] + 1 <= 60  # with the case as given
    for method in found["methods"].values():
        assert list(method["parameters"].values())[:2] == pytest.approx([880, 470], rel=0.05)
    for (low, high), truth in zip(
        found["methods"]["posterior"]["intervals"].values(), (880, 470, 0.4, 0.18), strict=True
    ):
        assert low < truth < high


def test_parallel_study_gives_the_serial_answer(construction):
    case, serial = construction
    assert damwright.run(case.changed({"back_analysis.workers": 2})).summary["back_analysis"] == serial


def test_dask_study_gives_the_serial_answer(construction):
    distributed = pytest.importorskip("distributed")
    case, serial = construction
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        found = damwright.run(case.changed({"back_analysis.scheduler": cluster.scheduler_address}))
        assert cluster.scheduler.n_tasks > 0
    assert found.summary["back_analysis"] == serial


def test_killed_study_resumes_to_the_serial_answer(construction):
    case, serial = construction
    results, deadline = case.path.parent / "results", time.monotonic() + 120
    command = [sys.executable, "-m", "damwright", "run", str(case.path), "--set", "back_analysis.workers=1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while sum(file.read_text().count("\n") for file in results.glob("steps/*.jsonl")) < 7:
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.kill()
    assert not (results / "summary.json").exists()
    assert CliRunner().invoke(app, ["run", str(case.path), "--no-report"]).exit_code == 0
    resumed = json.loads((results / "summary.json").read_text())["back_analysis"]
    assert 6 <= resumed["resumed_runs"] < serial["runs"]
    assert resumed | {"resumed_runs": 0} == serial
