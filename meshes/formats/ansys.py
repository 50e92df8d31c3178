"""ANSYS archives, through mapdl-archive."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Indices
from damwright.meshes.formats.source import AGAIN, CORNERS, Labels, MeshFile, Source, by_value, joined, leave_out

_SHAPES = {  # element number -> shape, and the most nodes
    **dict.fromkeys((5, 45, 64, 65, 70, 164, 185, 215, 278), ("hexahedron", 8)),
    **dict.fromkeys((90, 95, 186, 216, 226, 279), ("hexahedron", 20)),
    **dict.fromkeys((87, 92, 98, 168, 187, 217, 227, 291), ("tetra", 10)),
    **dict.fromkeys((72, 285), ("tetra", 4)),
    **dict.fromkeys((13, 42, 55, 182, 212), ("quad", 4)),
    **dict.fromkeys((77, 82, 183, 213, 223), ("quad", 8)),
    **dict.fromkeys((2, 35), ("triangle", 6)),
}
_MARKERS = (151, 152, 153, 154, 156, 200)  # surface-load and mesh-only elements have no stiffness
_FAMILIES = {
    "SHELL": (28, 41, 43, 63, 91, 93, 99, 181, 208, 209, 281), "BEAM": (3, 4, 44, 188, 189), "LINK": (1, 8, 10, 180),
    "MASS": (21,), "COMBIN": (14, 39, 40), "TARGE": (169, 170), "CONTA": range(171, 179), "FLUID": (29, 30, 79, 80),
}  # fmt: skip
_MATERIAL, _TYPE, _LABEL, _NODES = 0, 1, 8, 10  # fields of the library's record of an element
# The library's compiled parser can crash or hang on a damaged file, so it gets a process of its own.
_CHILD = """
import sys, numpy, mapdl_archive
a = mapdl_archive.Archive(sys.argv[1], parse_vtk=False)
sets = {f"N{k}": v for k, v in a.node_components.items()} | {f"E{k}": v for k, v in a.element_components.items()}
options = [(kind, *option) for kind, given in a.key_option.items() for option in given]
numpy.savez(sys.argv[2], labels=a.nnum, points=a.nodes, records=a._elem, starts=a._elem_off, types=a.ekey,
            options=numpy.array(options, int).reshape(-1, 3), **sets)
"""


def _parse(path: Path) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        out = Path(folder) / "archive.npz"
        copy = shutil.copyfile(path, out.with_suffix(".cdb"))  # on Windows, C opens no name outside the code page
        try:
            command = [sys.executable, "-P", "-c", _CHILD, copy.name, out.name]
            subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=20 + path.stat().st_size / 5e6)
        except subprocess.SubprocessError as error:
            raise InputError("the file cannot be read as an ANSYS archive", "Write it again with CDWRITE.") from error
        with np.load(out) as arrays:
            return dict(arrays)


def read(path: Path, spec: MeshFile) -> Source:
    text = b"\n" + path.read_bytes().upper()
    headers = re.findall(rb"\n(NBLOCK|EBLOCK),", text)
    if len(set(headers)) < 2:
        raise InputError("the file has no NBLOCK or no EBLOCK", "Write it with CDWRITE, in the blocked format.")
    if not re.search(rb"\n *-1\s", text[text.rindex(b"\nEBLOCK,") :] + b"\n"):
        raise InputError("the EBLOCK has no end, so the file is cut short", AGAIN)
    data = _parse(path)
    records, starts = data["records"].astype(np.intp), data["starts"][:-1].astype(np.intp)
    nodes, types = Labels(data["labels"].astype(np.intp), "node"), dict(data["types"].reshape(-1, 2).tolist())
    options = {(kind, key): value for kind, key, value in data["options"].tolist()}
    stated = sum(map(int, re.findall(rb"\nEBLOCK, *\d+, *SOLID *,[ \d]*, *(\d+)", text)))
    if len(starts) < stated:
        raise InputError(
            f"{len(starts)} elements could be read, of the {stated} stated", "Write it again with CDWRITE."
        )
    counts = np.diff(data["starts"]) - _NODES
    blocks, taken, unsolvable = [], [], set()
    for kind, rows in by_value(records[starts + _TYPE]):
        if (number := types.get(kind)) is None:
            raise InputError(f"no ET command defines element type {kind}", "Write the file with CDWRITE,DB.")
        shape, most = ("triangle", 6) if number == 183 and options.get((kind, 1)) else _SHAPES.get(number, ("", 0))
        if shape in ("quad", "triangle") and options.get((kind, 3)) == 1:
            unsolvable.add(f"axisymmetric PLANE{number}")
        elif shape:
            table = records.take(starts[rows, None] + _NODES + np.arange(most), mode="clip")
            table[np.arange(most) >= counts[rows, None]] = 0
            for part, cells, chosen in _shapes(shape, table):
                blocks.append((part, nodes[cells]))
                taken.append(starts[rows[chosen]])
        elif number not in _MARKERS:
            unsolvable.add(next((name for name, known in _FAMILIES.items() if number in known), "ET") + str(number))
    notices = leave_out(unsolvable, spec)
    elements = Labels(records[joined(taken) + _LABEL], "element")
    source = Source(data["points"][:, :3], blocks, notices=notices)
    for prefix, labels, sets in (("E", elements, source.groups), ("N", nodes, source.node_sets)):
        found = {name[1:].strip(): labels.find(v.astype(np.intp)) for name, v in data.items() if name[0] == prefix}
        sets |= {name: rows[rows >= 0] for name, rows in found.items()}
    source.groups |= {f"material_{tag}": rows for tag, rows in by_value(records[joined(taken) + _MATERIAL])}
    return source


def _shapes(shape: str, table: Indices) -> list[tuple[str, Indices, Indices]]:
    """ANSYS writes tetrahedra as collapsed bricks, and a dropped midside node as 0."""
    parts = [(shape, table, np.arange(len(table)))]
    if shape == "hexahedron":
        tetra = (table[:, 2] == table[:, 3]) & (table[:, 4:8] == table[:, 4:5]).all(axis=1)
        order = [node for node in (0, 1, 2, 4, 8, 9, 11, 16, 17, 18) if node < table.shape[1]]
        parts = [
            (shape, table[~tetra], np.flatnonzero(~tetra)),
            ("tetra", table[tetra][:, order], np.flatnonzero(tetra)),
        ]
    return [
        (part, cells[chosen] if whole else cells[chosen, : CORNERS[part]], rows[chosen])
        for part, cells, rows in parts
        for whole, chosen in by_value(np.asarray(cells.all(axis=1), dtype=np.intp))
    ]
