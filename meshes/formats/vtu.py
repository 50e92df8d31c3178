"""VTK's unstructured grids in XML, through meshio."""

import io
import re
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import numpy as np

from damwright.inputs.errors import InputError, suggest
from damwright.inputs.quantities import Indices
from damwright.meshes.cells import shape_of
from damwright.meshes.formats.source import AGAIN, CORNERS, MeshFile, Source, by_value, leave_out

_ZONE_ARRAYS = (
    *("zone", "zones", "zoneid", "material", "materials", "materialid", "materialids", "matid", "mat"),
    *("region", "regionid", "gmsh:physical", "cellentityids"),
)
_SET = "set:"  # starts the name of an array that is 1 on the members of a set


def read(path: Path, spec: MeshFile) -> Source:
    import meshio

    try:
        # meshio.read would exit the process on a fault; the format's own reader raises, in many ways.
        with redirect_stderr(io.StringIO()) as warned:
            raw = meshio.vtu.read(str(path))
    except Exception as error:
        raise InputError(f"the file cannot be read as VTU ({type(error).__name__}: {error!s:.120})", AGAIN) from error
    # meshio drops cells of a type that it does not know, and all pieces but the last.
    if unknown := re.search(r"type\s+(\d+)", warned.getvalue()):
        raise InputError(f"cells of VTK type {unknown[1]} cannot be solved", "Convert them to ordinary cells.")
    pieces = re.findall(rb"""NumberOfCells\s*=\s*["']\s*(\d+)""", path.read_bytes())
    if sum(map(int, pieces)) != sum(map(len, raw.cells)):
        if len(pieces) > 1:
            raise InputError(
                f"the file is in {len(pieces)} pieces", "Merge them into one, as ParaView's Clean to Grid does."
            )
        raise InputError("the file holds another number of cells than it states", AGAIN)
    shapes = [shape_of(cells.type) for cells in raw.cells]
    notices = leave_out(set(shapes) - set(CORNERS), spec)
    kept = [index for index, shape in enumerate(shapes) if shape in CORNERS]
    blocks = [(shapes[index], raw.cells[index].data.astype(np.intp)) for index in kept]
    if any(cells.min() < 0 or cells.max() >= len(raw.points) for _, cells in blocks):
        raise InputError("a cell names a node that the file does not hold", AGAIN)
    arrays = {name: np.concatenate([parts[index] for index in kept]) for name, parts in raw.cell_data.items()}
    groups = _groups(arrays, spec.zone_array)
    if arrays and not groups:
        notices.append(f"No cell array is taken for the zones. Set mesh.zone_array to one of: {', '.join(arrays)}.")
    points = np.pad(raw.points.astype(float), ((0, 0), (0, 3 - raw.points.shape[1])))
    return Source(points, blocks, groups, _sets(raw.point_data), notices=notices)


def _sets(arrays: dict[str, Any]) -> dict[str, Indices]:
    return {name.removeprefix(_SET): np.flatnonzero(v) for name, v in arrays.items() if name.startswith(_SET)}


def _groups(arrays: dict[str, Any], name: str | None) -> dict[str, Indices]:
    if name is None:
        known = {re.sub("[ _]", "", name.lower()): name for name in arrays}
        name = next((known[usual] for usual in _ZONE_ARRAYS if usual in known), None)
        if (sets := _sets(arrays)) or name is None:
            return sets
    if name not in arrays:
        raise InputError(f"no cell array '{name}'", suggest(name, arrays))
    tags = arrays[name]
    if tags.size != len(tags) or (tags % 1 != 0).any():
        raise InputError(f"the array '{name}' is not one whole number a cell", "Set mesh.zone_array.")
    return {str(tag): rows for tag, rows in by_value(tags.ravel().astype(np.intp))}


def write(source: Source, path: Path) -> None:
    import meshio

    def marks(sets: dict[str, Indices], count: int) -> dict[str, Any]:
        # meshio writes names as they are, in the system's encoding.
        names = (escape(name, {'"': "&quot;"}).encode("ascii", "xmlcharrefreplace").decode() for name in sets)
        masks = (np.bincount(rows, minlength=count).astype(bool).astype(np.uint8) for rows in sets.values())
        return {_SET + name: mask for name, mask in zip(names, masks, strict=True)}

    cells = []
    for shape, nodes in source.blocks:
        kind = shape if nodes.shape[1] == CORNERS[shape] else f"{shape}{nodes.shape[1]}"
        # meshio mirrors wedges, which VTK 9.7 then takes as inside out.
        cells.append((kind, nodes[:, [0, 2, 1, 3, 5, 4]] if kind == "wedge" else nodes))
    ends = np.cumsum([len(nodes) for _, nodes in cells])
    zone = np.zeros(ends[-1], dtype=np.int32)
    for number, rows in reversed(list(enumerate(source.groups.values(), 1))):
        zone[rows] = number
    data = {name: np.split(v, ends[:-1]) for name, v in ({"zone": zone} | marks(source.groups, ends[-1])).items()}
    meshio.vtu.write(str(path), meshio.Mesh(source.points, cells, marks(source.node_sets, len(source.points)), data))
