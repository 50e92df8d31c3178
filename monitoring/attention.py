"""The table of alarms, and the list of what needs attention."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from damwright.inputs.dates import Times
from damwright.inputs.names import matches
from damwright.inputs.series import Series
from damwright.monitoring.alarms import Alarm, limit_alarms
from damwright.monitoring.conditions import days
from damwright.monitoring.records import Records
from damwright.monitoring.settings import Limit

_SILENT = 5  # times its usual interval, and a month at least, without a reading while others are read
_FAR = 3.0  # times the band's reach: one such reading is worth a look before the next ones confirm it
_COLUMNS = ["target", "kind", "side", "raised", "last", "value", "active"]
_WORDS = {"band": "{} its band", "limit": "{} its limit", "drift": "drifting {} its reference"}

Spells = Iterator[tuple[str, Series, list[Alarm]]]


def alarm_table(records: Records, against_models: list[list[Alarm]]) -> pd.DataFrame:
    """`against_models` has a list for each instrument."""
    modelled = (
        (each.name, each.readings, found) for each, found in zip(records.instruments, against_models, strict=True)
    )
    rows = []
    for name, series, alarms in (*modelled, *_limits(records), *_tensions(records)):
        for alarm in alarms:
            times, active = series.times[[alarm.raised, alarm.last]], alarm.last == len(series) - 1
            rows.append((name, alarm.kind, alarm.side, *times, series.values[alarm.last], active))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _limits(records: Records) -> Spells:
    """A fixed limit needs neither a model nor loads."""
    for name, series in records.targets.items():
        for pattern, limit in records.settings.alarms.limits.items():
            if matches(name, pattern):
                yield name, series, limit_alarms(series.values, limit)


def _tensions(records: Records) -> Spells:
    """The largest principal stress is at least each normal stress. So what is left of a group that lacks a gauge can
    raise an alarm, but cannot end one."""
    concrete = records.settings.concrete
    if concrete is None or (permitted := concrete.permissible_tension) is None:
        return
    for name, found in records.stresses.items():
        values = np.fmax.reduce(found.stress[:, [0, 1, 2, 6]], axis=1)
        largest = Series(found.times, values)[(found.complete & np.isfinite(values)) | (values > permitted)]
        yield f"{name}.s1", largest, limit_alarms(largest.values, Limit(high=permitted))


def attention(records: Records, tables: dict[str, pd.DataFrame]) -> list[dict[str, Any]]:
    """Instruments in alarm at their last reading come first."""
    entries, alarms = [], tables["alarms"]
    if span := records.settings.span:  # what ended before it was for an earlier report
        alarms = alarms[alarms["active"].astype(bool) | (pd.to_datetime(alarms["last"]) >= span[0])]
    for (target, kind, side), spells in alarms.sort_values("last").groupby(["target", "kind", "side"], sort=False):
        latest = spells.iloc[-1]
        when = f"since {latest['raised']:%Y-%m-%d}" if latest["active"] else f"last on {latest['last']:%Y-%m-%d}"
        reason = f"{_WORDS[str(kind)].format(side)}, {when}"
        entries.append({"target": target, "active": bool(latest["active"]), "reason": reason})
    entries += [
        {"target": name, "active": True, "reason": reason} for name, reason in (*_far(tables), *_unwatched(records))
    ]
    return sorted(entries, key=lambda entry: not entry["active"])


def _far(tables: dict[str, pd.DataFrame]) -> Iterator[tuple[str, str]]:
    if "effects" not in tables:
        return
    alarms = tables["alarms"]
    raised = {*alarms["target"][(alarms["kind"] == "band") & alarms["active"].astype(bool)]}
    for row in tables["effects"].groupby("target").tail(1).to_dict("records"):
        miss = row["observed"] - row["predicted"]
        side, edge = ("above", row["upper"]) if miss > 0 else ("below", row["lower"])
        reach = max(abs(edge - row["predicted"]), (row["upper"] - row["lower"]) / 2)
        if not row["training"] and row["target"] not in raised and abs(miss) > _FAR * reach:
            yield row["target"], f"far {side} its band at its last reading, on {row['time']:%Y-%m-%d}"


def _unwatched(records: Records) -> Iterator[tuple[str, str]]:
    """What raises no alarm only because it cannot be judged."""
    yield from ((name, f"not modelled: {why}") for name, why in records.unusable.items())
    read = [each.times for each in (*records.targets.values(), *records.load_series.values()) if len(each)]
    end = max(days(times[-1:])[0] for times in (*read, *(found.times for found in records.stresses.values())))

    def silent(times: Times) -> bool:
        day = days(times[-20:])
        return bool(end - day[-1] > max(31, _SILENT * np.median(np.diff(day)) if len(day) > 1 else 0))

    for each in records.instruments:
        last = each.readings.times[-1]
        if records.targets[each.name].times[-1] > last:
            yield each.name, f"not judged since {last.astype('datetime64[D]')}: a load has no reading"
        elif silent(each.readings.times):
            yield each.name, f"no reading since {last.astype('datetime64[D]')}"
    for name, found in records.stresses.items():
        if not len(times := found.times[found.complete]):
            yield name, "its gauges never give all their stresses at one time"
        elif silent(times):
            yield name, f"some or all stresses unknown since {times[-1].astype('datetime64[D]')}"
