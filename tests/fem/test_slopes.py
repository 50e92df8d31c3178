import numpy as np
import pytest
from builders import ROCKFILL, box, case_of, linear, reading, small_dam

import damwright
from damwright.analyses import analyse
from damwright.fem import tensors
from damwright.fem.materials import Material, assign
from damwright.fem.screening import bray_macedo, swaisgood
from damwright.fem.slices import Slices
from damwright.fem.sliding import histories, mass_shares, newmark
from damwright.fem.slope_section import Section
from damwright.fem.slopes import MASSES, search
from damwright.fem.static import empty_site
from damwright.headlines.slopes import opinion_table, slope_table
from damwright.inputs.errors import InputError
from damwright.inputs.quantities import GRAVITY, WATER_DENSITY
from damwright.meshes.mesh import Mesh
from damwright.model import build
from damwright.pipeline import check
from damwright.sections import slope_section
from damwright.store import Store, key
from damwright.verification.slopes import SLOPES, Slope


def test_the_curved_envelope_touches_each_mohr_circle_at_failure():
    section = Slope([0, 10], [([10, 5], 2.0, 0, 54)], (0, 0, 0), dphi=10).section()
    for minor in (20, 100, 1500):
        sine = np.sin(np.radians(54 - 10 * np.log10(minor / 101.325)))
        radius, turn = minor * sine / (1 - sine), np.linspace(0.01, 3, 2000)
        normal = minor + radius * (1 - np.cos(turn))
        cohesion, friction = section.tangent(np.zeros(len(turn), dtype=int), normal)
        assert (radius * np.sin(turn) / (cohesion + friction * normal)).max() == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("dphi", [0, 8])
def test_mirroring_changes_nothing_and_the_yield_acceleration_gives_a_factor_of_one(dphi):
    found = []
    for top, circle in (([30, 30, 10, 10], (73, 20, 0.7)), ([10, 10, 30, 30], (27, 80, 0.7))):
        slope = Slope([0, 30, 70, 100], [(top, 2.0, 5, 40)], circle, [15] * 4, dphi)
        slices = Slices(slope.section(), np.array([circle]))
        assert slices.bishop(slices.yield_acceleration().item()) == pytest.approx(1, abs=1e-3)
        found.append([slices.bishop(0.1).item(), slices.spencer(0.1).item()])
    assert found[0] == pytest.approx(found[1], rel=1e-3)


def test_a_submerged_slope_is_as_safe_as_a_dry_one_of_buoyant_weight():
    x, top, circle = [0, 30, 70, 100], [30, 30, 10, 10], np.array([[73, 20, 0.7]])
    wet, dry = Slope(x, [(top, 2.0, 10, 30)], (), [35] * 4), Slope(x, [(top, 1.0, 10, 30)], ())
    assert Slices(wet.section(), circle).bishop() == pytest.approx(Slices(dry.section(), circle).bishop(), rel=0.005)


def wedge(kind, water, dry=2.0, c=0, **keywords):
    """A slope of 1 in 3 from z = 60 to 20. `water` gives the signed head at x and z."""
    mesh = box(kind, (120.0, 3.0, 1.0), (12, 1, 4))
    points = mesh.points.copy()
    points[:, -1] *= 60 - points[:, 0] / 3
    mesh = Mesh(points, mesh.blocks, mesh.zones)
    law = Material(density=dry, static=ROCKFILL | {"phi0": 40, "dphi": 0, "c": c})
    pore = WATER_DENSITY * GRAVITY * water(points[:, 0], points[:, -1])
    cells, y = np.ones(mesh.cell_count, dtype=bool), 1.0 if mesh.dimension == 3 else None
    return Section(mesh, assign(mesh, {"body": law}), cells, y, pore_pressure=pore, **keywords)


@pytest.mark.parametrize("kind", ["quad", "triangle", "hexahedron", "tetra"])
def test_nodal_pore_pressure_is_interpolated_and_then_clipped(kind):
    x, z = np.random.default_rng(0).uniform((0, 0), (120, 20), (200, 2)).T
    section = wedge(kind, lambda x, z: 15 - x / 12 - z)
    assert section.pore_pressure(x, z) == pytest.approx(GRAVITY * (15 - x / 12 - z).clip(min=0), abs=0.02)
    assert section.phreatic == pytest.approx(15 - section.x / 12, abs=0.15)
    sealed = wedge(kind, lambda x, z: 15 - x / 12 - z, pervious=~section.soil)
    assert not sealed.pore_pressure(x, z).any()
    assert key("a", sealed.fingerprint) != key("a", section.fingerprint)


