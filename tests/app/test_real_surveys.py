"""Back-analyses of dams whose gauges or models are wrong, and the results of the calibrated dam."""

import json
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
import tomli_w
from small_cases import ROOT

import damwright

K, KB = "materials.rockfill.static.K", "materials.rockfill.static.Kb"
TRUTH = {K: 760.0, KB: 410.0}
STATIC = dict(model="duncan-chang-eb", K=1100, n=0.35, Rf=0.8, Kb=600, m=0.1, Kur=2200, phi0=52, dphi=9)
DAM = dict(type="homogeneous", crest_elevation=72, base_elevation=0, crest_width=8, cell_size=12)
GAUGES = "gauge,x,z\nA,-55,12\nB,0,12\nC,50,12\nD,-35,36\nE,0,36\nF,35,36\nG,0,60\nH,70,24\n"


def project(folder, truth=TRUTH, low=None, **study):
    """A 72 m dam, and a synthetic survey of it with 2 mm of noise. The gauge `low` reads 20 % low."""
    folder.mkdir(exist_ok=True)
    tables = {
        "dam": DAM | {"upstream_slope": 1.5, "downstream_slope": 1.6},
        "materials": {"rockfill": {"density": 2.2, "static": STATIC}},
        "stages": [{"name": "first", "fill_to": 48, "lifts": 4}, {"name": "second", "fill_to": 72, "lifts": 2}],
        "gauges": {"file": "gauges.csv"},
    }
    (folder / "gauges.csv").write_text(GAUGES)
    (folder / "case.toml").write_text(tomli_w.dumps(tables))
    survey = damwright.run(damwright.load(folder, truth)).gauges
    survey["value"] = np.random.default_rng(3).normal(survey.value * np.where(survey.gauge == low, 0.8, 1), 0.002)
    survey.to_csv(folder / "survey.csv", index=False)
    parameters = {K: [250, 2500], KB: [150, 1500]}  # the first passes Kur
    tables["back_analysis"] = {
        "observations": "survey.csv",
        "error": 0.002,
        "workers": 1,
        "parameters": parameters,
    } | study
    (folder / "case.toml").write_text(tomli_w.dumps(tables))
    return damwright.load(folder)


def answer(results):
    return results.summary["back_analysis"]["methods"]["posterior"]


def holds(results, key="intervals"):
    return [low < TRUTH[name] < high for name, (low, high) in answer(results)[key].items()]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    case = project(tmp_path_factory.mktemp("sound") / "dam")
    return case, damwright.run(case, case.path.parent / "results")


def test_wide_bounds_converge_in_few_runs(sound):
    found = sound[1].summary["back_analysis"]
    assert found["runs"] <= 30
    assert all(holds(sound[1], "reading_intervals"))
    assert found["suspect_gauges"] == found["unresolved"] == []
    assert found["left_out"]["rms_error"] == pytest.approx(0.002, rel=0.3)
    assert found["held"]["materials.rockfill.static.Rf"] == {"value": 0.8, "spread": 0.05}


def test_a_gauge_that_reads_low_is_named_and_moves_nothing(sound, tmp_path):
    results = damwright.run(project(tmp_path, low="E"))
    assert results.summary["back_analysis"]["suspect_gauges"] == ["E"]
    for name, (low, high) in answer(sound[1])["reading_intervals"].items():
        assert answer(results)["parameters"][name] == pytest.approx(
            answer(sound[1])["parameters"][name], abs=(high - low) / 2
        )
    advised = [each["reading"] for each in results.summary["back_analysis"]["next_gauges"]]
    assert advised
    assert not [reading for reading in advised if " E " in reading or "x = 0, z = 36" in reading]


@pytest.mark.parametrize(
    "wrong",
    [
        {"materials.rockfill.static.Rf": 0.72, "materials.rockfill.static.phi0": 53.0},
        {"dam.cell_size": 4.0, "stages.first.lifts": 12, "stages.second.lifts": 6},
    ],
)
def test_the_intervals_hold_the_truth_of_another_model(tmp_path, wrong):
    results = damwright.run(project(tmp_path, TRUTH | wrong))
    assert all(holds(results))
    assert not all(holds(results, "reading_intervals")) or results.summary["back_analysis"]["error_factor"] > 1.5
    assert all(high < 1.7 * low for low, high in answer(results)["intervals"].values())


def test_stated_spreads_replace_the_assumed_ones(tmp_path):
    spread = {"materials.*.static.*": 0, "materials.*.density": "10%"}
    results = damwright.run(project(tmp_path, spread=spread, model_error=["held"]))
    assert list(results.summary["back_analysis"]["model_error"]) == ["materials.rockfill.density"]
    low, high = answer(results)["intervals"][KB]
    assert np.log(high / low) == pytest.approx(2 * 1.96 * 0.1 * (1 - STATIC["m"]), rel=0.25)  # B goes with weight^m


