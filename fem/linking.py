"""Finding the faces of interfaces and joints, and cutting the mesh along them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from damwright.fem.link_laws import Interface, Joint, Joints
from damwright.fem.links import Links
from damwright.fem.slab import slab_face
from damwright.fem.supports import Boundary, build_supports
from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Array, Indices, Mask
from damwright.meshes.cells import KINDS
from damwright.meshes.cuts import cut
from damwright.meshes.faces import area_vectors
from damwright.meshes.geometry import SLAB
from damwright.meshes.mesh import Mesh

_EDGE = 0.95  # the most that the cosine between the normals of the slab's edge and of its face can be


@dataclass(frozen=True, eq=False)
class _Seam:
    name: str
    law: Interface | Joint
    faces: Indices  # (count, 2): rows of `mesh.faces` on the first side and the second; -1 for the ground


def link(
    mesh: Mesh, boundary: Boundary, interfaces: Mapping[str, Interface], joints: Joints, castings: Sequence[float]
) -> tuple[Mesh, Links]:
    """The mesh, cut where it has links. `castings` are the elevations at which stages of the slab end."""
    seams: list[_Seam] = []
    normal = np.zeros(mesh.dimension)
    if joints != Joints():
        if (face := slab_face(mesh, np.ones(mesh.cell_count, dtype=bool))) is None:
            raise InputError(
                "joints need a zone `slab` that faces upstream", "Remove them, or name that zone.", place="joints"
            )
        normal = face.normal
        seams += _joints(mesh, boundary, joints, castings, normal)
    for name, interface in interfaces.items():
        if name in Joints.model_fields:
            raise InputError("the name is kept for joints", "Choose another.", place=f"interfaces.{name}")
        seams.append(_interface(mesh, name, interface, seams))
    if seams and mesh.second_order:
        raise InputError("interfaces and joints need first-order cells", "Mesh with those.", place="mesh.file")
    if joints != Joints():
        _check_free(mesh, seams, normal)
    if seams:
        mesh = cut(mesh, np.isin(mesh.faces.shared[:, 0], np.concatenate([seam.faces.ravel() for seam in seams])))
    return mesh, _points(mesh, seams, normal)


def _edges(mesh: Mesh, normal: Array) -> Mask:
    """Of `mesh.faces`: the slab's that run through its thickness."""
    areas = area_vectors(mesh.points[mesh.faces.nodes])
    across = np.abs(areas @ normal) < _EDGE * np.linalg.norm(areas, axis=1)
    return np.asarray(mesh.zone(SLAB)[mesh.faces.owner] & across)


def _check_free(mesh: Mesh, seams: list[_Seam], normal: Array) -> None:
    """Bonded fill would hold a joint's two sides together, or leave the ground along with the slab's edge."""
    faces, pairs = mesh.faces, mesh.faces.both_ways
    in_slab = mesh.zone(SLAB)[faces.owner[pairs]]
    under = pairs[in_slab[:, 0] & ~in_slab[:, 1] & ~_edges(mesh, normal)[pairs[:, 0]]]
    bonded = under[~np.isin(under[:, 0], np.concatenate([seam.faces.ravel() for seam in seams])), 1]
    for seam in (seam for seam in seams if isinstance(seam.law, Joint)):
        for face in bonded[np.isin(faces.nodes[bonded], faces.nodes[seam.faces[:, 1]]).any(axis=1)][:1]:
            cause = (
                f"the joint cannot move, for the slab is bonded to the cell at {mesh.describe_cell(faces.owner[face])}"
            )
            raise InputError(cause, 'Add an interface with between = ["*", "slab"].', place=f"joints.{seam.name}")


def _interface(mesh: Mesh, name: str, law: Interface, earlier: list[_Seam]) -> _Seam:
    place = f"interfaces.{name}.between"
    first, second = (mesh.cells_in([zones] if isinstance(zones, str) else zones, place) for zones in law.between)
    if not (second & ~first).any():
        first = first & ~second
    pairs = mesh.faces.both_ways
    owners = mesh.faces.owner[pairs]
    pairs = pairs[first[owners[:, 0]] & (second & ~first)[owners[:, 1]]]
    for seam in earlier:
        taken = np.isin(pairs[:, 0], seam.faces)
        if taken.any() and isinstance(seam.law, Interface):
            raise InputError(f"interface '{seam.name}' has some of the same faces", "Give each face one.", place=place)
        pairs = pairs[~taken]
    if not len(pairs):
        raise InputError("these zones share no face", "Name two zones that touch.", place=place)
    return _Seam(name, law, pairs)


