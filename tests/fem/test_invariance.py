"""Results owe nothing to the origin, to handedness, or to the numbering of nodes."""

import dataclasses

import hard_physics
import numpy as np
import pytest
from builders import case_of, record, small_dam

import damwright
from damwright.meshes.checks import oriented
from damwright.meshes.files import write_mesh
from damwright.meshes.generator import generate
from damwright.meshes.geometry import Dam

LINKS = {"interfaces": {"bedding": {"between": ["rockfill", "slab"], "K1": 4800, "n": 0.56, "Rf": 0.74, "delta": 36.6}}}


def dam(kind):
    tables = small_dam(kind == "3D", cell_size=30 if kind == "3D" else 15, lifts=3)
    if kind == "core":
        water = {"zones": ["shell*"], "saturated_density": 2.3, "permeability": 1e-3}
        shell = tables["materials"]["rockfill"] | water
        tables["materials"] = {"shell": shell, "core": shell | {"zones": ["core"], "permeability": 1e-7}}
        tables["dam"] |= {"type": "core", "core": {"top_width": 4, "upstream_slope": 0.4, "downstream_slope": 0.1}}
        del tables["dam"]["slab_thickness"], tables["stages"][1]
    return tables | ({"slopes": {}} if kind == "core" else LINKS | {"joints": {"perimeter": hard_physics.STOP}})


def fields(folder, tables, mesh, offset=0.0, signs=1.0, shuffled=False):
    """Of the dam moved, mirrored and renumbered, and then brought back."""
    chance, count = np.random.default_rng(0), len(mesh.points)
    offset, signs = (
        np.broadcast_to(each, 3)[[0, 2] if mesh.dimension == 2 else slice(None)] for each in (offset, signs)
    )
    number = chance.permutation(count) if shuffled else np.arange(count)
    moved = dataclasses.replace(
        mesh,
        points=(mesh.points * signs + offset)[number.argsort()],
        blocks={kind: number[cells] for kind, cells in mesh.blocks.items()},
        node_sets={name: number[nodes] for name, nodes in mesh.node_sets.items()},
        face_sets={name: number[faces] for name, faces in mesh.face_sets.items()},
    )
    folder.mkdir()
    write_mesh(oriented(moved), folder / "dam.inp")
    raised = [
        {k: v + offset[-1] if k in ("fill_to", "slab_to", "reservoir") else v for k, v in s.items()}
        for s in tables["stages"]
    ]
    waves = {
        a: 0.3 * s * np.sin(np.arange(200) / (4 + n)) * np.hanning(200)
        for n, (a, s) in enumerate(zip(mesh.axes, signs, strict=True))
    }
    changed = {key: value for key, value in tables.items() if key != "dam"} | {
        "mesh": {"file": "dam.inp"},
        "boundary": {"fixed": ["ground"], "wetted": ["upstream"]},
        "stages": raised,
        "gauges": {name: (at * signs + offset).tolist() for name, at in tables["gauges"].items()},
        "earthquake": {"cycles": 10} | {a: record(folder / f"{a}.txt", wave, 0.01) for a, wave in waves.items()},
    }
    results = damwright.run(case_of(folder, changed))
    gauges, last = results.gauges, results.stage("impound")
    readings = gauges["value"] * gauges["component"].map(dict(zip(mesh.axes, signs, strict=True)))
    strain, peaks = (
        results.grids["seismic"]["peak_shear_strain"],
        results.tables["accelerations"].iloc[:, 1:].abs().max(),
    )
    core = [each["ratio"] for each in results.summary.get("core", {}).values() if isinstance(each, dict)]
    checks = core or [each["static"]["value"] for each in results.summary["slab"].values() if "static" in each]
    checks += sorted(side["bishop"]["value"] for side in results.summary.get("slopes", {}).get("sides", {}).values())
    return readings.to_numpy(), last["s1"], last["s3"], strain, peaks.to_numpy(), *np.array(checks)[:, None]


@pytest.mark.parametrize("kind", ["jointed", "core", "3D"])
def test_moving_mirroring_and_renumbering_change_nothing(tmp_path, kind):
    tables = dam(kind)
    mesh = generate(Dam(**tables["dam"]), [20, 40])
    plain = fields(tmp_path / "plain", tables, mesh)
    changes = {
        "moved": {"offset": [512_345.6, 3_456_789.1, 2345.6]},
        "mirrored": {"signs": [-1, 1, 1]},
        **({"mirrored along the axis": {"signs": [1, -1, 1]}} if kind == "3D" else {}),
        "renumbered": {"shuffled": True},
    }
    for name, change in changes.items():
        for found, expected in zip(fields(tmp_path / name, tables, mesh, **change), plain, strict=True):
            assert found == pytest.approx(expected, abs=1e-3 * np.abs(expected).max() + 1e-6), name


@pytest.mark.parametrize("seed", [1, 2])
def test_random_dams_converge(seed):
    verdict, line = hard_physics.trial(seed)
    assert verdict == "converged", line
