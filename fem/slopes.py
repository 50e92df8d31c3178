"""The `[slopes]` table, and the search for each method's critical circle."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from damwright.fem.slices import Slices
from damwright.fem.slope_section import Section
from damwright.inputs.quantities import Array
from damwright.inputs.schema import Positive, Spec

SIDES = {"upstream": -1, "downstream": 1}
METHODS = ("stress", "bishop", "spencer", "pseudo_static_bishop", "pseudo_static_spencer", "yield_acceleration")
YIELD = METHODS[-1]
# The masses that may slip, from the deepest: each yields first among those within this share of the slope's height.
MASSES = {"first_to_yield": np.inf, "top_three_quarters": 0.75, "top_half": 0.5, "top_quarter": 0.25}
SEARCHES = (*METHODS, *MASSES)
_DEPTH = 0.05  # the default min_depth, over the soil's height
_SAMPLES, _POPULATION = 4096, 60
_NONE = 1e3  # a factor above this is no slide
Judge = Callable[[Slices], Array]


class Slopes(Spec):
    y: float | None = None  # of the section, in 3D; default: through the lowest fill
    min_depth: Positive | None = None  # [m]
    seismic_coefficient: Annotated[float, Field(gt=0, le=1, description="It is a fraction of g.")] | None = None

    def depth(self, section: Section) -> float:
        return self.min_depth or _DEPTH * section.height


@dataclass(frozen=True, eq=False)
class Critical:
    """A value is infinite where it was not asked for, or no circle slides."""

    values: Array  # (SIDES, SEARCHES)
    circles: Array  # (SIDES, SEARCHES, 3): see `Slices`

    def value(self, side: int, method: str) -> float:
        return float(self.values[side, SEARCHES.index(method)])

    def slices(self, section: Section, side: int, method: str) -> Slices | None:
        place = side, SEARCHES.index(method)
        return Slices(section, self.circles[place][None]) if np.isfinite(self.values[place]) else None


def search(
    section: Section, direction: int, min_depth: float, judge: Judge, floor: float = -np.inf
) -> tuple[float, Array]:
    """The least value of `judge` above `floor`, and its circle."""
    return _searcher(section, direction, min_depth, floor)(judge)


def _searcher(
    section: Section, direction: int, min_depth: float, floor: float = -np.inf
) -> Callable[[Judge], tuple[float, Array]]:
    """The best of an even sample, which is sliced once for all judges, start a differential evolution."""
    from scipy.optimize import Bounds, differential_evolution
    from scipy.stats import qmc

    above = section.x[section.top >= floor]
    left, width = above[0] - section.spacing / 2, np.ptp(above) + section.spacing
    shortest = min(max(min_depth, 25 * section.spacing) / width, 0.5)

    def circles(unit: Array) -> Array:
        toe = left + width * unit[0]
        head = toe - direction * width * shortest ** (1 - unit[1])
        steepness = np.arctan2(np.abs(section.ground(head) - section.ground(toe)), np.abs(toe - head))
        return np.column_stack([toe, head, (0.01 + 0.989 * unit[2]) * (np.pi / 2 - steepness)])

    def slices_of(unit: Array) -> Slices:
        return Slices(section, circles(unit), min_depth, floor)

    sample = qmc.Sobol(3, rng=0).random(_SAMPLES if floor == -np.inf else _SAMPLES // 4)
    sliced = slices_of(sample.T)

    def least(judge: Judge) -> tuple[float, Array]:
        def values(slices: Slices) -> Array:
            return np.asarray(judge(slices).clip(max=_NONE))

        def tried(unit: Array) -> Array:
            return values(slices_of(unit))

        first = values(sliced)
        if first.min() >= _NONE:
            return np.inf, np.zeros(3)
        best = differential_evolution(
            tried,  # type: ignore[arg-type]
            Bounds(np.zeros(3), np.ones(3)),
            init=sample[np.argsort(first)[:_POPULATION]],
            strategy="randtobest1bin",
            recombination=0.9,
            maxiter=100,
            tol=0,
            atol=2e-4,
            rng=0,
            polish=False,
            vectorized=True,
            updating="deferred",
        )
        return float(best.fun), circles(best.x[:, None])[0]

    return least


def critical_circles(section: Section, stress: Array, settings: Slopes) -> Critical:
    coefficient = settings.seismic_coefficient
    judges: dict[str, Judge] = {
        "stress": lambda slices: slices.stress_factor(*slices.tractions(stress)),
        "bishop": Slices.bishop,
        "spencer": Slices.spencer,
        YIELD: Slices.yield_acceleration,
    }
    if coefficient is not None:
        judges["pseudo_static_bishop"] = lambda slices: slices.bishop(coefficient)
        judges["pseudo_static_spencer"] = lambda slices: slices.spencer(coefficient)
    values, circles = np.full((len(SIDES), len(SEARCHES)), np.inf), np.zeros((len(SIDES), len(SEARCHES), 3))
    for side, direction in enumerate(SIDES.values()):
        least = _searcher(section, direction, settings.depth(section))
        for name, judge in judges.items():
            place = side, SEARCHES.index(name)
            values[place], circles[place] = least(judge)
        whole = SEARCHES.index(YIELD)
        _masses(section, direction, settings.depth(section), values[side, whole:], circles[side, whole:])
    return Critical(values, circles)


def _masses(section: Section, direction: int, min_depth: float, values: Array, circles: Array) -> None:
    """Fills in the yield accelerations and circles of `MASSES`, after those of `YIELD`, which come first."""
    for mass, share in enumerate(MASSES.values(), start=1):
        if np.isinf(values[mass - 1]):
            return
        floor = section.crest - share * section.relief
        if Slices(section, circles[mass - 1][None], floor=floor).admissible.item():
            values[mass], circles[mass] = values[mass - 1], circles[mass - 1]
            continue
        values[mass], circles[mass] = search(section, direction, min_depth, Slices.yield_acceleration, floor)
        missed = np.flatnonzero(values[:mass] > values[mass])  # by a wider search
        values[missed], circles[missed] = values[mass], circles[mass]
