"""Small meshes and cases of our own making."""

from itertools import permutations, product

import meshio
import numpy as np

import damwright
from damwright.meshes.checks import oriented
from damwright.meshes.mesh import Mesh
from damwright.verification import models

KINDS_2D = ["quad", "triangle", "collapsed quad", "mixed 2D"]
KINDS_3D = ["hexahedron", "wedge", "tetra", "pyramid", "collapsed hexahedron", "mixed 3D"]
KINDS = KINDS_2D + KINDS_3D
ROCKFILL = dict(model="duncan-chang-eb", K=1089, n=0.33, Rf=0.79, Kb=965, m=-0.21, Kur=2178, phi0=55.4, dphi=10.6)
HYPERBOLA = dict(model="hardin-drnevich", K=3784, n=0.416, poisson=0.33, reference_strain=8e-4, max_damping=0.22)
ZOU = dict(model="zou", c1=0.7, c2=0.7, c4=8.0, c5=0.9)


def box(kind, size=(2.0, 3.0, 4.0), cells=(2, 2, 2), jitter=0.0, seed=0):
    """A box from the origin, in one zone `body`. A 2D kind drops y. `jitter` moves the inner nodes."""
    if kind in KINDS_2D:
        size, cells = size[::2], cells[::2]
    index = np.array(list(product(*(range(count + 1) for count in cells))))
    inner = ((index > 0) & (index < cells)).all(axis=1, keepdims=True)
    points = (index + inner * np.random.default_rng(seed).uniform(-jitter, jitter, index.shape)) * size / cells
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    if len(size) == 3:
        corners = [(*corner, z) for z in (0, 1) for corner in corners]
    first = np.array(list(product(*map(range, cells))))
    bricks = np.column_stack([np.ravel_multi_index((first + c).T, np.add(cells, 1)) for c in corners])
    odd = first[:, 0] % 2 == 1

    def split(chosen, *parts):
        return np.vstack([chosen[:, part] for part in parts])

    triangles, wedges = ([0, 1, 2], [0, 2, 3]), ([0, 1, 2, 4, 5, 6], [0, 2, 3, 4, 6, 7])
    if kind == "pyramid":
        sides = [0, 1, 2, 3], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]
        centred = np.column_stack([bricks, len(points) + np.arange(len(bricks))])
        points = np.vstack([points, points[bricks].mean(axis=1)])
    blocks = {
        "quad": lambda: {"quad": bricks},
        "triangle": lambda: {"triangle": split(bricks, *triangles)},
        "collapsed quad": lambda: {"quad": split(bricks, [0, 1, 2, 2], [0, 2, 3, 3])},
        "mixed 2D": lambda: {"quad": bricks[~odd], "triangle": split(bricks[odd], *triangles)},
        "hexahedron": lambda: {"hexahedron": bricks},
        "wedge": lambda: {"wedge": split(bricks, *wedges)},
        "pyramid": lambda: {"pyramid": split(centred, *([*side, 8] for side in sides))},
        "collapsed hexahedron": lambda: {
            "hexahedron": split(bricks, [0, 1, 2, 2, 4, 5, 6, 6], [0, 2, 3, 3, 4, 6, 7, 7])
        },
        "mixed 3D": lambda: {"hexahedron": bricks[~odd], "wedge": split(bricks[odd], *wedges)},
        "tetra": lambda: {
            "tetra": split(
                bricks,
                *(
                    [corners.index(tuple(int(a in order[:n]) for a in range(3))) for n in range(4)]
                    for order in permutations(range(3))
                ),
            )
        },
    }[kind]()
    return oriented(Mesh(points, blocks, {"body": np.arange(sum(map(len, blocks.values())))}))


def save(mesh, path):
    """As VTU. Its cells are in the zone `untagged`."""
    points = mesh.points if mesh.dimension == 3 else np.insert(mesh.points, 1, 0.0, axis=1)
    meshio.write(path, meshio.Mesh(points, list(mesh.blocks.items())))
    return str(path)


def case_of(folder, tables, mesh=None):
    """The case that holds these tables, and this mesh."""
    (folder / "case.toml").touch()
    geometry = {} if mesh is None else {"mesh": {"file": save(mesh, folder / "mesh.vtu")}}
    return damwright.load(folder, geometry | tables)


def linear(young=1e5, poisson=0.3, density=2.0, damping=0.05):
    """One linear material for every zone."""
    return {"all": models.linear(young, poisson, density, damping)}


def small_dam(three_d=False, cell_size=12.0, lifts=6):
    """The tables of a 60 m concrete-face dam with a pool and 6 s of synthetic shaking."""
    dam = dict(type="concrete-face", crest_elevation=60, base_elevation=0, crest_width=8, cell_size=cell_size)
    dam |= dict(upstream_slope=1.4, downstream_slope=1.5, slab_thickness=[0.3, 0.5])
    if three_d:
        dam["valley"] = [[-90, 60], [-20, 0], [25, 0], [80, 60]]
    y = [5.0] * three_d
    return {
        "dam": dam,
        "materials": {
            "rockfill": {"density": 2.16, "static": ROCKFILL, "dynamic": HYPERBOLA, "residual": ZOU},
            "slab": linear(2.8e7, 0.167, 2.4)["all"] | {"zones": ["slab"]},
        },
        "stages": [
            {"name": "fill", "fill_to": 60, "lifts": lifts},
            {"name": "slab", "slab_to": 60},
            {"name": "impound", "reservoir": 53, "steps": 3},
        ],
        "earthquake": {"magnitude": 7.5}
        | {axis: {"synthetic": {"duration": 6}, "pga": 0.35} for axis in ("xyz" if three_d else "xz")},
        "gauges": {f"z{z}": [0.0, *y, z] for z in (15, 30, 45, 60)} | {"slope": [45.0, *y, 30.0]},
    }


def record(path, values, dt):
    np.savetxt(path, values)
    return {"file": str(path), "dt": dt, "units": "g"}


def reading(results, gauge, stage, component="z"):
    return results.gauges.set_index(["gauge", "stage", "component"]).value[gauge, stage, component]
