"""A dam's section cut into horizontal rows, and each row into one trapezoid for each zone that it crosses."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from damwright.inputs.quantities import Array
from damwright.meshes.geometry import Dam


@dataclass(frozen=True, eq=False)
class Band:
    sides: Array  # (trapezoids + 1, 2): x at the bottom and the top of each dividing line, from upstream
    zones: list[str]


def snap_distance(dam: Dam) -> float:
    """Corners closer than this [m] are one corner, so that rounded coordinates leave no slivers."""
    return min(0.05, 0.01 * dam.cell_size, 0.001 * (dam.crest_elevation - dam.base_elevation))


def divisions(length: float, size: float) -> int:
    """The number of equal cells in a length; a cell may be a little over size."""
    return max(1, int(np.ceil(length / size - 0.15)))


def row_levels(dam: Dam, wanted: Iterable[float]) -> Array:
    """Elevations of the rows' edges: at the outline's corners, the wanted levels and the zones' corners."""
    outline = _outline(dam)
    levels = sorted(set(outline[:, 1]))
    for level in [*wanted, *_zone_levels(dam, outline)]:
        if levels[0] < level < dam.crest_elevation and np.abs(np.array(levels) - level).min() > snap_distance(dam):
            levels.append(level)
    rows = [np.linspace(a, b, divisions(b - a, dam.cell_size) + 1)[:-1] for a, b in pairwise(sorted(levels))]
    return np.append(np.concatenate(rows), dam.crest_elevation)


def band(dam: Dam, bottom: float, top: float) -> Band:
    """The trapezoids of one row. Where drawn zones overlap, the later one wins."""
    left, right = _crossings(_outline(dam), bottom, top)
    drawn = [(name, _crossings(polygon, bottom, top)) for name, polygon in dam.polygons]
    sides, snap = [left], snap_distance(dam)
    for line in sorted((line for _, lines in drawn for line in lines), key=np.sum):
        line = line.clip(sides[-1], right)
        if min((line - sides[-1]).max(), (right - line).max()) > snap:
            sides.append(line)
    sides.append(right)
    zones = []
    for before, after in pairwise(sides):
        middle = (before + after).mean() / 2
        inside = [name for name, lines in drawn if (lines.mean(axis=1) < middle).sum() % 2]
        zones.append(inside[-1] if inside else dam.background)
    changes = [index for index, zone in enumerate(zones) if index == 0 or zone != zones[index - 1]]
    return Band(np.array(sides)[[*changes, -1]], [zones[index] for index in changes])


def _outline(dam: Dam) -> Array:
    return np.vstack([dam.slope_line("upstream"), dam.slope_line("downstream")[::-1]])


def _crossings(polygon: Array, bottom: float, top: float) -> Array:
    """x at `bottom` and `top` of the polygon's edges that pass midway between them, from upstream."""
    start, end = polygon, np.roll(polygon, -1, axis=0)
    middle = (bottom + top) / 2
    passing = (start[:, 1] <= middle) != (end[:, 1] <= middle)
    start, run = start[passing], (end - start)[passing]
    lines: Array = start[:, :1] + run[:, :1] * (np.array([bottom, top]) - start[:, 1:]) / run[:, 1:]
    return lines[np.argsort(lines.sum(axis=1))]


def _zone_levels(dam: Dam, outline: Array) -> list[float]:
    """Elevations of the zones' corners, and of crossings between edges, that lie in the dam."""
    snap = snap_distance(dam)
    polygons = [outline, *(polygon for _, polygon in dam.polygons)]
    start = np.vstack(polygons)
    run = np.vstack([np.roll(polygon, -1, axis=0) for polygon in polygons]) - start
    points = [start]
    for origin, edge in zip(start, run, strict=True):
        # How far the ends of every edge lie to the side of this one; edges that run along it do not cross it.
        normal = np.array([edge[1], -edge[0]]) / max(np.hypot(*edge), snap)
        near, far = (start - origin) @ normal, (start + run - origin) @ normal
        crosses = (near * far < 0) & (np.maximum(np.abs(near), np.abs(far)) > snap)
        hits = start[crosses] + run[crosses] * (near[crosses] / (near - far)[crosses])[:, None]
        along = (hits - origin) @ edge
        points.append(hits[(along >= 0) & (along <= edge @ edge)])
    x, z = np.vstack(points).T
    left, right = dam.faces_at(z - 1e-9)
    return list(z[(left - snap <= x) & (x <= right + snap)])
