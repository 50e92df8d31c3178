"""Figures of monitored instruments. Readings keep the units of their files."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from damwright.inputs.names import matches
from damwright.pictures.style import COLOURS, Drawing, Picture, legend, number, short
from damwright.results import Results

REPORTED = 8  # instruments or groups that get figures in the report: first those that need attention
_USUAL = ["recommended"]  # a period's report compares models only if the case asks for others
_LOADS = {"water_level": "Pool", "temperatures": "Temperature", "rainfall": "Rain", "cover": "Concrete above"}


def pictures(results: Results) -> Iterator[Picture]:
    if (found := results.summary.get("monitoring")) is None:
        return
    for index, group in enumerate(found["groups"]):
        caption = f"Stress at '{group}', tension positive."
        yield Picture(_name("stress", index, group), caption, partial(_stress, results, group), index < REPORTED)
    first = [entry["target"] for entry in found["attention"] if entry["target"] in found["scores"]]
    decomposed = set(results.tables["components"]["target"]) if "components" in results.tables else set()
    for index, target in enumerate(dict.fromkeys([*first, *found["scores"]])):
        if period := found.get("period"):
            caption = f"'{target}': the period of this report, and the year before it."
            recent = partial(_recent, results, target, period["first"], period["last"])
            yield Picture(_name("period", index, target), caption, recent, index < REPORTED)
        caption = f"'{target}': its loads, the recommended model from loads alone, and that model's effects."
        yield Picture(_name("readings", index, target), caption, partial(_readings, results, target), index < REPORTED)
        if any("test" in periods for periods in found["scores"][target].values()):
            caption = f"'{target}': the models after the training, for {found['task']}."
            shown = index < REPORTED and not (period and results.summary["case"]["monitoring"]["models"] == _USUAL)
            yield Picture(_name("models", index, target), caption, partial(_models, results, target), shown)
        if target in decomposed:
            caption = f"'{target}': the empirical modes of its training readings."
            yield Picture(_name("modes", index, target), caption, partial(_modes, results, target), index < REPORTED)


def _name(kind: str, index: int, target: str) -> str:
    return f"monitoring-{index + 1:02}-{re.sub(r'[^A-Za-z0-9_]+', '-', target)[:40].strip('-')}-{kind}".replace(
        "--", "-"
    )


def _rows(results: Results, table: str, name: str, column: str = "target") -> pd.DataFrame:
    found = results.tables.get(table, pd.DataFrame({column: []}))
    return found[found[column] == name]


def _band(axes: Axes, rows: pd.DataFrame, colour: str, label: str) -> None:
    """It is known only at the readings, so it is not drawn across a long gap in them."""
    if len(rows) > 2:
        steps = rows["time"].diff()
        gaps = rows.loc[steps > max(5 * steps.median(), pd.Timedelta(days=93)), ["time"]]
        rows = pd.concat([gaps, rows]).sort_values("time", kind="stable")
    axes.fill_between(rows["time"], rows["lower"], rows["upper"], color=colour, alpha=0.2, linewidth=0)
    axes.plot(rows["time"], rows["predicted"], color=colour, linewidth=0.8, label=label)


def _dots(axes: Axes, rows: pd.DataFrame, column: str = "observed") -> None:
    size = 3 if len(rows) < 700 else 1.2
    axes.plot(
        rows["time"],
        rows[column],
        ".",
        color="black",
        markersize=size,
        markeredgewidth=0,
        label="read",
        rasterized=True,
    )


def _limits(axes: Axes, results: Results, target: str) -> None:
    for pattern, limit in results.summary["case"]["monitoring"]["alarms"]["limits"].items():
        for level in limit.values() if matches(target, pattern) else ():
            axes.axhline(level, color=COLOURS[1], linestyle="--", label=f"limit {number(level)}")


def _recent(results: Results, target: str, first: str, last: str) -> Drawing:
    start, end = pd.Timestamp(first), pd.Timestamp(last) + pd.Timedelta(days=1)
    rows, drawing = _rows(results, "effects", target), Drawing(2.4)
    rows, axes = rows[rows["time"] >= start - pd.DateOffset(years=1)], drawing.panels(1)[0, 0]
    axes.set(xlim=(start - pd.DateOffset(years=1), end + pd.Timedelta(days=4)), title=short(target), ylabel="Reading")
    axes.axvspan(start, end, color="0.9", zorder=0, label="the period")
    _band(axes, rows, COLOURS[0], "predicted, 95 % band")
    _dots(axes, rows)
    if len(missed := rows[~rows["training"] & ~rows["observed"].between(rows["lower"], rows["upper"])]):
        axes.plot(missed["time"], missed["observed"], "o", color=COLOURS[1], fillstyle="none", label="outside the band")
    _limits(axes, results, target)
    legend(axes)
    return drawing


def _readings(results: Results, target: str) -> Drawing:
    rows, settings = _rows(results, "effects", target), results.summary["case"]["monitoring"]
    loads = {title: np.atleast_1d(settings[key]) for key, title in _LOADS.items() if settings.get(key)}
    drawing = Drawing(5.0 + 0.8 * len(loads))
    *above, main, residual, effects = drawing.panels(
        len(loads) + 3, sharex=True, height_ratios=[0.8] * len(loads) + [2.2, 1.1, 1.4]
    )[:, 0]
    for axes, (title, names) in zip(above, loads.items(), strict=True):
        for name in names[:4]:
            load = _rows(results, "loads", name, "load")
            load = load[load["time"].between(*rows["time"].iloc[[0, -1]])]
            axes.plot(load["time"], load["value"], linewidth=0.6, label=name)
        axes.set_ylabel(title.replace(" ", "\n"))
        legend(axes)
    _band(main, rows, COLOURS[0], "predicted, 95 % band")
    if len(forecast := _rows(results, "forecast", target)):
        _band(main, forecast, COLOURS[2], "forecast")
    if len(computed := _rows(results, "finite-element", target)):
        main.plot(computed["time"], computed["predicted"], "--", color=COLOURS[3], label="finite elements")
    _dots(main, rows)
    _limits(main, results, target)
    if len(outside := rows[rows["outside_training_range"]]):
        main.plot(
            outside["time"],
            np.full(len(outside), 0.015),
            "|",
            color=COLOURS[4],
            label="loads beyond the training",
            transform=main.get_xaxis_transform(),
        )
    misses = rows[["observed", "predicted", "lower", "upper"]].sub(rows["predicted"], axis=0).assign(time=rows["time"])
    _band(residual, misses, COLOURS[0], "")
    _dots(residual, misses)
    for (kind, spells), colour in zip(_rows(results, "alarms", target).groupby("kind"), COLOURS[1::2], strict=False):
        for index, spell in enumerate(spells.to_dict("records")):
            main.axvspan(
                spell["raised"], spell["last"], color=colour, alpha=0.25, label=None if index else f"{kind} alarm"
            )
    for axes in (main, residual, effects):
        axes.axvline(
            rows["time"][rows["training"]].iloc[-1],
            color="0.3",
            linestyle=":",
            label="end of training" if axes is main else None,
        )
    for name in rows.filter(like="_effect"):
        if np.ptp(rows[name]) > 1e-6 * np.ptp(rows["observed"]):
            effects.plot(
                rows["time"],
                rows[name],
                linewidth=0.7,
                label=f"{str(name).removesuffix('_effect')}: range {number(np.ptp(rows[name]))}",
            )
    extremes = ", ".join(
        f"{word} {rows['observed'].iloc[at]:.6g} on {rows['time'].iloc[at]:%Y-%m-%d}"
        for word, at in (("highest", rows["observed"].argmax()), ("lowest", rows["observed"].argmin()))
    )
    main.set(title=f"{short(target)}: {extremes}", ylabel="Reading")
    residual.set_ylabel("Read less\npredicted")
    effects.set_ylabel("Effects")
    legend(main)
    legend(effects)
    return drawing


def _models(results: Results, target: str) -> Drawing:
    scores, rows, drawing = (
        results.summary["monitoring"]["scores"][target],
        _rows(results, "predictions", target),
        Drawing(2.7),
    )
    left, right = drawing.panels(1, 2, width_ratios=(3, 1))[0]
    colours = dict(zip(scores, cycle(COLOURS)))
    for model, each in rows.groupby("model", sort=False):
        left.plot(each["time"], each["predicted"], linewidth=0.7, color=colours[model])
    _dots(left, each)
    left.set(
        title=f"{short(target)}: readings as dots, and the case's models in the colours of their bars", ylabel="Reading"
    )
    tests = [periods["test"] for periods in scores.values()]
    bars = right.barh(
        list(scores),
        [test["rmse"] for test in tests],
        color=[colours[model] if model in set(rows["model"]) else "0.7" for model in scores],
    )
    right.bar_label(bars, [f"{number(test['rmse'])}; {test['coverage']:.0%}" for test in tests], padding=2, fontsize=7)
    right.set_title("RMSE; share in the band")
    right.margins(x=0.8)
    right.invert_yaxis()
    return drawing


def _modes(results: Results, target: str) -> Drawing:
    parts = _rows(results, "components", target).groupby("component", sort=False)
    drawing = Drawing(0.4 + 0.65 * len(parts))
    for axes, (name, rows) in zip(drawing.panels(len(parts), sharex=True)[:, 0], parts, strict=True):
        axes.plot(rows["time"], rows["value"], linewidth=0.5)
        axes.set_ylabel(str(name), rotation=0, ha="right", va="center")
        axes.locator_params("y", nbins=2)
    return drawing


def _stress(results: Results, group: str) -> Drawing:
    rows, drawing = _rows(results, "stress", group, "group"), Drawing(3.8)
    parts, largest = drawing.panels(2, sharex=True)[:, 0]
    for name in rows.columns[2:-1]:
        if rows[name].notna().any():
            parts.plot(rows["time"], rows[name], linewidth=0.6, label=name)
    parts.set(title=short(group), ylabel="MPa")
    legend(parts)
    if (found := results.summary["monitoring"]["groups"][group])["max_s1"] is None:
        largest.remove()
        parts.set_subplotspec(drawing.add_gridspec(1, 1)[0])
        parts.tick_params(labelbottom=True)
        return drawing
    largest.plot(rows["time"], rows["s1"], linewidth=0.6, label="s1")
    largest.plot(np.datetime64(found["max_s1_at"]), found["max_s1"], "o", color=COLOURS[1])
    if (limit := results.summary["case"]["monitoring"]["concrete"].get("permissible_tension")) is not None:
        largest.axhline(limit, color=COLOURS[1], linestyle="--", label="permissible")
    largest.set(
        title=f"Largest principal stress: {number(found['max_s1'])} MPa on {found['max_s1_at'][:10]}", ylabel="MPa"
    )
    legend(largest)
    return drawing
