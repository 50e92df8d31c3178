"""The survey beside the dam before and after its back-analysis: profiles, the field, and the deformed mesh."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyvista as pv
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from damwright.pictures.contours import contour_row, frame, grid_of_planes
from damwright.pictures.fields import fields_of
from damwright.pictures.planes import Plane, site_of
from damwright.pictures.scale import magnification
from damwright.pictures.style import COLOURS, Drawing, Picture, number, short
from damwright.results import Results

_PANELS, _ACROSS = 9, 3
_IN_LINE = 0.01  # of the model's size: gauges this close to a level or a vertical are on it
_LABELLED = 40
_AXES = {"x": "x, m", "y": "y, m", "z": "Elevation, m"}
_COMPONENTS = {"z": "Settlement, m", "x": "Movement downstream, m", "y": "Movement along y, m"}


def pictures(results: Results) -> Iterator[Picture]:
    if "back-analysis-readings" not in results.tables or "back-analysis-before" not in results.grids:
        return
    stage = results.summary["back_analysis"]["last_stage"]
    caption = (
        f"The last readings of '{stage}' along lines of gauges, beside the dam before and after its back-analysis. "
        "A ringed reading disagrees with the rest."
    )
    yield Picture("back-analysis-profiles", caption, lambda: _profiles(results, stage))
    if (grid := _calibrated_grid(results, stage)) is not None:
        caption = (
            f"Settlement in '{stage}' before and after the back-analysis, with the gauges and their last measured "
            "settlement in m. A gauge counts from its own installation. In 3D it is projected on the section."
        )
        if stage == "earthquake" and "suite" in results.summary:
            caption += " The fields are of the most severe motion, whereas the mean over the suite was fitted."
        yield Picture("back-analysis-field", caption, lambda: _field(results, grid, stage))
        caption = f"The calibrated dam's mesh after '{stage}', within its outline as built."
        yield Picture("back-analysis-mesh", caption, lambda: _mesh(results, grid))


def _calibrated_grid(results: Results, stage: str) -> pv.UnstructuredGrid | None:
    stages = results.summary["static"]["stages"]
    return results.stage(stage) if stage in stages else results.grids.get("permanent")


def _last_readings(results: Results, stage: str) -> pd.DataFrame:
    """Of each gauge and component in a stage, with the gauge's place, and with settlement positive."""
    rows = results.tables["back-analysis-readings"].query("stage == @stage", local_dict={"stage": stage})
    rows = rows.sort_values("date", kind="stable") if "date" in rows else rows
    rows = rows.drop_duplicates(["gauge", "component"], keep="last").copy()
    rows.loc[rows["component"] == "z", ["observed", "before", "calibrated"]] *= -1
    places = [results.summary["gauges"][name] for name in rows["gauge"]]
    rows[list(results.summary["mesh"]["axes"])] = np.array(places, dtype=float)
    return rows


def _lines(rows: pd.DataFrame, axes: str, tolerance: float) -> list[tuple[str, str, pd.DataFrame]]:
    """The axis, the title and the rows of each line of three gauges or more; and then all gauges that are on none."""
    lines = []
    for along in axes:
        others = [axis for axis in axes if axis != along]
        left = rows
        while len(left):
            near = (left[others] - left[others].iloc[0]).abs().max(axis=1) <= tolerance
            if left[near][along].nunique() >= 3:
                title = ", ".join(f"{axis} = {number(left[near][axis].mean())}" for axis in others)
                lines.append((along, title, left[near].sort_values(along)))
            left = left[~near]
    lines.sort(key=lambda line: -len(line[2]))
    lone = rows.drop(index=[index for _, _, line in lines for index in line.index])
    return [*lines, ("", "Other gauges" if lines else "Gauges", lone)] if len(lone) else lines


