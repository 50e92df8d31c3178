import numpy as np
import pytest
from pydantic import ValidationError

from damwright import InputError
from damwright.meshes.generator import generate
from damwright.meshes.geometry import Dam

CENTRAL = dict(top_width=4.0, upstream_slope=0.2, downstream_slope=0.25)
INCLINED = dict(top_width=4.0, upstream_slope=1.1, downstream_slope=-0.8, top_x=-3.0, top_elevation=95.0)


def dam(core, **changes):
    plain = dict(crest_elevation=100.0, base_elevation=0.0, crest_width=16.0, upstream_slope=2.0, downstream_slope=1.8)
    return Dam(**plain | dict(type="core", core=core, cell_size=20.0) | changes)


def volumes(mesh):
    assert mesh.volumes.min() > 0
    return {name: mesh.volumes[cells].sum() for name, cells in mesh.zones.items()}


def test_central_core_filters_and_shells_have_their_areas():
    mesh = generate(dam(CENTRAL | dict(upstream_filters=[3.0], downstream_filters=[2.0, 9.0])))
    lost = 5**2 / (1.8 - 0.25) / 2  # the outer filter is 5 m too wide for the crest
    assert volumes(mesh) == pytest.approx(
        {
            "core": 400 + 0.45 * 5000,
            "filter_upstream_1": 300,
            "filter_downstream_1": 200,
            "filter_downstream_2": 900 - lost,
            "shell_upstream": 300 + 1.8 * 5000,
            "shell_downstream": -500 + 1.55 * 5000 + lost,
        }
    )


def test_inclined_core_ends_below_the_crest():
    found = volumes(generate(dam(INCLINED)))
    assert found["core"] == pytest.approx(4 * 95 + 0.3 * 95**2 / 2)
    assert found["shell_upstream"] == pytest.approx(5 * 5 + 2 * 5**2 / 2 + 13 * 95 + 0.9 * 95**2 / 2)
    assert sum(found.values()) == pytest.approx(1600 + 3.8 * 5000)


def test_drawn_zones_lie_over_the_core_or_add_to_it():
    zones = {"contact": [[-99, -1], [99, -1], [99, 2], [-99, 2]], "core": [[-150, 2], [0, 2], [0, 4], [-150, 4]]}
    blanket = 2 * (150 - 2 - 0.2 * 97)
    assert volumes(generate(dam(CENTRAL, zones=zones)))["core"] == pytest.approx(4 * 98 + 0.45 * 98**2 / 2 + blanket)


@pytest.mark.parametrize("foundation", [None, dict(depth=20.0, extent=30.0)])
@pytest.mark.parametrize(("core", "top", "spread"), [(CENTRAL, 100, 0.45), (INCLINED, 95, 0.3)])
def test_core_in_a_valley_has_its_volume(core, top, spread, foundation):
    valley = [[-110, 100], [-10, 0], [10, 0], [110, 100]]
    mesh = generate(dam(core | dict(downstream_filters=[3.0]), valley=valley, foundation=foundation, cell_size=30.0))
    exact = (np.polynomial.Polynomial([4 + spread * top, -spread]) * np.polynomial.Polynomial([20, 2])).integ()(top)
    assert volumes(mesh)["core"] == pytest.approx(exact)
    assert volumes(mesh)["filter_downstream_1"] == pytest.approx(3 * (20 * top + top**2))


def test_core_on_surveyed_ground_has_its_volume(tmp_path):
    east, north = np.meshgrid(np.arange(-300, 301, 20.0), np.arange(-20, 241, 20.0))
    np.savetxt(tmp_path / "ground.xyz", np.column_stack([east.flat, north.flat, np.abs(north - 100).flat]))
    survey = dict(file=str(tmp_path / "ground.xyz"), units="m", axis=[[0.0, 0.0], [0.0, 200.0]])
    assert volumes(generate(dam(CENTRAL, survey=survey)))["core"] == pytest.approx(4e4 + 0.45e6 / 3, rel=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_any_core_has_its_area_and_four_cells_across(seed):
    random = np.random.default_rng(seed)
    slope, spread, width = random.uniform([0, 0, 1], [1.2, 0.8, 8]).tolist()
    core = dict(top_width=width, upstream_slope=slope, downstream_slope=spread - slope, upstream_filters=[2.0, 4.0])
    mesh = generate(dam(core, cell_size=random.uniform(5, 60)), np.linspace(0, 100, random.integers(2, 15)))
    assert volumes(mesh)["core"] == pytest.approx(100 * width + 5000 * spread)
    assert mesh.volumes.sum() == pytest.approx(1600 + 3.8 * 5000)
    z = mesh.points[mesh.nodes_of(mesh.cells_in(["core"])), 1]
    assert np.unique(z, return_counts=True)[1].min() >= 5


@pytest.mark.parametrize(
    ("core", "changes", "words"),
    [
        (None, {}, r"needs \[dam.core\]"),
        (CENTRAL, dict(type="homogeneous"), "has no core"),
        (CENTRAL, dict(slab_thickness=[0.3, 0.5]), "core dam has no slab"),
        (CENTRAL | dict(top_elevation=101.0), {}, "top_elevation is not between"),
        (CENTRAL | dict(upstream_slope=-0.35), {}, "faces meet at elevation 60"),
        (CENTRAL | dict(top_x=7.0), {}, "outside the dam's downstream face at elevation 100"),
        (CENTRAL | dict(upstream_slope=2.5), {}, "outside the dam's upstream face at elevation 0"),
        (INCLINED, dict(upstream_berms=[dict(elevation=50, width=90)], upstream_slope=0.9), "face at elevation 50"),
        (CENTRAL | dict(downstream_filters=[300.0]), {}, "no downstream shell"),
    ],
)
def test_impossible_cores_are_refused_by_name(core, changes, words):
    with pytest.raises(ValidationError, match=words):
        dam(core, **changes)


def test_a_hidden_core_is_refused():
    with pytest.raises(InputError, match="hide the whole core"):
        generate(dam(CENTRAL, zones={"all": [[-50, -1], [50, -1], [50, 101], [-50, 101]]}))
