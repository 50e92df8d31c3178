"""What acts on faces: pressure, the reservoir's weight, and its added mass in an earthquake."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from damwright.inputs.quantities import GRAVITY, WATER_DENSITY, Array, Indices
from damwright.meshes.cells import KINDS
from damwright.meshes.mesh import Mesh

# The reference face as simplices; four round the centre treat a quadrilateral's corners alike.
_SIMPLICES = {
    "line": np.array([[[0.0], [1.0]]]),
    "triangle": np.array([[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]]),
    "quad": np.array(
        [[[0.5, 0.5], a, b] for a, b in (((0, 0), (1, 0)), ((1, 0), (1, 1)), ((1, 1), (0, 1)), ((0, 1), (0, 0)))]
    ),
}
_ORDER = 10  # enough for the square root in Westergaard's formula
# Zangar's Cm, read from his chart, at every 10 degrees of the face's angle from the horizontal.
_ZANGAR = np.radians(np.arange(0, 91, 10)), (0.0, 0.125, 0.225, 0.31, 0.40, 0.48, 0.55, 0.62, 0.67, 0.72)
_SECTIONS = 400  # along the axis, at which the local depth is found


@dataclass(frozen=True, eq=False)
class Samples:
    """Quadrature points on faces of one kind."""

    faces: Indices  # rows of `mesh.faces`
    nodes: Indices  # (faces, nodes)
    shape: Array  # (faces, points, nodes)
    areas: Array  # (faces, points, axes): outward normal times the point's share of the area
    places: Array  # (faces, points, axes)
    slopes: Array  # (faces, points, nodes, the face's own axes): of the shape functions

    @property
    def sizes(self) -> Array:
        return np.asarray(np.linalg.norm(self.areas, axis=-1))

    @property
    def normal(self) -> Array:
        return np.asarray(self.areas / self.sizes.clip(min=1e-300)[..., None])

    @property
    def along_normal(self) -> Array:
        return np.asarray(self.normal[..., None] * self.normal[..., None, :])

    def lump(self, blocks: Array, per_area: Array) -> None:
        """Add the integral of a tensor (faces, points, axes, axes) to the nodes' blocks."""
        np.add.at(blocks, self.nodes, np.einsum("fpn,fpab->fnab", self.lumping, self.sizes[..., None, None] * per_area))

    @property
    def lumping(self) -> Array:
        """The shape functions, or where some are negative their squares, scaled to sum to one."""
        weights = self.shape if self.shape.min() > -1e-9 else self.shape**2
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def pressure_force(mesh: Mesh, faces: Indices, pressure: Array | float, factor: Array | float = 1.0) -> Array:
    """Nodal forces (nodes, axes) of a pressure [kPa] that pushes on these rows of `mesh.faces`.

    It is uniform or given at nodes, and is multiplied by a `factor` for each face's cell.
    """
    force = np.zeros(mesh.points.shape)
    pressure, factor = np.broadcast_to(pressure, len(force)), np.broadcast_to(factor, mesh.cell_count)
    for samples in sample(mesh, faces):
        local = np.matvec(samples.shape, pressure[samples.nodes]) * factor[mesh.faces.owner[samples.faces], None]
        np.add.at(force, samples.nodes, -samples.shape.swapaxes(1, 2) @ (local[..., None] * samples.areas))
    return force


def water_force(mesh: Mesh, faces: Indices, level: float) -> Array:
    """Nodal forces (nodes, axes) of still water up to an elevation."""
    force = np.zeros(mesh.points.shape)
    for samples in sample(mesh, faces, level):
        pressure = WATER_DENSITY * GRAVITY * (level - samples.places[..., -1]).clip(min=0)
        np.add.at(force, samples.nodes, -samples.shape.swapaxes(1, 2) @ (pressure[..., None] * samples.areas))
    return force


def added_mass(
    mesh: Mesh,
    faces: Indices,
    level: float,
    direction: Literal["normal", "horizontal", "all"] = "normal",
    area: Literal["true", "projected"] = "true",
    formula: Literal["westergaard", "kuo", "zangar"] = "westergaard",
) -> sparse.csr_array:
    """The mass [t], lumped at nodes, as a matrix (dofs, dofs).

    Each formula gives the pressure under a unit of horizontal acceleration. A mass along the normal is that
    divided by the sine of the slope, so that horizontal shaking gives that same pressure.
    """
    dimension = mesh.dimension
    blocks = np.zeros((len(mesh.points), dimension, dimension))
    corners = mesh.points[mesh.faces.nodes[faces]]
    for samples in sample(mesh, faces, level):
        slope = np.arccos(np.abs(samples.normal[..., -1]).clip(max=1)).clip(min=1e-6)
        below = (level - samples.places[..., -1]).clip(min=0)
        local = dimension == 3 and formula != "westergaard"
        bed = np.interp(samples.places[..., 1], *_bed(corners)) if local else corners[..., -1].min()
        depth = np.maximum(level - bed, below).clip(min=1e-300)
        if formula == "zangar":
            parabola = below / depth * (2 - below / depth)
            mass = np.interp(slope, *_ZANGAR) / 2 * (parabola + np.sqrt(parabola)) * depth
        else:
            mass = (np.sin(slope) if formula == "kuo" else slope / (np.pi / 2)) * 7 / 8 * np.sqrt(depth * below)
        mass *= WATER_DENSITY * (np.sin(slope) if area == "projected" else 1.0)
        if direction == "normal":
            spread = samples.along_normal / np.sin(slope)[..., None, None]
        else:
            spread = np.diag(np.ones(dimension) if direction == "all" else np.eye(dimension)[0])
        samples.lump(blocks, mass[..., None, None] * spread)
    return block_diagonal(blocks)


