"""A dam's mesh: its section in 2D, or the section swept along the axis and cut to the valley.

Sections stand wherever the ground crosses a row's edge, so that between two of them the ground stays in one
row. That row's cells are trimmed from below, and end as wedges, pyramids and tetrahedra.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from damwright.inputs.errors import InputError
from damwright.inputs.machine import require_memory
from damwright.inputs.quantities import Array, Mask
from damwright.meshes.bands import divisions, snap_distance
from damwright.meshes.cells import SOLIDS
from damwright.meshes.checks import oriented
from damwright.meshes.core import CORE
from damwright.meshes.embedded import Parts, Piece, embed, level_ground, surveyed_ground, valley_ground
from damwright.meshes.geometry import FOUNDATION, SLAB, Dam
from damwright.meshes.mesh import BYTES_PER_ENTRY, MAX_CELLS, Mesh
from damwright.meshes.section import Section, growing_count, mesh_section

GROUND, UPSTREAM = "ground", "upstream"


def generate(dam: Dam, levels: Iterable[float] = (), stations: Iterable[float] = ()) -> Mesh:
    """Mesh the dam with cell edges at these elevations: the tops of its lifts and of its slab's stages.

    In 3D there is a plane of nodes within a third of a cell of each of the `stations` (y) that the dam reaches.
    """
    levels, valley = list(levels), dam.profile
    _refuse_too_many(dam, len(levels))
    walls = [z for a, b in pairwise(valley) if a[0] == b[0] for z in (a[1], b[1])]
    section = mesh_section(dam, [dam.floor, *walls, *levels])
    points, parts, sets = _cells(dam, section, sorted(stations))
    by_kind = defaultdict(list)
    for kind, cells, zones in parts:
        if len(cells):
            by_kind[kind].append((cells, zones))
    kinds = [kind for kind in SOLIDS[points.shape[1]] if kind in by_kind]
    blocks = {kind: np.vstack([cells for cells, _ in by_kind[kind]]) for kind in kinds}
    zone = np.concatenate([zones for kind in kinds for _, zones in by_kind[kind]])
    for name in dam.zones:
        if name not in zone:
            fix = "Its corners are [x, z], with x = 0 on the axis; later zones cover earlier ones."
            raise InputError("the zone covers no part of the dam", fix, place=f"dam.zones.{name}")
    if dam.core and CORE not in zone:
        raise InputError(
            "the ground or the drawn zones hide the whole core", "Check its place and top.", place="dam.core"
        )
    used = np.unique(np.concatenate([cells.ravel() for cells in blocks.values()]))
    mesh = oriented(
        Mesh(
            points[used],
            {kind: np.searchsorted(used, cells) for kind, cells in blocks.items()},
            {str(name): np.flatnonzero(zone == name) for name in np.unique(zone)},
            {name: np.flatnonzero(on[used]) for name, on in sets.items()},
        )
    )
    notices = tuple(_notices(dam, mesh, ~np.isin(zone, [SLAB, *[FOUNDATION] * bool(dam.foundation)])))
    return replace(mesh, notices=notices) if notices else mesh


def _cells(dam: Dam, section: Section, stations: list[float]) -> tuple[Array, Parts, dict[str, Mask]]:
    plane = list(_plane(section))
    if site := dam.site:
        y = np.linspace(0, site.terrain.length, divisions(site.terrain.length, dam.cell_size) + 1)
        y = _with_stations(y[:, None], stations, dam.cell_size)[:, 0]
        return embed(dam, section, plane, surveyed_ground(dam, section, y))
    if dam.valley is None:
        if dam.foundation is not None:
            return embed(dam, section, plane, level_ground(dam, section))
        points, pieces, grounded = section.points, plane, section.points[:, 1] == dam.base_elevation
    else:
        ground = _with_stations(_ground(dam, dam.profile, section.levels), stations, dam.cell_size)
        if dam.foundation is not None:
            return embed(dam, section, plane, valley_ground(dam, section, ground))
        points, pieces, grounded = _sweep(section, ground)
    zone = np.array(section.zone)
    sets = {name: np.resize(on, len(points)) for name, on in section.surfaces.items()}
    return points, [(kind, cells, zone[origin]) for kind, cells, origin in pieces], {GROUND: grounded, **sets}


def _with_stations(line: Array, stations: list[float], size: float) -> Array:
    """A line of points (y, ...), with one more at each station that has none near."""
    for y in stations:
        if line[0, 0] < y < line[-1, 0] and np.abs(line[:, 0] - y).min() > size / 3:
            at = int(np.searchsorted(line[:, 0], y))
            point = [np.interp(y, line[at - 1 : at + 1, 0], values) for values in line[at - 1 : at + 1, 1:].T]
            line = np.insert(line, at, [y, *point], axis=0)
    return line


def _notices(dam: Dam, mesh: Mesh, fill: Mask) -> Iterator[str]:
    if site := dam.site:
        yield f"On the survey's map, downstream (x) is on a bearing of {site.terrain.bearing:.0f}°."
        if SLAB in mesh.zones:
            yield "The ground cuts the slab's edge into small cells: its peak stresses there depend on the mesh."
        exact = site.volume
    elif valley := dam.valley_table:
        count = f"{len(valley.surveyed)} points are followed by {len(valley.points)}"
        yield f"The valley's {count}, to within {valley.tolerance:.2g} m."
        exact = _volume_in(dam, valley.surveyed)
    else:
        return
    volume = mesh.volumes[fill].sum()
    off = volume / exact - 1
    advice = " Use smaller cells." * bool(abs(off) > 0.02)
    yield f"The fill's mesh holds {volume:,.0f} m³, {100 * off:+.2f} % from the dam on the surveyed ground.{advice}"


def _volume_in(dam: Dam, valley: Array) -> float:
    """The fill's volume, as the sum of level slices."""
    z, step = np.linspace(dam.floor, dam.crest_elevation, 2001, retstep=True)
    z = z[1:] - step / 2
    left, right = dam.faces_at(z)
    low, rise = np.minimum(valley[1:, 1], valley[:-1, 1]), np.abs(np.diff(valley[:, 1])).clip(min=1e-12)
    lengths = [((level - low) / rise).clip(0, 1) @ np.diff(valley[:, 0]) for level in z]
    return float((right - left) @ lengths * step)


