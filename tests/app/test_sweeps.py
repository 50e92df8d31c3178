import numpy as np
import pytest
from builders import box, case_of, linear, record, small_dam
from scipy import stats

import damwright
from damwright.fem import static
from damwright.sweeps.statistics import fragility

E, DENSITY, SETTLEMENT = "materials.all.static.E", "materials.all.density", "static.max_settlement"


def settlement(young=1e5, density=2.0):
    """Of a confined 20 m column under its own weight, with Poisson's ratio 0."""
    return density * 9.81 * 20**2 / (2 * young)


def column(folder, **sweep):
    tables = {
        "materials": linear(poisson=0.0),
        "boundary": {"fixed": ["bottom"], "rollers": ["sides"]},
        "stages": [{"name": "built", "place": ["*"], "steps": 1}],
        "gauges": {"top": [0.0, 20.0]},
        "sweep": {"workers": 1} | sweep,
    }
    return case_of(folder, tables, box("quad", (2, 1, 20), (1, 1, 4)))


def reported(case, folder):
    damwright.run(case, folder / "out")
    assert "could not be drawn" not in (folder / "out/report.html").read_text("utf-8")
    return damwright.open_results(folder / "out")


def test_one_at_a_time(tmp_path):
    vary = {"moduli": {"keys": ["materials.*.static.E"], "factors": [0.8, 1.25]}, DENSITY: {"spread": 0.1}}
    results = reported(column(tmp_path, design="one-at-a-time", vary=vary), tmp_path)
    expected = [settlement(8e4), settlement(1.25e5), settlement(density=1.804), settlement(density=2.196)]
    assert results.tables["sweep"][SETTLEMENT].tolist() == pytest.approx(expected, rel=1e-3)
    assert results.summary["sweep"]["figures"][SETTLEMENT]["base"] == pytest.approx(settlement(), rel=1e-3)
    assert "sweep-tornado" in results.figures


def test_a_grid_is_the_same_in_parallel_and_its_runs_are_kept(tmp_path):
    case = column(tmp_path, vary={E: [1e5, 2e5], DENSITY: [1.0, 2.0, 3.0]}, workers=2)
    table = damwright.run(case, tmp_path / "out", report=False).tables["sweep"]
    assert table[SETTLEMENT].tolist() == pytest.approx(settlement(table[E], table[DENSITY]).tolist(), rel=1e-3)
    assert table["gauges.top.built.settlement"].tolist() == pytest.approx(table[SETTLEMENT].tolist())
    more = case.changed({"sweep.vary": {DENSITY: [3.0, 4.0], E: [2e5, 1e5]}, "sweep.workers": 1})
    found = damwright.run(more, tmp_path / "out", report=False).summary["sweep"]
    assert (found["runs"], found["resumed_runs"]) == (4, 2)


def test_the_chance_of_breaking_a_limit_is_that_of_the_distribution(tmp_path):
    case = column(tmp_path, vary={E: {"spread": "30%"}}, samples=60, limits={SETTLEMENT: {"max": settlement(8e4)}})
    limit = reported(case, tmp_path).summary["sweep"]["limits"][SETTLEMENT]
    assert limit["chance"] == pytest.approx(stats.lognorm(np.sqrt(np.log(1.09))).cdf(0.8), abs=1 / 60)


def test_any_key_can_vary_and_text_stays_text(tmp_path):
    vary = {
        "title": ["=1+1"],
        "stages.built.steps": [1, 2],
        "materials.all.static": [linear(5e4, 0.0)["all"]["static"]],
    }
    table = reported(column(tmp_path, vary=vary), tmp_path).tables["sweep"]
    assert table[SETTLEMENT].tolist() == pytest.approx([settlement(5e4)] * 2, rel=1e-3)
    assert table.title.tolist() == ['"=1+1"'] * 2


def test_a_dam_that_does_not_stand_breaks_every_limit(tmp_path):
    tables = small_dam(cell_size=20, lifts=3)
    del tables["earthquake"]
    tables["static"] = {"max_iterations": 60}
    vary = {"materials.rockfill.static.phi0": [6.0, 55.0]}
    tables["sweep"] = {"vary": vary, "limits": {SETTLEMENT: {"max": 100}}, "workers": 1}
    results = reported(case := case_of(tmp_path, tables), tmp_path)
    assert results.tables["sweep"].status.tolist() == ["unconverged", "complete"]
    assert np.isnan(results.tables["sweep"][SETTLEMENT][0])
    assert results.summary["sweep"]["limits"][SETTLEMENT]["chance"] == 0.5
    with pytest.raises(damwright.ConvergenceError, match="every run failed"):
        damwright.run(case.changed({"sweep.vary": {"materials.rockfill.static.phi0": [6.0]}}), tmp_path / "out")


