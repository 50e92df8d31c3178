"""A valley of soil in rock, shaken along x and z, against a run of QUAD4M."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from damwright.inputs.motions import Motion
from damwright.inputs.quantities import GRAVITY, Array, Indices
from damwright.verification.models import AT_ONCE, solve
from damwright.verification.problem import Check, Problem, worst
from damwright.verification.sites import NO_FLOORS, Curves, record, soil


def _read_curves(path: Path) -> list[Curves]:
    words = iter(path.read_text("latin-1").split())

    def table() -> Array:
        return np.array([next(words) for _ in range(2 * int(next(words)))], dtype=float).reshape(2, -1)

    return [Curves.joined(table(), table()) for _ in range(int(next(words)))]


def _read_model(files: Path, folder: Path) -> tuple[Array, Indices, dict[str, Any]]:
    """Points, cells and the case's tables. Each cell is a zone, with a material of its own."""
    text = (files / "MDL.Q4I").read_text("latin-1")

    def under(heading: str, rows: int = 1) -> Array:
        return np.loadtxt(text.split(heading)[1].splitlines()[1 : rows + 1])

    (_, strain_ratio, pressure_speed, shear_speed, rock_weight), counts = under("ROCKRHO"), under("NELM").astype(int)
    elements, nodes, curves = under("LSTR", counts[0]), under("XORD", counts[1]), _read_curves(files / "SG.DAT")
    dt, _, _, *headings = under("DTEQ")[:5].tolist()
    motions = {
        axis: record(folder / f"{axis}.txt", Motion(dt, np.loadtxt(files / name, skiprows=int(skipped))))
        for axis, name, skipped in zip("xz", ("WFX.ACC", "WFY.ACC"), headings, strict=True)
    }
    rock = {"density": rock_weight / 1e3 / GRAVITY, "shear_speed": shear_speed, "pressure_speed": pressure_speed}
    tables = {
        "materials": {
            str(number): soil(weight / 1e3 / GRAVITY, shear, poisson, curves[int(kind) - 1])
            for number, (kind, weight, poisson, shear) in enumerate(elements[:, 5:9].tolist(), start=1)
        },
        "boundary": {"absorbing": ["bottom"], "half_space": rock, "held": {"z": ["xmin", "xmax"]}},
        "stages": [AT_ONCE],
        "earthquake": {**motions, **NO_FLOORS, "time_step": dt, "strain_ratio": strain_ratio},
    }
    return nodes[:, 1:3], elements[:, 1:5].astype(np.intp) - 1, tables


def _valley(folder: Path, files: Path) -> Iterator[Check]:
    points, cells, tables = _read_model(files, folder)
    text, zones = (files / "MDL.Q4O").read_text("latin-1"), np.arange(len(cells)) + 1
    first, second = np.array(re.findall(r"CIRC FREQ= *([\d.]+)", text)[-2:], dtype=float) / (2 * np.pi)
    found = solve(folder, points, cells, tables, zones).summary["dynamic"]
    yield Check("default elements: first frequency, Hz", first, found["final_frequencies"][0], 0.01)
    yield Check("default elements: second frequency of the damping, Hz", second, found["damping_frequencies"][1], 0.01)

    results = solve(folder, points, cells, tables | {"mesh.full_integration": True}, zones)
    yield Check(
        "full integration: first frequency, Hz", first, results.summary["dynamic"]["final_frequencies"][0], 0.01
    )
    expected = np.loadtxt(text.split("X-ACC")[1].splitlines()[1 : len(points) + 3])[:, [3, 5]]
    for axis, theirs, ours in zip("xz", expected.T, results.grids["seismic"]["peak_acceleration"].T[::2], strict=True):
        label = f"full integration: peak along {axis}"
        yield Check(f"{label}, the highest, g", theirs.max(), ours.max(), 0.05)
        yield worst(f"{label} at the worst of {len(points)} nodes, g", theirs, ours, 0.05)


PROBLEMS = [
    Problem(
        "A valley of soil in rock, shaken along x and z",
        "QUAD4M's output for the first test of pro-QUAD4M (R. Puglia, INGV)",
        _valley,
        files="quad4m",
        remark="The run has QUAD4M's step of 0.02 s, lumped mass, its Gmax in each cell and the sides held vertically. "
        "**With the default elements the peaks do not agree to 5 %:** at the 20 nodes whose histories QUAD4M "
        "writes they differ by 9 % (rms), and by 29 % at worst. The soil's Poisson's ratio is 0.48 to 0.49, at which "
        "QUAD4M's fully integrated quadrilaterals lock. The peaks above are therefore with "
        "`mesh.full_integration = true`, which is QUAD4M's element. Neither program has converged "
        "on this mesh, over half of which is triangles: against a default run on cells a quarter the size, "
        "QUAD4M's peaks are off by 10 % (rms; 42 % at worst), and the default's by 6 % (19 % at worst).",
    )
]