def _refuse_too_many(dam: Dam, levels: int) -> None:
    size = dam.cell_size
    width = dam.slope_line("downstream")[-1, 0] - dam.slope_line("upstream")[-1, 0]
    rows = max(levels, (dam.crest_elevation - dam.base_elevation) / size)
    spans = [b[0] - a[0] for a, b in pairwise(dam.profile) if min(a[1], b[1]) < dam.crest_elevation]
    slices = max(sum(spans) / size, 2 * rows + len(spans)) if spans else 0
    slices = site.terrain.length / size if (site := dam.site) else slices
    cells = rows * max(1.0, (width + dam.crest_width) / 2 / size) * (slices / (1 if site else 2) or 1)
    if layer := dam.foundation:
        down, out = (growing_count(length, size, layer.growth) for length in (layer.depth, layer.extent))
        cells = (rows + down) * (width / size + 2 * out) * (slices + 2 * out if slices else 1)
    if cells > MAX_CELLS:
        cause = f"the mesh would have about {cells:.1e} cells, over the limit of {MAX_CELLS:,}"
        raise InputError(cause, "Use larger cells or fewer lifts.", place="dam.cell_size")
    needed = (
        BYTES_PER_ENTRY * cells * (24 if slices else 8) ** 2 / (8 if site else 2)
    )  # the count may be so much too high
    require_memory(needed, f"about {cells:.1e} cells", "Use larger cells or fewer lifts.", "dam.cell_size")


