"""Nodes and faces by name: a mesh's own sets, or planes of its bounding box."""

import numpy as np

from damwright.inputs.errors import InputError, suggest
from damwright.inputs.quantities import Indices, Mask
from damwright.meshes.faces import area_vectors, label_rows
from damwright.meshes.mesh import Mesh


def _planes(mesh: Mesh) -> dict[str, Mask]:
    low = mesh.points <= mesh.points.min(axis=0) + mesh.tolerance
    high = mesh.points >= mesh.points.max(axis=0) - mesh.tolerance
    planes = {"bottom": low[:, -1], "top": high[:, -1]}
    for index, axis in enumerate(mesh.axes[:-1]):
        planes |= {f"{axis}min": low[:, index], f"{axis}max": high[:, index]}
    return planes


def _parts(mesh: Mesh, name: str) -> list[str]:
    """`sides` stands for each upright plane, unless the mesh has a set of that name."""
    if name != "sides" or name in mesh.face_sets or name in mesh.node_sets:
        return [name]
    return [f"{axis}{end}" for axis in mesh.axes[:-1] for end in ("min", "max")]


def square_supports(mesh: Mesh, name: str, place: str) -> Mask:
    """The dofs (nodes, axes) along the normals of a plane, or of faces that are each square to an axis."""
    held, planes = np.zeros(mesh.points.shape, dtype=bool), _planes(mesh)
    for part in _parts(mesh, name):
        if part in planes and part not in mesh.face_sets and part not in mesh.node_sets:
            held[planes[part], mesh.axes.index("z" if part in ("bottom", "top") else part[0])] = True
            continue
        nodes = mesh.faces.nodes[named_faces(mesh, part, place)]
        normals = np.abs(area_vectors(mesh.points[nodes]))
        if (normals.max(axis=1) < (1 - 1e-6) * np.linalg.norm(normals, axis=1)).any():
            cause = f"the faces of '{name}' are not all square to x, y or z"
            raise InputError(cause, "Fix them, or choose the direction with `held`.", place=place)
        held[mesh.with_middles(nodes), normals.argmax(axis=1)[:, None]] = True
    return held


def named_nodes(mesh: Mesh, name: str, place: str) -> Mask:
    """The nodes of a face set, node set, plane or zone, looked up in that order."""
    planes = _planes(mesh)
    chosen = np.zeros(len(mesh.points), dtype=bool)
    sets: dict[str, Indices | Mask] = {**planes, **mesh.node_sets, **mesh.face_sets}
    for part in _parts(mesh, name):
        if part in sets:
            chosen[mesh.with_middles(mesh.face_sets[part]) if part in mesh.face_sets else sets[part]] = True
        elif part in mesh.zones:
            chosen |= mesh.nodes_of(mesh.cells_in([part]))
        else:
            known = [*sets, "sides", *mesh.zones]
            raise InputError(f"the mesh has no set '{part}'", suggest(part, known), place=place)
    return chosen


def named_faces(mesh: Mesh, name: str, place: str) -> Indices:
    """Rows of `mesh.faces`: those of a face set, or the outer faces that lie wholly in a set of nodes."""
    faces = mesh.faces
    chosen = np.zeros(len(faces.owner), dtype=bool)
    outer = faces.owners(np.ones(mesh.cell_count, dtype=bool)) == 1
    for part in _parts(mesh, name):
        within = named_nodes(mesh, part, place)[faces.nodes].all(axis=1)
        if part in mesh.face_sets:
            labels = label_rows(np.vstack([faces.nodes[within], mesh.face_sets[part]]))
            chosen[within] = np.isin(labels[: within.sum()], labels[within.sum() :])
        else:
            chosen |= within & outer
    if not chosen.any():
        raise InputError(f"the set '{name}' holds no face of a cell", "Name a set of faces.", place=place)
    return np.flatnonzero(chosen)


def all_faces(mesh: Mesh, names: list[str], place: str) -> Indices:
    """The rows of `mesh.faces` in any of these sets."""
    return np.unique(np.concatenate([np.empty(0, dtype=np.intp), *(named_faces(mesh, name, place) for name in names)]))
