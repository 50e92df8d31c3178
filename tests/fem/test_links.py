import numpy as np
import pytest
from builders import case_of, small_dam

import damwright
from damwright.fem import factorization, threads
from damwright.verification.slabs import block

STOP = {"opening_stiffness": 175, "shear_stiffness": 608}
BEDDING = {"between": ["rockfill", "slab"], "K1": 4800, "n": 0.56, "Rf": 0.74, "delta": 36.6}


def jointed(three_d=False, **options):
    joints = {"perimeter": STOP} | ({"vertical": STOP | {"spacing": 15}} if three_d else {})
    return small_dam(three_d, **options) | {"interfaces": {"bedding": BEDDING}, "joints": joints}


def staged(tables):
    tables["joints"]["construction"] = {"opening_stiffness": 5e4, "shear_stiffness": 5e4, "friction": 35}
    tables["stages"][:2] = [
        {"name": "low", "fill_to": 30, "lifts": 3, "slab_to": 30},
        {"name": "fill", "fill_to": 60, "lifts": 3},
        {"name": "slab", "slab_to": 60},
    ]
    return tables


def assert_balanced(results):
    for stage in results.summary["static"]["stages"].values():
        assert stage["reaction"] == pytest.approx(-np.array(stage["load"]), abs=1e-6 * stage["weight"])
    static = results.tables["contacts"].dropna(subset="pressure")
    assert static.opening.min() > -1e-3
    bedding = static.query("link == 'bedding'")
    assert (bedding.shear_stress <= bedding.pressure * np.tan(np.radians(36.6)) * 1.01 + 0.5).all()


