"""A 156 m dam in a valley, meshed with hexahedra alone so that any program can solve the same mesh."""

from pathlib import Path

import meshio
import numpy as np

CASE = """
title = "Benchmark dam, under a synthetic motion"
mesh = {{ file = "dam.msh" }}
boundary = {{ fixed = ["rock"] }}
stages = [{{ name = "fill", fill_to = 156.0, lifts = 20 }}]
gauges = {{ crest = [0.0, 0.0, 156.0], middle = [0.0, 0.0, 78.0] }}

[materials.rockfill]
density = 2.16
static = {{ model = "duncan-chang-eb", K = 1089, n = 0.33, Rf = 0.79, Kb = 965, m = -0.21, Kur = 2178, phi0 = 55.4, dphi = 10.6 }}
dynamic = {{ model = "hardin-drnevich", K = 3784, n = 0.416, poisson = 0.33, reference_strain = 8e-4, max_damping = 0.22 }}
residual = {{ model = "zou", c1 = 0.7, c2 = 0.7, c4 = 8.0, c5 = 0.9 }}

[earthquake]
magnitude = 8.0
time_step = 0.01
x = {{ synthetic = {{ seed = {seed}, duration = {duration} }}, pga = 0.52 }}
y = {{ synthetic = {{ seed = {seed}, duration = {duration} }}, pga = 0.46 }}
z = {{ synthetic = {{ seed = {seed}, duration = {duration} }}, pga = 0.43 }}
"""  # noqa: E501


def write_case(folder: Path, cells: tuple[int, int, int] = (20, 18, 20), seed: int = 1, duration: float = 40.0) -> Path:
    """Write the mesh, with `cells` across the dam, along it and up it, and a case that runs it."""
    folder.mkdir(exist_ok=True)
    across, along, up = cells
    height, y, x = np.meshgrid(
        np.linspace(0, 1, up + 1), np.linspace(-1, 1, along + 1), np.linspace(-1, 1, across + 1), indexing="ij"
    )
    points = np.stack([x * (6 + 1.4 * 156 * (1 - height)), y * (60 + 272 * height), 156 * height], axis=-1)
    nodes = np.arange(height.size).reshape(height.shape)
    layers = [_quads(layer) for layer in nodes]
    bricks = np.hstack([np.vstack(layers[:-1]), np.vstack(layers[1:])])
    rock = np.vstack([layers[0], _quads(nodes[:, 0]), _quads(nodes[:, -1])])
    tags = [np.full(len(bricks), 1), np.full(len(rock), 2)]
    mesh = meshio.Mesh(
        points.reshape(-1, 3),
        [("hexahedron", bricks), ("quad", rock)],
        cell_data={"gmsh:physical": tags, "gmsh:geometrical": tags},
        field_data={"rockfill": [1, 3], "rock": [2, 2]},
    )
    meshio.write(folder / "dam.msh", mesh, file_format="gmsh22")
    (folder / "case.toml").write_text(CASE.format(seed=seed, duration=duration), "utf-8")
    return folder / "case.toml"


def _quads(grid: np.ndarray) -> np.ndarray:
    return np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1).reshape(-1, 4)
