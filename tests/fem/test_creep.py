import datetime

import numpy as np
import pytest
from builders import case_of

import damwright
from damwright.analyses import analyse
from damwright.forecast import _yet_to_come
from damwright.histories import histories
from damwright.inputs.errors import InputError
from damwright.model import build
from damwright.store import Store
from damwright.verification.models import AT_ONCE, lattice, solve

DAY = datetime.date(2020, 1, 1)
LAW = {"model": "merchant", "strain_units": "fraction", "alpha": 0.005, "b": 0.001, "d": 0.0}
GRAVEL = {"model": "duncan-chang-eb", "K": 1100, "n": 0.35, "Rf": 0.8, "Kb": 600, "m": 0.1, "Kur": 2400, "phi0": 50}
SHAPE = {"crest_elevation": 40.0, "base_elevation": 0.0, "crest_width": 8.0, "cell_size": 10.0}


def after(days):
    return DAY + datetime.timedelta(days)


def dam(folder, changes=None):
    (folder / "case.toml").touch()
    tables = {
        "dam": {"type": "homogeneous", "upstream_slope": 1.6, "downstream_slope": 1.6, **SHAPE},
        "materials": {"rockfill": {"density": 2.2, "static": GRAVEL, "creep": LAW | {"d": 0.003}}},
        "stages": [
            {"name": "fill", "start": DAY, "date": after(200), "fill_to": 40.0, "lifts": 4},
            {"name": "wait", "date": after(900)},
        ],
        "gauges": {"mid": [0.0, 15.0], "crest": {"at": [0.0, 40.0], "installed": "fill"}},
    }
    return damwright.load(folder, tables).changed(changes or {})


def test_a_history_follows_the_closed_form_through_a_pause_and_a_wait(tmp_path):
    squeeze = {"pressures": {"top": 300.0, "sides": 300.0}}
    tables = {
        "materials": {"1": {"density": 0.0, "static": {"model": "linear", "E": 1e5, "poisson": 0.3}, "creep": LAW}},
        "boundary": {"rollers": ["bottom", "xmin", "ymin"]},
        "stages": [
            AT_ONCE | squeeze | {"date": DAY},
            squeeze | {"name": "same", "start": after(100), "date": after(130)},
            {"name": "wait", "date": after(2000)},
        ],
        "gauges": {"corner": {"at": [1.0, 1.0, 1.0], "installed": AT_ONCE["name"]}},
    }
    rows = solve(tmp_path, *lattice(*[[0.0, 1.0]] * 3), tables).tables["gauge-history"].query("component == 'z'")
    days, final = np.array([(datetime.date.fromisoformat(d) - DAY).days for d in rows.date]), 0.001 * 300 / 101.325 / 3
    assert (days[0], days[-1], len(days)) == (0, 2000, 34)
    assert rows.value.to_numpy() == pytest.approx(final * np.expm1(-0.005 * days), abs=2e-4 * final)


def test_dated_readings_do_not_depend_on_the_time_step(tmp_path):
    found = []
    for steps in (20, 100):
        model = build(dam(tmp_path, {"stages.1.steps": steps}))
        read = histories(model, analyse(model, Store()).states)
        assert (read["mid"].dates[0], read["crest"].dates[0]) == (after(100), after(200))
        found.append([read["crest"].on(after(days))[1] for days in (200, 230, 333, 777, 900)])
    assert found[0][0] == 0
    assert (np.diff(found[0]) < 0).all()
    assert found[0] == pytest.approx(found[1], rel=0.005)


def test_a_sudden_load_does_not_reach_back_in_time(tmp_path):
    stages = dam(tmp_path).document["stages"]
    found = []
    for more in ([], [{"name": "flood", "date": after(900), "reservoir": 38.0}]):
        model = build(dam(tmp_path, {"stages": stages + more}))
        history = histories(model, analyse(model, Store()).states)["mid"]
        found.append([history.on(after(days))[0] for days in (890, 900)])
    assert found[0][0] == found[1][0]
    assert found[1][1] > found[0][1] + 0.001
    assert history.dates[-2:] == [after(899), after(900)]


@pytest.mark.parametrize("days", [100, 130, 200, 333, 900])
def test_a_gauge_installed_on_a_date_reads_what_has_happened_since(tmp_path, days):
    (tmp_path / "gauges.csv").write_text(f"gauge,x,z,installed\nfiled,0,15,{after(days):%d %b %Y}\nbare,0,15,\n")
    late = {"at": [0.0, 15.0], "installed": after(days)}
    model = build(dam(tmp_path, {"gauges.late": late, "gauges.file": str(tmp_path / "gauges.csv")}))
    states = analyse(model, Store()).states
    read, gauges = histories(model, states), {gauge.name: gauge for gauge in model.gauges}
    for name in ("late", "filed"):
        assert read[name].dates[0] == after(days)
        for date in read[name].dates:
            assert read[name].on(date) == pytest.approx(read["mid"].on(date) - read["mid"].on(after(days)), abs=1e-12)
        at_ends = dict(gauges[name].readings(model.tables.stages, states))
        assert list(at_ends) == ["fill", "wait"][days > 200 :]
        assert at_ends["wait"] == pytest.approx(read[name].on(after(900)), abs=1e-12)
    assert ("late" in histories(model, states[:1])) == (days <= 200)


