import datetime
import json
import shutil

import make_strains
import numpy as np
import pandas as pd
import pytest
from builders import case_of
from synthetic_dam import daily_loads
from typer.testing import CliRunner

import damwright
from damwright.cli import app
from damwright.headlines.opening import opening_tables
from damwright.monitoring.alarms import Alarm, model_alarms
from damwright.monitoring.settings import AlarmSettings
from damwright.monitoring.task import Prediction


def monitoring(folder, table, **keys):
    table.to_csv(folder / "readings.csv")
    loads = {"water_level": "pool", "base_elevation": 100.0, "temperatures": ["air"]}
    return case_of(folder, {"monitoring": {"files": ["readings.csv"], "targets": ["*_mm"]} | loads | keys})


@pytest.fixture
def weekly():
    table = daily_loads(7 * 260)[["pool", "air", "shift_mm"]]
    return table.assign(shift_mm=table.shift_mm[::7])


def alarms(scores, interval=7.0):
    reference = Prediction.normal(np.zeros(len(scores)), 1.0)
    return model_alarms(interval * np.arange(len(scores)), np.array(scores), reference, 1, AlarmSettings())


def test_the_band_alarm_needs_three_readings_on_one_side():
    assert alarms([0.0, 3, 3, 0, 3, -3, 3, 0]) == []
    assert alarms([0.0, 0, -3, -3, -3, -3, 0]) == [Alarm("band", "below", 4, 5)]


@pytest.mark.parametrize("interval", [1.0, 10.0])
def test_drift_inside_the_band_is_found_after_the_same_time_however_often_it_is_read(interval):
    (alarm,) = alarms(np.full(round(500 / interval), 1.5), interval)
    assert alarm.kind == "drift"
    assert alarm.raised * interval == pytest.approx(6 / 0.5 * 30, abs=10)


def test_the_instruments_that_need_attention_open_the_result(tmp_path, weekly):
    table = weekly.assign(moved_mm=weekly.shift_mm + 3 * (weekly.index > "2014-10-01"))
    table = table.assign(dead_mm=table.shift_mm[:"2014-05-01"], stuck_mm=1.0, high_mm=table.shift_mm)
    results = damwright.run(monitoring(tmp_path, table, alarms={"limits": {"high_mm": {"high": -50.0}}}))
    assert next(iter(results.summary["monitoring"])) == "attention"
    reasons = {each["target"]: each["reason"] for each in results.summary["monitoring"]["attention"][::-1]}
    assert set(reasons) == {"moved_mm", "dead_mm", "stuck_mm", "high_mm"}
    assert reasons["moved_mm"] == "above its band, since 2014-10-17"
    assert reasons["dead_mm"].startswith("no reading since 2014-04")
    assert "never change" in reasons["stuck_mm"]


def test_a_stored_model_judges_next_months_readings_as_a_whole_run_would(tmp_path, weekly):
    weekly.loc["2014-12-01":, "shift_mm"] += 4
    until = {"train_until": datetime.date(2014, 6, 30)}
    whole = damwright.run(monitoring(tmp_path, weekly, **until))
    damwright.run(monitoring(tmp_path, weekly[:"2014-11-30"], **until), tmp_path / "november", report=False)
    december = damwright.run(monitoring(tmp_path, weekly["2014-12-01":], stored_model="november/model.json"))
    assert not december.summary["monitoring"]["refitted"]
    pd.testing.assert_frame_equal(december.tables["predictions"], whole.tables["predictions"])
    assert december.tables["alarms"].query("kind == 'band'").active.tolist() == [True]
    with pytest.raises(damwright.InputError, match=r"base_elevation.*fitted with 100"):
        damwright.check(monitoring(tmp_path, weekly, stored_model="november/model.json", base_elevation=90.0))


def test_future_loads_give_a_forecast_that_flags_extrapolation(tmp_path):
    table = daily_loads(1900)
    future = table[1800:].assign(pool=np.append(table.pool[1800:-1], 230))
    future[["pool", "air"]].to_csv(tmp_path / "future.csv")
    forecast = damwright.run(monitoring(tmp_path, table[:1800], future="future.csv")).tables["forecast"]
    assert forecast.time.tolist() == future.index.tolist()
    assert forecast.predicted[:-1].to_numpy() == pytest.approx((future.water + future.temperature)[:-1], abs=0.3)
    assert forecast.outside_training_range.iloc[-1]
    assert forecast.outside_training_range.mean() < 0.1