def _plane(section: Section) -> Iterator[Piece]:
    cells = section.cells
    point_down, point_up = cells[:, 0] == cells[:, 1], cells[:, 2] == cells[:, 3]
    for kind, chosen, nodes in (
        ("quad", ~point_down & ~point_up, [0, 1, 2, 3]),
        ("triangle", point_down, [0, 2, 3]),
        ("triangle", point_up, [0, 1, 2]),
    ):
        yield kind, cells[chosen][:, nodes], np.flatnonzero(chosen)


def _ground(dam: Dam, valley: list[list[float]], levels: Array) -> Array:
    """The valley as points (y, z) no further apart than a cell, with one wherever it crosses a level."""
    profile = np.array(valley)
    nearest = levels[np.abs(profile[:, [1]] - levels).argmin(axis=1)]
    profile[:, 1] = np.where(np.abs(profile[:, 1] - nearest) <= snap_distance(dam), nearest, profile[:, 1])
    corners = [profile[0]]
    for start, end in pairwise(profile):
        crossed = levels[(levels - start[1]) * (levels - end[1]) < 0][:: 1 if end[1] > start[1] else -1]
        corners += [
            np.array([start[0] + (end[0] - start[0]) * (z - start[1]) / (end[1] - start[1]), z]) for z in crossed
        ]
        corners.append(end)
    points = [corners[0]]
    for start, end in pairwise(corners):
        count = divisions(end[0] - start[0], dam.cell_size) if min(start[1], end[1]) < levels[-1] else 1
        points += list(np.linspace(start, end, count + 1)[1:])
    return np.array(points)


def _sweep(section: Section, ground: Array) -> tuple[Array, list[Piece], Mask]:
    """Nodes (a whole section's at each station, used or not), cells, and which nodes rest on the ground."""
    stations, station = np.unique(ground[:, 0], return_inverse=True)
    rock = np.full(len(stations), -np.inf)  # a vertical wall has several points at one station
    np.maximum.at(rock, station, ground[:, 1])
    x, z = section.points.T
    x_above, z_above = section.points[section.above].T
    sunk = (z < rock[:, None]) & (rock[:, None] < z_above)
    raised = np.divide(rock[:, None] - z, z_above - z, out=np.zeros(sunk.shape), where=sunk)
    y = np.broadcast_to(stations[:, None], sunk.shape)
    points = np.stack([x + raised * (x_above - x), y, np.where(sunk, rock[:, None], z)], axis=-1)

    pieces: list[Piece] = []
    top = section.levels[section.row + 1]
    plane = list(_plane(section))
    for ends in pairwise(range(len(ground))):
        deep, shallow = sorted(ends, key=lambda end: ground[end, 1])
        if station[deep] == station[shallow]:
            continue
        near, far = station[deep] * len(x), station[shallow] * len(x)
        for kind, cells, origin in plane:
            whole = top[origin] > ground[shallow, 1]
            swept = np.hstack([cells[whole] + near, cells[whole] + far])
            pieces.append(("hexahedron" if kind == "quad" else "wedge", swept, origin[whole]))
        pieces += _pinched(section, (top == ground[shallow, 1]) & (top > ground[deep, 1]), near, far)
    return points.reshape(-1, 3), pieces, (points[..., 2] <= rock[:, None]).ravel()


def _pinched(section: Section, ending: Mask, near: int, far: int) -> Iterator[Piece]:
    """The cells of a row that thins to nothing between the `near` station and the `far` one."""
    cells = np.hstack([section.cells + near, section.cells + far])
    point_down, point_up = cells[:, 0] == cells[:, 1], cells[:, 2] == cells[:, 3]
    for kind, chosen, nodes in (
        ("wedge", ending & ~point_down & ~point_up, [0, 3, 7, 1, 2, 6]),
        ("pyramid", ending & point_down, [3, 2, 6, 7, 0]),
        ("tetra", ending & point_up, [0, 1, 2, 6]),
    ):
        yield kind, cells[chosen][:, nodes], np.flatnonzero(chosen)
