"""The readings that a monitoring case works on: read, checked, and set beside their loads."""

import datetime
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from damwright.inputs.dates import Times
from damwright.inputs.errors import InputError, suggest
from damwright.inputs.names import matches
from damwright.inputs.series import Series, SeriesFiles
from damwright.monitoring.concrete import build_concrete
from damwright.monitoring.conditions import STALE, YEAR, Conditions, Loads, days
from damwright.monitoring.groups import COMPONENTS, GroupStress, group_stress
from damwright.monitoring.recommended import Fit
from damwright.monitoring.settings import Monitoring
from damwright.monitoring.stored import StoredModel, read_stored

MAX_TARGETS, MAX_READINGS = 5000, 200_000
FEWEST = 24  # readings to train on
_CODE = re.compile(r"9{2,}(\.9+)?|10{4,}|3276[78]|6999|7999")  # how loggers and databases write "no reading"


@dataclass(frozen=True, eq=False)
class Instrument:
    name: str
    readings: Series  # those whose loads are known
    conditions: Conditions
    trained: int
    fit: Fit | None = None  # from a stored model


@dataclass(eq=False)
class Records:
    settings: Monitoring
    files: SeriesFiles
    stresses: dict[str, GroupStress] = field(default_factory=dict)
    load_series: dict[str, Series] = field(default_factory=dict)
    targets: dict[str, Series] = field(default_factory=dict)  # every reading, with or without a model or loads
    instruments: list[Instrument] = field(default_factory=list)
    unusable: dict[str, str] = field(default_factory=dict)  # target -> why it has no model
    future: tuple[Times, Conditions] | None = None
    notices: list[str] = field(default_factory=list)


def read_records(settings: Monitoring) -> Records:
    """Raises `InputError` for all that is wrong with the table or its files."""
    records = Records(settings, SeriesFiles(settings.missing))
    for spec in settings.files:
        records.files.add(spec, settings.time, settings.day_first)
    _add_stresses(records)
    stored = read_stored(Path(settings.stored_model), settings) if settings.stored_model else None
    if settings.targets:
        for name in settings.load_names:
            series = records.files.series(name, "monitoring")
            _without_codes(name, _so_far(series, settings))
            if stored:
                series = _continued(stored.loads[name].series, series, stored.trained_until, settings)
            records.load_series[name] = _so_far(series, settings)
            if len(series) and not len(records.load_series[name]):
                cause = f"it ends before the first reading of '{name}'"
                raise InputError(cause, "Add the earlier files, or change its dates.", place="monitoring.period")
            if not len(records.load_series[name]):
                raise InputError(f"the load '{name}' has no reading", "Check its column.", place="monitoring")
        _add_instruments(records, stored)
        _add_future(records)
        records.notices += _training_notices(records)
    _check_period(records)
    if dropped := records.files.dropped:
        first = dropped[0]
        records.notices.append(
            f"{len(dropped)} rows or values were left out, and are listed in dropped.csv. The first: {first.file}, "
            f"line {first.line}: {first.reason}."
        )
    return records


def _so_far(series: Series, settings: Monitoring) -> Series:
    """A period's report stays the same when later readings arrive."""
    return series[series.times <= settings.span[1]] if settings.span else series


def _check_period(records: Records) -> None:
    if (span := records.settings.span) is None:
        return
    read = [each.times for each in records.targets.values()] + [each.times for each in records.stresses.values()]
    if (last := max((times[-1] for times in read if len(times)), default=None)) is None or last < span[0]:
        cause = "no instrument was read in it"
        cause += "" if last is None else f"; the last reading before it is of {last.astype('datetime64[D]')}"
        raise InputError(cause, "Add its files, or change its dates.", place="monitoring.period")


def _before_period(name: str, trained_until: np.datetime64, settings: Monitoring) -> None:
    if settings.span and trained_until >= settings.span[0]:
        fix = "Give an earlier train_until or stored_model: a model cannot judge what it has learnt."
        raise InputError(f"the training of '{name}' reaches into it", fix, place="monitoring.period")


def _add_stresses(records: Records) -> None:
    if (spec := records.settings.concrete) is None:
        return

    def gauge(column: str, place: str) -> Series:
        return _without_codes(column, _so_far(records.files.series(column, place), records.settings))

    concrete = build_concrete(spec)
    for name, group in records.settings.groups.items():
        place = f"monitoring.groups.{name}"
        gauges = [gauge(column, f"{place}.columns") for column in group.columns]
        if records.settings.span and not any(map(len, gauges)):
            records.notices.append(f"Group '{name}' has no reading until after the period.")
            continue
        free = gauge(group.no_stress, f"{place}.no_stress") if group.no_stress else None
        try:
            records.stresses[name] = group_stress(group, gauges, free, concrete, spec.poisson)
        except InputError as error:
            error.place = place
            raise
        records.notices += [f"Group '{name}': {notice}" for notice in records.stresses[name].notices]


