"""The `[boundary]` table: which dofs are held or tied, and whether that holds the model still."""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import sparse

from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Array, Indices, Mask
from damwright.inputs.schema import Spec
from damwright.meshes.faces import area_vectors
from damwright.meshes.mesh import Mesh
from damwright.meshes.sets import all_faces, named_nodes, square_supports

Speed = Annotated[float, Field(ge=10, le=1e5, description="Speeds are in m/s.")]


class HalfSpace(Spec):
    """The ground under an absorbing base."""

    density: Annotated[float, Field(gt=0, le=25, description="Density is in t/m3.")]
    shear_speed: Speed
    pressure_speed: Speed | None = None  # default: by the Poisson's ratio of the cells above

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.pressure_speed is not None and self.pressure_speed**2 <= 4 / 3 * self.shear_speed**2:
            raise ValueError("no solid has a pressure_speed under 1.155 times its shear_speed. Check the two.")
        return self


class Boundary(Spec):
    fixed: list[str] = Field(default_factory=list)
    rollers: list[str] = Field(default_factory=list)
    held: dict[Literal["x", "y", "z"], list[str]] = Field(default_factory=dict)
    tied: list[str] = Field(default_factory=list)
    wetted: list[str] = Field(default_factory=list)
    drained: list[str] = Field(default_factory=list)  # supported faces that let water out, as free ones do
    absorbing: list[str] = Field(default_factory=list)
    half_space: HalfSpace | None = None
    massless: list[str] = Field(default_factory=list)  # zones

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.half_space and not self.absorbing:
            raise ValueError('half_space lies under an absorbing base. Add absorbing = ["bottom"], or remove it.')
        if self.massless and self.absorbing:
            raise ValueError("a massless foundation carries no waves to absorb. Keep `massless` or `absorbing`.")
        return self


@dataclass(frozen=True, eq=False)
class Supports:
    held: Mask  # (nodes, axes)
    leader: Indices  # for each node, the node that it moves with: itself, unless it is tied

    def hold(self, mesh: Mesh, faces: Indices) -> Mask:
        """Whether each of these rows of `mesh.faces` lies against a support, or is tied to another."""
        nodes = mesh.faces.nodes[faces]
        tied = np.bincount(self.leader, minlength=len(self.leader))[self.leader] > 1
        return np.asarray(self.held[nodes, _normal_axes(mesh, faces)[:, None]].all(axis=1) | tied[nodes].all(axis=1))

    def equations(self, present: Mask) -> Indices:
        """Each dof's equation, or -1 where it is held or its node is not yet present."""
        free = present[:, None] & ~self.held
        dimension = self.held.shape[1]
        leading = self.leader[:, None] * dimension + np.arange(dimension)
        equations = np.full(free.shape, -1)
        equations[free] = np.unique(leading[free], return_inverse=True)[1]
        return equations.ravel()


def absorbing_faces(mesh: Mesh, boundary: Boundary) -> tuple[Indices, Indices]:
    """Rows of `mesh.faces`: the base, and the sides, which are those on upright planes of the bounding box."""
    place = "boundary.absorbing"
    faces = all_faces(mesh, boundary.absorbing, place)
    if not faces.size:
        return faces, faces
    if (inner := np.setdiff1d(faces, mesh.outer_faces(np.ones(mesh.cell_count, dtype=bool)))).size:
        cause = f"a face of the cell at {mesh.describe_cell(mesh.faces.owner[inner[0]])} is inside the mesh"
        raise InputError(cause, "Name outer faces.", place=place)
    plan, corners = mesh.points[:, :-1], mesh.points[mesh.faces.nodes[faces], :-1]
    on_planes = [(np.abs(corners - end) <= mesh.tolerance).all(axis=1) for end in (plan.min(axis=0), plan.max(axis=0))]
    upright = np.hstack(on_planes).any(axis=1)
    if (_leaders(mesh, boundary.tied) != np.arange(len(plan)))[mesh.faces.nodes[faces[upright]]].all(axis=1).any():
        raise InputError("a side is both tied and absorbing", "Keep one of the two.", place=place)
    return faces[~upright], faces[upright]


def _normal_axes(mesh: Mesh, faces: Indices) -> Indices:
    return np.asarray(np.abs(area_vectors(mesh.points[mesh.faces.nodes[faces]])).argmax(axis=1))


