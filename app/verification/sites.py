"""Level ground on a half-space, as the site-response programs describe it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from damwright.inputs.motions import Motion
from damwright.inputs.quantities import ATMOSPHERE, Array
from damwright.verification.models import AT_ONCE, lattice, solve
from damwright.verification.problem import Check, worst

# The other programs follow their curves all the way.
NO_FLOORS = {"min_damping": 0.0, "min_modulus_ratio": 1e-4}
_PARTS = 3  # cells in a layer: odd, so that one lies at its middle, where the other programs take its strain


@dataclass(frozen=True, eq=False)
class Curves:
    """G/Gmax and damping against strain, all as fractions, and linear in the logarithm of strain."""

    strain: Array
    ratio: Array
    damping: Array

    @classmethod
    def joined(cls, ratio: Array, damping: Array) -> "Curves":
        """From two tables, each a row of strains over a row of values. All but G/Gmax are in percent."""
        strain = np.union1d(ratio[0], damping[0])
        values = [np.interp(np.log(strain), np.log(table[0]), table[1]) for table in (ratio, damping)]
        return cls(strain / 100, values[0], values[1] / 100)


@dataclass(frozen=True, eq=False)
class Layer:
    thickness: float  # m
    density: float  # t/m3
    speed: float  # m/s, of shear waves at small strain
    curves: Curves


@dataclass(frozen=True, eq=False)
class Site:
    layers: Sequence[Layer]  # from the top
    rock_density: float
    rock_speed: float


@dataclass(frozen=True, eq=False)
class Peaks:
    surface: float  # acceleration [g]
    strain: Array  # at the middle of each layer [%]


def soil(density: float, shear: float, poisson: float, curves: Curves) -> dict[str, Any]:
    """The table of a material whose Gmax [kPa] does not depend on its stress."""
    return {
        "density": density,
        "static": {"model": "linear", "E": 2.6 * shear, "poisson": 0.3},
        "dynamic": {
            "model": "table",
            "K": shear / ATMOSPHERE,
            "n": 0.0,
            "poisson": poisson,
            "strain_units": "fraction",
            "strain": curves.strain.tolist(),
            "modulus_ratio": curves.ratio.tolist(),
            "damping": curves.damping.tolist(),
        },
    }


def record(path: Path, motion: Motion) -> dict[str, Any]:
    """Write a motion to a file beside the case, and return its table."""
    np.savetxt(path, motion.acceleration)
    return {"file": path.name, "units": "g", "dt": motion.dt}


def shake_column(folder: Path, site: Site, outcrop: Motion, settings: Mapping[str, Any]) -> tuple[Peaks, Array]:
    """The peaks of a column with tied sides on an absorbing base, and its two damping frequencies [Hz]."""
    depths = np.cumsum([0.0, *np.repeat([layer.thickness / _PARTS for layer in site.layers], _PARTS)])
    points, cells = lattice([0.0, 1.0], -depths[::-1])
    rock = {"density": site.rock_density, "shear_speed": site.rock_speed, "pressure_speed": 2 * site.rock_speed}
    tables = {
        "materials": {
            str(number): soil(layer.density, layer.density * layer.speed**2, 0.3, layer.curves)
            for number, layer in enumerate(site.layers, start=1)
        },
        "boundary": {"absorbing": ["bottom"], "half_space": rock, "tied": ["sides"]},
        "stages": [AT_ONCE],
        "earthquake": {"x": record(folder / "outcrop.txt", outcrop), **NO_FLOORS, **settings},
        "gauges": {"surface": [0.0, 0.0]},
    }
    found = solve(folder, points, cells, tables, len(site.layers) - np.arange(len(cells)) // _PARTS)
    summary, strain = found.summary["dynamic"], np.asarray(found.grids["seismic"]["peak_shear_strain"])
    peaks = Peaks(summary["peak_acceleration"]["surface"]["x"], 100 * strain[::-1][_PARTS // 2 :: _PARTS])
    return peaks, np.array(summary["damping_frequencies"])


def compare(label: str, expected: Peaks, found: Peaks, tolerance: float) -> Iterator[Check]:
    """The surface's peak, and the strain of the layer that differs most."""
    yield Check(f"{label}: peak at the surface, g", expected.surface, found.surface, tolerance)
    yield worst(
        f"{label}: peak strain in the worst of {len(found.strain)} layers, %", expected.strain, found.strain, tolerance
    )
