"""The `[dam]` table: the shape of a dam to generate."""

from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from damwright.inputs.quantities import Array
from damwright.inputs.schema import NonNegative, Pair, Positive, Spec
from damwright.meshes.core import DOWNSTREAM_SHELL, Core
from damwright.meshes.terrain import Site, SurveyFile, read_site
from damwright.meshes.valley import Valley, ValleyFile, read_valley

FILL, SLAB, FOUNDATION = "rockfill", "slab", "foundation"
Side = Literal["upstream", "downstream"]
SIDES: tuple[Side, Side] = ("upstream", "downstream")
Profile = Annotated[
    Annotated[list[Pair], Field(min_length=2, max_length=10_000), Tag("points")] | Annotated[ValleyFile, Tag("table")],
    Discriminator(lambda value: "table" if isinstance(value, dict | ValleyFile) else "points"),
]
Thickness = Annotated[float, Field(gt=0, le=5, description="A thickness is in m.")]


class Berm(Spec):
    elevation: float
    width: NonNegative  # 0 for a change of slope alone
    slope: NonNegative | None = None  # below the berm; default: as above it


class Foundation(Spec):
    depth: Positive  # below base_elevation
    extent: Positive  # beyond the toes, and beyond the ends of the dam
    growth: Annotated[float, Field(ge=1, le=3)] = 1.5  # of each cell over the one before, away from the dam


