import datetime

import numpy as np
import pandas as pd
import pytest
from make_creep_survey import CASE, TRUTH

import damwright
from damwright.inputs.errors import InputError
from damwright.pipeline import check
from damwright.results import open_results


def test_the_case_recovers_its_parameters_and_predicts_withheld_readings():
    results = damwright.run(damwright.load(CASE, {"back_analysis.workers": 1, "back_analysis.model_error": []}))
    found, band = results.summary["back_analysis"], results.tables["back-analysis-forecast"]
    for name, value in TRUTH.items():
        low, high = found["methods"]["posterior"]["intervals"][name]
        assert low < value < high < 1.5 * low

    withheld = pd.read_csv(CASE / "synthetic-withheld.csv", comment="#")
    assert withheld.date.min() > results.tables["back-analysis-fit"].date.max()
    for gauge, rows in withheld.groupby("gauge"):
        own = band[band.gauge == gauge]
        at, days = (pd.to_datetime(table.date).astype("int64") for table in (rows, own))
        lower, upper = (np.interp(at, days, own[end]) for end in ("lower", "upper"))
        assert ((lower - 0.004 < rows.value) & (rows.value < upper + 0.004)).all()  # twice the noise
        assert (upper - lower).max() < 0.05

    endless = {"back_analysis": False, "stages.1.date": datetime.date(2060, 1, 1), "stages.1.steps": 60, **TRUTH}
    truth = damwright.run(damwright.load(CASE, endless)).gauges.query("stage == 'service' and component == 'z'")
    for gauge, value in zip(truth.gauge, truth.value, strict=True):
        assert found["final_settlement"][gauge]["lower"] < -value < found["final_settlement"][gauge]["upper"]


def test_the_forecast_holds_the_settlement_of_a_dam_with_other_moduli(tmp_path):
    other = {"back_analysis": False, "materials.rockfill.static.Kb": 520, "materials.rockfill.static.K": 1250, **TRUTH}
    history = damwright.run(damwright.load(CASE, other)).tables["gauge-history"].query("component == 'z'")
    survey = history[history.date < "2020-09"].iloc[::2]
    survey.assign(value=np.random.default_rng(0).normal(survey.value, 0.002)).to_csv(tmp_path / "s.csv", index=False)
    case = damwright.load(CASE, {"back_analysis.workers": 1, "back_analysis.observations": tmp_path / "s.csv"})
    band = damwright.run(case).tables["back-analysis-forecast"].merge(history).query("date > '2021'")
    assert len(band) > 30
    assert ((band.lower < -band.value) & (-band.value < band.upper)).all()
    assert (band.upper < 1.7 * band.lower).all()


@pytest.mark.parametrize(
    ("row", "changes", "message"),
    [
        ("crest,2019-06-30", {}, "first read on 2019-07-01"),
        ("crest,2026-01-02", {}, "last stage ends on 2026-01-01"),
        ("crest,soon", {}, "not a date"),
        ("crest,03/04/2020", {}, "could be day/month"),
        ("crest,2020-01-01,z,0\ncrest,2020-01-01 12:00", {}, "same reading"),
        (
            "crest,2020-01-01",
            {"materials.rockfill.creep": False, "back_analysis.parameters": {"materials.*.static.K": [900, 1200]}},
            "need a `creep` law",
        ),
    ],
)
def test_bad_dated_readings_are_refused(tmp_path, row, changes, message):
    (tmp_path / "survey.csv").write_text(f"gauge,date,component,value\n{row},z,-0.01\n")
    with pytest.raises(InputError, match=message):
        check(damwright.load(CASE, {"back_analysis.observations": tmp_path / "survey.csv", **changes}))


def monitoring(folder, **target):
    """The crest's synthetic readings in mm, from 100, beside the dam that made them."""
    parts = (pd.read_csv(CASE / f"synthetic-{name}.csv", comment="#") for name in ("survey", "withheld"))
    crest = pd.concat(parts).query("gauge == 'crest'")
    read = pd.Series(100 + 1000 * crest.value.to_numpy(), pd.to_datetime(crest.date), name="S1")
    read.resample("MS").mean().interpolate().to_csv(folder / "read.csv")
    truth = "".join(f"{name} = {value}\n" for name, value in TRUTH.items())
    (folder / "dam.toml").write_text(f"extends = '{CASE / 'case.toml'}'\n{truth}")
    (folder / "case.toml").write_text(
        "[monitoring]\nfiles = ['read.csv']\ntargets = ['S1']\ndam = { file = 'dam.toml', units = 'mm' }\n"
    )
    at = {"gauge": "crest", "component": "settlement", "offset": 100.0} | target
    return damwright.load(folder, {"monitoring.dam.targets": {"S1": at}}), read


def test_monitoring_shows_the_dam_cases_prediction(tmp_path):
    case, read = monitoring(tmp_path)
    damwright.run(case, tmp_path / "out", report=False)
    results = open_results(tmp_path / "out")
    line = results.tables["finite-element"]
    seconds = (np.array(times, "datetime64[s]").astype(float) for times in (read.index, line.time))
    assert np.interp(*seconds, line.predicted) == pytest.approx(read.to_numpy(), abs=6)  # three times the noise
    drawing = results.plot("monitoring-01-S1-readings")
    assert "finite elements" in [each.get_label() for axes in drawing.axes for each in axes.lines]


@pytest.mark.parametrize(("target", "message"), [({"gauge": "crst"}, "no gauge 'crst'"), ({"component": "y"}, "no y")])
def test_a_target_needs_a_gauge_of_the_dam_case(tmp_path, target, message):
    with pytest.raises(InputError, match=message):
        check(monitoring(tmp_path, **target)[0])