def test_results_are_written_scored_and_open_again(tmp_path, weekly):
    results = damwright.run(
        monitoring(tmp_path, weekly, models=["recommended", "hst"], steps_ahead=1), tmp_path / "o", report=False
    )
    opened = damwright.open_results(tmp_path / "o")
    assert opened.summary == results.summary
    predictions = opened.tables["predictions"]
    assert list(predictions) == ["time", "target", "model", "observed", "predicted", "lower", "upper"]
    pd.testing.assert_frame_equal(predictions, results.tables["predictions"])
    errors = predictions.query("model == 'hst'").eval("predicted - observed")
    scores = opened.summary["monitoring"]["scores"]["shift_mm"]
    assert len(errors) == 65
    assert scores["hst"]["test"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert scores["previous"]["test"]["mae"] == pytest.approx(weekly.shift_mm.dropna().diff()[-65:].abs().mean())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"targets": ["shift_m"]}, "Did you mean 'shift_mm'"),
        ({"base_elevation": 500.0}, "the water never rises above it"),
        ({"train_until": datetime.date(2010, 2, 1)}, "5 readings to train on"),
        ({"alarms": {"limits": {"other": {"high": 1.0}}}}, "no target is 'other'"),
    ],
)
def test_bad_settings_name_their_key(tmp_path, weekly, keys, message):
    with pytest.raises(damwright.InputError, match=f"monitoring.*{message}"):
        damwright.check(monitoring(tmp_path, weekly, **keys))


def test_an_unstated_missing_value_code_is_not_taken_for_a_reading(tmp_path, weekly):
    weekly.iloc[70, 2] = -9999
    with pytest.raises(damwright.InputError, match=r"monitoring\.missing.*-9999"):
        damwright.check(monitoring(tmp_path, weekly))
    assert len(damwright.check(monitoring(tmp_path, weekly, missing=[-9999])).records.instruments[0].readings) == 259


def test_the_stress_example_runs_and_checks_the_tension(tmp_path, shared):
    shutil.copy(shared / "examples" / "stress.toml", tmp_path / "case.toml")
    table, known = make_strains.readings(noise=0)
    table[:700].rename(columns=lambda name: name.replace("heel_e", "e")).to_csv(tmp_path / "readings.csv")
    result = CliRunner().invoke(
        app, ["run", str(tmp_path), "--no-report", "--set", "monitoring.concrete.permissible_tension=0.5"]
    )
    assert result.exit_code == 0
    assert "above its limit" in result.stdout
    largest = np.linalg.eigvalsh(known["heel"][:700, [[0, 3, 5], [3, 1, 4], [5, 4, 2]]]).max()
    summary = json.loads((tmp_path / "results" / "summary.json").read_text())
    assert summary["monitoring"]["groups"]["heel"]["max_s1"] == pytest.approx(largest, rel=0.01)


def reasons(results):
    return [(each["target"], each["reason"]) for each in results.summary["monitoring"]["attention"] if each["active"]]


def noticed(results, words):
    return any(words in notice for notice in results.summary["notices"])


def test_limits_hold_without_a_model_and_without_loads(tmp_path, weekly):
    table = weekly.assign(new_mm=weekly.shift_mm["2014-11-01":], pool=weekly.pool[:"2014-06-30"])
    table.loc["2014-12-01":, ["shift_mm", "new_mm"]] += 1000
    found = reasons(damwright.run(monitoring(tmp_path, table, alarms={"limits": {"*_mm": {"high": 500.0}}})))
    assert {(name, "above its limit, since 2014-12-05") for name in ("shift_mm", "new_mm")} <= {*found}
    assert ("shift_mm", "not judged since 2014-08-08: a load has no reading") in found


def test_a_lone_instrument_is_listed_when_it_falls_silent_or_leaps(tmp_path, weekly):
    silent = damwright.run(monitoring(tmp_path, weekly.assign(shift_mm=weekly.shift_mm[:"2014-06-30"])))
    assert reasons(silent) == [("shift_mm", "no reading since 2014-06-27")]
    weekly.loc["2014-12-19", "shift_mm"] += 20
    assert reasons(damwright.run(monitoring(tmp_path, weekly))) == [
        ("shift_mm", "far above its band at its last reading, on 2014-12-19")
    ]


def test_a_failed_gauge_neither_ends_a_tension_alarm_nor_goes_unlisted(tmp_path):
    times = pd.date_range("2020-02-01", periods=100, name="date")
    table = pd.DataFrame({"a": 0.0, "b": np.minimum(np.arange(100.0), 10) * 20, "c": 0.0}, times)  # pure shear
    table.loc["2020-03-01":, "b"] = np.nan
    table.to_csv(tmp_path / "readings.csv")
    group = {"layout": "rosette", "plane_stress": "y", "columns": ["a", "b", "c"], "no_stress": False}
    keys = {
        "files": ["readings.csv"],
        "concrete": {"final_modulus": 30000, "creep": [], "poisson": 0.2, "permissible_tension": 1.2},
        "groups": {"face": group | {"placed": datetime.date(2020, 1, 1)}},
    }
    assert reasons(damwright.run(case_of(tmp_path, {"monitoring": keys}))) == [
        ("face.s1", "above its limit, since 2020-02-04"),  # G is 12,500 MPa, and the shear strain twice the gauge's
        ("face", "some or all stresses unknown since 2020-02-29"),
    ]


