import numpy as np
import pytest
from builders import KINDS, KINDS_2D, ROCKFILL, box, case_of, linear, small_dam

import damwright
from damwright.fem.seepage import seep
from damwright.model import build

G = 9.81
WETTING = dict(model="shen", strain_units="percent", Cw=0.1, Dw=0.2)


def soil(permeability=1e-5, **more):
    return linear()["all"] | dict(saturated_density=2.2, permeability=permeability) | more


def water_of(case):
    model = build(case)
    return model.mesh, seep(model.structure, model.materials, model.steps[-1:])[0]


def block(folder, mesh, pool, tailwater, **materials):
    boundary = dict(fixed=["bottom"], wetted=["xmin"]) | ({"rollers": ["ymin", "ymax"]} if mesh.dimension == 3 else {})
    stages = [dict(name="place", place=["*"]), dict(name="pool", reservoir=pool, steps=1)]
    tables = dict(materials=materials, boundary=boundary, stages=stages, seepage=dict(tailwater=tailwater))
    return case_of(folder, tables, mesh)


def homogeneous(material, *stages, **more):
    dam = small_dam(cell_size=15)["dam"] | dict(type="homogeneous")
    del dam["slab_thickness"]
    return dict(dam=dam, materials={"all": material}, stages=[dict(name="fill", fill_to=60, lifts=4), *stages], **more)


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)))
def test_distorted_cells_pass_charnys_discharge_and_hold_still_water(tmp_path, kind, seed):
    flat, ratio = kind in KINDS_2D, 1 + seed % 3
    mesh = box(kind, (12, 2, 10), (20, 2, 20) if flat else (10, 2, 10), jitter=0.2, seed=seed)
    material = soil(dict(horizontal=ratio * 1e-5, vertical=1e-5))
    flow = water_of(block(tmp_path, mesh, 9.0, 2.0, all=material))[1].flow
    assert flow == pytest.approx(ratio * 1e-5 * (9**2 - 2**2) / 24 * (1 if flat else 2), rel=0.01 if flat else 0.04)
    mesh, still = water_of(block(tmp_path, mesh, 6.3, 6.3, all=material))
    assert still.pressure.clip(min=0) == pytest.approx(G * (6.3 - mesh.points[:, -1]).clip(min=0), abs=1e-6)
    assert abs(still.flow) < 1e-9 * flow


@pytest.mark.parametrize("seed", range(6))
def test_random_core_dams_keep_their_heads_between_the_pool_and_the_river(tmp_path, seed):
    chance = np.random.default_rng(seed)
    height, lean = chance.uniform(40, 250), seed % 2 * chance.uniform(0.4, 0.7)
    core = dict(top_width=5, upstream_slope=0.25 + lean, downstream_slope=0.25 - lean, downstream_filters=[2.0])
    dam = dict(type="core", crest_elevation=height, base_elevation=0, crest_width=12, cell_size=height / 12, core=core)
    dam |= dict(upstream_slope=2.1, downstream_slope=1.9)
    powers = {"core": (-9, -7), "filter": (-6, -4), "shell": (-4, -2)}
    materials = {name: soil(10 ** chance.uniform(*span), zones=[f"{name}*"]) for name, span in powers.items()}
    stages = [dict(name="fill", fill_to=height, lifts=3), dict(name="pool", reservoir=0.9 * height, steps=1)]
    mesh, water = water_of(case_of(tmp_path, dict(dam=dam, materials=materials, stages=stages)))
    head = (water.pressure / G + mesh.points[:, -1])[water.pressure > 0]
    assert 0 <= head.min() <= head.max() <= 0.9 * height + 1e-3
    # Dupuit's flow through a wall as thick as the core's top, and as its foot, lie on either side.
    thin, thick = (materials["core"]["permeability"] * (0.9 * height) ** 2 / (2 * b) for b in (5, 5 + height / 2))
    assert thick < water.flow < thin


def test_a_drowned_dam_is_a_dry_one_of_buoyant_density(tmp_path):
    wet = homogeneous(soil(static=ROCKFILL), seepage=dict(tailwater=60))
    dry = homogeneous(linear(density=1.2)["all"] | dict(static=ROCKFILL))
    wet, dry = (damwright.run(case_of(tmp_path, tables)).stage("fill")["stress"] for tables in (wet, dry))
    assert wet == pytest.approx(dry, abs=0.01 * dry.max())


