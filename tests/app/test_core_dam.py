import numpy as np
import pytest
from builders import KINDS, ROCKFILL, box, case_of, linear

import damwright
from damwright.headlines.opening import opening_tables
from damwright.meshes.columns import overburden
from damwright.meshes.generator import generate
from damwright.meshes.geometry import Dam

G = 9.81
SECTION = dict(type="core", crest_elevation=60, base_elevation=0, crest_width=10, upstream_slope=2, downstream_slope=2)
SECTION |= dict(cell_size=10, core=dict(top_width=6, upstream_slope=0.25, downstream_slope=0.25))
FILL, IMPOUND = dict(name="fill", fill_to=60, lifts=6), dict(name="impound", reservoir=50, steps=1)


def soil(zone, young, permeability, poisson=0.3):
    return linear(young, poisson)["all"] | dict(zones=[zone], saturated_density=2.2, permeability=permeability)


def core_dam(stages=(FILL, IMPOUND), young=3e4, **dam):
    materials = {"core": soil("core", young, 1e-8), "shell": soil("shell*", 1e5, 1e-3)}
    return {"dam": SECTION | dam, "materials": materials, "stages": list(stages)}


@pytest.mark.parametrize("kind", KINDS)
def test_overburden_of_layers_in_any_cells(kind):
    mesh = box(kind, cells=(3, 3, 4))
    points = np.vstack(
        [mesh.centroids, np.random.default_rng(0).uniform(0, mesh.points.max(axis=0), (30, mesh.dimension))]
    )
    weight, top = overburden(mesh, np.where(mesh.centroids[:, -1] < 1, 25.0, 18.0), points)
    assert weight == pytest.approx(18 * (4 - points[:, -1]) + 7 * (1 - points[:, -1]).clip(min=0))
    assert top == pytest.approx(4)


@pytest.mark.parametrize("valley", [None, [[-70, 60], [-10, 0], [10, 0], [70, 60]]])
def test_overburden_follows_a_slope_and_a_leaning_core(valley):
    core = dict(top_width=6, upstream_slope=1.0, downstream_slope=-0.5)
    mesh = generate(Dam(**SECTION | dict(core=core, valley=valley, cell_size=20)))
    inside = mesh.cells_in(["core"])
    x, z = mesh.centroids[inside][:, [0, -1]].T
    ground, roof = (62.5 + x / 2).clip(max=60), (63 + x).clip(max=60)
    weight, _ = overburden(mesh, np.where(inside, 19.0, 22.0), mesh.centroids[inside])
    assert weight == pytest.approx(19 * (roof - z) + 22 * (ground - roof), abs=1e-3)


def test_a_confined_block_has_no_arching_and_its_stress_at_rest(tmp_path):
    """Between rollers, s3 is v / (1 - v) of the weight above; the pool's pressure is at the block's own height."""
    tables = core_dam([FILL, IMPOUND | dict(reservoir=60)], 1e5, upstream_slope=0, downstream_slope=0)
    tables["dam"]["core"] = dict(top_width=6, upstream_slope=0, downstream_slope=0)
    tables["boundary"] = dict(rollers=["upstream", "downstream"])
    results = damwright.run(case_of(tmp_path, tables))
    core, profile = results.summary["core"], results.tables["core-profile"]
    assert core["arching"]["ratio"] == pytest.approx(1)
    assert profile["column_weight"].to_numpy() == pytest.approx(2 * G * (60 - profile["z"]), rel=1e-3)
    assert core["first_filling"]["ratio"] == pytest.approx(2 * 0.3 / 0.7)
    assert any("HYDRAULIC FRACTURE is possible in a rapid" in notice for notice in results.summary["notices"])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("core")
    damwright.run(case_of(folder, core_dam()), folder / "out", report=False)
    return damwright.open_results(folder / "out")


def test_a_softer_core_hangs_more_on_its_shells(plain, tmp_path):
    stiff = damwright.run(case_of(tmp_path, core_dam([FILL], young=3e5))).summary["core"]
    assert plain.summary["core"]["arching"]["ratio"] < 0.7 < 0.9 < stiff["arching"]["ratio"]
    assert "first_filling" not in stiff


def test_the_upstream_shell_is_hydrostatic_and_the_core_takes_the_head(plain):
    grid = plain.stage("impound")
    x, _, z = grid.points.T
    shell = (x < -20) & (z <= 40)
    assert grid["total_head"][shell] == pytest.approx(50, abs=0.02)
    assert grid["pore_pressure"][shell] == pytest.approx(G * (50 - z[shell]), abs=0.3)
    line = plain.tables["phreatic-line"]
    assert line["z"][line["x"] < -10].to_numpy() == pytest.approx(50, abs=0.05)
    found = plain.summary["seepage"]["stages"]["impound"]
    assert (
        1e-8 * 50**2 / 2 / 36 < found["flow"] < 1e-8 * 50**2 / 2 / 11
    )  # walls as thick as its base, and as at the pool
    assert found["materials"]["core"]["max_gradient"] > 50 / 36
    assert list(plain.summary["seepage"]["stages"]) == ["impound"]