def _profiles(results: Results, stage: str) -> Drawing:
    rows, tolerance = _last_readings(results, stage), _IN_LINE * site_of(results).size
    lines = [
        line
        for component in _COMPONENTS
        for line in _lines(rows[rows["component"] == component], results.summary["mesh"]["axes"], tolerance)
    ][:_PANELS]
    down = -(-len(lines) // _ACROSS)
    drawing = Drawing(0.4 + 2.3 * down)
    panels = drawing.panels(down, min(len(lines), _ACROSS)).ravel()
    for axes, (along, title, line) in zip(panels, lines, strict=False):
        _profile(axes, along, line)
        axes.set_title(title)
    for axes in panels[len(lines) :]:
        axes.remove()
    drawing.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return drawing


def _profile(axes: Axes, along: str, rows: pd.DataFrame) -> None:
    def draw(shown: pd.DataFrame, column: str, style: str, **options: object) -> None:
        places = shown[along] if along else shown["gauge"].map(short)
        pair = (shown[column], places) if upright else (places, shown[column])
        axes.plot(*pair, style if along else style[0], **options)  # type: ignore[arg-type]

    upright, component = along in ("z", ""), rows["component"].iloc[0]
    draw(rows, "before", ".--", color="0.55", label="before (the case's values)")
    draw(rows, "calibrated", ".-", color=COLOURS[0], label="calibrated")
    draw(rows, "observed", "s", color="black", markersize=3.5, label="observed")
    draw(rows[rows["suspect"]], "observed", "o", color=COLOURS[1], markersize=10, fillstyle="none")
    labels = _COMPONENTS[component], _AXES.get(along, "")
    axes.set(xlabel=labels[0 if upright else 1], ylabel=labels[1 if upright else 0])
    axes.margins(0.08)
    axes.locator_params("x", nbins=5)
    if component == "z" and not upright:
        axes.invert_yaxis()


def _field(results: Results, grid: pv.DataSet, stage: str) -> Drawing:
    site, rows = site_of(results), _last_readings(results, stage)
    planes = [site.across(each) for each in (results.grids["back-analysis-before"], grid)]
    drawing, panels = grid_of_planes(planes[:1], 2)
    contour_row(list(panels[:, 0]), planes, fields_of(results, grid)["settlement"], bar_width=1)
    for axes, words in zip(
        panels[:, 0],
        ("Before, with the case's values", "Calibrated, with the measured values at the gauges"),
        strict=True,
    ):
        axes.set_title(f"{words}. {axes.get_title('left')}")
        axes.plot(rows["x"], rows["z"], "o", color="white", markeredgecolor="black", markersize=3.5, clip_on=False)
    if not site.flat:  # of gauges that lie behind one another, the nearest to the section is labelled
        rows = rows.sort_values("y", key=lambda y: (y - site.station).abs())
    settled = rows[rows["component"] == "z"].drop_duplicates(["x", "z"])
    halo = [withStroke(linewidth=1.8, foreground="white")]
    for name, x, z, value in settled[["gauge", "x", "z", "observed"]].to_numpy()[:_LABELLED]:
        for axes, text in zip(panels[:, 0], (short(name), number(value)), strict=True):
            axes.annotate(text, (x, z), (0, 4), textcoords="offset points", ha="center", size=7, path_effects=halo)
    return drawing


def _mesh(results: Results, grid: pv.DataSet) -> Drawing:
    plane, scale = site_of(results).across(grid), magnification(grid)
    drawing, panels = grid_of_planes([plane], 1)
    moved = plane.points + scale * np.asarray(plane.polygons["displacement"])[:, [0, 2]]
    panels[0, 0].add_collection(LineCollection(_edges(plane, moved), colors=COLOURS[0], linewidths=0.3))
    frame(panels[0, 0], plane)
    panels[0, 0].set_title(f"Calibrated dam: movement magnified {scale:g} times")
    return drawing


def _edges(plane: Plane, points: np.ndarray) -> list[np.ndarray]:
    return [points[[*corners, corners[0]]] for corners in plane.polygons.irregular_faces]
