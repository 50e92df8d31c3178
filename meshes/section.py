"""The mesh of a dam's largest section: rows of quadrilaterals, with triangles where a row changes width."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from damwright.inputs.quantities import Array, Indices, Mask
from damwright.meshes.bands import Band, band, divisions, row_levels, snap_distance
from damwright.meshes.core import CELLS_ACROSS, CORE
from damwright.meshes.geometry import FOUNDATION, SLAB, Dam, Foundation

# Beside a dam with a foundation, the section goes on: there the ground may rise into it.
RESERVOIR, TAILWATER = "<upstream of the dam>", "<downstream of the dam>"


@dataclass(frozen=True, eq=False)
class Section:
    levels: Array  # elevations of the rows' edges, rising
    points: Array  # (nodes, 2)
    cells: Indices  # (cells, 4): bottom left and right, top right and left; a triangle repeats a node
    row: Indices  # of each cell
    zone: list[str]  # of each cell
    above: Indices  # for each node, the next one up along a zone's edge or a cell's
    surfaces: dict[str, Mask]  # of nodes


def mesh_section(dam: Dam, wanted_levels: Iterable[float]) -> Section:
    levels = row_levels(dam, wanted_levels)
    bands = [band(dam, bottom, top) for bottom, top in pairwise(levels)]
    fitted = CORE if dam.core else None  # the zone whose cells follow its faces
    lines = [_line_nodes(dam, _corners(bands, index), _spans(bands, index, fitted)) for index in range(len(levels))]
    if dam.slab_thickness is not None:
        lines, bands = _with_slab(dam, dam.slab_thickness, levels, lines, bands)
    if dam.foundation is not None:
        levels, lines, bands = _with_surroundings(dam, dam.foundation, levels, lines, bands)
    first = np.cumsum([0, *map(len, lines)])
    points = np.column_stack([np.concatenate(lines), np.repeat(levels, np.diff(first))])
    above = np.arange(len(points))
    surfaces = {name: np.zeros(len(points), dtype=bool) for name in ("upstream", "downstream", "crest")}
    surfaces["crest"][first[-2] :] = True
    cells, rows, zones = [], [], []
    for row, strip in enumerate(bands):
        sides = np.column_stack(
            [first[row + end] + np.abs(lines[row + end] - strip.sides[:, [end]]).argmin(axis=1) for end in (0, 1)]
        )
        for zone, (left, right) in zip(strip.zones, pairwise(sides), strict=True):
            for cell in _columns(left, right) if zone == fitted else _zip_up(points[:, 0], left, right, dam.cell_size):
                cells.append(cell)
                rows.append(row)
                zones.append(zone)
                above[cell[1]] = cell[2]
        above[sides[:, 0]] = sides[:, 1]
        for side in (1, 0, -1) if SLAB in strip.zones else (0, -1):  # the outline outranks a zone's tip
            above[sides[side, 0]] = sides[side, 1]
        outline = sides if dam.foundation is None else sides[1:-1]
        for end in (0, 1):  # a berm's top is the part of a level beside the row above it
            surfaces["upstream"][first[row + end] : outline[0, end] + 1] = True
            surfaces["downstream"][outline[-1, end] : first[row + end + 1]] = True
    return Section(levels, points, np.array(cells), np.array(rows), zones, above, surfaces)


def _corners(bands: list[Band], level: int) -> list[float]:
    """x of the trapezoids' corners on one level, those of the outline first."""
    touching = [bands[row].sides[:, level - row] for row in (level - 1, level) if 0 <= row < len(bands)]
    return [x for part in ([0, -1], slice(1, -1)) for corners in touching for x in corners[part]]


def _spans(bands: list[Band], level: int, zone: str | None) -> list[Array]:
    """x of the two ends of each of a zone's trapezoids on one level."""
    rows = [row for row in (level - 1, level) if 0 <= row < len(bands)]
    return [
        bands[row].sides[i : i + 2, level - row]
        for row in rows
        for i, name in enumerate(bands[row].zones)
        if name == zone
    ]


