import numpy as np
import pytest
from builders import HYPERBOLA, box

from damwright.fem import surface
from damwright.fem.dynamic_laws import Confinement, CurveTable, HardinDrnevich, Shen
from damwright.fem.earthquake import Earthquake, odd_multiple, predominant_frequency
from damwright.fem.peaks import STRAIN_MEASURES, peaks, scan_stride, strain_magnitude
from damwright.fem.tensors import SHEARS
from damwright.inputs.motions import Motion, MotionSpec, load_motion
from damwright.meshes.generator import generate
from damwright.meshes.geometry import Dam
from damwright.meshes.sets import named_faces

PA = 101.325
STATE = Confinement(mean=np.array([700.0]), minor=np.array([4 * PA]), shear_strength=np.array([900.0]))


def curves(law, strain):
    return np.ravel(law.curves(np.array([strain]), STATE))


def test_hyperbola_halves_the_modulus_at_the_reference_strain():
    law = HardinDrnevich(**HYPERBOLA)
    assert np.sqrt(law.max_modulus(STATE) / 2.16) == pytest.approx(630, abs=0.5)
    assert curves(law, 8e-4) == pytest.approx([0.5, 0.11])
    by_strength = HardinDrnevich(**HYPERBOLA | {"reference_strain": "strength"})
    assert curves(by_strength, 900 / (2.16 * 630**2)) == pytest.approx([0.5, 0.11], rel=1e-3)


@pytest.mark.parametrize(("k1", "units"), [(20, "percent"), (2000, "fraction")])
def test_shens_law_in_either_unit(k1, units):
    law = Shen(model="shen", k1=k1, k2=2000, n=0.5, poisson=0.33, max_damping=0.2, strain_units=units)
    assert curves(law, 0.003) == pytest.approx([0.25, 0.15])  # k1 gc = 20 x 0.3 / sqrt(4) = 3


@pytest.mark.parametrize(
    "axis",
    [
        dict(strain=[0.01, 1.0], strain_units="percent"),
        dict(strain=[1e-4, 1e-2], strain_units="fraction"),
        dict(strain_ratio=[0.1, 10], reference_strain=0.1, strain_units="percent"),
    ],
)
def test_tables_are_interpolated_in_the_logarithm_and_level_at_their_ends(axis):
    law = CurveTable(model="table", K=1, n=0, poisson=0.3, modulus_ratio=[0.9, 0.1], damping=[0.02, 0.2], **axis)
    assert [*curves(law, 0), *curves(law, 1e-3), *curves(law, 1)] == pytest.approx([0.9, 0.02, 0.5, 0.11, 0.1, 0.2])


@pytest.mark.parametrize(
    ("measure", "expected"), [("invariant", 1), ("principal", 1), ("octahedral", 0.8165), ("equivalent", 0.5774)]
)
@pytest.mark.parametrize("strain", [[0, 0, 0, 0, 0, 1], [0, 0, 0, 1, 0, 0], [0.6, -0.4, 0.1, 0, 0, 0]])
def test_strain_measures_in_simple_shear(measure, expected, strain):
    squared = strain_magnitude(measure)((SHEARS @ strain).astype(np.float32)[None, :, None])
    assert STRAIN_MEASURES[measure] * np.sqrt(squared.item()) == pytest.approx(expected, rel=1e-4)


def test_strided_scan_finds_the_peaks_of_every_instant():
    random, time = np.random.default_rng(0), np.arange(5000)[:, None] * 0.002
    amplitudes = np.sin(time * random.uniform(3, 60, 30) + random.uniform(0, 6, 30)).astype(np.float32)
    shapes = random.normal(size=(300, 5, 30)).astype(np.float32)
    stride = scan_stride(shapes, amplitudes)
    assert stride > 5
    exact = np.linalg.norm(shapes @ amplitudes.T, axis=1).max(axis=1)
    assert peaks(shapes, amplitudes, stride=stride) == pytest.approx(exact, rel=1e-5)


