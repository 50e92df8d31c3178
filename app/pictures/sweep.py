"""Figures of a sweep: a tornado or the responses, and the chance of breaking each limit."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import ndtr

from damwright.headlines.sweep import limit_words, named, varies
from damwright.pictures.style import COLOURS, Drawing, Picture, number, short, short_names
from damwright.results import Results

_FIGURES, _VARIABLES = 4, 4  # that are drawn
_CHIEF = ("permanent.max_settlement", "static.stages", "slopes.sides", "dynamic.max_acceleration_x")
_LEVEL = {"value": "{}", "factor": "Factor on {}", "change": "Change of {}"}
Summary = Mapping[str, Any]


def pictures(results: Results) -> Iterator[Picture]:
    found, table = results.summary.get("sweep"), results.tables.get("sweep")
    if found is None or table is None or not (keys := _chief_figures(found)):
        return
    if found["design"] == "one-at-a-time":
        caption = "The range of each figure as one variable changes, with the level at each end. The line is the case."
        yield Picture("sweep-tornado", caption, lambda: _tornado(found, table, keys))
    caption = (
        f"Each run, against at most {_VARIABLES} variables. The grey line is the case, a dashed one a limit, and a "
        "cross a run that failed."
    )
    yield Picture("sweep-response", caption, lambda: _responses(found, table, keys))
    if found["limits"] and found["design"] == "grid":
        caption = "The share of runs that break each limit, with its 95 % interval and any lognormal fragility curve."
        yield Picture("sweep-limits", caption, lambda: _limits(found, table))


def _chief_figures(found: Summary) -> list[str]:
    """Those with limits, then the first of each kind that changes."""
    changing = [key for key, each in found["figures"].items() if varies(each)]
    firsts = [key for start in _CHIEF for key in [each for each in changing if each.startswith(start)][:1]]
    return list(dict.fromkeys([*found["limits"], *(firsts or changing)]))[:_FIGURES]


def _text(level: object) -> str:
    return number(level) if isinstance(level, int | float | np.number) else short(str(level))  # type: ignore[arg-type]


def _levels(axes: Axes, levels: "pd.Series[Any]") -> "pd.Series[Any]":
    """As they go along an axis."""
    if pd.api.types.is_numeric_dtype(levels):
        return levels
    axes.tick_params("x", labelrotation=90, labelsize=7)
    return levels.map(_text)


def _tornado(found: Summary, table: pd.DataFrame, keys: list[str]) -> Drawing:
    names, columns = short_names(list(found["variables"])), min(len(keys), 2)
    drawing = Drawing(-(-len(keys) // columns) * (0.8 + 0.3 * len(names)))
    panels = drawing.panels(-(-len(keys) // columns), columns).ravel()
    for axes, key in zip(panels, keys, strict=False):
        rows = {name: own for name in names if len(own := table.dropna(subset=[name, key]))}
        base = found["figures"][key]["base"]
        base = table[key].median() if base is None else base
        order = sorted(rows, key=lambda name: np.ptp([base, *rows[name][key]]))
        for place, name in enumerate(order):
            own, sign = rows[name], "\N{MULTIPLICATION SIGN}" if found["variables"][name]["level"] == "factor" else ""
            for end, colour in ((own[key].argmin(), COLOURS[0]), (own[key].argmax(), COLOURS[1])):
                change = own[key].iloc[end] - base
                if (change < 0) == (colour == COLOURS[0]) and abs(change) > 0.01 * np.ptp([base, *table[key].dropna()]):
                    bar = axes.barh(place, change, 0.6, left=base, color=colour)
                    axes.bar_label(bar, [sign + _text(own[name].iloc[end])], padding=2, fontsize=7)
        axes.axvline(base, color="0.3", linewidth=0.8)
        axes.set_yticks(range(len(order)), [names[name] for name in order])
        axes.use_sticky_edges = False
        axes.set(title=named(found["figures"][key]), xmargin=0.2, ylim=(-0.6, len(order) - 0.4))
    for axes in panels[len(keys) :]:
        axes.remove()
    return drawing


def _responses(found: Summary, table: pd.DataFrame, keys: list[str]) -> Drawing:
    names = dict(list(short_names(list(found["variables"])).items())[:_VARIABLES])
    worded = not all(pd.api.types.is_numeric_dtype(table[name]) for name in names)
    drawing = Drawing((2.2 if worded else 0.5) + 1.8 * len(keys))
    panels = drawing.panels(len(keys), len(names), sharex="col", sharey="row")
    for row, key in zip(panels, keys, strict=True):
        for axes, name in zip(row, names, strict=True):
            _response(axes, found, table.dropna(subset=[name]), name, key)
        row[0].set_title(named(found["figures"][key]))
    for axes, name in zip(panels[-1], names, strict=True):
        axes.set_xlabel(_LEVEL[found["variables"][name]["level"]].format(names[name]))
    return drawing


def _response(axes: Axes, found: Summary, rows: pd.DataFrame, name: str, key: str) -> None:
    levels = _levels(axes, rows[name])
    axes.plot(levels, rows[key], "o", markersize=3, alpha=0.7, markeredgewidth=0)
    if not found["variables"][name]["drawn"] and pd.api.types.is_numeric_dtype(levels):
        axes.plot(rows[key].groupby(levels).median(), color=COLOURS[0])
    failed = levels[rows["status"] != "complete"]
    axes.plot(failed, np.full(len(failed), 0.97), "x", color=COLOURS[1], transform=axes.get_xaxis_transform())
    if (base := found["figures"][key]["base"]) is not None:
        axes.axhline(base, color="0.6", linewidth=0.6)
    if limit := found["limits"].get(key):
        axes.axhline(limit.get("max", limit.get("min")), color=COLOURS[1], linestyle="--", linewidth=0.8)


def _limits(found: Summary, table: pd.DataFrame) -> Drawing:
    keys = list(found["limits"])[:_FIGURES]
    drawing = Drawing(2.8)
    for axes, key in zip(drawing.panels(1, len(keys))[0], keys, strict=True):
        limit = found["limits"][key]
        curve = limit.get("fragility")
        name = curve["variable"] if curve else next(iter(limit["by"]), None)
        if curve:
            levels = np.linspace(1e-9, 1.1 * table[name].max(), 200)
            axes.plot(levels, 100 * ndtr(np.log(levels / curve["median"]) / curve["dispersion"]), color=COLOURS[1])
        if name in limit["by"]:
            _shares(axes, pd.DataFrame(limit["by"][name]))
        if name is None:  # the chance of breaking any limit, and not only this one
            values = np.sort(table[key].dropna())[:: -1 if "max" in limit else 1]
            beyond = np.arange(len(values)) + 1 + (table["status"] != "complete").sum()
            axes.step(values, 100 * beyond / len(table), where="post")
            axes.axvline(limit.get("max", limit.get("min")), color=COLOURS[1], linestyle="--", linewidth=0.8)
        label = named(found["figures"][key])
        if name is not None:
            label = _LEVEL[found["variables"][name]["level"]].format(short(name))
        axes.set(xlabel=label, ylabel="Runs that break it, %", ylim=(-3, 103))
        axes.set_title(limit_words(found, key), wrap=True)
    return drawing


def _shares(axes: Axes, rows: pd.DataFrame) -> None:
    levels = _levels(axes, rows["level"])
    bars = np.abs(np.array(rows["interval"].tolist()).T - rows["chance"].to_numpy())
    axes.errorbar(levels, 100 * rows["chance"], 100 * bars, fmt="o", color=COLOURS[0], ecolor="0.7")
