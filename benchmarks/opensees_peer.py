"""The same linear problems in OpenSees, for the cross-checks and the benchmark."""

import numpy as np
import openseespy.opensees as ops

from damwright.inputs.quantities import GRAVITY, Array, Mask
from damwright.meshes.mesh import Mesh


def build(mesh: Mesh, held: Mask, shear: Array, poisson: float, density: float) -> None:
    """Plane-strain quadrilaterals and triangles, or hexahedra, each with its own shear modulus [kPa].

    Mass is put on the nodes: with SSPbrick's own mass, the matrix of a tapered mesh cannot be factored.
    """
    ops.wipe()
    ops.model("basic", "-ndm", mesh.dimension, "-ndf", mesh.dimension)
    masses = density * mesh.node_volumes.sum(axis=1)
    for node, point in enumerate(mesh.points.tolist(), start=1):
        ops.node(node, *point, "-mass", *[float(masses[node - 1])] * mesh.dimension)
        if held[node - 1].any():
            ops.fix(node, *held[node - 1].astype(int).tolist())
    for kind, cells, numbers in mesh.each_block():
        for tag, nodes in enumerate((cells + 1).tolist(), start=numbers.start + 1):
            ops.nDMaterial("ElasticIsotropic", tag, float(2 * shear[tag - 1] * (1 + poisson)), poisson)
            if kind == "hexahedron":
                ops.element("SSPbrick", tag, *nodes, tag)
            else:
                ops.element("quad" if kind == "quad" else "tri31", tag, *nodes, 1.0, "PlaneStrain", tag)


def construct(mesh: Mesh, held: Mask, lifts: list[Mask], material, solver: tuple[str, str]) -> Array:
    """The settlement of each node under the lifts of hexahedra above it. `solver` is a system and a numberer."""
    ops.wipe()
    ops.model("basic", "-ndm", 3, "-ndf", 3)
    ops.nDMaterial("ElasticIsotropic", 1, material.static.E, material.static.poisson)
    ops.timeSeries("Constant", 1)
    present, settlement = np.zeros(len(mesh.points), dtype=bool), np.zeros(len(mesh.points))
    for lift in lifts:
        for node in np.flatnonzero(mesh.nodes_of(lift) & ~present).tolist():
            ops.node(node + 1, *mesh.points[node].tolist())
            if held[node].any():
                ops.fix(node + 1, *held[node].astype(int).tolist())
        for cell in np.flatnonzero(lift).tolist():
            ops.element("SSPbrick", cell + 1, *(mesh.blocks["hexahedron"][cell] + 1).tolist(), 1)
        ops.pattern("Plain", 1, 1)
        weights = GRAVITY * material.density * (mesh.node_volumes @ lift)
        for node in np.flatnonzero(weights).tolist():
            ops.load(node + 1, 0.0, 0.0, -weights[node])
        ops.wipeAnalysis()
        ops.constraints("Plain")
        ops.system(solver[0])
        ops.numberer(solver[1])
        ops.algorithm("Linear")
        ops.integrator("LoadControl", 1.0)
        ops.analysis("Static")
        if ops.analyze(1):
            raise RuntimeError("OpenSees failed to place a lift")
        settlement[present] -= [ops.nodeDisp(node + 1, 3) for node in np.flatnonzero(present).tolist()]
        present |= mesh.nodes_of(lift)
        ops.remove("loadPattern", 1)
        ops.reset()  # the next lift's cells must enter free of strain
    return settlement


def frequencies(count: int) -> Array:
    """The lowest natural frequencies [Hz]."""
    return np.sqrt(ops.eigen(count)) / (2 * np.pi)


def prepare_shaking(
    mesh: Mesh,
    ground: Array,
    time_step: float,
    damping: Array,
    at_frequencies: list[float],
    numberer: str = "Plain",
    system: str = "BandSPD",
) -> None:
    """Newmark (1/4, 1/2) under `ground` (instants, axes) [g], with Rayleigh damping for each element."""
    first, second = 2 * np.pi * np.array(at_frequencies)
    betas = 2 * damping / (first + second)
    for tag, beta in enumerate(betas.tolist(), start=1):
        ops.setElementRayleighDampingFactors(tag, 0.0, beta, 0.0, 0.0)
    alphas = first * second * (mesh.node_volumes @ betas) / mesh.node_volumes.sum(axis=1)
    for node, alpha in enumerate(alphas.tolist(), start=1):
        ops.region(node, "-nodeOnly", node, "-rayleigh", alpha, 0.0, 0.0, 0.0)
    for axis, record in enumerate(ground.T, start=1):
        ops.timeSeries("Path", axis, "-dt", time_step, "-values", *(GRAVITY * record).tolist())
        ops.pattern("UniformExcitation", axis, axis, "-accel", axis)
    ops.wipeAnalysis()
    ops.constraints("Plain")
    ops.numberer(numberer)
    ops.system(system)
    ops.algorithm("Linear", "-factorOnce")
    ops.integrator("Newmark", 0.5, 0.25)
    ops.analysis("Transient")


def histories(nodes: list[int], ground: Array, time_step: float) -> Array:
    """Take a step for each row of `ground`. Absolute accelerations [g], shape (steps, nodes, axes)."""
    relative = []
    for _ in ground:
        ops.analyze(1, time_step)
        relative.append([ops.nodeAccel(node + 1) for node in nodes])
    # OpenSees reports success even when its factorisation has failed.
    if not np.isfinite(relative).all():
        raise RuntimeError("OpenSees failed to take a step")
    return np.array(relative) / GRAVITY + ground[:, None]