def _bed(corners: Array) -> tuple[Array, Array]:
    """Places along the axis, and the lowest elevation of these faces in the section at each."""
    (y, z), (next_y, next_z) = (each.reshape(-1, 3).T[1:] for each in (corners, np.roll(corners, 1, axis=1)))
    run = np.where(next_y == y, np.inf, next_y - y)
    low, high, rate = np.minimum(y, next_y), np.maximum(y, next_y), (next_z - z) / run
    places = np.linspace(y.min(), y.max(), _SECTIONS + 1)
    return places, np.array([(z + rate * (at - y))[(low <= at) & (at <= high)].min(initial=z.max()) for at in places])


def block_diagonal(blocks: Array) -> sparse.csr_array:
    """The matrix (dofs, dofs) of a block (axes, axes) at each node."""
    nodes = np.arange(len(blocks) + 1)
    return sparse.csr_array(sparse.bsr_array((blocks, nodes[:-1], nodes)))


def sample(mesh: Mesh, faces: Indices, level: float | None = None) -> Iterator[Samples]:
    """Quadrature over the part of each face that lies below a level, so that the waterline is exact."""
    level = mesh.points[:, -1].max() + 1 if level is None else level
    faces = faces[mesh.points[mesh.faces.nodes[faces], -1].min(axis=1) < level]
    nodes = mesh.faces.nodes[faces]
    three = nodes[:, -1] == nodes[:, -2]
    groups = {"line": nodes} if mesh.dimension == 2 else {"triangle": nodes[three, :3], "quad": nodes[~three]}
    for name, group in groups.items():
        if not len(group):
            continue
        kind, simplices = KINDS[name], _SIMPLICES[name]
        rows = faces if name == "line" else faces[three == (name == "triangle")]
        if mesh.second_order:
            kind, group = KINDS["line3" if name == "line" else "triangle6"], mesh.with_middles(nodes)
        corners = mesh.points[group]
        axes = simplices.shape[-1]
        depth = level - corners[..., -1] @ kind.shape(simplices.reshape(-1, axes))[0].T
        wet = _clip(simplices, depth.reshape(len(group), *simplices.shape[:2]))
        local, weights = KINDS["line" if axes == 1 else "triangle"].quadrature(_ORDER)
        edges = wet[:, :, 1:] - wet[:, :, :1]
        values, slopes = kind.shape((wet[:, :, :1] + local @ edges).reshape(-1, axes))
        shares = (np.abs(np.linalg.det(edges))[..., None] * weights).reshape(len(group), -1, 1)
        values = values.reshape(len(group), -1, group.shape[1])
        slopes = slopes.reshape(*values.shape, axes)
        tangents = corners.swapaxes(1, 2)[:, None] @ slopes
        if axes == 1:
            normals = tangents[..., ::-1, 0] * np.array([1.0, -1.0])
        else:
            normals = np.cross(tangents[..., 0], tangents[..., 1])
        yield Samples(rows, group, values, normals * shares, values @ corners, slopes)


def _clip(simplices: Array, depth: Array) -> Array:
    """The part of each face's simplices with positive depth, as simplices (faces, count, corners, axes)."""
    order = np.argsort(-depth, axis=-1)
    depth = np.take_along_axis(depth, order, axis=-1)[..., None]
    corners = np.take_along_axis(simplices[None], order[..., None], axis=2)

    def last_wet(deep: int, shallow: int) -> Array:
        wet, dry = depth[:, :, deep].clip(min=0), (-depth[:, :, shallow]).clip(min=0)
        share = np.divide(wet, wet + dry, out=np.zeros_like(wet), where=wet > 0)
        return np.asarray(corners[:, :, deep] + share * (corners[:, :, shallow] - corners[:, :, deep]))

    deepest, first = corners[:, :, 0], last_wet(0, 1)
    if simplices.shape[1] == 2:
        return np.stack([deepest, first], axis=2)
    second = np.where(depth[:, :, 1] > 0, last_wet(1, 2), first)
    halves = [deepest, first, second], [deepest, second, last_wet(0, 2)]
    return np.concatenate([np.stack(half, axis=2) for half in halves], axis=1)
