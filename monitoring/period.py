"""What each instrument did in the period of a report."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from damwright.inputs.series import Series

_BAND = ["predicted", "lower", "upper"]
_COLUMNS = ["target", "readings", "lowest", "highest", "time", "observed", "change", *_BAND, "outside_band"]


def period_table(targets: Mapping[str, Series], effects: pd.DataFrame, start: np.datetime64) -> pd.DataFrame:
    """A row for each target, whose readings end with the period. What is not known is left blank."""
    judged = dict(list(effects[effects["time"] >= start].groupby("target")))
    rows = []
    for name, series in targets.items():
        before, within = series[series.times < start], series[series.times >= start]
        row: dict[str, Any] = {"target": name, "readings": len(within)}
        if len(within):
            row |= {"lowest": within.values.min(), "highest": within.values.max()}
            row |= {"time": within.times[-1], "observed": within.values[-1]}
            row["change"] = within.values[-1] - before.values[-1] if len(before) else np.nan
        if (found := judged.get(name)) is not None:
            row["outside_band"] = (~found["observed"].between(found["lower"], found["upper"])).sum()
            if found["time"].iloc[-1] == within.times[-1]:
                row |= {key: found[key].iloc[-1] for key in _BAND}
        rows.append(row)
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"time": "datetime64[s]"})