def test_a_date_within_a_gauges_lift_is_as_none_and_a_bad_one_names_its_line(tmp_path):
    gauge = build(dam(tmp_path, {"gauges.crest.installed": after(170)})).gauges[1]
    assert (gauge.name, gauge.spec.installed, gauge.date) == ("crest", None, None)
    (tmp_path / "gauges.csv").write_text("gauge,x,z,installed\na,0,15,fill\nb,0,15,2021/3/4\nc,0,15,03/04/2021\n")
    with pytest.raises(InputError, match=r"gauges\.csv.*line 4.*day/month"):
        build(dam(tmp_path, {"gauges.file": str(tmp_path / "gauges.csv")}))


def test_a_law_of_no_creep_changes_nothing(tmp_path):
    none, zero = (dam(tmp_path, {"materials.rockfill.creep": law}) for law in (False, LAW | {"b": 0.0}))
    assert damwright.run(zero).gauges.value.tolist() == damwright.run(none).gauges.value.tolist()


@pytest.mark.parametrize(
    "change",
    [{"materials.rockfill.creep.b": 0.002}, {"stages.1.date": after(400)}, {"gauges.mid": [0.0, 25.0]}],
    ids=["law", "date", "gauge"],
)
def test_stored_steps_follow_their_inputs(tmp_path, change):
    def history(case, out=None):
        return damwright.run(case, out, report=False).tables["gauge-history"]

    before, changed = history(dam(tmp_path), tmp_path / "out"), dam(tmp_path, change)
    assert not history(changed).equals(before)
    assert history(changed, tmp_path / "out").equals(history(changed))


def test_a_logs_pause_is_kept(tmp_path):
    (tmp_path / "log.csv").write_text("date,fill (m)\n2020-01-01,0\n2020-03-01,20\n2021-03-01,20\n2021-05-01,40\n")
    stages = [{"name": "fill", "log": {"file": str(tmp_path / "log.csv"), "fill": "fill", "lift_height": 10.0}}]
    lifts = [step for step in build(dam(tmp_path, {"stages": stages})).steps if step.placing.any()]
    assert [step.day - DAY.toordinal() for step in lifts] == [30, 60, 455.5, 486]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stages": [{"name": "fill", "fill_to": 40.0}]}, "needs the date of every stage"),
        ({"materials.rockfill.creep.d": 0.3}, "strain_units"),
        ({"materials.rockfill.creep": {"model": "merchant", "alpha": 0.1, "b": 0.0, "d": 0.0}}, "strain_units"),
        ({"materials.rockfill.static": {"model": "linear", "E": 1e5, "poisson": 0.3}}, "needs a stress level"),
        ({"gauges.crest.installed": after(100)}, "starts only on 2020-05-30"),
        ({"gauges.crest.installed": after(901)}, "after the last stage"),
        ({"gauges.crest.installed": "03/04/2021"}, "day/month or month/day"),
        ({"gauges.crest.installed": "2021-02-30"}, "not a day"),
        ({"gauges.crest.installed": after(300), "materials.rockfill.creep": False}, "needs a `creep` law"),
        ({"stages.1.start": after(100)}, "starts before"),
        ({"stages.0.start": after(300)}, "on or after"),
    ],
)
def test_bad_creep_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        build(dam(tmp_path, change))


def test_the_final_settlement_keeps_the_water_in_the_fill(tmp_path):
    """With nothing left to creep, nothing moves."""
    fill = dict(zones=["*"], density=2.0, saturated_density=2.2, permeability=1e-4, creep=LAW | {"b": 0.0})
    tables = {
        "dam": SHAPE | dict(type="homogeneous", upstream_slope=2, downstream_slope=2),
        "materials": {"fill": fill | {"static": dict(model="linear", E=1e5, poisson=0.3)}},
        "stages": [dict(name="fill", date=DAY, fill_to=40, lifts=2, reservoir=35, steps=1)],
        "gauges": {"middle": [0, 20]},
    }
    model = build(case_of(tmp_path, tables))
    assert _yet_to_come(model, analyse(model, Store(None)).states[-1]) == pytest.approx([0], abs=1e-9)
