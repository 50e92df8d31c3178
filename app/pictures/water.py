"""Figures of seepage, and of the core's checks."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from damwright.pictures.contours import contour_row, grid_of_planes
from damwright.pictures.fields import FIELDS, shown_cells
from damwright.pictures.planes import Plane, site_of
from damwright.pictures.style import COLOURS, Drawing, Picture
from damwright.results import Results

_FIELDS = ("total_head", "pore_pressure", "hydraulic_gradient")
_STRESSES = {"s3_first_filling": "s3, from the fill alone", "s3_steady_seepage": "s3, under steady seepage"}


def pictures(results: Results) -> Iterator[Picture]:
    summary = results.summary
    for name in summary.get("seepage", {}).get("stages", {}):
        caption = (
            f"Steady seepage after '{name}'. Blue lines are open water, the orange line is the phreatic line, and "
            "cells that are mostly dry are blank."
        )
        file = summary["static"]["stages"][name]["grid"].replace("static", "seepage", 1)
        yield Picture(file, caption, partial(_seepage, results, name), name == summary["seepage"]["fullest"])
    if len(profile := results.tables.get("core-profile", pd.DataFrame())):
        caption = (
            "The core on the largest section, in total stress. Arching is the mean over its width when filling ends."
        )
        if pool := "reservoir" in summary["core"]:
            caption += f" s3 is that of its upstream cells, against the pool at {summary['core']['reservoir']:g} m."
        yield Picture("core-profile", caption, partial(_profiles, profile))
        if pool and summary["mesh"]["axes"] == "xyz":
            caption = "The core's upstream cells: total s3 from the fill alone, over the highest pool's pressure."
            yield Picture("core-face", caption, partial(_face, results.tables["core-face"]))


def _seepage(results: Results, stage: str) -> Drawing:
    plane, levels = site_of(results).across(results.stage(stage)), results.summary["seepage"]["stages"][stage]
    drawing, panels = grid_of_planes([plane], len(_FIELDS))
    lines = results.tables["phreatic-line"]
    for (axes,), field in zip(panels, map(FIELDS.__getitem__, _FIELDS), strict=True):
        contour_row([axes], [plane], field, [shown_cells(results, plane.polygons, field)])
        for _, line in lines[lines["stage"] == stage].groupby("line"):
            axes.plot(line["x"], line["z"], color=COLOURS[1], linewidth=1.3)
        river = levels["tailwater"]
        _open_water(axes, plane, max(level for level in (levels["reservoir"], river) if level is not None), -1)
        if river is not None:
            _open_water(axes, plane, river, 1)
    panels[-1, 0].set_xlabel(f"{plane.labels[0]}{plane.title and '.  '}{plane.title}")
    return drawing


def _open_water(axes: Axes, plane: Plane, level: float, side: int) -> None:
    """From the upstream (-1) or the downstream (1) edge of the picture to the shore."""
    start, end = (plane.points[plane.outline] * [side, 1]).transpose(1, 2, 0)
    if (met := (start[1] < level) != (end[1] < level)).any():
        start, run = start[:, met], (end - start)[:, met]
        shore = (start[0] + run[0] * (level - start[1]) / run[1]).max()
        edge = (side * plane.points[:, 0]).max() + 0.03 * plane.size[0]
        axes.plot([side * edge, side * shore], [level, level], color=COLOURS[0], linewidth=1.3)


def _profiles(profile: pd.DataFrame) -> Drawing:
    drawing, wet = Drawing(3.8), "water_pressure" in profile
    panels, z = drawing.panels(1, 1 + 2 * wet, sharey=True)[0], profile["z"]
    panels[0].plot(profile["arching_ratio"], z, ".-", color=COLOURS[-1])
    panels[0].set(ylabel="Elevation, m", xlabel="Vertical stress over the weight above", title="Arching")
    panels[0].axvline(1, color="0.6", linestyle=":")
    panels[0].set_xlim(left=0)
    if wet:
        pressure = profile["water_pressure"]
        panels[1].plot(pressure, z, "--", color=COLOURS[0], label="the reservoir's pressure")
        for (column, name), colour in zip(_STRESSES.items(), COLOURS[1:], strict=False):
            panels[1].plot(profile[column], z, ".-", color=colour, label=name)
            panels[2].plot(profile[column] / pressure.where(pressure > 0), z, ".-", color=colour)
        panels[1].set(xlabel="kPa", title="Stress and water pressure")
        panels[1].legend(fontsize=7)
        panels[2].axvline(1, color=COLOURS[0], linestyle="--")
        least = float((profile[list(_STRESSES)].div(pressure.where(pressure > 0), axis=0)).min().max())
        panels[2].set(xlabel="s3 over the reservoir's pressure", title="Hydraulic fracture, possible below 1")
        panels[2].set_xlim(0, float(np.fmax(2, 1.5 * least)))  # the ratio has a pole at the pool's level
    return drawing


def _face(face: pd.DataFrame) -> Drawing:
    drawing, under = Drawing(3.2), face[face["water_pressure"] > 0]
    axes, ratio = drawing.panels(1)[0, 0], under["s3_first_filling"] / under["water_pressure"]
    dots = axes.scatter(
        under["y"], under["z"], 30, ratio, cmap="RdBu", vmin=0, vmax=2, edgecolors="0.4", linewidths=0.3
    )
    axes.set(xlabel="y, m", ylabel="Elevation, m", aspect="equal", title=f"Least ratio: {ratio.min():.3f}")
    drawing.colorbar(dots, extend="max")
    return drawing