@pytest.fixture(scope="module")
def valley(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jointed")
    case = case_of(
        folder,
        staged(jointed(three_d=True, cell_size=15)) | {"limits": {"joint_opening": 1e-3, "slab_deflection": 5.0}},
    )
    return case, damwright.run(case, folder / "out")


def test_a_jointed_slab_is_balanced_pressed_in_the_middle_and_stretched_at_the_banks(valley):
    results = valley[1]
    assert_balanced(results)
    wet = results.tables["contacts"].query("stage == 'impound' and z < 45")
    assert wet.query("link == 'vertical' and abs(y) < 10 and z > 15").opening.max() < 0
    assert wet.query("link == 'perimeter'").opening.median() > 0
    inner = wet.query("link == 'bedding' and z > 5 and z != 30 and abs(y) < 20")  # off the joints, which are hinges
    assert inner.pressure.to_numpy() == pytest.approx(9.81 * (53 - inner.z) + 8, rel=0.15)  # water and weight


def test_limits_are_judged_and_the_report_is_whole(valley):
    case, results = valley
    opening = results.summary["slab"]["perimeter_joint_opening"]
    rows = results.tables["contacts"].query("link == 'perimeter'").dropna(subset="pressure")
    assert (opening["static"]["value"], opening["static"]["exceeded"]) == (rows.opening.max(), True)
    assert not results.summary["slab"]["slab_deflection"]["permanent"]["exceeded"]
    page = (case.path.parent / "out" / "report.html").read_text("utf-8")
    assert "OVER ITS LIMIT: perimeter joint opening" in page
    assert "which the shaking would change" in page
    assert "could not be drawn" not in page


def test_the_reduced_solver_follows_the_direct_one_through_the_links(valley):
    case, reduced = valley
    direct = damwright.run(case.changed({"earthquake.solver": "direct"}))
    assert reduced.grids["seismic"]["peak_shear_strain"] == pytest.approx(
        direct.grids["seismic"]["peak_shear_strain"], rel=0.01
    )
    for name, entry in direct.summary["slab"].items():
        if "shaking" in entry:
            assert reduced.summary["slab"][name]["shaking"]["value"] == pytest.approx(
                entry["shaking"]["value"], rel=0.01, abs=1e-5
            )


def test_the_quick_back_analysis_is_the_full_one(valley, tmp_path):
    case, results = valley
    results.gauges.query("stage == 'earthquake'").to_csv(tmp_path / "s.csv", index=False)
    fit = {
        "observations": str(tmp_path / "s.csv"),
        "error": 0.01,
        "parameters": {"materials.rockfill.residual.c5": [0.5, 1.3]},
    }
    problem = damwright.inverse_problem(case.changed({"back_analysis": fit}), case.path.parent / "out")
    assert problem.cheap(np.array([[0.6]]))[0] == pytest.approx(problem.function(np.array([0.6]))[:15], abs=1e-8)


def test_a_slab_is_cast_on_the_fill_as_it_has_deformed(tmp_path):
    tables = staged(jointed())
    del tables["earthquake"]
    results = damwright.run(case_of(tmp_path, tables))
    assert_balanced(results)
    moved = results.tables["contacts"].query("link == 'bedding' and stage == 'slab'")
    assert moved.query("z > 31").settlement.abs().max() < 1e-3 < moved.query("z < 29").settlement.abs().max()


@pytest.mark.parametrize("three_d", [False, True])
@pytest.mark.parametrize(("between", "sign"), [(["rockfill", "slab"], -1), (["*", "slab"], -1), (["slab", "*"], 1)])
def test_fill_that_is_raised_slips_down_under_the_slab(tmp_path, three_d, between, sign):
    tables = staged(jointed(three_d, cell_size=30))
    del tables["earthquake"], tables["joints"]["construction"]
    tables |= {"stages": tables["stages"][:2], "interfaces": {"bedding": BEDDING | {"between": between}}}
    rows = damwright.run(case_of(tmp_path, tables)).tables["contacts"].query("link == 'bedding' and stage == 'fill'")
    assert sign * rows.settlement.mean() > 5e-3


def test_a_soft_core_slips_down_on_both_its_sides(tmp_path):
    tables = small_dam()
    del tables["earthquake"]
    tables["dam"]["zones"] = {"core": [[-10, 0], [10, 0], [3, 60], [-3, 60]]}
    fill = tables["materials"]["rockfill"]
    tables["materials"]["core"] = fill | {"static": fill["static"] | {"K": 400, "Kb": 300}}
    tables["interfaces"] = {"sides": BEDDING | {"between": ["rockfill", "core"]}}
    rows = damwright.run(case_of(tmp_path, tables)).tables["contacts"].query("stage == 'fill' and 5 < z < 45")
    assert rows.x.min() < 0 < rows.x.max()
    assert rows.settlement.min() > 0


def test_every_motion_of_a_suite_is_judged_against_the_limits(tmp_path):
    motions = {
        name: {"x": {"synthetic": {"duration": 3}, "pga": pga}} for name, pga in (("weak", 0.2), ("strong", 0.3))
    }
    tables = jointed() | {"earthquake": {"magnitude": 7.5, "suite": motions}, "limits": {"slab_compression": 1500}}
    notices = damwright.run(case_of(tmp_path, tables)).summary["notices"]
    assert any(each.startswith("OVER ITS LIMIT: slab compression") and "under 'weak'" in each for each in notices)


def test_a_log_that_starts_at_low_water_is_refined(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(
        "date,fill (m),slab (m),pool (m)\n"
        "2001-01-01,0,,-3\n2002-01-01,60,,-2\n2002-02-01,60,60,-2\n2002-08-01,60,60,50\n"
    )
    stages = [{"name": "log", "log": {"file": str(log), "fill": "fill", "slab": "slab", "pool": "pool"}}]
    tables = jointed() | {"stages": stages, "refinement": {}}
    del tables["earthquake"]
    figures = damwright.run(case_of(tmp_path, tables)).summary["refinement"]["figures"]
    assert 0 < abs(figures["last stage, settlement"]["change"]) < 0.05


@pytest.mark.parametrize("three_d", [False, True])
def test_joints_in_a_bonded_slab_are_refused(tmp_path, three_d):
    with pytest.raises(damwright.InputError, match="the joint cannot move"):
        damwright.check(case_of(tmp_path, jointed(three_d) | {"interfaces": {}}))


def test_very_stiff_links_give_the_bonded_slab(tmp_path):
    glue = BEDDING | {"K1": 1e7, "n": 0, "Rf": 0, "c": 1e6, "normal_stiffness": 1e9}
    bonded = damwright.run(case_of(tmp_path, small_dam()))
    glued = damwright.run(case_of(tmp_path, small_dam() | {"interfaces": {"glue": glue}}))
    assert glued.gauges.value.to_numpy() == pytest.approx(bonded.gauges.value.to_numpy(), abs=2e-4)
    assert glued.summary["slab"]["slab_compression_along_slope"]["shaking"]["value"] == pytest.approx(
        bonded.summary["slab"]["slab_compression_along_slope"]["shaking"]["value"], rel=0.02
    )


def test_after_the_earthquake_the_slab_carries_no_more_than_friction_can_give_it(tmp_path):
    """With no water, a section's slope force is at most the weight and the friction above it."""
    tables = jointed()
    results = damwright.run(case_of(tmp_path, tables | {"stages": tables["stages"][:2]}))
    slope = np.arctan(1 / 1.4)
    most = 2.4 * 9.81 * 60 / np.sin(slope) * (np.sin(slope) + np.cos(slope) * np.tan(np.radians(36.6)))
    assert 0.3 * most < results.summary["slab"]["slab_compression_along_slope"]["permanent"]["value"] < most


def test_settlements_move_little_when_the_cells_are_halved(tmp_path):
    coarse, fine = (damwright.run(case_of(tmp_path, jointed(cell_size=size, lifts=12))).summary for size in (5.0, 2.5))
    for analysis in ("static", "permanent"):
        assert fine[analysis]["max_settlement"] == pytest.approx(coarse[analysis]["max_settlement"], rel=0.05)


def test_a_block_pushed_past_its_strength_does_not_converge(tmp_path):
    stages = [{"name": "a", "pressures": {"top": 100.0}}, {"name": "b", "pressures": {"xmin": 6000.0}}]
    with pytest.raises(damwright.ConvergenceError, match="'bed' cannot carry its load"):
        block(tmp_path, 1.0, 0.01, {"K1": 4800, "n": 0.5, "Rf": 0.7, "delta": 30}, stages)


@pytest.mark.parametrize("ground", ["foundation", "wall"])
def test_joints_fit_other_ground(tmp_path, ground):
    tables = jointed(three_d=True, cell_size=20, lifts=3)
    del tables["earthquake"]
    if ground == "foundation":
        tables["dam"]["foundation"] = {"depth": 20, "extent": 20}
        tables["materials"]["foundation"] = tables["materials"]["slab"] | {"zones": ["foundation"]}
    else:
        tables["dam"]["valley"] = [[-50, 60], [-50, 0], [25, 0], [80, 60]]
    results = damwright.run(case_of(tmp_path, tables))
    assert_balanced(results)
    assert results.summary["slab"]["perimeter_joint_opening"]["static"]["value"] > 5e-4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"joints.vertical": STOP | {"spacing": 10}}, "a 2D model has no vertical joints"),
        ({"joints.construction": STOP}, "joints.construction: there is no such joint"),
        ({"joints.construction": STOP | {"at": [70.0]}}, "70 is outside the slab"),
        ({"interfaces.bedding.between": ["slab", "slab"]}, "these zones share no face"),
        ({"interfaces.again": BEDDING}, "has some of the same faces"),
    ],
)
def test_links_that_cannot_be_made_are_refused(tmp_path, changes, message):
    with pytest.raises(damwright.InputError, match=message):
        damwright.check(case_of(tmp_path, jointed()).changed(changes))


def test_the_economies_of_a_large_model_change_nothing(tmp_path, monkeypatch):
    case = case_of(tmp_path, jointed(three_d=True, cell_size=25, lifts=3))
    plain = damwright.run(case)
    monkeypatch.setattr(factorization, "_SOLVES_PER_ROW", 1.0)
    monkeypatch.setattr(threads, "_LARGE", 0)
    monkeypatch.setattr(threads, "cores", lambda: 2)
    found = damwright.run(case)
    for grid, share in (("static-03-impound", 1e-4), ("permanent", 1e-2)):
        ours, expected = (each.grids[grid]["displacement"] for each in (found, plain))
        assert 0 < np.abs(ours - expected).max() < share * np.abs(expected).max()
