"""Reading and writing mesh files, whatever their format."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from damwright.inputs.errors import InputError
from damwright.inputs.files import existing
from damwright.meshes.assembly import assemble, solid_node_count
from damwright.meshes.cells import shape_of
from damwright.meshes.checks import checked
from damwright.meshes.faces import distinct_nodes
from damwright.meshes.formats import abaqus, ansys, flac, gmsh, nastran, vtu
from damwright.meshes.formats.source import MAX_BYTES, MeshFile, Source, by_value, joined, located
from damwright.meshes.mesh import Mesh
from damwright.meshes.sets import named_faces
from damwright.meshes.subdivision import halved

__all__ = ["MeshFile", "included_files", "read_counted", "read_mesh", "write_mesh"]

_FORMATS = {
    ".inp": abaqus,
    ".msh": gmsh,
    ".msh2": gmsh,
    ".msh4": gmsh,
    ".f3grid": flac,
    ".f2grid": flac,
    ".vtu": vtu,
    ".cdb": ansys,
}
_FORMATS |= dict.fromkeys((".bdf", ".nas", ".dat", ".blk", ".fem"), nastran)
_WRITERS = {".vtu": vtu.write, ".msh": gmsh.write, ".inp": abaqus.write}


def read_mesh(spec: MeshFile) -> Mesh:
    """The solid cells of a file, checked, with its groups as zones, face sets and node sets."""
    mesh = _read(existing(spec.file, "mesh.file"), spec)[0]
    for _ in range(spec.halvings):
        mesh = halved(mesh)
    return replace(mesh, full_integration=True) if spec.full_integration else mesh


def read_counted(spec: MeshFile) -> tuple[Mesh, int]:
    """`read_mesh`, and the number of nodes that its cells have in the file."""
    mesh, source = _read(existing(spec.file), spec)
    return mesh, solid_node_count(source)


def _read(path: Path, spec: MeshFile) -> tuple[Mesh, Source]:
    with located(file=path), np.errstate(all="ignore"):  # a garbled number is refused, not warned of
        if (reader := _FORMATS.get(path.suffix.lower())) is None:
            raise InputError("not a mesh format that is read", f"Export the mesh as one of {', '.join(_FORMATS)}.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is over the limit of {MAX_BYTES // 2**20} MB", "Use a coarser mesh.")
        for key, owner, name in (("slot", flac, "FLAC grids"), ("zone_array", vtu, "VTU files")):
            if getattr(spec, key) is not None and reader is not owner:
                raise InputError(f"mesh.{key} is for {name} only", "Remove it.")
        source = reader.read(path, spec)
        return checked(assemble(source, spec), allow_cracks=spec.coincident == "keep"), source


def included_files(spec: MeshFile) -> list[Path]:
    """The other files that the mesh file reads."""
    path = Path(spec.file)
    reader = _FORMATS.get(path.suffix.lower())
    with located(file=path):
        return list(reader.included(path)) if reader is abaqus or reader is nastran else []


def write_mesh(mesh: Mesh, path: Path) -> None:
    """With zones and sets, in metres. A 2D mesh lies in the file's x-y plane."""
    if (writer := _WRITERS.get(path.suffix.lower())) is None:
        raise InputError("not a mesh format that is written", f"End the name in {', '.join(_WRITERS)}.", file=path)
    blocks = [(shape_of(kind), cells) for kind, cells in mesh.blocks.items()]
    source = Source(
        np.pad(mesh.points, ((0, 0), (0, 3 - mesh.dimension))), blocks, dict(mesh.zones), dict(mesh.node_sets)
    )
    if writer is abaqus.write:
        source.face_sets = dict(mesh.face_sets)
    else:
        _add_face_elements(source, mesh)
    writer(source, path)


def _add_face_elements(source: Source, mesh: Mesh) -> None:
    count = mesh.cell_count
    for name in mesh.face_sets:
        rows = named_faces(mesh, name, "")  # which have their nodes in order round the face
        faces = mesh.faces.nodes[rows[np.unique(mesh.faces.label[rows], return_index=True)[1]]]
        for corners, chosen in by_value((distinct_nodes(faces) >= 0).sum(axis=1)):
            nodes = faces[chosen][faces[chosen] != np.roll(faces[chosen], 1, axis=1)].reshape(-1, corners)
            source.blocks.append(({2: "line", 3: "triangle", 4: "quad"}[corners], nodes))
            source.groups[name] = joined([source.groups.get(name, chosen[:0]), count + np.arange(len(nodes))])
            count += len(nodes)