def test_the_ground_carries_the_wet_fill_and_the_pool_on_it(tmp_path):
    tables = homogeneous(soil(), dict(name="pool", reservoir=45, steps=1))
    found = damwright.run(case_of(tmp_path, tables)).summary["static"]["stages"]["pool"]
    assert found["reaction"] == pytest.approx([-G * 45**2 / 2, found["weight"] + G * 1.4 * 45**2 / 2], rel=0.01)


def test_rockfill_collapses_at_its_first_flooding_only(tmp_path):
    levels = [dict(name=name, reservoir=level, steps=2) for name, level in (("up", 45), ("down", 0), ("again", 45))]
    found = []
    for more in ({}, {"wetting": WETTING | {"Dw": 0}}):
        results = damwright.run(case_of(tmp_path, homogeneous(soil(**more), *levels)))
        found.append([results.stage(name)["settlement"].sum() for name in ("fill", "up", "again")])
    added = np.diff(found, axis=0)[0]
    assert (added[0], added[2]) == (0, pytest.approx(added[1]))
    assert added[1] > 0
    assert any("rapid drawdown" in notice for notice in results.summary["notices"])


def test_more_collapse_gives_more_settlement(tmp_path):
    found = []
    for volume in (0, 0.1, 0.3):
        material = soil(static=ROCKFILL, wetting=WETTING | {"Cw": volume, "Dw": 0})
        tables = homogeneous(material, dict(name="pool", reservoir=55, steps=3))
        found.append(damwright.run(case_of(tmp_path, tables)).stage("pool")["settlement"].mean())
    assert found[0] < found[1] < found[2]


def test_seepage_is_stored_until_its_own_inputs_change(tmp_path):
    case = case_of(tmp_path, homogeneous(soil(), dict(name="pool", reservoir=45, steps=1)))
    changes = [{}, {"materials.all.static.E": 2e5}, {"materials.all.permeability": 3e-5}]
    runs = [damwright.run(case.changed(each), tmp_path / "out", report=False).summary for each in changes]
    assert [run["reused"] for run in runs] == [[], ["seepage"], []]
    flows = [run["seepage"]["stages"]["pool"]["flow"] for run in runs]
    assert flows[2] == pytest.approx(3 * flows[0])


@pytest.mark.parametrize(
    ("material", "more", "words"),
    [
        (soil(saturated_density=1.2), {}, "not the buoyant one"),
        (linear()["all"] | {"permeability": 1e-5}, {}, "needs its `saturated_density`"),
        (linear()["all"] | {"wetting": WETTING}, {}, "without a `permeability`"),
        (soil(wetting=WETTING), {}, "wetting.Dw"),
        (soil(static=ROCKFILL, wetting=WETTING | {"strain_units": "fraction"}), {}, "strain_units"),
        (soil(), {"seepage": {"tailwater": 700}}, "an elevation, not a depth"),
    ],
)
def test_bad_water_is_refused(tmp_path, material, more, words):
    with pytest.raises(damwright.InputError, match=words):
        damwright.check(case_of(tmp_path, homogeneous(material, **more)))


def test_a_water_table_in_a_filter_has_the_gradient_of_its_flow(tmp_path):
    core = dict(top_width=5, upstream_slope=0.3, downstream_slope=0.3, downstream_filters=[4.0])
    dam = dict(type="core", crest_elevation=60, base_elevation=0, crest_width=16, cell_size=15, core=core)
    materials = {name: soil(k, zones=[f"{name}*"]) for name, k in dict(core=1e-8, filter=1e-4, shell=1e-2).items()}
    stages = [dict(name="fill", fill_to=60, lifts=4), dict(name="pool", reservoir=55, steps=1)]
    tables = dict(dam=dam | dict(upstream_slope=2, downstream_slope=2), materials=materials, stages=stages)
    mesh, water = water_of(case_of(tmp_path, tables | dict(seepage=dict(tailwater=9))))
    drain = mesh.cells_in(["filter*"])
    assert water.saturation[drain].max() == pytest.approx(9 / 15, abs=0.01)
    assert np.abs(water.gradient[drain]).max() < 20 * water.flow / (1e-4 * 9)


def test_a_pool_over_one_tied_side_does_not_pull_on_the_other(tmp_path):
    tables = homogeneous(soil(), dict(name="pool", reservoir=45, steps=1))
    tables["dam"]["foundation"] = dict(depth=15, extent=150)
    moved = []
    for sides in ("rollers", "tied"):
        boundary = {"fixed": ["bottom"], sides: ["sides"]}
        moved.append(damwright.run(case_of(tmp_path, tables | dict(boundary=boundary))).stage("pool")["displacement"])
    assert moved[1] == pytest.approx(moved[0], abs=1e-3)
