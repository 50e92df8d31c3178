"""The results of `[slopes]`: factors of safety, their circles, and sliding in each earthquake."""

from typing import Any

import numpy as np
import pandas as pd

from damwright.analyses import Outcome
from damwright.fem.screening import bray_macedo
from damwright.fem.seismic import SeismicResult
from damwright.fem.slices import Slices
from damwright.fem.sliding import histories, mass_shares, newmark
from damwright.fem.slopes import METHODS, SEARCHES, SIDES, YIELD
from damwright.inputs.quantities import Array
from damwright.inputs.spectra import response_spectrum
from damwright.model import Model
from damwright.results import Results
from damwright.sections import slope_section

FILES = ("slope-surfaces.csv", "slope-history.csv")
_FEWEST_CELLS = 6


def slope_results(model: Model, outcome: Outcome) -> Results:
    settings, critical = model.tables.slopes, outcome.slopes
    if settings is None or critical is None:
        return Results({"notices": []}, {}, {}, {})
    section, y = slope_section(model, outcome.states[-1])
    depth, notices = settings.depth(section), []
    phreatic = section.phreatic
    levels = {"ground": section.top, "base": section.base, "water": np.maximum(section.pool, phreatic)}
    lines = [
        pd.DataFrame({"side": "both", "surface": name, "x": section.x, "z": np.where(np.isinf(z), np.nan, z)})[::5]
        for name, z in levels.items()
        if np.isfinite(z).any()
    ]
    sides: dict[str, dict[str, Any]] = {name: {} for name in SIDES}
    masses: dict[str, dict[str, Any]] = {name: {} for name in SIDES}
    for side, (name, found) in enumerate(sides.items()):
        for method, value, circle in zip(SEARCHES, critical.values[side], critical.circles[side], strict=True):
            if (slices := critical.slices(section, side, method)) is not None:
                x = np.linspace(circle[0], circle[1], 41)
                z = slices.arc(x[None])[0]
                lines.append(pd.DataFrame({"side": name, "surface": method, "x": x, "z": z}))
                (found if method in METHODS else masses[name])[method] = {
                    "value": float(value),
                    "centre": [slices.centre_x.item(), slices.centre_z.item()],
                    "radius": slices.radius.item(),
                    "toe": [x[0].item(), z[0].item()],
                    "head": [x[-1].item(), z[-1].item()],
                    "depth": slices.depth.item(),
                }
        if not found:
            notices.append(f"No circle at least {depth:.3g} m deep can slide {name}. Check slopes.min_depth.")
        if min(critical.values[side, :3]) < 1:
            notices.append(f"The {name} slope has a static factor of safety below 1.")
        slices = critical.slices(section, side, "stress")
        if slices is not None and (count := np.unique(slices.cell).size) < _FEWEST_CELLS:
            notices.append(f"The {name} factor on the stresses is rough: the count of cells on its circle is {count}.")
    if any(each["depth"] < 1.02 * depth for found in sides.values() for each in found.values()):
        notices.append(
            f"Some critical circles are at slopes.min_depth, {depth:.3g} m. Shallower ones may be less safe."
        )
    left, right = (half.max(initial=-np.inf) for half in np.split(section.pool, [section.top.argmax()]))
    if right > left + model.mesh.tolerance:
        notices.append("The water stands higher towards +x, which the slopes' results call downstream.")
    summary = {"y": y, "min_depth": depth, "seismic_coefficient": settings.seismic_coefficient, "sides": sides}
    summary |= {"masses": masses, "pore_pressure": bool(np.isfinite(phreatic).any())}
    tables = {"slope-surfaces": pd.concat(lines, ignore_index=True)}
    motions: dict[str, dict[str, Any]] = {}
    for motion, each in (outcome.suite or {outcome.governing: outcome}).items():
        if (result := each.seismic) is None or not result.converged:
            continue
        columns = {"time": np.arange(len(result.ground)) * result.time_step}
        for side, name in enumerate(SIDES):
            history, found = histories(section, critical, outcome.states[-1].stress, result, side), {}
            if history.factor is not None:
                columns[f"{name}.factor"] = np.where(np.isfinite(history.factor), history.factor, np.nan)
                found["least_factor"] = float(history.factor.min())
                found["least_factor_time"] = float(history.factor.argmin() * result.time_step)
                found["seconds_below_one"] = float((history.factor < 1).sum() * result.time_step)
            slices, limit = critical.slices(section, side, YIELD), critical.value(side, YIELD)
            if slices is not None and limit > 0:
                limits = {mass: critical.value(side, mass) for mass in history.accelerations}
                figures, series = _slips(history.accelerations, limits, result.time_step)
                columns |= {f"{name}.{key}": values for key, values in series.items()}
                found |= figures | _estimate(model.suite.get(motion, model), result, slices, limit)
            elif slices is not None and motion == outcome.governing:
                notices.append(f"The {name} slope yields without shaking, so its slip has no bound and is not given.")
            motions.setdefault(motion, {})[name] = found
        if motion == outcome.governing:
            tables["slope-history"] = pd.DataFrame(columns)
    shaken = {"shaking": motions[outcome.governing]} if outcome.governing in motions else {}
    suite = {"suite": motions} if outcome.suite else {}
    return Results({"slopes": summary | shaken | suite, "notices": notices}, tables, {}, {})


def _slips(means: dict[str, Array], limits: dict[str, float], step: float) -> tuple[dict[str, Any], dict[str, Array]]:
    """Figures and histories: the largest slip of any mass, and the shaking of the one that slips furthest."""
    series = {
        key: {mass: newmark(sign * mean, step, limits[mass]) for mass, mean in means.items()}
        for key, sign in (("slip", 1), ("slip_reversed", -1))
    }
    masses = {
        mass: {"yield_acceleration": limits[mass], "peak_acceleration": float(np.abs(mean).max())}
        | {key: float(slips[mass][-1]) for key, slips in series.items()}
        for mass, mean in means.items()
    }

    def severity(mass: str) -> tuple[float, float]:
        own = masses[mass]
        return max(own[key] for key in series), own["peak_acceleration"] / own["yield_acceleration"]

    worst, largest = max(masses, key=severity), {key: np.max([*each.values()], axis=0) for key, each in series.items()}
    figures = masses[worst] | {key: float(slip[-1]) for key, slip in largest.items()}
    return figures | {"mass": worst, "masses": masses}, {"acceleration": means[worst]} | largest


def _estimate(model: Model, result: SeismicResult, slices: Slices, limit: float) -> dict[str, Any]:
    """Bray and Macedo's slip, for a triangular mass with the mean small-strain speed of its soil."""
    assert model.tables.earthquake is not None
    magnitude, shares = model.tables.earthquake.magnitude, mass_shares(slices)
    cells = np.flatnonzero(shares * slices.section.soil)
    if magnitude is None or not result.ground[:, 0].any() or not cells.size:
        return {}
    speeds: Array = np.sqrt(result.moduli[1, cells] / result.modulus_ratio[cells] / slices.section.density[cells])
    height = slices.section.ground(slices.x).max() - slices.z.min()
    period = float(2.6 * height / np.average(speeds, weights=shares[cells]))
    spectral = response_spectrum(result.ground[:, 0], result.time_step, np.array([1.3 * period])).item()
    found = bray_macedo(limit, spectral, period, magnitude)
    return {"bray_macedo": found | {"period": period, "spectral_acceleration": spectral}}
