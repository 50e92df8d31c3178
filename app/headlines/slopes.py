"""The slopes' factors of safety, and the second opinion on an earthquake."""

from collections.abc import Mapping, Sequence
from typing import Any

from damwright.headlines.table import Row, Table, figure

SLOPE_METHODS = {
    "stress": "On the stresses",
    "bishop": "Bishop",
    "spencer": "Spencer",
    "pseudo_static_bishop": "Bishop, pseudo-static",
    "pseudo_static_spencer": "Spencer, pseudo-static",
    "yield_acceleration": "Yield acceleration, g",
}

_SLIP_DECIMALS = 5  # of a metre: a block that barely passes its yield has not slipped
_SHAKEN_SLOPE = {
    "least_factor": "Least during shaking",
    "seconds_below_one": "  time below 1, s",
    "slip": "Largest Newmark slip, m",
    "slip_reversed": "  motion reversed, m",
    "peak_acceleration": "Governing mass's peak acceleration, g",
}
_OPINION = {
    "height": "Height of soil",
    "crest_settlement": "Crest settlement, this analysis",
    "swaisgood": "Crest settlement, Swaisgood",
    "freeboard": "Freeboard before",
    "freeboard_left": "  left, this analysis",
    "freeboard_left_swaisgood": "  left, Swaisgood",
    "core_freeboard": "Freeboard to the core's top, before",
    "core_freeboard_left": "  left to it, this analysis",
}


def _larger_slip(found: Mapping[str, Any]) -> float:
    """Of the motion as given and reversed."""
    return float(round(max(found["slip"], found["slip_reversed"]), _SLIP_DECIMALS))


def _chance(probability: float) -> str:
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


def slope_table(found: Mapping[str, Any]) -> Table:
    def row(name: str, values: Sequence[float | None]) -> list[Row]:
        cells = ["-" if value is None else figure(value) for value in values]
        return [(name, *cells)] * any(value is not None for value in values)

    sides, rows = found["sides"], []
    for key, name in SLOPE_METHODS.items():
        rows += row(name, [side.get(key, {}).get("value") for side in sides.values()])
    shaken = found.get("shaking", {}).values()
    for key, name in _SHAKEN_SLOPE.items():
        values = [side.get(key) for side in shaken]
        rows += row(name, [each and round(each, _SLIP_DECIMALS) for each in values] if "slip" in key else values)
    for mass in dict.fromkeys(mass for side in shaken for mass in side.get("masses", {})):
        own = [side.get("masses", {}).get(mass, {}) for side in shaken]
        rows += row(f"Slip of the {mass.replace('_', ' ')}, m", [_larger_slip(each) if each else None for each in own])
        rows += row("  its yield, g", [each.get("yield_acceleration") for each in own])
    for motion, each in found.get("suite", {}).items():
        slips = [_larger_slip(side) if "slip" in side else None for side in each.values()]
        rows += row(f"Largest slip under {motion}, m", slips)
    water = "steady pore pressure, which shaking does not raise" if found.get("pore_pressure") else "no pore pressure"
    remark = f"Circles at least {found['min_depth']:.3g} m deep, with {water}."
    if found["seismic_coefficient"]:
        remark += f" Pseudo-static: {found['seismic_coefficient']:g} g."
    if any("least_factor" in side for side in shaken):
        remark += " The least during shaking is on the static stresses' circle alone."
    if any("masses" in side for side in shaken):
        remark += " The mass that slips furthest governs; each one's slip is the larger of the two polarities."
    elif any("slip" in side for side in shaken):
        remark += " Slip is of the mass that yields first; a higher one is shaken harder, and may slip further."
    title = "Slopes: factors of safety" + ("" if found["y"] is None else f" at y={found['y']:.1f}")
    return Table(title, ("", *map(str.capitalize, sides)), rows, remark=remark)


def opinion_table(summary: Mapping[str, Any]) -> Table:
    found = summary["second_opinion"]
    rows: list[Row] = [(name, figure(found[key])) for key, name in _OPINION.items() if key in found]
    for name, side in summary.get("slopes", {}).get("shaking", {}).items():
        if estimate := side.get("bray_macedo"):
            rows.append((f"Slip {name}, the largest by Newmark", figure(_larger_slip(side))))
            if "masses" in side:
                rows.append(("  of the first to yield", figure(_larger_slip(side["masses"]["first_to_yield"]))))
            chance = _chance(estimate["negligible"])
            band = f"{estimate['median']:.2g} ({estimate['low']:.2g} to {estimate['high']:.2g})"
            rows += [("  of that, Bray and Macedo", band), ("    chance of under 5 mm", chance)]
    return Table("A second opinion", ("Figure", "m"), rows, remark=" ".join(found["statements"]))
