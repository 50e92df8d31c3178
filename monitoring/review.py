"""A review of all the instruments, as a summary and tables."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd

from damwright.monitoring.assessment import Assessment, assess
from damwright.monitoring.attention import alarm_table, attention
from damwright.monitoring.groups import COMPONENTS
from damwright.monitoring.period import period_table
from damwright.monitoring.records import Instrument, Records
from damwright.monitoring.stored import LOAD_KEYS, StoredModel, StoredSeries, StoredTarget

TABLES = (
    "predictions",
    "scores",
    "effects",
    "alarms",
    "period",
    "components",
    "forecast",
    "stress",
    "balance",
    "loads",
    "dropped",
)
_SIMPLER = ("hst", "previous", "gpr", "svr")
_WILD = 2.5  # times the band's whole width: about ten standard deviations


@dataclass(frozen=True, eq=False)
class Review:
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    notices: list[str]
    stored: StoredModel | None


def review(records: Records, on_instrument: Callable[[int], None] = lambda done: None) -> Review:
    settings, instruments = records.settings, records.instruments
    future = records.future[1] if records.future else None
    costly = len(instruments) > (1 if {"epr", "gpr", "lstm"} & {*settings.models} else 12)  # workers take time to start
    # A few instruments more than the cores share them, or the last would run with the other cores idle.
    workers = len(instruments) if len(instruments) < 2 * joblib.cpu_count() else -1
    parallel = joblib.Parallel(settings.workers or (workers if costly else 1), return_as="generator")
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    alarms, fits = [], {}
    assessments = parallel(joblib.delayed(assess)(instrument, settings, future) for instrument in instruments)
    for done, (instrument, found) in enumerate(zip(instruments, assessments, strict=True), start=1):
        for name, table in _instrument_tables(records, instrument, found):
            parts[name].append(table)
        alarms.append(found.alarms)
        fits[instrument.name] = StoredTarget(
            readings=StoredSeries.of(instrument.readings), trained=instrument.trained, fit=found.fit
        )
        on_instrument(done)
    for name, series in records.load_series.items():
        parts["loads"].append(pd.DataFrame({"time": series.times, "load": name, "value": series.values}))
    for name, table in _group_tables(records):
        parts[name].append(table)
    tables = {name: pd.concat(frames, ignore_index=True) for name, frames in parts.items()}
    tables["alarms"] = alarm_table(records, alarms)
    if settings.span and records.targets:
        tables["period"] = period_table(records.targets, tables["effects"], settings.span[0])
    if records.files.dropped:
        tables["dropped"] = pd.DataFrame(records.files.dropped)
    loads = {name: StoredSeries.of(series) for name, series in records.load_series.items()}
    stored = StoredModel(load_keys=settings.model_dump(include=LOAD_KEYS), loads=loads, targets=fits) if fits else None
    return Review(_summary(records, tables), tables, records.notices + list(_notices(tables)), stored)


def _instrument_tables(
    records: Records, instrument: Instrument, found: Assessment
) -> Iterator[tuple[str, pd.DataFrame]]:
    times, observed, settings = instrument.readings.times, instrument.readings.values, records.settings
    rows, later = {"time": times, "target": instrument.name}, slice(instrument.trained, None)
    periods = {"training": slice(settings.steps_ahead or 0, instrument.trained), "test": later}
    for model, each in found.predictions.items():
        table = pd.DataFrame(
            rows
            | {"model": model, "observed": observed, "predicted": each.mean, "lower": each.lower, "upper": each.upper}
        )
        if model in settings.models:
            yield "predictions", table[later]
        errors, held = np.abs(each.mean - observed), (each.lower <= observed) & (observed <= each.upper)
        scores = [
            (
                instrument.name,
                model,
                period,
                len(errors[part]),
                errors[part].mean(),
                np.sqrt(np.mean(errors[part] ** 2)),
                held[part].mean(),
            )
            for period, part in periods.items()
            if len(errors[part])
        ]
        yield (
            "scores",
            pd.DataFrame(scores, columns=["target", "model", "period", "readings", "mae", "rmse", "coverage"]),
        )
        for name, values in each.components.items():
            yield (
                "components",
                pd.DataFrame(
                    {"time": times[: len(values)], "target": instrument.name, "component": name, "value": values}
                ),
            )
    band = {
        "observed": observed,
        "predicted": found.reference.mean,
        "lower": found.reference.lower,
        "upper": found.reference.upper,
    }
    flags = {"training": np.arange(len(times)) < instrument.trained, "outside_training_range": found.outside}
    effects = {name if name == "baseline" else f"{name}_effect": values for name, values in found.effects.items()}
    yield "effects", pd.DataFrame(rows | band | effects | flags)
    if records.future and found.future:
        ahead, outside = found.future
        values_ahead = {
            "predicted": ahead.mean,
            "lower": ahead.lower,
            "upper": ahead.upper,
            "outside_training_range": outside,
        }
        yield "forecast", pd.DataFrame({"time": records.future[0], "target": instrument.name, **values_ahead})


def _group_tables(records: Records) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, found in records.stresses.items():
        rows = {"time": found.times, "group": name}
        yield "stress", pd.DataFrame(rows | dict(zip(COMPONENTS[:7], found.stress.T, strict=False)))
        yield (
            "balance",
            pd.DataFrame(rows | {"s2": found.stress[:, 7], "s3": found.stress[:, 8], "residual": found.balance}),
        )


def _summary(records: Records, tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    steps = records.settings.steps_ahead
    scores: dict[str, Any] = defaultdict(lambda: defaultdict(dict))
    for row in tables["scores"].to_dict("records") if "scores" in tables else []:
        target, model, period = (row.pop(key) for key in ("target", "model", "period"))
        scores[target][model][period] = row
    groups: dict[str, dict[str, object]] = {}
    for name, found in records.stresses.items():
        largest, balance = found.series("s1"), found.balance[np.isfinite(found.balance)]
        groups[name] = {
            "max_s1": None,
            "max_s1_at": None,
            "max_balance_residual": float(balance.max()) if len(balance) else None,
        }
        if len(largest):
            groups[name] |= {
                "max_s1": float(largest.values.max()),
                "max_s1_at": str(largest.times[largest.values.argmax()]),
            }
    period = {}
    if dates := records.settings.period:
        rows = tables["period"].to_json(orient="records", date_format="iso", date_unit="s") if records.targets else "[]"
        period["period"] = {"first": str(dates[0]), "last": str(dates[1]), "targets": json.loads(rows)}
    return {
        "attention": attention(records, tables),
        **period,
        "task": f"forecast {steps} ahead, from earlier readings and loads" if steps else "prediction from loads alone",
        "refitted": records.settings.stored_model is None,
        "scores": {target: dict(models) for target, models in scores.items()},
        "groups": groups,
        "dropped": len(records.files.dropped),
    }


def _notices(tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    for name in ("effects", "forecast"):
        if name in tables and (flags := tables[name]["outside_training_range"]).any():
            yield f"{flags.sum()} rows of {name}.csv are extrapolations: a load is outside its range in the training."
    if "effects" in tables:
        # It may be a flood's true peak, so it is not left out.
        wild = tables["effects"].query(f"training and abs(observed - predicted) > {_WILD} * (upper - lower)")
        if len(wild):
            listed = ", ".join(f"{row.target} on {row.time:%Y-%m-%d}" for row in wild.head(6).itertuples())
            yield (
                f"{len(wild)} training readings are far from the model, which widens its band and can hide later "
                f"alarms. Correct any that are mistakes: {listed}."
            )
    if "scores" in tables:
        errors = tables["scores"].query("period == 'test'").pivot(index="target", columns="model", values="rmse")
        for model in [name for name in ("epr", "recommended") if name in errors]:
            simpler = errors[[name for name in _SIMPLER if name in errors]]
            if len(lost := simpler.idxmin(axis=1)[simpler.min(axis=1) < errors[model]]):
                listed = ", ".join(f"{target} (to {winner})" for target, winner in list(lost.items())[:6])
                count = f"{len(lost)} of {len(errors)} targets"
                yield f"On the test readings {model} loses to a simpler model for {count}: {listed}."
