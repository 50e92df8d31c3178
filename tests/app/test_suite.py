import numpy as np
import pytest
from builders import box, case_of, linear, small_dam

import damwright
from damwright import analyses
from damwright.inverse.study import Problem, StudySettings, back_analyse

MOTIONS = {
    name: {"x": {"synthetic": {"duration": 6, "seed": seed}, "pga": pga}}
    for seed, (name, pga) in enumerate({"mild": 0.2, "=strong": 0.4, "middling": 0.3}.items())
}
MOTIONS["middling"]["cycles"] = 5


def with_suite(folder, **more):
    return case_of(folder, small_dam(cell_size=20) | {"earthquake": {"magnitude": 7.5, "suite": MOTIONS}} | more)


def test_a_suite_gives_each_motions_own_run_and_their_mean_and_envelope(tmp_path, monkeypatch):
    monkeypatch.setattr(analyses, "side_by_side", lambda *_: 2)
    case = with_suite(tmp_path)
    results = damwright.run(case, tmp_path / "out")
    alone = {
        name: damwright.run(case.changed({"earthquake": {"magnitude": 7.5} | each})) for name, each in MOTIONS.items()
    }
    settlements = [each.summary["permanent"]["max_settlement"] for each in alone.values()]
    suite = results.summary["suite"]
    assert damwright.open_results(tmp_path / "out").tables["suite"].motion.tolist() == list(MOTIONS)
    assert results.tables["suite"].max_settlement.tolist() == pytest.approx(settlements, rel=1e-3)
    assert suite["mean"]["max_settlement"] == pytest.approx(np.mean(settlements), rel=1e-3)
    assert suite["governing"] == "=strong"
    assert suite["envelope"]["max_settlement"] == results.summary["permanent"]["max_settlement"]
    fields = [each.grids["permanent"]["settlement"] for each in alone.values()]
    assert results.grids["suite"]["envelope_settlement"] == pytest.approx(np.max(fields, axis=0), abs=1e-4)
    assert "could not be drawn" not in (tmp_path / "out" / "report.html").read_text("utf-8")
    again = damwright.run(case.changed({"earthquake.suite.mild": False}), tmp_path / "out", report=False)
    assert again.summary["reused"] == ["static", "dynamic", "permanent"]


def test_one_unconverged_motion_leaves_no_mean(tmp_path):
    with pytest.raises(damwright.ConvergenceError, match="under 'mild', earthquake: after 1 passes") as caught:
        damwright.run(with_suite(tmp_path).changed({"earthquake.max_passes": 1}))
    assert not {"suite", "permanent"} & set(caught.value.results.summary)


def test_the_suites_spread_lets_the_interval_hold_a_truth_from_another_motion(tmp_path):
    def shaken(seed):
        return {"x": {"synthetic": {"duration": 6, "seed": seed}, "pga": 0.3}}

    tables = small_dam(cell_size=20) | {"earthquake": {"magnitude": 7.5} | shaken(9)}
    damwright.run(case_of(tmp_path, tables)).gauges.query("stage == 'earthquake'").to_csv(
        tmp_path / "s.csv", index=False
    )
    fit = {"observations": "s.csv", "error": 1e-4, "methods": ["least-squares"]}
    tables["back_analysis"] = fit | {"parameters": {"materials.rockfill.residual.c4": [2, 16]}}
    tables["earthquake"] = {"magnitude": 7.5, "suite": {str(seed): shaken(seed) for seed in range(5)}}
    problem = damwright.inverse_problem(case := case_of(tmp_path, tables))
    assert problem.cheap(np.array([[5.0]]))[0] == pytest.approx(problem.function(np.array([5.0]))[:10], abs=1e-9)
    found = damwright.run(case).summary["back_analysis"]
    [(low, high)], [answers] = (
        found["methods"]["least-squares"]["intervals"].values(),
        found["variant_answers"].values(),
    )
    assert 2 < low < min(answers) < max(answers) < high < 16
    assert low < 8 < high


def test_variants_widen_an_interval_to_students_prediction_interval():
    offsets = np.array([-0.2, -0.1, 0.05, 0.25])
    problem = Problem(lambda p: p, {"a": (-5, 5)}, [1.0], 1e-6, True, variants=lambda p: p + offsets[:, None])
    found = back_analyse(problem, StudySettings(methods=["least-squares"])).summary["methods"]["least-squares"]
    half = 3.1824 * offsets.std(ddof=1) * 1.25**0.5
    assert found["intervals"]["a"] == pytest.approx([1 - half, 1 + half], rel=1e-3)


@pytest.mark.parametrize(("rows", "noticed"), [(4, True), (20, False)])
def test_cells_too_tall_for_the_wavelength_are_noticed_without_solving(tmp_path, rows, noticed):
    np.savetxt(tmp_path / "a.txt", 0.1 * np.sin(2 * np.pi * 5 * np.arange(1000) * 0.005))  # 5 Hz at 100 m/s is 20 m
    tables = {
        "materials": linear(2.6 * 2 * 100**2),
        "boundary": {"fixed": ["bottom"]},
        "stages": [{"name": "a", "place": ["*"]}],
    }
    tables["earthquake"] = {"x": {"file": "a.txt", "dt": 0.005, "units": "g"}}
    notices = damwright.check(case_of(tmp_path, tables, box("quad", (4, 1, 40), (1, 1, rows)))).notices
    assert any("is 10 m and should be under 2.5 m" in notice for notice in notices) == noticed
