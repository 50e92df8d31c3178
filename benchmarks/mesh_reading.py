"""Time to read and check a synthetic block of hexahedra, beside meshio's bare read of the same file."""

import gc
import sys
import time
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import meshio
import numpy as np

from damwright.meshes.files import MeshFile, read_mesh

FORMATS = {
    "Abaqus": ("inp", meshio.abaqus, {}),
    "Gmsh 2.2 text": ("msh", meshio.gmsh, {"fmt_version": "2.2", "binary": False}),
    "Gmsh 4.1 text": ("msh", meshio.gmsh, {"binary": False}),
    "Gmsh 4.1 binary": ("msh", meshio.gmsh, {}),
    "VTU compressed": ("vtu", meshio.vtu, {}),
    "FLAC3D": ("f3grid", meshio.flac3d, {}),
    "Nastran": ("bdf", meshio.nastran, {}),
}


def block(layers: int, side: int = 101) -> meshio.Mesh:
    points = np.indices((layers + 1, side, side), float).reshape(3, -1).T[:, ::-1]
    points = points + np.random.default_rng(0).uniform(0.1, 0.3, points.shape).round(6)
    first = np.arange(len(points)).reshape(-1, side, side)[:-1, :-1, :-1].ravel()
    square = np.array([0, 1, side + 1, side])
    return meshio.Mesh(points, [("hexahedron", first[:, None] + np.r_[square, square + side**2])])


def seconds(read, argument) -> float:
    """The best of three in processor time, which other work on the machine disturbs least."""
    return min(timeit.repeat(lambda: read(argument), "gc.enable()", time.process_time, 3, 1, {"gc": gc}))


if __name__ == "__main__":
    print("| Format | 120,000 cells, s | 500,000 cells, s | meshio, s | Ratio |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or FORMATS:
        suffix, module, options = FORMATS[name]
        with TemporaryDirectory() as folder:
            path, ours = str(Path(folder) / f"block.{suffix}"), []
            for layers in (12, 50):
                module.write(path, block(layers), **options)
                ours.append(seconds(read_mesh, MeshFile(file=path)))
            theirs = seconds(module.read, path)
        print(f"| {name} | {ours[0]:.2f} | {ours[1]:.2f} | {theirs:.2f} | {ours[1] / theirs:.2f} |", flush=True)
