"""The back-analysis of a case: its problem, and its findings as results."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from damwright.analyses import Outcome, Progress
from damwright.case import Case
from damwright.fem.stages import EARTHQUAKE
from damwright.forecast import forecast
from damwright.inputs.errors import ConvergenceError, InputError
from damwright.inverse.findings import Findings, UnconvergedStudy
from damwright.inverse.study import Problem, StudySettings, back_analyse
from damwright.memory import with_workers
from damwright.model import Model
from damwright.parameters import Draw, Key, keyed, raised_kur, with_keys, with_values
from damwright.readings import Readings, ResidualReadings, free_sites
from damwright.results import Results
from damwright.store import Store, key
from damwright.survey import Survey
from damwright.variations import variations

ANALYSIS = "back_analysis"


@dataclass(frozen=True, eq=False)
class Study:
    results: Results
    calibrated: Case | None  # None unless a method converged to an answer
    draws: Iterator[Draw]  # from the posterior with the model's own error, in random order


def problem(case: Case, model: Model, survey: Survey, outcome: Outcome, store: Store) -> Problem:
    """`outcome` is that of the case as given, and `store` holds its steps."""
    readings = Readings(case, model, survey, store.fork(), free_sites(model, survey))
    rows, parameters = survey.observations, survey.parameters
    order = {stage: number for number, stage in enumerate(readings.stages)}
    return Problem(
        function=readings,
        bounds={parameter.name: parameter.bounds for parameter in parameters},
        observed=[row.value for row in rows],
        error=[row.error or 0.0 for row in rows],
        cheap=ResidualReadings.serves(survey) and ResidualReadings(readings, outcome),
        start={parameter.name: parameter.start for parameter in parameters},
        response=len(rows),
        labels=readings.labels,
        variants=readings.under_each_motion if len(model.suite) > 1 else None,
        gauges=readings.gauges,
        series=[(row.component, row.stage == EARTHQUAKE) for row in rows],
        times=[row.date.toordinal() if row.date else order[row.stage] for row in rows],
        priors={parameter.name: parameter.prior for parameter in parameters if parameter.prior},
        variations=variations(readings),
    )


def back_analysis(
    case: Case, model: Model, survey: Survey, outcome: Outcome, store: Store, progress: Progress
) -> Study:
    progress(ANALYSIS, 0, None, "preparing")
    posed = problem(case, model, survey, outcome, store)
    assert case.tables.back_analysis is not None
    settings = with_workers(case.tables.back_analysis, model.mesh, model.tables)
    # Runs stay valid when the measured values, the bounds or the methods change.
    dam = case.tables.model_dump(mode="json", exclude={ANALYSIS, "sweep", "title"})
    inputs = dam, store.names, [each.fingerprint for each in model.gauges], [each.keys for each in survey.parameters]
    findings = _findings(posed, settings, store.journal(key("runs", inputs, posed.labels)), progress)
    if model.materials.creep_laws and model.gauges and "posterior" in findings.tables and not findings.failures:
        progress(ANALYSIS, 0, None, "forecast")
        try:
            found = forecast(posed, findings, outcome.states, settings, store.journal(key("forecast", inputs)))
            findings.tables["forecast"], findings.summary["final_settlement"] = found
        except ConvergenceError as error:
            findings.failures.append(f"back-analysis: the runs of the forecast failed. {error}")
    progress(ANALYSIS, 1, 1, "done")

    summary: dict[str, Any] = {ANALYSIS: _without_nan(findings.summary), "notices": survey.notices + findings.notices}
    summary[ANALYSIS]["start"] = {parameter.name: parameter.start for parameter in survey.parameters}
    summary[ANALYSIS]["held"] = {
        ".".join(each): {"value": prior.value, "spread": prior.spread}
        for held in survey.held
        for each, prior in held.numbers.items()
    }
    calibrated = None
    if findings.failures:
        summary |= {"status": "unconverged", "failure": " ".join(findings.failures)}
    elif findings.summary["chosen"] is not None:
        values = list(findings.parameters.values())
        calibrated = with_values(case, survey.parameters, values)
        for each, value in raised_kur(case, keyed(survey.parameters, values)).items():
            summary["notices"].append(f"{'.'.join(each)} is raised to {value:.4g}, since it cannot be below K.")
    assert isinstance(posed.function, Readings)
    before = [posed.function.of(model, each) for each in outcome.suite.values() or [outcome]]
    tables = _tables(findings, _names(model, survey), pd.DataFrame(before).mean()[: len(survey.observations)])
    return Study(Results(summary, tables, {}, {}), calibrated, _draws(case, survey, findings))


def _findings(posed: Problem, settings: StudySettings, journal: Path | None, progress: Progress) -> Findings:
    try:
        return back_analyse(posed, settings, journal, partial(progress, ANALYSIS, 0, None))
    except UnconvergedStudy as error:
        return error.findings
    except InputError as error:
        error.place = f"{ANALYSIS}.{error.place}"
        raise


def _draws(case: Case, survey: Survey, findings: Findings) -> Iterator[Draw]:
    """A sample that takes a held number outside its range is passed over."""
    assert case.tables.sweep is not None
    joint, names = findings.with_model_error, [each.name for each in survey.parameters]
    values = findings.tables["posterior"].to_numpy() if joint is None else joint.values
    columns = list(findings.summary["model_error"])
    for row in np.random.default_rng(case.tables.sweep.seed).permutation(len(values)):
        held: dict[Key, float] = {}
        if joint is not None:
            for each in survey.held:
                held |= each.at(joint.factors[row, columns.index(each.name)])
        with suppress(InputError):
            with_keys(case, held | keyed(survey.parameters, values[row].tolist()))
            yield Draw(dict(zip(names, values[row].tolist(), strict=True)), held)


def _names(model: Model, survey: Survey) -> pd.DataFrame:
    """The gauge, stage, date and component of each reading. One by stage has the stage's date, if any has one."""
    names = pd.DataFrame(survey.observations)[["gauge", "stage", "component"]]
    ends = {stage.name: stage.date for stage in model.tables.stages}
    dates = [row.date or ends.get(row.stage) for row in survey.observations]
    if any(dates):
        names.insert(2, "date", [date and date.isoformat() for date in dates])
    return names


def _tables(findings: Findings, names: pd.DataFrame, before: "pd.Series[float]") -> dict[str, pd.DataFrame]:
    tables = dict(findings.tables)
    left_out = tables.pop("left-out", None)
    if (fit := tables.get("fit")) is not None:
        named = names.iloc[fit["reading"]].reset_index(drop=True)
        tables["fit"] = pd.concat([fit["method"], named, fit[["observed", "error", "computed"]]], axis=1)
    if fit is not None and left_out is not None and not findings.failures:
        chosen = fit[fit["method"] == findings.summary["chosen"]].reset_index(drop=True)
        tables["readings"] = names.assign(
            observed=chosen["observed"],
            error=chosen["error"],
            before=before,
            calibrated=chosen["computed"],
            left_out=left_out["predicted"],
            suspect=left_out["suspect"],
        )
    return {f"back-analysis-{name}": table for name, table in tables.items()}


def _without_nan(summary: dict[str, Any]) -> dict[str, Any]:
    """JSON has null for what could not be computed."""
    return dict(json.loads(json.dumps(summary), parse_constant=lambda _: None))