def _code(series: Series) -> float | None:
    """A value that looks like a missing-value code, and is far from all the others."""
    values = np.unique(series.values)
    for ends in (values, values[::-1]):
        if (
            len(ends) > 3
            and _CODE.fullmatch(f"{abs(ends[0]):.10g}")
            and abs(ends[0] - ends[1]) > 3 * np.ptp(ends[1:-1])
        ):
            return float(ends[0])
    return None


def _without_codes(name: str, series: Series) -> Series:
    """A missing-value code that was not stated would be taken for a reading."""
    if (code := _code(series)) is not None:
        cause = f"'{name}' has the value {code:.10g}, far from all its others"
        raise InputError(cause, "If that means no reading, list it here.", place="monitoring.missing")
    return series


def _continued(old: Series, new: Series, frozen: np.datetime64, settings: Monitoring) -> Series:
    """Stored readings stand until `frozen`. After it the files add to them, and correct them."""
    coded = np.isin(old.values, [code for code in settings.missing if not isinstance(code, str)])
    return old[(old.times <= frozen) | ~coded].joined(new[new.times > frozen])


def _loads(settings: Monitoring, series: Mapping[str, Series]) -> Loads:
    water, rain, cover = (
        series[name] if name else None for name in (settings.water_level, settings.rainfall, settings.cover)
    )
    if water is not None and settings.base_elevation is not None and water.values.max() <= settings.base_elevation:
        cause = f"the water never rises above it; its highest level is {water.values.max():g}"
        raise InputError(cause, "Use the datum of water_level.", place="monitoring.base_elevation")
    return Loads(water, settings.base_elevation, {name: series[name] for name in settings.temperatures}, rain, cover)


def _targets(records: Records, stored: Iterable[str]) -> dict[str, Series]:
    """A stored target that the files no longer have is kept, with no new reading."""
    computed = {
        f"{group}.{part}": stress.series(part) for group, stress in records.stresses.items() for part in COMPONENTS
    }
    loads = {name for load in records.settings.load_names for name in records.files.matching(load)}
    found: dict[str, Series] = {}
    for pattern in records.settings.targets:
        absent = [name for name in stored if matches(name, pattern)]
        if names := [name for name in computed if matches(name, pattern)]:
            found |= {name: computed[name] for name in names}
        elif names := [name for name in records.files.matching(pattern) if name not in loads]:
            # One column keeps the name that the case gives it.
            single = len(names) == 1 and not {*"*?["} & {*pattern}
            found |= {pattern if single else name: records.files.series(name, "monitoring.targets") for name in names}
        elif not absent:
            known = [name for name in (*computed, *records.files.matching("*")) if name not in loads]
            raise InputError(
                f"no column or stress, loads apart, is '{pattern}'", suggest(pattern, known), place="monitoring.targets"
            )
        found |= {name: Series(np.empty(0, "datetime64[s]"), np.empty(0)) for name in absent if name not in found}
    if len(found) > MAX_TARGETS or max(map(len, found.values())) > MAX_READINGS:
        cause = f"there are over {MAX_TARGETS} targets, or one has over {MAX_READINGS:,} readings"
        raise InputError(cause, "Split the case, or thin the readings.", place="monitoring.targets")
    for pattern in records.settings.alarms.limits:
        if not any(matches(name, pattern) for name in found):
            raise InputError(f"no target is '{pattern}'", suggest(pattern, found), place="monitoring.alarms.limits")
    return found