class Dam(Spec):
    """Slopes are horizontal over vertical. The axis, in the middle of the crest, is at x = 0."""

    type: Literal["concrete-face", "core", "homogeneous"]
    crest_elevation: float
    base_elevation: float
    crest_width: Positive
    upstream_slope: NonNegative
    downstream_slope: NonNegative
    upstream_berms: list[Berm] = Field(default_factory=list)
    downstream_berms: list[Berm] = Field(default_factory=list)
    core: Core | None = None
    valley: Profile | None = None
    survey: SurveyFile | None = None
    foundation: Foundation | None = None
    cell_size: Positive
    slab_thickness: Annotated[list[Thickness], Field(min_length=2, max_length=2)] | None = None
    zones: dict[str, Annotated[list[Pair], Field(min_length=3, max_length=500)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_section(self) -> Self:
        if self.crest_elevation <= self.base_elevation:
            raise ValueError("crest_elevation is not above base_elevation. Give both as elevations in m.")
        for side in (self.upstream_berms, self.downstream_berms):
            levels = [berm.elevation for berm in side]
            if len(set(levels)) < len(levels):
                raise ValueError("two berms of one slope have the same elevation. Join them.")
            if not all(self.base_elevation < level < self.crest_elevation for level in levels):
                raise ValueError("a berm is not between base and crest. Give its elevation in m.")
        if self.type == "concrete-face" and self.slab_thickness is None:
            raise ValueError("a concrete-face dam needs slab_thickness. Give [at the top, at the base] in m.")
        if self.type == "concrete-face" and any(berm.width for berm in self.upstream_berms):
            raise ValueError("a slab cannot cross an upstream berm. Remove it, or set its width to 0.")
        if self.type != "concrete-face" and self.slab_thickness is not None:
            raise ValueError(f"a {self.type} dam has no slab. Remove slab_thickness, or change the type.")
        if SLAB in self.zones:
            raise ValueError("the zone 'slab' cannot be drawn. It follows from slab_thickness.")
        if self.foundation is not None and FOUNDATION in self.zones:
            raise ValueError("the zone 'foundation' follows from [dam.foundation]. Give the drawn one another name.")
        return self

    @model_validator(mode="after")
    def _check_core(self) -> Self:
        if (core := self.core) is None:
            if self.type == "core":
                raise ValueError(
                    "a core dam needs [dam.core]. Give its top_width, upstream_slope and downstream_slope."
                )
            return self
        if self.type != "core":
            raise ValueError(f'a {self.type} dam has no core. Remove [dam.core], or set type = "core".')
        base, crest = self.base_elevation, self.crest_elevation
        if not base < (top := core.top(crest)) <= crest:
            raise ValueError("core.top_elevation is not between base and crest. Give it as an elevation in m.")
        if (closing := -core.upstream_slope - core.downstream_slope) * (top - base) >= core.top_width:
            raise ValueError(
                f"the core's faces meet at elevation {top - core.top_width / closing:.6g}, so it does not reach the "
                "base. Both slopes of a central core are positive; an inclined one's underside has a negative slope."
            )
        for index, side in enumerate(SIDES):
            x, z = self.slope_line(side)[::-1].T
            x, z = np.append(np.interp(top - 1e-9, z, x), x[z < top][::-1]), np.append(top, z[z < top][::-1])
            room = (x - core.faces(z, crest)[index]) * (1 if index else -1)
            if room.min() < -1e-6:
                raise ValueError(
                    f"the core is outside the dam's {side} face at elevation {z[room < -1e-6][0]:g}. "
                    f"Change the core's top_width, top_x or {side}_slope."
                )
            if room.max() <= sum((core.upstream_filters, core.downstream_filters)[index]) + 1e-6:
                raise ValueError(
                    f"the core and its filters leave no {side} shell. "
                    f"Lessen core.{side}_slope or core.{side}_filters, whose widths are in m."
                )
        return self

    @model_validator(mode="after")
    def _check_valley(self) -> Self:
        if self.valley is not None and self.survey is not None:
            raise ValueError("the ground is given twice. Keep either `valley` or `survey`.")
        if not isinstance(self.valley, list):
            return self
        if any(left[0] > right[0] for left, right in pairwise(self.valley)):
            raise ValueError("the valley's points are not in order. List [y, z] with y rising.")
        if min(self.valley[0][1], self.valley[-1][1]) < self.crest_elevation:
            raise ValueError("the valley does not reach the crest on both banks. Add points up to the crest.")
        if not self.base_elevation <= self.floor < self.crest_elevation:
            raise ValueError("the valley's floor is not between base and crest. Set base_elevation to it.")
        return self

    @property
    def polygons(self) -> list[tuple[str, Array]]:
        """The zones' names and corners (x, z). Later ones lie over earlier ones, and all over `background`."""
        toe = self.slope_line("upstream")[-1, 0]
        own = self.core.polygons(self.base_elevation, self.crest_elevation, toe) if self.core else {}
        return [*own.items(), *((name, np.array(corners)) for name, corners in self.zones.items())]

    @property
    def background(self) -> str:
        return DOWNSTREAM_SHELL if self.core else FILL

    @property
    def floor(self) -> float:
        """The elevation at which the fill starts."""
        if site := self.site:
            return site.floor
        return min((z for _, z in self.profile), default=self.base_elevation)

    @property
    def profile(self) -> list[list[float]]:
        """The valley's corners (y, z), if there is a valley."""
        if isinstance(self.valley, list):
            return self.valley
        return valley.points if (valley := self.valley_table) else []

    @property
    def valley_table(self) -> Valley | None:
        if not isinstance(self.valley, ValleyFile):
            return None
        return read_valley(self.valley, self.valley.stamp, self.base_elevation, self.crest_elevation, self.cell_size)

    @property
    def site(self) -> Site | None:
        if self.survey is None:
            return None
        outline = np.vstack([self.slope_line("upstream")[::-1], self.slope_line("downstream")])
        return read_site(self.survey.model_dump_json(), self.survey.stamp, tuple(map(tuple, outline.tolist())))

    def faces_at(self, z: Array) -> Array:
        """x of the upstream and the downstream slope (2, elevations)."""
        return np.array([np.interp(z, *self.slope_line(side)[::-1, ::-1].T) for side in SIDES])

    def slope_line(self, side: Side) -> Array:
        """The corners (x, z) of one slope of the fill, from the crest down."""
        upstream = side == "upstream"
        slope = self.upstream_slope if upstream else self.downstream_slope
        berms = self.upstream_berms if upstream else self.downstream_berms
        corners = [(self.crest_width / 2, self.crest_elevation)]
        toe = Berm(elevation=self.base_elevation, width=0)
        for berm in [*sorted(berms, key=lambda berm: -berm.elevation), toe]:
            x = corners[-1][0] + slope * (corners[-1][1] - berm.elevation)
            corners += [(x, berm.elevation), (x + berm.width, berm.elevation)]
            slope = slope if berm.slope is None else berm.slope
        return np.asarray(np.array(corners) * [-1.0 if upstream else 1.0, 1.0])
