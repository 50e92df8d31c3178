"""The figures of slope safety."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from damwright.headlines.slopes import SLOPE_METHODS
from damwright.pictures.style import COLOURS, Drawing, Picture, legend
from damwright.results import Results

_STYLES = {"upstream": "--", "downstream": "-"}


def pictures(results: Results) -> Iterator[Picture]:
    if "slope-surfaces" in results.tables:
        yield Picture("slope-circles", "Each method's critical circle on each side.", lambda: _circles(results))
    if "slope-history" in results.tables:
        caption = "The factor on the static stresses' critical circle; the governing mass's shaking; the largest slip."
        yield Picture("slope-history", caption, lambda: _history(results))
    if any("masses" in side for side in results.summary.get("slopes", {}).get("shaking", {}).values()):
        caption = "The masses followed through the shaking. On each side, the one that slips furthest is shaded."
        yield Picture("slope-masses", caption, lambda: _masses(results))


def _section(results: Results) -> tuple[Drawing, Axes, dict[Any, pd.DataFrame]]:
    """The soil and the water drawn, and each line by its side and surface."""
    drawing, y, table = Drawing(3.4), results.summary["slopes"]["y"], results.tables["slope-surfaces"]
    axes, lines = drawing.panels(1)[0, 0], dict(iter(table.groupby(["side", "surface"], sort=False)))
    ground = lines["both", "ground"]
    base = lines["both", "base"]["z"] if ("both", "base") in lines else table["z"].min()
    axes.fill_between(ground["x"], ground["z"], base, facecolor="0.93", edgecolor="0.4")
    if (water := lines.get(("both", "water"))) is not None:
        axes.plot(water["x"], water["z"], ":", color="navy", linewidth=0.8, label="Water")
    title = "Dashed: sliding upstream" + ("" if y is None else f". Section at y = {y:.1f} m")
    axes.set(aspect="equal", xlabel="x, m", ylabel="Elevation, m", title=title)
    return drawing, axes, lines


def _circles(results: Results) -> Drawing:
    drawing, axes, lines = _section(results)
    for side, methods in results.summary["slopes"]["sides"].items():
        for colour, (method, name) in zip(COLOURS, SLOPE_METHODS.items(), strict=False):
            if method in methods:
                line, label = lines[side, method], f"{name}: {methods[method]['value']:.2f}"
                axes.plot(line["x"], line["z"], _STYLES[side], color=colour, label=label)
    if axes.lines:
        legend(axes)
    return drawing


def _masses(results: Results) -> Drawing:
    drawing, axes, lines = _section(results)
    ground = lines["both", "ground"]
    for side, shaken in results.summary["slopes"]["shaking"].items():
        # A deeper mass may be the same circle as a higher one, and is then drawn for both.
        for colour, (mass, found) in reversed([*zip(COLOURS, shaken.get("masses", {}).items(), strict=False)]):
            x, z = lines[side, mass]["x"], lines[side, mass]["z"]
            label = f"{mass.replace('_', ' ').capitalize()}: {max(found['slip'], found['slip_reversed']):.3f} m"
            axes.plot(x, z, _STYLES[side], color=colour, label=label)
            if mass == shaken["mass"]:
                axes.fill_between(x, z, np.interp(x, ground["x"], ground["z"]), color=colour, alpha=0.3, linewidth=0)
    legend(axes)
    return drawing


def _history(results: Results) -> Drawing:
    drawing, table, sides = Drawing(5.6), results.tables["slope-history"], results.summary["slopes"]["sides"]
    time = table["time"]
    for (factor, driving, slip), side in zip(drawing.panels(3, 2, sharex=True).T, sides, strict=True):
        factor.set(title=f"{side.capitalize()}: factor of safety")
        driving.set(title="Mean acceleration, and that of yield, g")
        slip.set(title="Newmark slip, m", xlabel="Time, s")
        if f"{side}.factor" in table:
            factor.plot(time, table[f"{side}.factor"], linewidth=0.5)
            factor.axhline(1, color=COLOURS[1])
            factor.set(ylim=(0, 2.5 * max(sides[side]["stress"]["value"], 1)))
        if f"{side}.slip" in table:
            driving.plot(time, table[f"{side}.acceleration"], linewidth=0.5)
            shaken = results.summary["slopes"]["shaking"][side]
            limit = shaken.get("yield_acceleration", sides[side]["yield_acceleration"]["value"])
            driving.axhline(limit, color=COLOURS[1])
            slip.plot(time, table[f"{side}.slip"], label="as given")
            slip.plot(time, table[f"{side}.slip_reversed"], label="motion reversed")
            slip.legend(loc="upper left")
    return drawing