def test_seepage_along_a_slope_gives_the_infinite_slopes_factor():
    section = wedge("quad", lambda x, z: 0.9 * (60 - x / 3 - z), 1.7, density=np.full(48, 2.1))
    expected = (2.1 - 1) / 2.1 * np.tan(np.radians(40)) * 3
    assert search(section, 1, 0.5, Slices.spencer)[0] == pytest.approx(expected, rel=0.01)


def test_under_tailwater_a_slope_is_as_safe_as_a_dry_one_of_buoyant_weight():
    wet, dry = wedge("quad", lambda x, z: 70 - z, c=20, tailwater=70), wedge("quad", lambda x, z: 0 * z, 1.0, 20)
    wet, dry = (Slices(section, np.array([[110, 10, 0.4]])) for section in (wet, dry))
    assert wet.bishop() == pytest.approx(dry.bishop(), rel=0.002)
    effective = np.tile([100.0, 100, 200, 0, 0, -30], (48, 1))
    assert wet.stress_factor(*wet.tractions(effective)) == dry.stress_factor(*dry.tractions(effective)) < np.inf


def test_a_circle_through_the_base_has_no_factor():
    assert Slices(SLOPES["A uniform slope"].section(), np.array([[95, 5, 1.2]])).bishop() == np.inf


def test_estimates_give_their_worked_values():
    assert swaisgood(0.5, 8.0) == pytest.approx(0.00667, rel=1e-3)
    assert bray_macedo(0.2, 0.8, 0.6, 7.9)["median"] == pytest.approx(0.262, rel=3e-3)


def test_a_block_never_slides_back_and_slides_less_when_stronger():
    record = np.random.default_rng(1).normal(0, 0.2, 2000)
    slips = np.array([newmark(record, 0.01, limit) for limit in (0.05, 0.2, record.max())])
    assert (np.diff(slips) >= -1e-12).all()
    assert slips[0, -1] > slips[1, -1] > slips[2, -1] == 0


def test_histories_agree_with_the_whole_fields(tmp_path):
    model = build(case_of(tmp_path, small_dam(cell_size=8) | {"slopes": {}}))
    outcome = analyse(model, Store())
    section = slope_section(model, outcome.states[-1])[0]
    result, stress, critical = outcome.seismic, outcome.states[-1].stress, outcome.slopes
    assert critical.values[1, 0] == pytest.approx(critical.values[1, 1], rel=0.1)  # the stresses' and Bishop's
    instants = np.round(result.frame_times / result.time_step).astype(int)
    for side, outwards in enumerate((-1, 1)):
        found, slices = histories(section, critical, stress, result, side), critical.slices(section, side, "stress")
        for instant, frame in list(zip(instants, result.frames, strict=True))[::9]:
            total = stress + tensors.elastic_stress(result.moduli, model.structure.elements.strain(frame.ravel()))
            assert 1 / found.factor[instant] == pytest.approx(
                1 / slices.stress_factor(*slices.tractions(total)).item(), abs=1e-3
            )
        for mass, share in MASSES.items():
            slices = critical.slices(section, side, mass)
            assert slices.z.min() >= 60 - 60 * share
            assert slices.bishop(critical.value(side, mass)) == pytest.approx(1, abs=1e-3)
            moved = result.frames[..., 0] @ (model.mesh.node_volumes @ (mass_shares(slices) / model.mesh.volumes))
            # The mass is driven out while it is displaced outwards.
            assert np.corrcoef(outwards * moved, found.accelerations[mass][instants])[0, 1] > 0.5
        assert (np.diff([critical.value(side, mass) for mass in MASSES]) >= 0).all()
    downstream = found.accelerations
    assert downstream["top_quarter"].std() > downstream["top_half"].std() >= downstream["first_to_yield"].std()


def test_a_section_of_a_3d_dam_has_the_2d_dams_factor(tmp_path):
    found = []
    for three_d in (False, True):
        model = build(case_of(tmp_path, small_dam(three_d) | {"slopes": {}}))
        section = slope_section(model, empty_site(model.structure))[0]
        slices = Slices(section, np.array([[80, 0, 0.35], [-75, 0, 0.35]]))
        found.append(slices.bishop(0.6))
    assert np.isfinite(found).all()
    assert found[0] == pytest.approx(found[1], rel=0.01)


