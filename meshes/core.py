"""The `[dam.core]` table: a core and its filters, as polygons on the section."""

from typing import Annotated

import numpy as np
from pydantic import Field

from damwright.inputs.quantities import Array
from damwright.inputs.schema import Spec

CORE, UPSTREAM_SHELL, DOWNSTREAM_SHELL = "core", "shell_upstream", "shell_downstream"
CELLS_ACROSS = 4  # at least, for the fall of head and the arching
Width = Annotated[float, Field(ge=0.2, description="A width is horizontal, in m.")]
Widths = Annotated[list[Width], Field(max_length=10)]


class Core(Spec):
    """A slope is horizontal over vertical. It is positive where the face runs outward on its way down."""

    top_width: Width
    upstream_slope: float
    downstream_slope: float
    top_elevation: float | None = None  # default: the crest
    top_x: float = 0.0  # of the middle of its top
    upstream_filters: Widths = Field(default_factory=list)  # from the core outward
    downstream_filters: Widths = Field(default_factory=list)

    def top(self, crest: float) -> float:
        return crest if self.top_elevation is None else self.top_elevation

    def faces(self, z: Array, crest: float) -> Array:
        """x of the upstream and the downstream face (2, elevations)."""
        runs = np.outer([self.upstream_slope, self.downstream_slope], self.top(crest) - z)
        return np.asarray(self.top_x + np.array([[-1.0], [1.0]]) * (self.top_width / 2 + runs))

    def polygons(self, base: float, crest: float, toe: float) -> dict[str, Array]:
        """The zones, which may reach outside the dam. What they leave is the downstream shell."""
        z = np.array([base, self.top(crest)])
        upstream, downstream = (np.column_stack([x, z]) for x in self.faces(z, crest))
        around = [[self.top_x, z[1]], [self.top_x, crest + 1], [toe - 1, crest + 1], [toe - 1, base]]
        found = {UPSTREAM_SHELL: np.vstack([upstream, around]), CORE: np.vstack([upstream, downstream[::-1]])}
        for side, face, sign, widths in (
            ("upstream", upstream, -1, self.upstream_filters),
            ("downstream", downstream, 1, self.downstream_filters),
        ):
            for number, width in enumerate(widths, start=1):
                inner, face = face, face + np.array([sign * width, 0])
                found[f"filter_{side}_{number}"] = np.vstack([inner, face[::-1]])
        return found
