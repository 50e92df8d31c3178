"""The ground from an XYZ survey, in the dam's axes."""

from dataclasses import dataclass
from functools import lru_cache
from math import dist
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial import KDTree, QhullError

from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Array, Mask
from damwright.inputs.schema import Pair, Positive
from damwright.meshes.elevations import ELEVATION, LengthFile

if TYPE_CHECKING:
    from scipy.interpolate import LinearNDInterpolator

_EAST, _NORTH = ("easting", "east", "e", "东坐标"), ("northing", "north", "n", "北坐标")
_SAMPLES = 400  # each way, of the grid on which the dam's shape is integrated
_SAME_HEIGHT = 0.1  # [m], for a point surveyed twice


class SurveyFile(LengthFile):
    axis: Annotated[list[Pair], Field(min_length=2, max_length=2)]  # [easting, northing] on the right, then left bank
    x_is_north: bool = False
    max_gap: Positive | None = None  # [m]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.axis[0] == self.axis[1]:
            raise ValueError("the two points of the axis are the same. Give one on each bank.")
        return self


@dataclass(frozen=True, eq=False)
class Terrain:
    """Linear between the survey's points. y = 0 at the first point of the axis."""

    spec: SurveyFile
    surface: "LinearNDInterpolator"
    tree: KDTree
    heights: Array
    frame: Array  # rows: downstream and along the axis, as easting and northing
    scale: float  # metres in the map's unit
    max_gap: float

    @property
    def length(self) -> float:
        return dist(*self.spec.axis) * self.scale

    @property
    def bearing(self) -> float:
        """Of downstream, in degrees clockwise from north."""
        return float(np.degrees(np.arctan2(*self.frame[0])).round() % 360)

    def elevation(self, places: Array, needed_below: Array | float = -np.inf, what: str = "dam") -> Array:
        """At places (x, y). Off the survey it is the nearest point's, which must not be below `needed_below`."""
        gap, nearest = map(np.asarray, self.tree.query(places))
        z = np.asarray(self.surface(places))
        outside = np.isnan(z)
        z[outside] = self.heights[nearest[outside]]
        needed = z < needed_below
        # The triangles' rim is only as exact as the coordinates.
        if (missed := needed & outside).any() and (missed := self._beyond_rim(places, missed)).any():
            fix = "Extend the survey, or check `axis`, `x_is_north` and the units."
            raise self.error(f"the survey does not cover the {what}", places[missed][0], fix)
        if (widest := np.where(needed, gap, 0)).max() > self.max_gap:
            cause = f"the survey does not cover the {what}: it has no point within {widest.max():.3g} m"
            raise self.error(cause, places[widest.argmax()], "Add points, or raise `max_gap` if the ground is even.")
        return z

    def _beyond_rim(self, places: Array, outside: Mask) -> Mask:
        inward = self.tree.data.mean(axis=0) - places
        nudged = places + 0.01 * inward / np.linalg.norm(inward, axis=1, keepdims=True).clip(min=0.01)
        return np.asarray(outside & np.isnan(self.surface(nudged)))

    def error(self, cause: str, place: Array, fix: str) -> InputError:
        east, north = self.spec.axis[0] + place @ self.frame / self.scale
        where = f"easting {east:.1f}, northing {north:.1f} (x = {place[0]:.1f}, y = {place[1]:.1f})"
        return InputError(cause, fix, file=Path(self.spec.file), place=where)


@dataclass(frozen=True, eq=False)
class Site:
    terrain: Terrain
    floor: float  # the lowest ground under the dam
    volume: float  # of the fill: the integral of the dam's height over the ground


@lru_cache(maxsize=2)
def read_site(settings: str, _stamp: object, outline: tuple[tuple[float, float], ...]) -> Site:
    """The ground under a dam with this outline (x, z), from toe to toe. `settings` is a `SurveyFile` as JSON."""
    x, z = np.array(outline).T
    terrain = _read_terrain(SurveyFile.model_validate_json(settings), float(np.ptp(z)))
    across = np.linspace(x[0], x[-1], 2 * _SAMPLES + 1)[1::2]
    along = np.linspace(0, terrain.length, _SAMPLES + 1)
    places = np.stack(np.meshgrid(across, along), axis=-1).reshape(-1, 2)
    top = np.interp(places[:, 0], x, z)
    ground = terrain.elevation(places, top)
    height = (top - ground).clip(min=0)
    if not height.any():
        raise terrain.error("the ground is nowhere below the dam", places[0], "Check `axis` and the elevations.")
    at_ends = height * np.isin(places[:, 1], along[[0, -1]])
    if at_ends.max() > 1e-3 * np.ptp(z):
        cause = f"at the end of the axis the dam still stands {at_ends.max():.3g} m above the ground"
        raise terrain.error(cause, places[at_ends.argmax()], "Move that point of `axis` further into the bank.")
    lowest = int(np.where(height > 0, ground, np.inf).argmin())
    if ground[lowest] < z.min() - 1e-6:
        cause = f"the ground under the dam falls to {ground[lowest]:.6g} m, below base_elevation"
        raise terrain.error(cause, places[lowest], "Lower base_elevation until the slopes reach the ground.")
    volume = np.trapezoid(height.reshape(len(along), -1).mean(axis=1), along) * (x[-1] - x[0])
    return Site(terrain, max(round(float(ground[lowest]), 3), float(z.min())), float(volume))


def _read_terrain(spec: SurveyFile, dam_height: float) -> Terrain:
    east, north = ("y", "x") if spec.x_is_north else ("x", "y")
    table, columns, points = spec.points([(*_EAST, east, f"{east}坐标"), (*_NORTH, north, f"{north}坐标"), ELEVATION])
    if spec.x_is_north and not table.columns[columns[0]].name:
        points = points[:, [1, 0, 2]]
    if (scale := spec.scale(table, columns[0])) != spec.scale(table, columns[1]):
        raise table.error(table.header, "easting and northing have different units", "Give them the same.")
    start, end = np.array(spec.axis) * scale
    along = (end - start) / np.linalg.norm(end - start)
    frame = np.array([[along[1], -along[0]], along])
    # Sorted, so that the order of the rows does not choose the diagonals of a grid.
    plan, first, same = np.unique(points[:, :2], axis=0, return_index=True, return_inverse=True)
    heights = points[first, 2]
    for index in np.flatnonzero(np.abs(points[:, 2] - heights[same]) > _SAME_HEIGHT)[:1]:
        cause = f"line {table.rows[first[same[index]]].line} has another elevation at the same place"
        raise table.error(table.rows[index], cause, "Keep one of them.")
    places = (plan - start) @ frame.T
    from scipy.interpolate import LinearNDInterpolator

    try:
        surface = LinearNDInterpolator(places, heights)
    except (QhullError, ValueError):
        raise table.error(None, "the points cover no area", "For points along the axis, use `valley`.") from None
    tree = KDTree(places)
    spacing = float(np.median(tree.query(places[:: len(places) // 2000 + 1], k=[2])[0]))
    return Terrain(spec, surface, tree, heights, frame, scale, spec.max_gap or max(dam_height / 4, 3 * spacing))
