import numpy as np
import pytest
from builders import ROCKFILL, box, case_of, linear, reading, small_dam

import damwright
from damwright.fem import static
from damwright.fem.static_laws import DuncanChangEB
from damwright.verification.laws import cube

PA = 101.325
GRAVEL = dict(model="duncan-chang-eb", K=1075, n=0.33, Rf=0.77, phi0=46.9, dphi=6.5, Kb=550, m=0.25, Kur=2150)
CONFINED = {"fixed": ["bottom"], "rollers": ["sides"]}


@pytest.mark.parametrize(
    ("minor", "strength", "young", "bulk"), [(500, 2069.6, 184.46, 83.06), (3000, 9247.2, 333.19, 130.00)]
)
def test_strength_and_initial_moduli(minor, strength, young, bulk):
    law = DuncanChangEB(**GRAVEL)
    assert law.strength(np.array([minor])) == pytest.approx(strength, rel=5e-5)
    [b], [g] = law.moduli(np.array([[minor, minor, minor, 0, 0, 0.0]]), np.zeros(1))
    assert (9 * b * g / (3 * b + g), b) == pytest.approx((young * 1e3, bulk * 1e3), rel=1e-4)


def test_a_load_beyond_the_strength_does_not_converge(tmp_path):
    with pytest.raises(damwright.ConvergenceError, match=r"stage '0', step 5 of 5.*cannot carry") as caught:
        cube(tmp_path, DuncanChangEB(**GRAVEL), 500, [1.05 * 2069.6], steps=5)
    assert list(caught.value.results.summary["static"]["stages"]) == ["weight"]


def test_any_stress_is_returned_within_the_envelope_and_left_alone_there():
    law, stress = DuncanChangEB(**ROCKFILL, c=20), np.random.default_rng(0).normal(size=(500, 6)) * 300
    stress[:, :3] += 500
    returned = law.admissible(stress)
    minor = np.linalg.eigvalsh(returned[:, [[0, 3, 5], [3, 1, 4], [5, 4, 2]]])[:, 0]
    assert minor.min() > -1e-6
    assert law.stress_level(returned).max() == pytest.approx(1, abs=1e-6)
    assert law.admissible(returned) == pytest.approx(returned, abs=1e-3)
    assert 50 < (returned == stress).all(axis=1).sum() < 450


def column(folder, kind, material, stages, heights=(10, 25, 50, 72.5, 90), layers=20):
    mesh = box(kind, (10, 10, 100), (2, 2, layers))
    gauges = {str(z): [5] * (mesh.dimension - 1) + [z] for z in heights}
    results = damwright.run(
        case_of(folder, dict(boundary=CONFINED, materials=material, stages=stages, gauges=gauges), mesh)
    )
    return (np.array(heights), np.array([-reading(results, name, stages[-1]["name"]) for name in gauges]), results)


@pytest.mark.parametrize("kind", ["quad", "triangle", "hexahedron", "wedge", "tetra"])
def test_staged_column_settles_most_at_mid_height(tmp_path, kind):
    z, settlement, results = column(tmp_path, kind, linear(), [{"name": "fill", "fill_to": 100, "lifts": 20}])
    assert settlement == pytest.approx(19.62 * z * (100 - z) / (1e5 * 0.7 / (1.3 * 0.4)), rel=0.01)
    assert results.summary["static"]["max_settlement_at"][-1] == 50


def test_column_placed_at_once_settles_most_at_the_top(tmp_path):
    z, settlement, _ = column(tmp_path, "quad", linear(), [{"name": "all", "place": ["*"]}], (25, 50, 100))
    assert settlement == pytest.approx(19.62 * (100 * z - z**2 / 2) / (1e5 * 0.7 / (1.3 * 0.4)), rel=1e-9)


@pytest.mark.parametrize("kind", ["quad", "hexahedron"])
def test_staged_column_with_a_power_law_modulus(tmp_path, kind):
    """With Rf = 0 and m = n, Poisson's ratio is constant (0.3 here), so M = M0 (sv/Pa)^n."""
    law = dict(model="duncan-chang-eb", K=600, n=0.4, Rf=0, Kb=500, m=0.4, Kur=1200, phi0=45)
    materials = {"untagged": {"density": 2.0, "static": law}}
    z, settlement, _ = column(
        tmp_path, kind, materials, [{"name": "fill", "fill_to": 100, "lifts": 20}], (10, 25, 50, 75)
    )
    modulus = 600 * PA * (0.3 / 0.7) ** 0.4 * 0.7 / (1.3 * 0.4)
    exact = PA**0.4 * 19.62**0.6 * (100**1.6 - (100 - z) ** 1.6 - z**1.6) / (modulus * 0.6 * 1.6)
    assert settlement == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("how", ["lift", "initial"])
def test_placing_can_keep_the_stress_and_zero_the_displacement(tmp_path, how):
    stages = [{"name": "all", "place": ["*"], how: True}, {"name": "load", "pressures": {"top": 70}}]
    z, settlement, results = column(tmp_path, "quad", linear(), stages)
    assert settlement == pytest.approx(70 * z / (1e5 * 0.7 / (1.3 * 0.4)), rel=1e-9)
    assert results.stage("all")["stress"][:, 2].max() == pytest.approx(19.62 * 97.5)


@pytest.fixture(scope="module", params=[False, True], ids=["2D", "3D"])
def dam(request, tmp_path_factory):
    tables = small_dam(request.param, cell_size=10.0 if request.param else 3.0, lifts=10)
    del tables["earthquake"]
    tables["stages"].append({"name": "drawdown", "reservoir": 20.5})
    face = [-46.0, *[0.0] * request.param, 30.0]
    tables["gauges"] |= {"slab": [-46.3, *face[1:]], "late": {"at": face, "installed": "impound"}, "early": face}
    return damwright.run(case_of(tmp_path_factory.mktemp("dam"), tables))