def test_steady_stress_is_effective_stress_plus_pore_pressure(plain):
    grid, face = plain.stage("impound").point_data_to_cell_data(pass_point_data=True), plain.tables["core-face"]
    face = face[face["z"] < 40]
    cells = grid.find_containing_cell(np.column_stack([face["x"], 0 * face["x"], face["z"]]))
    total = plain.stage("impound")["s3"][cells] + grid.cell_data["pore_pressure"][cells]
    assert face["s3_steady_seepage"].to_numpy() == pytest.approx(total, rel=0.02)


def test_a_pool_that_rises_with_the_fill_lends_the_core_no_stress(plain, tmp_path):
    stages = [dict(name="half", fill_to=30, lifts=3, reservoir=10), FILL | dict(lifts=3, reservoir=50)]
    found, after = damwright.run(case_of(tmp_path, core_dam(stages))).summary["core"], plain.summary["core"]
    assert found["without_reservoir"]
    for check in ("arching", "first_filling"):
        assert found[check]["ratio"] == pytest.approx(after[check]["ratio"], rel=1e-6)


def test_an_early_pool_meets_the_stress_of_its_own_time(tmp_path):
    stages = [dict(name="half", fill_to=30, lifts=3, reservoir=30), FILL | dict(lifts=3)]
    assert damwright.run(case_of(tmp_path, core_dam(stages))).summary["core"]["first_filling"]["stage"] == "half"


@pytest.mark.parametrize("foundation", [None, dict(depth=20, extent=20)])
def test_in_a_valley_the_section_is_the_deepest_and_the_face_is_upstream(tmp_path, foundation):
    valley = [[-50, 60], [10, 0], [30, 0], [90, 60]]
    tables = core_dam([FILL | dict(lifts=3), IMPOUND], valley=valley, cell_size=30)
    if foundation:
        tables["dam"]["foundation"] = foundation
        tables["materials"]["rock"] = linear(1e7)["all"] | {"zones": ["foundation"]}
    results = damwright.run(case_of(tmp_path, tables))
    assert 10 <= results.summary["core"]["y"] <= 30
    assert results.tables["core-profile"]["z"].to_numpy() == pytest.approx([10, 30, 50], abs=3)
    assert (results.tables["core-face"]["x"] < 0).all()
    assert results.plot("core-face").axes


def test_tables_and_figures_say_which_stress_they_show(plain):
    text = [f"{table.title} {table.rows}" for table in opening_tables(plain.summary)]
    assert "effective compression" in text[0]
    assert any("total stress" in each and "first filling" in each and "steady" in each for each in text)
    assert "Minor effective stress" in plain.plot("s3").axes[0].get_title("left")
    assert "Total head" in plain.plot("seepage-02-impound").axes[0].get_title("left")
    assert plain.plot("core-profile").axes[0].lines[0].get_xdata().min() < 0.7


@pytest.mark.parametrize("kind", ["quad", "tetra"])
def test_own_mesh_has_seepage_with_no_core(tmp_path, kind):
    """A block with the same level on both sides holds still water."""
    tables = dict(materials={"all": soil("*", 1e5, 1e-5)}, seepage=dict(tailwater=2.5))
    tables |= dict(boundary=dict(fixed=["bottom"]), stages=[dict(name="place", place=["*"])])
    results = damwright.run(case_of(tmp_path, tables, box(kind, cells=(2, 2, 4))))
    line = results.tables["phreatic-line"]
    assert line["z"].to_numpy() == pytest.approx(2.5, abs=1e-3)
    assert (line["x"].iloc[0], line["x"].iloc[-1], line["line"].max()) == pytest.approx((0, 2, 1), abs=1e-5)
    assert "core" not in results.summary
    assert results.plot("seepage-01-place").axes


def test_a_zone_named_core_is_checked_without_seepage(tmp_path):
    dam = SECTION | dict(type="homogeneous", core=None, zones={"core": [[-5, -1], [5, -1], [5, 61], [-5, 61]]})
    tables = dict(dam={key: value for key, value in dam.items() if value is not None}, materials=linear())
    summary = damwright.run(case_of(tmp_path, tables | dict(stages=[FILL, IMPOUND]))).summary
    assert "seepage" not in summary
    assert summary["core"]["steady_seepage"]["ratio"] > summary["core"]["first_filling"]["ratio"] > 0


def test_a_pool_above_a_low_core_is_noticed_and_leaves_no_freeboard(tmp_path):
    tables = core_dam([FILL | dict(lifts=3), IMPOUND], cell_size=20, core=SECTION["core"] | dict(top_elevation=48))
    tables["materials"]["shell"]["static"] = ROCKFILL
    tables["earthquake"] = {"x": {"synthetic": {"duration": 2}, "pga": 0.1}}
    summary = damwright.run(case_of(tmp_path, tables)).summary
    assert any("ABOVE THE CORE, whose top is at 48" in notice for notice in summary["notices"])
    found = summary["second_opinion"]
    assert (found["freeboard"], found["core_freeboard"]) == pytest.approx((10, -2), abs=0.3)
    assert "NO FREEBOARD is left to the top of the core." in found["statements"]


def test_the_convergence_check_covers_the_water(tmp_path):
    tables = core_dam() | {"refinement": {"factor": 1.5}}
    figures = damwright.run(case_of(tmp_path, tables)).summary["refinement"]["figures"]
    assert all(abs(figures[name]["change"]) < 0.1 for name in ("seepage", "core's ratio, arching"))