def test_a_stored_model_takes_corrections_and_keeps_an_absent_instrument(tmp_path, weekly):
    until = {"train_until": datetime.date(2014, 6, 30)}
    table = weekly.assign(other_mm=weekly.shift_mm[:"2014-09-30"])
    whole = damwright.run(monitoring(tmp_path, table, **until))
    mistyped = table[:"2014-10-31"].copy()
    mistyped.loc["2014-10-10", "pool"] += 20
    mistyped.loc["2014-10-11", "shift_mm"] = -9999
    assert noticed(
        damwright.run(monitoring(tmp_path, mistyped, **until), tmp_path / "a", report=False), "missing-value code"
    )
    later = damwright.run(monitoring(tmp_path, weekly["2014-10-01":], stored_model="a/model.json", missing=[-9999]))
    pd.testing.assert_frame_equal(later.tables["predictions"], whole.tables["predictions"])
    assert ("other_mm", "no reading since 2014-09-26") in reasons(later)
    assert noticed(damwright.run(monitoring(tmp_path, table + 1, stored_model="a/model.json")), "differ from those")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "set train_until or stored_model"),
        ({"water_level": None, "base_elevation": None, "temperatures": []}, "set train_until or stored_model"),
        ({"train_until": datetime.date(2015, 1, 1)}, "No reading follows the training"),
        ({"train_until": datetime.date(2015, 1, 1), "steps_ahead": 3}, "No reading follows the training"),
        ({"train_until": datetime.date(2010, 8, 1)}, "shorter than a year"),
        ({"rainfall": "rain"}, "rainfall does not span"),
    ],
)
def test_a_weak_reference_is_said_to_be_so(tmp_path, weekly, keys, words):
    weekly.assign(rain=weekly.air.abs()[:"2013-12-31"]).to_csv(tmp_path / "readings.csv")
    keys = {"files": ["readings.csv"], "targets": ["shift_mm"], "water_level": "pool"} | keys
    case = case_of(tmp_path, {"monitoring": {key: value for key, value in keys.items() if value is not None}})
    assert noticed(damwright.run(case, tmp_path / "out", report=False), words)


def test_a_mistyped_training_reading_is_named(tmp_path, weekly):
    assert not noticed(damwright.run(monitoring(tmp_path, weekly)), "can hide later alarms")
    weekly.loc["2013-01-04", "shift_mm"] += 40
    assert noticed(damwright.run(monitoring(tmp_path, weekly)), "mistakes: shift_mm on 2013-01-04.")


def test_a_period_is_reported_as_it_stood_at_its_end(tmp_path, weekly):
    bump = 5 * ((weekly.index > "2014-02-01") & (weekly.index < "2014-04-01"))
    table = weekly.assign(healed_mm=weekly.shift_mm + bump, dead_mm=weekly.shift_mm[:"2014-01-31"], stuck_mm=1.0)
    table.loc["2014-07-01":, "shift_mm"] += 9
    keys = {"train_until": datetime.date(2013, 12, 31), "period": [datetime.date(2014, 6, day) for day in (1, 30)]}
    found = damwright.run(monitoring(tmp_path, table, **keys), tmp_path / "june", report=False)
    assert {each["target"] for each in found.summary["monitoring"]["attention"]} == {"dead_mm", "stuck_mm"}
    assert "healed_mm" in set(found.tables["alarms"].target)
    rows, read = found.tables["period"].set_index("target"), weekly.shift_mm.dropna()
    assert rows.readings.to_dict() == {"shift_mm": 4, "healed_mm": 4, "dead_mm": 0, "stuck_mm": 30}
    assert rows.change["shift_mm"] == pytest.approx(read[:"2014-06-30"].iloc[-1] - read[:"2014-05-31"].iloc[-1])
    assert rows.lower["shift_mm"] < rows.observed["shift_mm"] < rows.upper["shift_mm"]
    stored = damwright.open_results(tmp_path / "june")
    assert [len(each.rows) for each in opening_tables(stored.summary)][:2] == [2, 4]
    assert all(stored.plot(name) for name in stored.figures if name.endswith("dead_mm-period"))
    again = damwright.run(monitoring(tmp_path, table[:"2014-06-30"], **keys, stored_model="june/model.json"))
    pd.testing.assert_frame_equal(again.tables["period"], found.tables["period"])


@pytest.mark.parametrize(
    ("period", "trained", "words"),
    [
        ((2014, 2013), 2012, "ends before it starts"),
        ((2013, 2014), None, "Set train_until"),
        ((2013, 2014), 2014, "reaches into it"),
        ((2020, 2021), 2013, "no instrument was read in it; the last reading before it is of 2014-12"),
        ((2000, 2001), 1999, "monitoring.period: it ends before the first reading"),
    ],
)
def test_a_period_that_cannot_be_judged_is_refused(tmp_path, weekly, period, trained, words):
    keys = {"period": [datetime.date(year, 1, 1) for year in period]}
    keys |= {"train_until": datetime.date(trained, 1, 1)} if trained else {}
    with pytest.raises(damwright.InputError, match=words):
        damwright.check(monitoring(tmp_path, weekly, **keys))
