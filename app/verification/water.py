"""Seepage, effective stress, wetting and saturated mass, against closed forms."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from damwright.inputs.quantities import GRAVITY
from damwright.results import Results
from damwright.verification.models import AT_ONCE, lattice, linear, solve
from damwright.verification.problem import Check, Problem

_YOUNG, _POISSON, _MOIST, _SATURATED, _HEIGHT = 1e5, 0.3, 2.0, 2.3, 20.0
_CONFINED = _YOUNG * (1 - _POISSON) / ((1 + _POISSON) * (1 - 2 * _POISSON))


def _soil(**more: Any) -> dict[str, Any]:
    return {"1": linear(_YOUNG, _POISSON, _MOIST) | {"saturated_density": _SATURATED, "permeability": 1e-5} | more}


def _charny(folder: Path, _: Path) -> Iterator[Check]:
    for length, pool, tail, ratio in ((5, 10, 2, 1), (16, 9.3, 0, 1), (30, 9.3, 3.1, 9)):
        tables = {
            "materials": _soil(permeability={"horizontal": ratio * 1e-5, "vertical": 1e-5}),
            "boundary": {"fixed": ["bottom"], "wetted": ["xmin"]},
            "seepage": {"tailwater": tail},
            "stages": [AT_ONCE, {"name": "pool", "reservoir": pool, "steps": 1}],
        }
        results = solve(folder, *lattice(np.linspace(0, length, 41), np.linspace(0, 10, 41)), tables)
        name = f"flow, L/s per m: {length} m long, levels {pool:g} and {tail:g} m, anisotropy {ratio}"
        expected = ratio * 1e-5 * (pool**2 - tail**2) / (2 * length)
        yield Check(name, 1e3 * expected, 1e3 * results.summary["seepage"]["stages"]["pool"]["flow"], 0.01)


def _column(folder: Path, boundary: dict[str, Any], more: dict[str, Any], **soil: Any) -> Results:
    tables = {
        "materials": _soil(**soil),
        "boundary": {"fixed": ["bottom"], "tied": ["sides"], "wetted": ["top"]} | boundary,
        "stages": [AT_ONCE, {"name": "pool", "reservoir": _HEIGHT, "steps": 1}],
        "gauges": {"top": {"at": [0.0, _HEIGHT], "installed": "weight"}},
    }
    return solve(folder, *lattice([0.0, 1.0], np.linspace(0, _HEIGHT, 41)), tables | more)


def _effective(folder: Path, _: Path) -> Iterator[Check]:
    """Drained at its foot, the column loses the pool's whole head on the way down."""
    depth = _HEIGHT - 0.25  # of the lowest cell's centre
    for name, boundary, gradient in (("still water", {}, 0), ("downward flow", {"drained": ["bottom"]}, 1)):
        grid = _column(folder, boundary, {}).stage("pool")
        yield Check(
            f"{name}: effective stress, kPa", GRAVITY * (_SATURATED - 1 + gradient) * depth, grid["s1"][0], 1e-6
        )
        pressure = GRAVITY * (1 - gradient) * _HEIGHT / 2
        yield Check(f"{name}: pore pressure at mid-height, kPa", pressure, grid["pore_pressure"][20], 1e-6, 100)


def _wetting(folder: Path, _: Path) -> Iterator[Check]:
    """Held at its sides, the column turns a free change of volume into that times B / M of height."""
    law = {"model": "shen", "strain_units": "percent", "Cw": 0.3, "Dw": 0.0}
    rise = GRAVITY * (_MOIST - _SATURATED + 1) * _HEIGHT**2 / (2 * _CONFINED)
    collapse = 0.003 * _HEIGHT * _YOUNG / (3 * (1 - 2 * _POISSON)) / _CONFINED
    for name, soil, expected in (("buoyancy alone", {}, rise), ("with wetting", {"wetting": law}, rise - collapse)):
        found = _column(folder, {}, {}, **soil).gauges["value"].iloc[-1]
        yield Check(f"rise of the top, {name}, m", expected, found, 1e-6)


def _mass(folder: Path, _: Path) -> Iterator[Check]:
    earthquake = {"added_mass": "none", "x": {"synthetic": {"duration": 4}, "pga": 0.1}}
    found = _column(folder, {}, {"earthquake": earthquake}).summary["dynamic"]["final_frequencies"][0]
    yield Check("first frequency, Hz", np.sqrt(_YOUNG / (2 + 2 * _POISSON) / _SATURATED) / (4 * _HEIGHT), found, 0.001)


PROBLEMS = [
    Problem("Seepage through a rectangular dam", "Dupuit and Charny's exact discharge", _charny),
    Problem("A submerged column", "Terzaghi's effective stress", _effective),
    Problem("A column that is flooded", "the closed form of one-dimensional strain", _wetting),
    Problem("A saturated column, shaken", "the shear beam's closed form", _mass),
]
