"""Flat views of a grid: the largest cross-section, the section along the axis, and the plan."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyvista as pv

from damwright.inputs.quantities import Array, Indices
from damwright.results import Results

_LABELS = ("x, m", "y, m", "Elevation, m")


@dataclass(frozen=True, eq=False)
class Plane:
    """Polygons that carry a grid's fields, and where their points fall on the page."""

    polygons: pv.PolyData
    points: Array  # (points, 2)
    labels: tuple[str, str]
    title: str = ""

    @cached_property
    def triangles(self) -> tuple[Indices, Indices]:
        """Their points, and the polygon of each."""
        numbered = self.polygons.copy(deep=False)
        numbered.cell_data["polygon"] = np.arange(numbered.n_cells)
        split = numbered.triangulate()
        return np.asarray(split.regular_faces), np.asarray(split.cell_data["polygon"])

    @cached_property
    def areas(self) -> Array:
        first, second = np.diff(self.points[self.triangles[0]], axis=1).swapaxes(0, 1)
        return np.asarray(np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2)

    @cached_property
    def outline(self) -> Indices:
        """The edges (edges, 2) that one triangle alone has."""
        edges = np.sort(self.triangles[0][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
        keys, counts = np.unique(edges @ [len(self.points), 1], return_counts=True)
        return np.column_stack(np.divmod(keys[counts == 1], len(self.points)))

    @property
    def size(self) -> Array:
        return np.asarray(np.ptp(self.points, axis=0))


def skin(grid: pv.DataSet) -> pv.PolyData:
    surface: pv.PolyData = grid.extract_surface(algorithm="dataset_surface")
    return surface


def _corners(surface: pv.PolyData) -> Array:
    return np.asarray(surface.points)[np.asarray(surface.regular_faces, dtype=np.intp)]


def _outward(grid: pv.DataSet) -> tuple[pv.PolyData, Array]:
    """The surface as triangles, with their areas along the outward normals. VTK turns some cells' faces inward."""
    surface = skin(grid).triangulate()
    corners = _corners(surface)
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
    inside = np.asarray(grid.cell_centers().points)[surface.cell_data["vtkOriginalCellIds"]]
    return surface, areas * np.sign(np.vecdot(areas, corners.mean(axis=1) - inside))[:, None]


def _plane(polygons: pv.PolyData, across: int, up: int, title: str) -> Plane:
    return Plane(polygons, np.asarray(polygons.points)[:, [across, up]], (_LABELS[across], _LABELS[up]), title)


class Site:
    """Where a model's sections lie."""

    def __init__(self, results: Results) -> None:
        self._model, self.flat = results.grids["model"], results.summary["mesh"]["axes"] == "xz"
        points = np.asarray(self._model.points)
        self.size = float(np.ptp(points, axis=0).max())
        self.base, self.top = points[:, 2].min(), points[:, 2].max()
        zones = np.array(list(results.summary["mesh"]["zones"]))[self._model["zone"]]
        if 0 < (dam := zones != "foundation").sum() < len(zones):  # its banks are larger than any section of the dam
            self._model, zones = self._model.extract_cells(dam), zones[dam]
        fill = self._model.extract_cells(zones != "slab")
        points = np.asarray(fill.points) if fill.n_cells else points
        crest = points[points[:, 2] >= points[:, 2].max() - 1e-4 * self.size]
        self.axis = float(crest[:, 0].min() + crest[:, 0].max()) / 2

    @cached_property
    def station(self) -> float:
        """The y of the largest cross-section: among those within 1 % of it, the middle one."""
        if self.flat:
            return 0.0
        surface, vectors = _outward(self._model)
        corners, shares = _corners(surface), vectors[:, 1]
        # By the divergence theorem, a section's area is the surface on one side of it, projected along y.
        middles, levels = corners[:, :, 1].mean(axis=1), np.unique(corners[:, :, 1].round(3))
        order = np.argsort(middles)
        areas = np.abs(np.append(0, shares[order].cumsum()))
        found = [areas[np.searchsorted(middles[order], levels + side * 1e-3)] for side in (-1, 1)]
        largest = levels[np.maximum(*found) >= 0.99 * np.max(found)]
        return (
            float(largest[np.abs(largest - (largest[0] + largest[-1]) / 2).argmin()])
            if len(largest) > 2
            else float(largest.mean())
        )

    def _cut(self, grid: pv.DataSet, normal: int, at: float) -> pv.PolyData:
        low, high = grid.bounds[2 * normal : 2 * normal + 2]
        nudge = 1e-7 * self.size  # off the faces between cells, which would be cut twice
        cut: pv.PolyData = grid.slice(
            np.eye(3)[normal], origin=np.eye(3)[normal] * np.clip(at + nudge, low + nudge, high - nudge)
        )
        return cut

    def across(self, grid: pv.DataSet) -> Plane:
        if self.flat:
            return _plane(skin(grid), 0, 2, "")
        return _plane(
            self._cut(grid, 1, self.station), 0, 2, f"Largest cross-section, y = {round(self.station, 1) + 0:.9g}"
        )

    def along(self, grid: pv.DataSet) -> Plane:
        return _plane(self._cut(grid, 0, self.axis), 1, 2, f"Along the axis, x = {round(self.axis, 1) + 0:.9g}")

    def sections(self, grid: pv.DataSet) -> list[Plane]:
        return [self.across(grid)] if self.flat else [self.across(grid), self.along(grid)]

    def plan(self, grid: pv.DataSet) -> Plane:
        surface, areas = _outward(grid)
        return _plane(skin(surface.extract_cells(areas[:, 2] > 1e-3 * np.linalg.norm(areas, axis=1))), 1, 0, "Plan")

    def column(self, grid: pv.DataSet) -> pv.DataSet:
        """The grid's fields on the vertical under the middle of the crest, from the ground up."""
        plane = self.across(grid)  # a curved axis may miss the section's own crest
        crest = plane.points[plane.points[:, 1] >= plane.points[:, 1].max() - 1e-4 * self.size, 0]
        x, (low, high) = (crest.min() + crest.max()) / 2, plane.polygons.bounds[4:]
        line = pv.PolyData(np.linspace((x, self.station, low), (x, self.station, high), 121))
        found = line.sample(grid, tolerance=1e-6 * self.size, pass_cell_data=False)
        column: pv.DataSet = found.extract_points(np.asarray(found["vtkValidPointMask"]) > 0, include_cells=False)
        return column


@lru_cache(maxsize=1)
def site_of(results: Results) -> Site:
    return Site(results)