def _add_instruments(records: Records, stored: StoredModel | None) -> None:
    settings, loads = records.settings, _loads(records.settings, records.load_series)
    # A forecast learns from no reading after its first origin, and its first rows have no earlier reading.
    fewest = FEWEST + (2 * settings.steps_ahead - 1 if settings.steps_ahead else 0)
    unloaded: dict[str, int] = {}
    for name, series in _targets(records, stored.targets if stored else ()).items():
        kept = stored.targets.get(name) if stored else None
        if kept is not None:
            _compare_stored(records, name, series, kept.readings.series[: kept.trained])
            _before_period(name, kept.trained_until, settings)
            series = _continued(kept.readings.series, series, kept.trained_until, settings)
        records.targets[name] = series = _so_far(series, settings)
        conditions = loads.at(series.times)
        if not (known := conditions.known).all():
            unloaded[f"'{name}'"] = int((~known).sum())
        series, conditions = series[known], conditions[known]
        trained = kept.trained if kept else _trained(series.times, settings.train_until)
        if stored and kept is None:
            records.unusable[name] = "the stored model does not have it"
        elif trained < fewest:
            records.unusable[name] = f"it has {trained} readings to train on, and needs {fewest}"
        elif not np.ptp(_without_codes(name, series[:trained]).values):
            records.unusable[name] = "its training readings never change"
        else:
            _before_period(name, series.times[trained - 1], settings)
            records.instruments.append(Instrument(name, series, conditions, trained, kept.fit if kept else None))
    if unloaded:
        records.notices.append(
            f"{sum(unloaded.values())} readings of {_some(list(unloaded))} are left out: "
            f"a load has none in the {STALE:g} days before."
        )
    if not records.instruments:
        name, why = next(iter(records.unusable.items()))
        raise InputError(
            f"no target can be modelled; for '{name}', {why}",
            "Check train_until, and that the loads cover its dates.",
            place="monitoring.targets",
        )


def _compare_stored(records: Records, name: str, series: Series, training: Series) -> None:
    """New readings are judged against the stored training, so they must be on its footing."""
    stress = name.rpartition(".")[0] in records.stresses
    if stress and len(series) and series.times[0] > training.times[0]:
        fix = "Creep makes stress depend on all earlier strain: list the files from the first reading."
        raise InputError(f"the strains of '{name}' start later than those stored", fix, place="monitoring.files")
    _, new, old = np.intersect1d(series.times, training.times, return_indices=True)
    if changed := (np.abs(series.values[new] - training.values[old]) > 1e-3 * np.ptp(training.values)).sum():
        cause = f"{changed} training readings of '{name}' differ from those stored"
        if stress:
            fix = "Use the same strains, group and concrete, or fit a new model."
            raise InputError(cause, fix, place="monitoring.stored_model")
        records.notices.append(f"{cause}, which stand. If its zero or unit has changed, fit a new model.")


def _training_notices(records: Records) -> Iterator[str]:
    settings, instruments = records.settings, records.instruments
    if settings.train_until is None and settings.stored_model is None:
        yield (
            "The reference is trained on the first 75 % of each target's readings. Those raise no band or drift alarm, "
            "and a later run would learn damage as normal: set train_until or stored_model to freeze it."
        )
    doubts = {
        "No reading follows the training, so none is scored or judged against the model": [
            each.name for each in instruments if each.trained == len(each.readings)
        ],
        "The training is shorter than a year, so the model has not seen every season": [
            each.name for each in instruments if np.ptp(each.conditions.day[: each.trained]) < YEAR - STALE
        ],
        "A value after the training looks like a missing-value code; if it is one, list it in monitoring.missing": [
            each.name for each in instruments if _code(each.readings) is not None
        ],
    }
    if settings.rainfall:
        first, last = days(records.load_series[settings.rainfall].times[[0, -1]])
        doubts["The rainfall does not span the readings, and is taken as none beyond its ends"] = [
            each.name
            for each in instruments
            if max(first - each.conditions.day[0], each.conditions.day[-1] - last) > STALE
        ]
    for doubt, names in doubts.items():
        if names:
            yield f"{doubt}: {_some(names)}."


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + f" and {len(names) - 6} more" * (len(names) > 6)


def _trained(times: Times, until: datetime.date | None) -> int:
    if until is None:
        return round(0.75 * len(times))
    if isinstance(until, datetime.datetime):
        return int((times <= np.datetime64(until.replace(tzinfo=None))).sum())
    return int((times.astype("datetime64[D]") <= np.datetime64(until)).sum())


def _add_future(records: Records) -> None:
    settings = records.settings
    if settings.future is None:
        return
    for each in records.instruments:
        if each.fit is None:  # the forecast learns from every reading
            _without_codes(each.name, each.readings)
    files = SeriesFiles(settings.missing, records.files.dropped)
    files.add(settings.future, settings.time, settings.day_first)
    given = {name: _without_codes(name, files.series(name, "monitoring.future")) for name in records.load_series}
    last = max(instrument.readings.times[-1] for instrument in records.instruments)
    times = np.unique(np.concatenate([series.times[series.times > last] for series in given.values()]))
    conditions = _loads(settings, {name: given[name].joined(records.load_series[name]) for name in given}).at(times)
    if not len(times) or not conditions.known.all():
        cause = f"it must give every load, at least every {STALE:g} days, after the last reading ({last})"
        raise InputError(cause, "Add the dates or loads that are missing.", place="monitoring.future")
    records.future = times, conditions