def _listed(mesh: Mesh, boundary: Boundary, released: Indices) -> Mask:
    """The dofs that `fixed` and `rollers` hold, but for those that they hold only as part of the `released` faces."""
    held = np.zeros(mesh.points.shape, dtype=bool)
    outer = mesh.outer_faces(np.ones(mesh.cell_count, dtype=bool)) if released.size else released
    nodes, freed = mesh.with_middles(mesh.faces.nodes[outer]), np.isin(outer, released)

    def kept(chosen: Mask, facing: Mask | bool = True) -> Mask:
        within, found = chosen[nodes].all(axis=1) & facing, chosen.copy()
        found[nodes[within & freed]] = False
        found[nodes[within & ~freed]] = True
        return found

    for name in boundary.fixed:
        held[kept(named_nodes(mesh, name, "boundary.fixed"))] = True
    for name in boundary.rollers:
        for axis, chosen in enumerate(square_supports(mesh, name, "boundary.rollers").T):
            held[kept(chosen, _normal_axes(mesh, outer) == axis), axis] = True
    return held


def build_supports(mesh: Mesh, boundary: Boundary, use: Literal["statics", "modes", "shaking"] = "statics") -> Supports:
    """The uses differ only at absorbing faces, which shaking leaves free.

    Statics fix the base and put the sides on rollers. Modes fix the base and hold the sides vertically, which
    leaves level ground its own frequency in shear.
    """
    base, sides = absorbing_faces(mesh, boundary)
    held = _listed(mesh, boundary, base[:0] if use == "statics" else np.r_[base, sides])
    if use == "statics" and base.size:
        rolling = _listed(mesh, Boundary(rollers=boundary.rollers), base[:0])
        base = base[~rolling[mesh.faces.nodes[base], _normal_axes(mesh, base)[:, None]].all(axis=1)]
    if use != "shaking":
        held[mesh.with_middles(mesh.faces.nodes[base])] = True
        axes = _normal_axes(mesh, sides)[:, None] if use == "statics" else -1
        held[mesh.with_middles(mesh.faces.nodes[sides]), axes] = True
    for axis, names in boundary.held.items():
        if axis not in mesh.axes:
            raise InputError("a 2D model has no y", "Its axes are x and z.", place="boundary.held.y")
        for name in names:
            held[named_nodes(mesh, name, f"boundary.held.{axis}"), mesh.axes.index(axis)] = True
    leader = _leaders(mesh, boundary.tied)
    np.logical_or.at(held, leader, held.copy())
    return Supports(held[leader], leader)


def _leaders(mesh: Mesh, names: list[str]) -> Indices:
    """The nodes of the tied sets move as one at each elevation."""
    leader = np.arange(len(mesh.points))
    if names:
        nodes = np.flatnonzero(np.any([named_nodes(mesh, name, "boundary.tied") for name in names], axis=0))
        nodes = nodes[np.argsort(mesh.points[nodes, -1], kind="stable")]
        starts = np.diff(mesh.points[nodes, -1], prepend=-np.inf) > mesh.tolerance
        level = starts.cumsum() - 1
        if (alone := np.bincount(level)[level] == 1).any():
            cause = f"the node at {mesh.describe(mesh.points[nodes[alone][0]])} has no partner at its elevation"
            raise InputError(cause, "Give the tied sides nodes at the same elevations.", place="boundary.tied")
        leader[nodes] = nodes[starts][level]
    return leader


def loose_cell(mesh: Mesh, supports: Supports, active: Mask) -> int | None:
    """A cell of a piece that can move as a rigid body, or turn about a node or an edge, if there is one."""
    cells, piece = np.flatnonzero(active), mesh.pieces(active)
    first = np.unique(piece, return_index=True)[1]
    membership = sparse.csr_array((np.ones(len(cells)), (cells, piece)), shape=(mesh.cell_count, len(first)))
    piece_nodes = (mesh.lumped_volumes @ membership).tocsc()
    waiting = dict(enumerate(np.split(piece_nodes.indices, piece_nodes.indptr[1:-1])))
    held = supports.held.copy()
    while still := [index for index, nodes in waiting.items() if _is_held(mesh.points[nodes], held[nodes])]:
        for index in still:
            held[waiting.pop(index)] = True
    return int(cells[first[min(waiting)]]) if waiting else None


def _is_held(points: Array, held: Mask) -> bool:
    """Whether every rigid-body motion of these points moves a held dof."""
    dimension = points.shape[1]
    arms = (points - points.mean(axis=0)) / np.ptp(points, axis=0).max()
    motions = [np.broadcast_to(axis, arms.shape) for axis in np.eye(dimension)]
    for i, j in combinations(np.eye(dimension), 2):
        motions.append(arms @ (np.outer(i, j) - np.outer(j, i)))
    resisted = np.array(motions)[:, held]
    return bool(held.any()) and int(np.linalg.matrix_rank(resisted, tol=1e-6)) == len(motions)