def test_results_are_of_the_calibrated_dam_and_say_so(sound):
    case, results = sound
    folder = case.path.parent / "results"
    before = damwright.run(case.changed({"back_analysis": False}))
    after = damwright.run(damwright.load(folder / "calibrated.toml"))
    pd.testing.assert_frame_equal(results.gauges, after.gauges)
    assert results.stage("second")["settlement"] == pytest.approx(after.stage("second")["settlement"])
    assert results.summary["case"]["materials"] == after.summary["case"]["materials"]
    readings = results.tables["back-analysis-readings"]
    assert readings.before.tolist() == pytest.approx(before.gauges.value.tolist())
    assert readings.calibrated.tolist() == pytest.approx(after.gauges.value.tolist())
    settlement = results.summary["back_analysis"]["figures"]["last stage, settlement"]
    assert settlement["before"] == before.summary["static"]["max_settlement"]
    assert settlement["calibrated"] == after.summary["static"]["max_settlement"]
    page = (folder / "report.html").read_text("utf-8")
    assert "could not be drawn" not in page
    for words in ("Main figures of the calibrated dam", "Observed and computed", "-profiles.png", "-field.png"):
        assert words in page
    assert results.plot("settlement").get_suptitle() == "The calibrated dam"


def test_results_that_an_earlier_release_stored_are_named_as_unfitted(sound, tmp_path):
    folder = shutil.copytree(sound[0].path.parent / "results", tmp_path / "old")
    summary = json.loads((folder / "summary.json").read_text())
    keys = "methods converged chosen bounds model readings runs resumed_runs failed_runs start unresolved next_gauges"
    summary["back_analysis"] = {key: summary["back_analysis"][key] for key in keys.split()}
    for entry in summary["back_analysis"]["methods"].values():
        del entry["reading_intervals"]
    summary["tables"] = ["gauges", "back-analysis-fit", "back-analysis-posterior"]
    summary["grids"].remove("back-analysis-before")
    (folder / "summary.json").write_text(json.dumps(summary))
    damwright.write_report(folder)
    page = (folder / "report.html").read_text("utf-8")
    assert "could not be drawn" not in page
    assert "Main figures of the dam before its back-analysis" in page
    assert "95 %</th>" in page


def test_a_copied_project_reads_its_own_files(sound, tmp_path):
    copy = shutil.copytree(sound[0].path.parent, tmp_path / "copy")
    assert tomllib.loads((copy / "results/calibrated.toml").read_text())["gauges"]["file"] == "../gauges.csv"
    (copy / "gauges.csv").write_text("gauge,x,z\nmoved,40,10\n")
    assert [gauge.name for gauge in damwright.check(damwright.load(copy / "results/calibrated.toml")).model.gauges] == [
        "moved"
    ]


def test_a_sweep_draws_from_the_posterior(sound):
    case, fitted = sound
    key, fit = "gauges.E.second.settlement", -float(fitted.gauges.query("gauge == 'E'").value.iloc[-1])
    sweep = {"posterior": True, "samples": 16, "workers": 1, "limits": {key: {"max": 1.1 * fit}}}
    results = damwright.run(case.changed({"sweep": sweep}))
    table = results.tables["sweep"]
    low, high = answer(fitted)["reading_intervals"][K]
    assert np.ptp(table[K]) > high - low  # the held numbers vary too
    assert table[key].tolist() == pytest.approx([fit] * 16, rel=0.04)  # and yet every sample fits the survey
    assert results.summary["sweep"]["limits"][key]["chance"] == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"spread": {"materials.rockfill.static.phi": 2}}, "spread.materials.rockfill.static.phi: .*phi0"),
        ({"spread": {"stages.first.lifts": 2}}, "a count or a seed"),
        ({"spread": {"materials.rockfill.static.Rf": "wide"}}, "not a spread"),
        ({"spread": {"materials.rockfill.static.Rf": 5}}, "can be neither"),
        ({"parameters": {K: {"bounds": [200, 900], "prior": {"spread": "30%"}}}}, "1100 is outside the bounds"),
    ],
)
def test_bad_spreads_and_priors_are_refused(sound, changes, message):
    with pytest.raises(damwright.InputError, match=message):
        damwright.check(sound[0].changed({f"back_analysis.{key}": value for key, value in changes.items()}))


def test_malutang_is_fitted_as_closely_as_by_its_authors():
    """By least squares alone, for speed. `trials/malutang.py` runs the case as it stands."""
    quick = {"workers": 1, "model_error": [], "methods": ["least-squares"]}
    case = damwright.load(ROOT / "cases/malutang", {f"back_analysis.{key}": value for key, value in quick.items()})
    found = damwright.run(case).summary["back_analysis"]
    assert found["methods"]["least-squares"]["rms_misfit"] <= 0.19
    assert 0.19 < found["left_out"]["rms_error"] < 0.3