def _joints(
    mesh: Mesh, boundary: Boundary, joints: Joints, castings: Sequence[float], normal: Array
) -> Iterator[_Seam]:
    faces, slab = mesh.faces, mesh.zone(SLAB)
    inner = faces.shared[slab[faces.owner[faces.shared]].all(axis=1)]
    corners, reach = mesh.points[faces.nodes[inner[:, 0]]], mesh.points[mesh.nodes_of(slab)]

    def on_planes(name: str, law: Joint, axis: int, wanted: Sequence[float]) -> _Seam:
        """Each joint goes on the nearest plane of faces, with its second side at the larger coordinate."""
        flat = np.ptp(corners[..., axis], axis=1) <= mesh.tolerance
        levels, chosen = corners[:, 0, axis], np.zeros(len(inner), dtype=bool)
        planes = np.unique([*levels[flat], reach[:, axis].min(), reach[:, axis].max()])
        for level in wanted:
            if not planes[0] < level < planes[-1]:
                cause = f"{level:g} is outside the slab, which reaches from {planes[0]:g} to {planes[-1]:g}"
                raise InputError(cause, "Correct it.", place=f"joints.{name}.at")
            chosen |= flat & (np.abs(levels - planes[np.abs(planes - level).argmin()]) <= mesh.tolerance)
        if not chosen.any():
            fix = f"Give places at which cells of the slab meet on a plane of constant {mesh.axes[axis]}."
            raise InputError("there is no such joint in the slab", fix, place=f"joints.{name}")
        pairs = inner[chosen]
        forward = area_vectors(corners[chosen])[:, [axis]] > 0
        return _Seam(name, law, np.where(forward, pairs, pairs[:, ::-1]))

    if joints.vertical is not None:
        if mesh.dimension == 2:
            raise InputError("a 2D model has no vertical joints", "Remove them.", place="joints.vertical")
        yield on_planes("vertical", joints.vertical, 1, joints.vertical.places(reach[:, 1].min(), reach[:, 1].max()))
    if joints.construction is not None:
        between = [level for level in castings if level < reach[:, -1].max() - mesh.tolerance]
        yield on_planes("construction", joints.construction, mesh.dimension - 1, joints.construction.at or between)
    if joints.perimeter is not None:
        edge = _edges(mesh, normal)
        fixed = build_supports(mesh, boundary).held[faces.nodes].all(axis=(1, 2))
        grounded = np.flatnonzero(edge & fixed & (faces.owners(np.ones_like(slab)) == 1))
        pairs = mesh.faces.both_ways
        pairs = np.vstack(
            [pairs[edge[pairs[:, 1]] & ~slab[faces.owner[pairs[:, 0]]]], np.c_[np.full(len(grounded), -1), grounded]]
        )
        if not len(pairs):
            raise InputError(
                "no edge of the slab is fixed, or meets another zone", "Remove it.", place="joints.perimeter"
            )
        yield _Seam("perimeter", joints.perimeter, pairs)


def _points(mesh: Mesh, seams: list[_Seam], out_of_slab: Array) -> Links:
    """A point at each corner of each face. At a joint it lies at mid-thickness, so the joint is a hinge."""
    faces, dimension = mesh.faces, mesh.dimension
    pairs = np.vstack([np.empty((0, 2), dtype=np.intp), *(seam.faces for seam in seams)])
    index = np.repeat(np.arange(len(seams)), [len(seam.faces) for seam in seams]).astype(np.intp)
    joint, grounded = np.array([isinstance(seam.law, Joint) for seam in seams], dtype=bool)[index], pairs[:, 0] < 0
    pairs = np.where(pairs < 0, pairs[:, ::-1], pairs)
    first, second = faces.nodes[pairs[:, 0]], faces.nodes[pairs[:, 1]]
    corners, width = mesh.points[second], second.shape[1]
    distances = np.linalg.norm(corners[:, :, None] - mesh.points[first][:, None], axis=-1)
    first = np.take_along_axis(first, distances.argmin(axis=2), axis=1)

    spans = corners[:, :, None] - corners[:, None]
    lengths = np.linalg.norm(spans, axis=-1)
    partner = np.where(lengths > mesh.tolerance, lengths, np.inf).argmin(axis=2)
    partner = np.where(joint[:, None], partner, np.arange(width))
    depth = np.abs(np.take_along_axis(spans @ out_of_slab, partner[:, :, None], axis=2)[..., 0])
    vectors = -area_vectors(corners)
    vectors -= np.outer(vectors @ out_of_slab * joint, out_of_slab)  # a joint is square to the slab
    areas = np.linalg.norm(vectors, axis=1)
    normal = vectors / areas[:, None]
    up = np.where(np.abs(normal[:, [-1]]) > 0.999, np.eye(dimension)[0], np.eye(dimension)[-1])
    across = np.where(joint[:, None], out_of_slab, up - normal * np.vecdot(up, normal)[:, None])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    frames = np.stack([normal, across] if dimension == 2 else [normal, across, np.cross(normal, across)], axis=1)
    kind = KINDS["line" if dimension == 2 else "quad"]
    reference, weights = kind.quadrature()
    tangents = kind.jacobians(corners, reference)
    shares = np.sqrt(np.linalg.det(tangents.swapaxes(2, 3) @ tangents).clip(min=0)) * weights @ kind.shape(reference)[0]
    nodes = np.stack(
        [each for side in (first, second) for each in (side, np.take_along_axis(side, partner, axis=1))], axis=2
    )

    def each_corner(values: Array | Indices) -> Array:
        return np.repeat(values, width, axis=0)

    return Links(
        laws={seam.name: seam.law for seam in seams},
        index=np.repeat(index, width),
        nodes=nodes.reshape(-1, 4),
        weights=each_corner(np.where(grounded[:, None], [0, 0, 0.5, 0.5], [-0.5, -0.5, 0.5, 0.5])),
        cells=np.repeat(faces.owner[pairs], width, axis=0),
        frames=each_corner(frames),
        areas=(shares * (areas / shares.sum(axis=1))[:, None]).ravel(),
        thickness=each_corner(np.where(joint, depth.mean(axis=1), 1.0)),
        places=mesh.points[nodes[..., 2:]].mean(axis=2).reshape(-1, dimension),
        size=mesh.points.size,
    )