def _line_nodes(dam: Dam, corners: list[float], cores: list[Array]) -> Array:
    """x of one level's nodes. Between corners they stand on one grid, which keeps most cells rectangular.

    Across a core they are evenly spaced instead, and closer where it is thin.
    """
    kept: list[float] = []
    for x in corners:
        if all(abs(x - other) > snap_distance(dam) for other in kept):
            kept.append(x)
    size = dam.cell_size
    grid = size * np.arange(np.ceil(min(kept) / size), np.floor(max(kept) / size) + 1)
    for left, right in cores:
        grid = grid[(grid < left) | (grid > right)]
    nodes = np.sort([*kept, *grid[np.abs(grid[:, None] - kept).min(axis=1) > 0.35 * size]])
    parts = []
    for a, b in pairwise(nodes):
        sizes = [size, *((right - left) / CELLS_ACROSS for left, right in cores if left < (a + b) / 2 < right)]
        parts.append(np.linspace(a, b, divisions(b - a, min(sizes)) + 1)[:-1])
    return np.append(np.concatenate(parts), nodes[-1])


def _with_slab(
    dam: Dam, thickness: list[float], levels: Array, lines: list[Array], bands: list[Band]
) -> tuple[list[Array], list[Band]]:
    """Lay one layer of cells on the upstream face, as thick as asked when measured square to it."""
    face = np.array([line[0] for line in lines])
    stretch = np.hypot(1.0, np.diff(face) / np.diff(levels))
    stretch = (np.append(stretch[0], stretch) + np.append(stretch, stretch[-1])) / 2
    outer = face - stretch * np.interp(levels, levels[[0, -1]], thickness[::-1])
    return (
        [np.append(x, line) for x, line in zip(outer, lines, strict=True)],
        [Band(np.vstack([outer[i : i + 2], row.sides]), [SLAB, *row.zones]) for i, row in enumerate(bands)],
    )


def growing_count(length: float, size: float, growth: float) -> int:
    return divisions(length / size if growth == 1 else np.log1p(length / size * (growth - 1)) / np.log(growth), 1.0)


def growing(length: float, size: float, growth: float) -> Array:
    """The far ends of cells that fill a length, starting at about `size`."""
    ends = np.cumsum(growth ** np.arange(growing_count(length, size, growth)))
    return np.asarray(length * (ends / ends[-1]))


def _with_surroundings(
    dam: Dam, foundation: Foundation, levels: Array, lines: list[Array], bands: list[Band]
) -> tuple[Array, list[Array], list[Band]]:
    """Widen the section to a rectangle, and add rows beneath it."""
    size, toes = dam.cell_size, lines[0][[0, -1]]
    reach = growing(foundation.extent, size, foundation.growth)
    grid = size * np.arange(np.ceil(toes[0] / size + 0.35), np.floor(toes[1] / size - 0.35) + 1)
    left, right = toes[0] - reach[::-1], toes[1] + reach
    between = np.concatenate([toes[:1], grid, toes[1:]])
    lines = [
        np.concatenate([left, between[between < x[0] - 0.35 * size], x, between[between > x[-1] + 0.35 * size], right])
        for x in lines
    ]
    deeper = levels[0] - growing(foundation.depth, size, foundation.growth)[::-1]
    bands = [Band(np.column_stack([toes, toes]), [FOUNDATION])] * len(deeper) + bands
    return (
        np.append(deeper, levels),
        lines[:1] * len(deeper) + lines,
        [Band(np.vstack([left[[0, 0]], b.sides, right[[-1, -1]]]), [RESERVOIR, *b.zones, TAILWATER]) for b in bands],
    )


def _columns(left: Indices, right: Indices) -> Iterator[tuple[int, int, int, int]]:
    """Fill a trapezoid with cells that lean as its sides do. Its longer edge's spare nodes make triangles."""
    count = int((right - left).max())
    edges = left + np.floor(np.outer(np.arange(count + 1), right - left) / count + 0.5).astype(int)
    for (low, high), (next_low, next_high) in pairwise(edges.tolist()):
        yield low, next_low, next_high, high


def _zip_up(x: Array, left: Indices, right: Indices, size: float) -> Iterator[tuple[int, int, int, int]]:
    """Fill a trapezoid from its left side (bottom node, top node) to its right, with upright edges."""
    low, high = left
    while low < right[0] or high < right[1]:
        steps = [(a, b) for a, b in ((1, 1), (1, 0), (0, 1)) if low + a <= right[0] and high + b <= right[1]]
        leans = [abs(x[low + a] - x[high + b]) + 0.3 * size * (a != b) for a, b in steps]
        same_count = right[0] - low == right[1] - high
        a, b = steps[0 if same_count and right[0] - low <= 2 else int(np.argmin(leans))]
        yield low, low + a, high + b, high
        low, high = low + a, high + b