@pytest.mark.parametrize(("magnitude", "cycles"), [(6, 5), (7, 12), (7.75, 25), (8, 30), (8.5, 45)])
def test_cycles_by_magnitude(magnitude, cycles):
    assert Earthquake(x={"file": "a"}, magnitude=magnitude).equivalent_cycles == pytest.approx(cycles)


def test_predominant_frequency_is_a_sines_own_and_the_middle_of_a_plateau():
    sine = Motion(0.005, np.sin(2 * np.pi * 3 * np.arange(4000) * 0.005))
    assert predominant_frequency({"x": sine}) == pytest.approx(3, rel=0.03)
    for seed in range(3):
        motion = load_motion(MotionSpec(synthetic={"seed": seed, "duration": 20}, pga=0.3), "x")
        assert predominant_frequency({"x": motion}) == pytest.approx((0.1 * 0.3) ** -0.5, rel=0.1)


def test_second_damping_frequency_is_the_next_odd_multiple():
    assert [odd_multiple(2.0, hertz) for hertz in (1.0, 2.1, 5.9, 6.1)] == [1, 3, 3, 5]


@pytest.mark.parametrize("kind", ["quad", "hexahedron", "tetra"])
def test_added_mass_on_a_vertical_face_is_seven_twelfths(kind):
    mesh = box(kind, (10, 1, 100), (1, 1, 10))
    mass = surface.added_mass(mesh, named_faces(mesh, "xmin", ""), 87.0).diagonal().reshape(mesh.points.shape)
    assert mass.sum(axis=0) == pytest.approx([7 / 12 * 87**2, *[0] * (mesh.dimension - 1)], rel=1e-4)


def test_added_mass_on_a_slope_gives_the_papers_pressure():
    dam = dict(crest_elevation=100, base_elevation=0, crest_width=10, upstream_slope=1.4, downstream_slope=1.4)
    mesh = generate(Dam(type="homogeneous", cell_size=1.0, **dam))
    faces, toe, length = named_faces(mesh, "upstream", ""), mesh.points[:, 0].argmin(), np.hypot(1, 1.4)
    force = (surface.added_mass(mesh, faces, 100.0) @ np.tile([1.0, 0.0], len(mesh.points))).reshape(-1, 2)
    assert force[toe, 1] / force[toe, 0] == pytest.approx(-1.4)  # along the normal
    assert np.linalg.norm(force[toe]) / (length / 2) / 100 == pytest.approx(0.346, abs=0.0015)
    total = 35.5377 / 90 * 7 / 12 * 100**2
    for direction, area, expected in [("horizontal", "projected", [total, 0]), ("all", "true", [total * length] * 2)]:
        mass = surface.added_mass(mesh, faces, 100.0, direction, area).diagonal().reshape(-1, 2)
        assert mass.sum(axis=0) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("measure", ["invariant", "principal"])
def test_the_scan_skips_a_quiet_tail_but_no_place_that_peaks_in_it(measure):
    random, time = np.random.default_rng(1), np.arange(6000)[:, None] * 0.01
    amplitudes = (np.sin(time * random.uniform(3, 20, 12)) * np.exp(-time / 4)).astype(np.float32)
    amplitudes[:, 0] = 1e-3 * np.exp(-((time[:, 0] - 50) ** 2))
    shapes, seen = random.normal(size=(200, 5, 12)).astype(np.float32), []
    shapes[-1, :, 1:] = 0

    def magnitude(histories):
        seen.append(histories[:, 0].size)
        return strain_magnitude(measure)(histories)

    found = peaks(shapes, amplitudes, magnitude)
    assert sum(seen) < 0.4 * 200 * 6000
    assert found == pytest.approx(np.sqrt(magnitude(shapes @ amplitudes.T).max(axis=1)), rel=1e-5)
