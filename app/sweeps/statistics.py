"""What a sweep's table comes to: each figure's range, and the chance of breaking each limit."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import binomtest, norm

from damwright.inputs.errors import suggest
from damwright.inputs.quantities import Array, Mask
from damwright.study_tables import LimitSpec, Sweep
from damwright.sweeps.design import Variable
from damwright.sweeps.table import COMPLETE

_QUANTILES = {"min": 0.0, "lower": 0.025, "median": 0.5, "upper": 0.975, "max": 1.0}


def summarise(
    settings: Sweep, variables: list[Variable], figures: dict[str, dict[str, Any]], table: pd.DataFrame
) -> dict[str, Any]:
    """The keys that a sweep adds to the summary."""
    failed = table[table["status"] != COMPLETE].drop_duplicates("run")
    runs = table["run"].nunique()
    ranges = {
        key: figure | {name: float(table[key].quantile(share)) for name, share in _QUANTILES.items()}
        for key, figure in figures.items()
        if table[key].notna().any()
    }
    found = {
        "design": settings.design,
        "runs": runs,
        "failed_runs": failed["run"].tolist(),
        "variables": {each.name: {"level": each.kind, "drawn": not each.listed} for each in variables},
        "figures": ranges,
        "limits": {
            key: _limit(key, limit, settings, variables, table)
            for key, limit in settings.limits.items()
            if key in ranges
        },
    }
    if len(failed) == runs:
        failure = f"sweep: every run failed. The first: {failed['text'].iloc[0]}"
        return {"sweep": found, "notices": [], "status": "unconverged", "failure": failure}
    notices = [
        f"No run of the sweep has the figure {key}, so its limit is not judged. {suggest(key, ranges)}"
        for key in settings.limits
        if key not in ranges
    ]
    if len(failed):
        notices.append(
            f"{len(failed)} of the sweep's {runs} runs failed, and count as breaking every limit. "
            f"The first is run {failed['run'].iloc[0]}: {failed['text'].iloc[0]}"
        )
    if len(noted := table[(table["status"] == COMPLETE) & (table["text"] != "")].drop_duplicates("run")):
        notices.append(
            f"{len(noted)} of the sweep's {runs} runs have notices, in the column `text` of sweep.csv. "
            f"Of run {noted['run'].iloc[-1]}: {noted['text'].iloc[-1]}"
        )
    return {"sweep": found, "notices": notices}


def _limit(
    key: str, limit: LimitSpec, settings: Sweep, variables: list[Variable], table: pd.DataFrame
) -> dict[str, Any]:
    """A run that failed breaks the limit: the dam may not stand."""
    beyond = table[key] > limit.max if limit.max is not None else table[key] < limit.min
    broken = beyond | (table["status"] != COMPLETE)
    found: dict[str, Any] = limit.model_dump(exclude_none=True) | _chance(broken.to_numpy()) | {"by": {}}
    for variable in variables if settings.design == "grid" else ():
        levels = table[variable.name]
        if variable.listed:
            groups = broken.groupby(levels, sort=False)
            found["by"][variable.name] = [{"level": level} | _chance(each.to_numpy()) for level, each in groups]
        intensity = all(each[-1] == "pga" for each in variable.given) and variable.kind != "change"
        if intensity and "fragility" not in found and pd.api.types.is_numeric_dtype(levels):
            curve = fragility(levels.to_numpy(float), broken.to_numpy())
            found["fragility"] = curve and {"variable": variable.name, "median": curve[0], "dispersion": curve[1]}
            if curve:
                found["fragility"]["unit"] = "g" if variable.kind == "value" else "times the case's pga"
    return found


def _chance(broken: Mask) -> dict[str, Any]:
    """With Wilson's 95 % interval, which takes the rows as independent."""
    count = int(broken.sum())
    interval = binomtest(count, len(broken)).proportion_ci(method="wilson")
    return {"broken": count, "of": len(broken), "chance": count / len(broken), "interval": [*map(float, interval)]}


def fragility(intensity: Array, broken: Mask) -> tuple[float, float] | None:
    """The median and the dispersion of the likeliest lognormal curve; None unless breaks and others overlap."""
    if broken.all() or not broken.any() or intensity[broken].min() >= intensity[~broken].max():
        return None
    logarithm = np.log(intensity)
    middle, signs = logarithm.mean(), np.where(broken, 1.0, -1.0)

    def deviance(line: Array) -> float:
        return float(-norm.logcdf(signs * (line[0] + line[1] * (logarithm - middle))).sum())

    offset, slope = minimize(deviance, np.array([0.0, 1.0])).x
    return (float(np.exp(middle - offset / slope)), float(1 / slope)) if slope > 0.1 else None