def test_a_suite_reports_slopes_and_a_second_opinion(tmp_path):
    tables = small_dam(cell_size=20, lifts=3) | {"slopes": {"seismic_coefficient": 0.1}}
    motions = {name: {"x": {"synthetic": {"duration": 4}, "pga": pga}} for name, pga in (("low", 0.05), ("high", 0.8))}
    tables["earthquake"] = {"magnitude": 7.5, "suite": motions}
    damwright.run(case_of(tmp_path, tables), tmp_path / "out", report=False)
    results = damwright.open_results(tmp_path / "out")
    slopes, opinion = results.summary["slopes"], results.summary["second_opinion"]
    assert slopes["suite"]["low"]["downstream"]["slip"] == 0 < slopes["shaking"]["downstream"]["slip"]
    for side, shaken in slopes["shaking"].items():
        for slip in ("slip", "slip_reversed"):
            largest = max(mass[slip] for mass in shaken["masses"].values())
            assert shaken[slip] == largest == pytest.approx(results.tables["slope-history"][f"{side}.{slip}"].max())
    assert opinion["swaisgood"] == pytest.approx(0.6 * np.exp(6.07 * 0.8 + 0.57 * 7.5 - 8), rel=0.05)
    crest = reading(results, "z60", "earthquake")
    assert opinion["freeboard_left"] == pytest.approx(7 + crest, abs=-0.2 * crest)  # the gauge is at the crest's middle
    assert all(results.plot(name).axes for name in ("slope-circles", "slope-history", "slope-masses"))


def test_soil_that_seepage_saturates_may_liquefy(tmp_path):
    tables = small_dam(cell_size=20, lifts=3)
    tables["dam"]["type"] = "homogeneous"
    del tables["dam"]["slab_thickness"], tables["materials"]["slab"], tables["stages"][1]
    for water, words in (
        ({}, "may be saturated"),
        ({"permeability": 1e-4, "saturated_density": 2.3}, "phreatic surface"),
    ):
        tables["materials"]["rockfill"] |= water
        found = damwright.run(case_of(tmp_path, tables), report=False).summary["second_opinion"]["statements"][-1]
        assert f"{words}: rockfill. If it is loose" in found


def test_a_pool_on_the_side_called_downstream_is_noticed(tmp_path):
    tables = small_dam(cell_size=20, lifts=3) | {"slopes": {"min_depth": 20}, "boundary": {"wetted": ["downstream"]}}
    del tables["earthquake"]
    results = damwright.run(case_of(tmp_path, tables), report=False)
    assert any("higher towards +x" in notice for notice in results.summary["notices"])
    water = results.tables["slope-surfaces"].query("surface == 'water'").dropna()
    assert (water.x.min(), water.z.min(), water.z.max()) == pytest.approx((4 + 7 * 1.5, 53, 53), abs=0.3)


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (small_dam() | {"slopes": {"y": 0}}, "only one section"),
        (small_dam(True) | {"slopes": {"y": 500}}, "cuts no soil"),
        (small_dam() | {"slopes": {}, "materials": {"all": linear()["all"] | {"zones": ["*"]}}}, "Duncan-Chang"),
    ],
)
def test_a_section_without_a_slope_is_refused(tmp_path, tables, words):
    with pytest.raises(InputError, match=words):
        check(case_of(tmp_path, tables))


def test_tables_show_no_slip_of_a_nanometre_and_no_certainty():
    estimate = dict(median=0.002, low=0.001, high=0.004, negligible=0.9996)
    shaking = {"upstream": dict(slip=4e-10, slip_reversed=0.0, bray_macedo=estimate)}
    slopes = dict(sides={"upstream": {}}, shaking=shaking, min_depth=5, seismic_coefficient=None, y=None)
    rows = [*slope_table(slopes).rows, *opinion_table(dict(slopes=slopes, second_opinion={"statements": []})).rows]
    assert [row[1] for row in rows] == ["0.00", "0.00", "0.00", "0.002 (0.001 to 0.004)", "over 99%"]


@pytest.mark.parametrize(
    ("floor", "y"), [([[-20, 0], [30, 0]], [5]), ([[10, 0]], [10]), ([[-40, 0], [0, 40], [40, 0]], [-40, 40])]
)
def test_the_default_section_is_where_the_valley_is_deepest(tmp_path, floor, y):
    valley = {"dam.valley": [[-90, 60], *floor, [90, 60]], "slopes": {}, "gauges": {}}
    model = build(case_of(tmp_path, small_dam(three_d=True) | valley))
    section, found = slope_section(model, empty_site(model.structure))
    assert section.height == pytest.approx(60, abs=0.01)
    assert round(found, 6) in y
