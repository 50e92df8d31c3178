"""Settlement against dates."""

from collections.abc import Iterator, Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from damwright.pictures.style import COLOURS, Drawing, number, short

_MOST, _ACROSS = 9, 3


def settlements(history: pd.DataFrame) -> Drawing:
    rows = history[history["component"] == "z"]
    rows = rows.assign(settlement=-rows["value"])
    drawing, panels = _panels(rows, "settlement")
    for axes, own in panels:
        axes.plot(pd.to_datetime(own["date"]), own["settlement"])
    return drawing


def forecast(band: pd.DataFrame, fit: pd.DataFrame, final: Mapping[str, Mapping[str, float]]) -> Drawing:
    drawing, panels = _panels(band, "median")
    for axes, own in panels:
        name, dates = own["gauge"].iloc[0], pd.to_datetime(own["date"])
        axes.fill_between(dates, own["lower"], own["upper"], alpha=0.3, linewidth=0)
        axes.plot(dates, own["median"])
        axes.axhspan(final[name]["lower"], final[name]["upper"], color="0.9", zorder=0)
        axes.axhline(final[name]["median"], color="0.4", linestyle="--", linewidth=0.8)
        axes.set_title(f"{short(name)}: finally {number(final[name]['median'])} m")
        if "date" in fit:
            read = fit[(fit["gauge"] == name) & (fit["component"] == "z") & (fit["stage"] != "earthquake")]
            axes.plot(pd.to_datetime(read["date"]), -read["observed"], "o", color=COLOURS[1], markersize=2.5)
    return drawing


def _panels(rows: pd.DataFrame, column: str) -> tuple[Drawing, Iterator[tuple[Axes, pd.DataFrame]]]:
    """One for each of the gauges that settle most."""
    names = rows.groupby("gauge")[column].max().nlargest(_MOST).index
    down = -(-len(names) // _ACROSS)
    drawing = Drawing(0.4 + 1.9 * down)
    grid = drawing.panels(down, min(len(names), _ACROSS)).ravel()
    for axes in grid[len(names) :]:
        axes.set_visible(False)
    for index, (axes, name) in enumerate(zip(grid, names, strict=False)):
        locator = AutoDateLocator(minticks=2, maxticks=5)  # type: ignore[no-untyped-call]
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        axes.set(title=short(str(name)), ylabel="" if index % _ACROSS else "Settlement, m")
        axes.invert_yaxis()
    return drawing, zip(grid, (rows[rows["gauge"] == name] for name in names), strict=False)
