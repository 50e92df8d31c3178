"""Figures of a back-analysis."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from damwright.pictures import survey
from damwright.pictures.histories import forecast
from damwright.pictures.style import COLOURS, WIDTH, Drawing, Picture, legend, logarithmic, number, short, short_names
from damwright.results import Results

_IN_CORNER, _NAMED_READINGS = 8, 40
_INDICES = {
    "corrected_morris": ("Corrected Morris factor", ("factors",)),
    "morris": ("Morris screening, m", ("mu_star", "sigma")),
    "sobol": ("Sobol indices", None),
}


def pictures(results: Results) -> Iterator[Picture]:
    if (found := results.summary.get("back_analysis")) is None:
        return
    tables = {name.removeprefix("back-analysis-"): table for name, table in results.tables.items()}
    names, mark = short_names(list(found["bounds"])), "" if found["converged"] else "NOT CONVERGED. "
    yield from survey.pictures(results)
    if found.get("sensitivity"):
        response = found["sensitivity"].get("corrected_morris", {}).get("response")
        caption = f"The curves and the corrected Morris factor are of {response}." if response else ""
        yield Picture("back-analysis-sensitivity", f"Sensitivity. {caption}", lambda: _sensitivity(results, names))
    if "validation" in tables:
        caption = "The networks' error on the validation samples, as a share of the parameters' ranges."
        yield Picture("back-analysis-validation", caption, lambda: _validation(tables["validation"]))
    if "fit" in tables:
        caption = f"{mark}Each answer's confirming run beside the survey, whose bars are two standard deviations."
        yield Picture("back-analysis-fit", caption, lambda: _fit(tables["fit"]))
    if "posterior" in tables:
        some = f", for the first {_IN_CORNER} parameters" * (len(names) > _IN_CORNER)
        caption = f"{mark}The posterior between the bounds{some}, with its answer and 95 % intervals (shaded)."
        if found.get("model_error"):
            caption += " The samples are from the readings alone; the intervals allow for the model's error too."
        yield Picture("back-analysis-posterior", caption, lambda: _corner(results, names))
    if "forecast" in tables:
        caption = (
            "Settlement with its 95 % band, the dated readings but for suspects, and the final settlement (dashed, "
            "with its band). The bands take the form of the law as right. At most the 9 gauges that settle most."
        )
        yield Picture(
            "back-analysis-forecast",
            caption,
            lambda: forecast(tables["forecast"], _sound(tables), found["final_settlement"]),
        )


def _sound(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    readings = tables.get("readings")
    return tables["fit"] if readings is None else readings[~readings["suspect"]]


def _sensitivity(results: Results, names: dict[str, str]) -> Drawing:
    found, curves = (
        results.summary["back_analysis"]["sensitivity"],
        results.tables.get("back-analysis-sensitivity-curves"),
    )
    drawing = Drawing((2.4 if curves is not None else 0) + 1.0 + 0.3 * len(names))
    kinds = [kind for kind in _INDICES if kind in found]
    rows = [["curves"] * len(kinds)] * (curves is not None) + [kinds]
    panels = drawing.subplot_mosaic(rows, height_ratios=[2.0, 0.4 + 0.3 * len(names)][-len(rows) :])  # type: ignore[arg-type]
    if curves is not None:
        for name, curve in curves.groupby("parameter", sort=False):
            panels["curves"].plot(100 * curve["change"], curve["response"], "o-", label=names[str(name)])
        panels["curves"].set(xlabel="Change of the parameter, %", ylabel="Response, m")
        legend(panels["curves"], 1 + (len(names) > 10))
    for kind in kinds:
        title, keys = _INDICES[kind]
        _bars(
            panels[kind],
            pd.DataFrame({key: found[kind][key] for key in keys or found[kind]}, dtype=float).rename(names),
        )
        panels[kind].set_title(title)
    return drawing


def _bars(axes: Axes, table: pd.DataFrame) -> None:
    height = 0.8 / len(table.columns)
    for index, (name, values) in enumerate(table.items()):
        bars = axes.barh(np.arange(len(table)) - 0.4 + (index + 0.5) * height, values.fillna(0), height)
        bars[0].set_label(str(name).replace("mu_star", "μ*").replace("sigma", "σ"))  # noqa: RUF001
        axes.bar_label(bars, [f"{value:.2g}".replace("nan", "undefined") for value in values], padding=2, fontsize=7)
    axes.set_yticks(range(len(table)), list(table.index))
    axes.invert_yaxis()
    axes.margins(x=0.3)
    axes.axvline(0, color="0.4", linewidth=0.5)
    if len(table.columns) > 1:
        legend(axes)


def _validation(table: pd.DataFrame) -> Drawing:
    drawing, groups = Drawing(2.5), table.groupby("method", sort=False)
    for axes, (method, rows) in zip(drawing.panels(1, len(groups))[0], groups, strict=True):
        errors = 100 * rows.groupby("value")["error"].min()
        axes.plot(errors.index, errors, "o-")
        axes.plot(errors.idxmin(), errors.min(), "o", color=COLOURS[1], markersize=7)
        title = f"{str(method).upper()}: least {number(errors.min())} % at {errors.idxmin():.3g}"
        axes.set(title=title, ylabel="Error, %", xlabel="Spread" if method == "rbf" else "Hidden neurons")
        if method == "rbf":
            logarithmic(axes, "x")
        else:
            axes.locator_params("x", integer=True)
    return drawing


def _fit(table: pd.DataFrame) -> Drawing:
    groups = list(table.groupby("method", sort=False))
    readings = groups[0][1]
    places, named = np.arange(1, len(readings) + 1), len(readings) <= _NAMED_READINGS
    drawing = Drawing(4.2 + 1.2 * named)
    values, misfits = drawing.panels(2, sharex=True, height_ratios=(3, 2))[:, 0]
    values.plot(places, readings["observed"], "_", color="black", markersize=12, label="observed")
    for axes, middle in ((values, readings["observed"]), (misfits, 0 * places)):
        axes.errorbar(places, middle, 2 * readings["error"], linestyle="", color="0.75", elinewidth=3, zorder=1)
    for shift, (method, rows) in zip(np.linspace(-0.2, 0.2, len(groups) + 2)[1:], groups, strict=False):
        values.plot(places + shift, rows["computed"], "o", markersize=3, label=method)
        misfits.plot(places + shift, rows["computed"] - rows["observed"], "o", markersize=3)
    values.set_ylabel("Displacement, m")
    misfits.set(ylabel="Computed less observed, m", xlabel="" if named else "Row of the survey")
    if named:
        when = "date" if "date" in readings and readings["date"].notna().all() else "stage"
        parts = readings[["gauge", "component", *[when] * (readings[when].nunique() > 1)]].to_numpy()
        misfits.set_xticks(places, [short(" ".join(row)) for row in parts], rotation=90, fontsize=7)
    legend(values)
    return drawing


def _corner(results: Results, names: dict[str, str]) -> Drawing:
    found, samples = results.summary["back_analysis"], results.tables["back-analysis-posterior"]
    answer, keys = found["methods"]["posterior"], list(names)[:_IN_CORNER]
    side = min(WIDTH, 1.5 + 1.5 * len(keys))
    drawing = Drawing(side, side)
    places = drawing.add_gridspec(len(keys), len(keys))
    for row, column in np.transpose(np.tril_indices(len(keys))).tolist():
        axes, across, up = drawing.add_subplot(places[row, column]), keys[column], keys[row]
        if row == column:
            low, high = answer["intervals"][across]
            axes.hist(samples[across], 30, histtype="stepfilled")
            axes.axvspan(low, high, color="0.9", zorder=0)
            axes.axvline(answer["parameters"][across], color=COLOURS[1])
            axes.set(
                title=f"{names[across]} = {number(answer['parameters'][across])}\n{number(low)} to {number(high)}",
                yticks=[],
            )
        else:
            axes.plot(samples[across], samples[up], ".", markersize=1, alpha=0.3, markeredgewidth=0, rasterized=True)
            axes.plot(answer["parameters"][across], answer["parameters"][up], "+", color=COLOURS[1], markersize=8)
            axes.set(ylim=found["bounds"][up], ylabel="" if column else names[up])
        axes.set(xlim=found["bounds"][across], xlabel=names[across] * bool(row == len(keys) - 1))
        axes.locator_params("both" if row != column else "x", nbins=3)
        axes.tick_params(labelbottom=bool(row == len(keys) - 1), labelleft=not column)
    return drawing
