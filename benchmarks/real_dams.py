"""Scores of the monitoring models on four real dams: `python benchmarks/real_dams.py DATA_FOLDER`.

The folder holds icold2022, longyangxia, belo_monte and claycore; docs/monitoring-scores.md gives their origins.
"""

import argparse
import datetime
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import tomli_w
from sklearn.ensemble import GradientBoostingRegressor

import damwright
from damwright.inputs.quantities import Array
from damwright.monitoring.assessment import assess
from damwright.monitoring.conditions import YEAR
from damwright.monitoring.records import Instrument, Records, read_records
from damwright.monitoring.settings import Monitoring

DAMS = {
    "icold2022": {
        "files": [{"file": "theme_a_1995_2009.xlsx"}],
        "time": "Date",
        "targets": ["CB2_236_196", "CB3_195_161", "C4_C5", "PZCB2", "PZCB3", "Seepage"],
        "water_level": "Water_Level",
        "base_elevation": 196.0,
        "temperatures": ["Tb"],
        "rainfall": "Rainfall",
    },
    "longyangxia": {
        "files": [{"file": "environment.csv"}, {"file": "joints/D*.csv", "prefix": True}],
        "missing": [1e6],
        "targets": ["*.Crackwidth"],
        "water_level": "Upstream",
        "temperatures": ["Temprate"],
    },
    "belo_monte": {
        "files": [
            {"file": "leituras_bvsa.csv", "names": ["Sensor", "Direcao_Saida", "Unidade"], "value": "Valor"},
            {"file": "nivel_dagua_reservatorio.csv"},
        ],
        "time": "Data",
        "targets": ["*.Cota*", "*.l/s"],
        "water_level": "Valor",
    },
    "claycore": {"files": [{"file": "data.csv"}, {"file": "level.csv"}], "targets": ["P*"], "water_level": "H"},
}
ICOLD_TESTS = ((2004, 2006), (2007, 2009))
RIVALS = ("epr", "gpr", "svr", "lstm")


def read(data: Path, dam: str, **keys: object) -> Records:
    files = [spec | {"file": str(data.absolute() / dam / spec["file"])} for spec in DAMS[dam]["files"]]
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder, "case.toml")
        case.write_text(tomli_w.dumps({"monitoring": DAMS[dam] | {"files": files} | keys}), encoding="utf-8")
        return read_records(damwright.load(case).tables.monitoring)


def periods(data: Path, dam: str) -> dict[str, Records]:
    """The records of each test period, with no reading after its end."""
    if dam != "icold2022":
        return {"last quarter": read(data, dam)}
    found = {}
    for first, last in ICOLD_TESTS:
        records = found[f"{first}-{last}"] = read(data, dam, train_until=datetime.date(first - 1, 12, 31))
        for index, each in enumerate(records.instruments):
            kept = each.readings.times < np.datetime64(f"{last + 1}-01-01")
            records.instruments[index] = replace(each, readings=each.readings[kept], conditions=each.conditions[kept])
    return found


def trees(instrument: Instrument, count: int = 500) -> Array:
    """Boosted trees on all that the recommended model is given: loads, their averages, season and time."""
    loads, trained = instrument.conditions, instrument.trained
    warmth = loads.temperature.reshape(len(loads), -1)
    inputs = np.column_stack([loads.water, warmth, loads.rain, loads.harmonics(1), loads.day % YEAR, loads.day])
    model = GradientBoostingRegressor(
        n_estimators=count, learning_rate=0.03, max_depth=3, subsample=0.5, random_state=1
    )
    return model.fit(inputs[:trained], instrument.readings.values[:trained]).predict(inputs)


def score(instrument: Instrument, settings: Monitoring, rivals: Sequence[str]) -> dict[str, object]:
    """Each model's test RMSE, and how many test readings its band held."""
    models = {"models": ["recommended", *rivals]}
    alone = assess(instrument, settings.model_copy(update=models), None)
    ahead = assess(replace(instrument, fit=alone.fit), settings.model_copy(update=models | {"steps_ahead": 1}), None)
    observed, test = instrument.readings.values, slice(instrument.trained, None)

    def rmse(mean: Array) -> float:
        return float(np.sqrt(np.mean((mean - observed)[test] ** 2)))

    row = {"target": instrument.name, "readings": len(observed[test]), "trees": rmse(trees(instrument))}
    for name, each in (alone.predictions | {f"{name} ahead": each for name, each in ahead.predictions.items()}).items():
        row |= {
            name: rmse(each.mean),
            f"{name} held": ((each.lower <= observed) & (observed <= each.upper))[test].sum(),
        }
    return row


def scores(tests: dict[str, Records], rivals: Sequence[str] = (), workers: int = -1) -> pd.DataFrame:
    """A row for each instrument in each period."""
    jobs = [(period, each, records.settings) for period, records in tests.items() for each in records.instruments]
    rows = joblib.Parallel(workers)(joblib.delayed(score)(each, settings, rivals) for _, each, settings in jobs)
    return pd.DataFrame(rows).assign(period=[period for period, _, _ in jobs])


def figures(table: pd.DataFrame, model: str = "recommended") -> dict[str, float]:
    """Geometric means of RMSE ratios over the rows, and the mean of the rows' band coverage.

    A baseline with no error, as on a gauge that has stuck, gives no ratio; `main` counts those.
    """

    def ratio(ours: str, theirs: str) -> float:
        return float(np.exp(np.log((table[ours] / table[theirs])[table[theirs] > 0]).mean()))

    return {
        "to HST": ratio(model, "hst"),
        "to trees": ratio(model, "trees"),
        "beats HST": float((table[model] < table["hst"]).mean()),
        "coverage": float((table[f"{model} held"] / table["readings"]).mean()),
        "ahead to previous": ratio(f"{model} ahead", "previous ahead"),
        "ahead to HST ahead": ratio(f"{model} ahead", "hst ahead"),
        "ahead coverage": float((table[f"{model} ahead held"] / table["readings"]).mean()),
    }


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--dams", nargs="+", choices=DAMS, default=list(DAMS))
    return parser.parse_args()


def main() -> None:
    asked = arguments(__doc__)
    for dam in asked.dams:
        tests, rivals = periods(asked.data, dam), RIVALS if dam == "icold2022" else ()
        table = scores(tests, rivals)
        rows = {model: figures(table, model) for model in ("recommended", *rivals, "hst")}
        if len(tests) > 1:
            for key in ("period", "target"):
                rows |= {f"recommended, {name}": figures(part) for name, part in table.groupby(key, sort=False)}
        unusable = sum(len(records.unusable) for records in tests.values())
        exact = (table[["hst", "trees", "previous ahead", "hst ahead"]] == 0).any(axis=1).sum()
        print(f"\n{dam}: {len(table)} series, {table['readings'].sum()} test readings")
        print(f"{unusable} series not modelled; {exact} with a baseline that has no error")
        print(pd.DataFrame(rows).T.to_string(float_format="{:.3f}".format), flush=True)


if __name__ == "__main__":
    main()