def test_reactions_equal_loads_at_every_stage(dam):
    three_d = dam.summary["mesh"]["axes"] == "xyz"
    for name, stage in dam.summary["static"]["stages"].items():
        depth = {"impound": 53, "drawdown": 20.5}.get(name, 0)
        # The valley is 45 m wide at its floor, and widens by 125 m over 60 m.
        thrust = 9.81 * (45 * depth**2 / 2 + 125 / 60 * depth**3 / 6 if three_d else depth**2 / 2)
        slope = 1.4 + 0.2 / 60 * np.hypot(1, 1.4)  # of the slab's outer face
        expected = [-thrust, *[0] * three_d, stage["weight"] + slope * thrust]
        assert stage["reaction"] == pytest.approx(expected, abs=1e-6 * stage["weight"])


def test_construction_settlement_peaks_near_mid_height(dam):
    assert 24 <= dam.summary["static"]["max_settlement_at"][-1] <= 36
    assert reading(dam, "z60", "fill") == pytest.approx(0, abs=1e-9)


def test_slab_is_born_free_of_the_fills_movement(dam):
    cast = dam.stage("slab")
    assert np.abs(cast["stress"][cast["material"] == 1]).max() < 1000  # the fill's strain would give 50 MPa
    under_its_weight = reading(dam, "early", "slab") - reading(dam, "early", "fill")
    assert under_its_weight <= reading(dam, "slab", "slab") <= 0


def test_gauges_count_from_their_installation(dam):
    rebound = reading(dam, "early", "drawdown") - reading(dam, "early", "impound")
    assert reading(dam, "late", "drawdown") == pytest.approx(rebound)
    assert 0 < rebound < reading(dam, "early", "slab") - reading(dam, "early", "impound")
    assert set(dam.gauges.query("gauge == 'late'").stage) == {"impound", "drawdown"}


def test_failed_cells_shed_their_excess_and_equilibrium_holds(tmp_path):
    """A vertical cut: its toe fails, and what it sheds is carried elsewhere."""
    mesh = box("quad", (40, 1, 20), (20, 1, 10))
    tables = dict(
        boundary={"fixed": ["bottom"], "rollers": ["xmin"]},
        materials={"untagged": {"density": 2.0, "static": GRAVEL | {"phi0": 30, "dphi": 0, "c": 85}}},
        stages=[{"name": "cut", "place": ["*"], "steps": 10}],
    )
    results = damwright.run(case_of(tmp_path, tables, mesh))
    grid, stage = results.stage("cut"), results.summary["static"]["stages"]["cut"]
    assert stage["yielded_cells"] > 3
    assert grid["stress_level"].max() < 1.005
    assert grid["s3"].min() > -0.2
    bottom = grid.cell_centers().points[:, 2] < 2
    assert 2 * grid["stress"][bottom, 2].sum() == pytest.approx(19.62 * 40 * 19, rel=1e-9)


def test_gauges_inside_lifts_of_several_rows_follow_the_closed_form(tmp_path):
    stages = [{"name": "fill", "fill_to": 100, "lifts": 10}]
    z, settlement, _ = column(tmp_path, "quad", linear(), stages, (32.5, 50, 52.5, 55, 57.5, 92.5), layers=40)
    assert settlement == pytest.approx(19.62 * z * (100 - z) / (1e5 * 0.7 / (1.3 * 0.4)), rel=0.01)


def test_one_large_step_is_divided_until_it_is_accurate(tmp_path):
    axial, _ = cube(tmp_path, DuncanChangEB(**GRAVEL), 500, [0.95 * 2069.6], steps=1)
    assert axial == pytest.approx(0.039698, rel=0.01)


def test_results_do_not_jump_where_a_step_begins_to_be_cut(tmp_path, monkeypatch):
    tables = small_dam(cell_size=10)
    del tables["earthquake"]
    tables["stages"][-1] |= {"reservoir": 58, "steps": 4}
    case, solves, midpoint = case_of(tmp_path, tables), [], static._Increment._midpoint
    monkeypatch.setattr(static._Increment, "_midpoint", lambda *a, **k: solves.append(1) or midpoint(*a, **k))

    def solved(modulus):
        solves.clear()
        found = damwright.run(case.changed({"materials.rockfill.static.K": modulus})).stage("impound")["displacement"]
        return len(solves), found

    low, high = 500.0, 2000.0
    below, above = solved(low), solved(high)
    assert below[0] != above[0]
    for _ in range(16):
        middle = solved(modulus := (low + high) / 2)
        if middle[0] == below[0]:
            low, below = modulus, middle
        else:
            high, above = modulus, middle
    assert np.abs(above[1] - below[1]).max() < 3 * (high / low - 1) * np.abs(below[1]).max()


@pytest.mark.parametrize("bulk", [170, 220, 280])
def test_a_fill_with_a_low_poissons_ratio_settles_alike_in_few_lifts_and_in_many(tmp_path, bulk):
    tables = small_dam(cell_size=5, lifts=12)
    del tables["earthquake"], tables["stages"][1:]
    tables["materials"]["rockfill"]["static"] = ROCKFILL | dict(K=1900, n=0.4, Kur=2600, Kb=bulk, m=0.15)
    case = case_of(tmp_path, tables)
    few, many = (reading(damwright.run(case.changed({"stages.fill.lifts": n})), "z30", "fill") for n in (12, 48))
    assert few == pytest.approx(many, rel=0.03)
