"""Contours of fields on planes, in true proportions, with their extremes marked and stated."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyvista as pv
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.tri import Triangulation

from damwright.inputs.quantities import Array, Mask
from damwright.pictures.fields import Field, fields_of, shown_cells
from damwright.pictures.planes import Plane, site_of
from damwright.pictures.style import WIDTH, Drawing, number
from damwright.results import Results

_MARGINS = 0.72  # inches that a row's title and ticks take


def grid_of_planes(planes: Sequence[Plane], rows: int) -> tuple[Drawing, Any]:
    """Rows of axes, with a column for each plane, as near to one scale as their titles allow."""
    widths, heights = np.transpose([plane.size for plane in planes])
    widths = widths.clip(min=0.6 * widths.max())
    height = np.clip((WIDTH - 1 - 0.6 * len(planes)) * heights.max() / widths.sum(), 0.7, 2.8 if rows < 3 else 1.5)
    drawing = Drawing(rows * (height + _MARGINS) + 0.35)
    return drawing, drawing.panels(rows, len(planes), width_ratios=widths)


def frame(axes: Axes, plane: Plane, colour: str = "0.15") -> None:
    axes.add_collection(LineCollection(list(plane.points[plane.outline]), colors=colour, linewidths=0.5))
    axes.use_sticky_edges = False
    axes.margins(0.02, 0.05)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_ylabel(plane.labels[1])
    if (place := axes.get_subplotspec()) is None or place.is_last_row():
        axes.set_xlabel(plane.labels[0])
    axes.yaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))


def contour_row(
    row: Sequence[Axes], planes: Sequence[Plane], field: Field, shown: Sequence[Mask] = (), bar_width: int | None = None
) -> None:
    """One field on several planes, with one colour bar. `shown` says which of each plane's polygons count."""
    shown = shown or [np.ones(plane.polygons.n_cells, dtype=bool) for plane in planes]
    found = [_samples(plane, field, cells) for plane, cells in zip(planes, shown, strict=True)]
    limits = field.limits(np.concatenate([values for _, values in found]))
    levels = np.asarray(ticker.MaxNLocator(14, steps=[1, 2, 2.5, 5, 10]).tick_values(*limits))
    if field.signed:  # zero lies in the middle of a colourless band
        levels = np.append(levels, 2 * levels[-1] - levels[-2]) - (levels[1] - levels[0]) / 2
    for axes, plane, cells, (places, values) in zip(row, planes, shown, found, strict=True):
        frame(axes, plane)
        if not len(values):
            continue
        points, triangles, smooth = _smoothed(plane, field, cells)
        filled = axes.tricontourf(
            Triangulation(points[:, 0], points[:, 1], triangles),
            smooth.clip(levels[0], levels[-1]),
            levels,
            cmap=field.colours,
        )
        axes.set_title(f"{field.title}\n{extremes(axes, places, values, np.abs(levels).max())}")
        if axes is row[-1]:
            bar = axes.figure.colorbar(filled, axes.inset_axes((1.03, 0, 0.025 * (bar_width or len(planes)), 1)))
            bar.set_ticks(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))


def extremes(axes: Axes, places: Array, values: Array, scale: float, room: int = 54) -> str:
    """Marks the highest and the lowest value, unless they are next to nothing, and returns them in words."""
    words = []
    for marker, sign, index in (("^", "▲", values.argmax()), ("v", "▼", values.argmin())):
        if abs(values[index]) > max(0.01 * np.abs(values).max(), 1e-5 * scale):
            axes.plot(*places[index], marker, color="white", markeredgecolor="black", markersize=6, clip_on=False)
            where = ", ".join(f"{round(value, 1) + 0:.9g}" for value in places[index])
            words.append(f"{sign} {number(values[index])} at ({where})")
    return ("  " if len("".join(words)) < room else "\n").join(words) or "0 throughout"


def _samples(plane: Plane, field: Field, shown: Mask) -> tuple[Array, Array]:
    """Where the field has values of its own, and those values."""
    (triangles, polygon), values = plane.triangles, field.values(plane.polygons)
    if field.at_nodes(plane.polygons):
        used = np.unique(triangles[shown[polygon]])
        return plane.points[used], values[used]
    weights = plane.areas + 1e-300
    sums = [np.bincount(polygon, weights * each, len(values)) for each in (*plane.points[triangles].mean(axis=1).T, 1)]
    kept = shown & (sums[2] > 0)
    return np.column_stack(sums[:2])[kept] / sums[2][kept, None], values[kept]


def _smoothed(plane: Plane, field: Field, shown: Mask) -> tuple[Array, Any, Array]:
    """Points, triangles and values. Cells' values are averaged at the points, but never across materials."""
    (triangles, polygon), values = plane.triangles, field.values(plane.polygons)
    kept = shown[polygon]
    if field.at_nodes(plane.polygons):
        return plane.points, triangles[kept], values
    material = np.asarray(plane.polygons.cell_data.get("material", np.zeros(len(values), dtype=int)))[polygon[kept]]
    keys, corners = np.unique(triangles[kept] + len(plane.points) * material[:, None], return_inverse=True)
    weights = np.repeat(plane.areas[kept] + 1e-300, 3)
    totals = np.bincount(corners.ravel(), weights * np.repeat(values[polygon[kept]], 3))
    return (
        plane.points[keys % len(plane.points)],
        corners.reshape(-1, 3),
        totals / np.bincount(corners.ravel(), weights),
    )


def contours(results: Results, grid: pv.DataSet, names: Sequence[str]) -> Drawing:
    """These fields, or those of them that the grid has and that are not zero throughout, on the model's sections."""
    offered = fields_of(results, grid)
    fields = [offered[name] for name in names if name in offered]
    fields = [field for field in fields if field.values(grid).any()] or fields[:1]
    planes = site_of(results).sections(grid)
    columns = 2 if len(planes) == 1 and len(fields) > 2 else 1
    drawing, panels = grid_of_planes(planes * columns, -(-len(fields) // columns))
    rows = panels.reshape(-1, len(planes))
    for row, field in zip(rows, fields, strict=False):
        contour_row(list(row), planes, field, [shown_cells(results, plane.polygons, field) for plane in planes])
    for axes in rows[len(fields) :].ravel():
        axes.remove()
    for axes, plane in zip(panels[-1], planes, strict=False):
        axes.set_xlabel(f"{plane.labels[0]}{plane.title and '.  '}{plane.title}")
    return drawing