def test_a_suite_under_several_intensities_gives_each_motions_own_run(tmp_path, monkeypatch):
    suite = {name: {"x": {"synthetic": {"duration": 4, "seed": seed}, "pga": 0.2}} for seed, name in enumerate("ab")}
    tables = small_dam(cell_size=20, lifts=3) | {"earthquake": {"magnitude": 7.0, "suite": suite}}
    key = "permanent.max_settlement"
    alone = damwright.run(case_of(tmp_path, tables | {"earthquake": {"magnitude": 7.0} | suite["b"]}), tmp_path / "out")
    vary = {"pga": {"keys": ["earthquake.suite.*.x.pga"], "values": [0.05, 0.2, 0.5]}}
    tables["sweep"] = {
        "vary": vary,
        "limits": {key: {"max": 0.99 * alone.summary["permanent"]["max_settlement"]}},
        "workers": 1,
    }
    monkeypatch.setattr(static, "advance", lambda *_: pytest.fail("the static stages are stored"))
    results = reported(case_of(tmp_path, tables), tmp_path)
    table = results.tables["sweep"].set_index(["pga", "motion"])
    assert table[key][0.2, "b"] == pytest.approx(alone.summary["permanent"]["max_settlement"], rel=1e-3)
    weak, middle, strong = (each["chance"] for each in results.summary["sweep"]["limits"][key]["by"]["pga"])
    assert (weak, strong) == (0, 1)
    assert middle >= 0.5


def test_a_changed_record_is_run_again(tmp_path):
    wave = np.sin(np.arange(300) / 8) * np.hanning(300)
    record(tmp_path / "other.txt", 0.1 * wave, 0.01)
    shaking = {"x": record(tmp_path / "first.txt", 0.1 * wave, 0.01)}
    case = column(tmp_path, vary={"earthquake.x.file": ["other.txt"]}).changed(
        {"earthquake": shaking, "boundary.rollers": False}
    )
    before = damwright.run(case, tmp_path / "out", report=False)
    record(tmp_path / "other.txt", 0.2 * wave, 0.01)
    after = damwright.run(case, tmp_path / "out", report=False)
    peaks = [each.tables["sweep"]["dynamic.max_acceleration_x"][0] for each in (before, after)]
    assert peaks[1] == pytest.approx(2 * peaks[0], rel=1e-3)
    assert before.summary["inputs"]["other.txt"] != after.summary["inputs"]["other.txt"]


def test_a_fragility_curve_comes_back_from_its_own_samples():
    random = np.random.default_rng(0)
    intensity = np.repeat([0.1, 0.2, 0.3, 0.45, 0.7], 4000)
    broken = intensity > stats.lognorm(0.4, scale=0.3).rvs(len(intensity), random)
    assert fragility(intensity, broken) == pytest.approx((0.3, 0.4), rel=0.04)
    assert fragility(intensity, intensity > 0.25) is None


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({}, "nothing varies"),
        ({"vary": {E: {"values": [1e5], "spread": 1}}}, "just one way"),
        ({"vary": {"materials.all.static.Ee": [1e5]}}, "sweep.vary.materials.all.static.Ee: .*Did you mean 'E'"),
        ({"vary": {"materials.*.static.K": {"factors": [2]}}}, "no number"),
        ({"vary": {E: [1e5, -1]}}, "at -1"),
        ({"vary": {DENSITY: {"spread": 3}}}, "at -3.88"),
        ({"vary": {"stages.built.steps": {"range": [1, 5]}}}, "whole numbers"),
        ({"vary": {E: [1e5], "again": {"keys": [E], "factors": [2]}}}, "sets materials.all.static.E too"),
        ({"vary": {"status": {"keys": [E], "factors": [2]}}}, "another column"),
        ({"vary": {E: list(range(1, 101)), DENSITY: {"range": [1, 2]}}, "samples": 51}, "5,100 runs"),
        ({"vary": {E: [1e5]}, "limits": {"static.settlement": {"max": 1}}}, "Did you mean 'static.max_settlement'"),
        ({"vary": {E: [1e5]}, "limits": {"permanent.max_settlement": {"max": 1}}}, "no such figure"),
        ({"vary": {E: [1e5]}, "limits": {"gauges.top.built.z": {"max": 1}}}, "no such figure"),
        ({"posterior": True}, "no posterior"),
    ],
)
def test_bad_sweeps_are_refused_before_any_solving(tmp_path, monkeypatch, sweep, message):
    monkeypatch.setattr(static, "advance", lambda *_: pytest.fail("nothing should be solved"))
    with pytest.raises(damwright.InputError, match=message):
        damwright.run(column(tmp_path, **sweep))
