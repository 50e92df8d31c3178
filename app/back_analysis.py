"""The back-analysis of a case: its problem, and its findings as results."""

import json
from functools import partial
from typing import Any

import pandas as pd
import tomli_w

from damwright.analyses import Outcome, Progress
from damwright.case import Case
from damwright.forecast import forecast
from damwright.inputs.errors import ConvergenceError, InputError
from damwright.inverse.findings import Findings, UnconvergedStudy
from damwright.inverse.study import Problem, back_analyse
from damwright.memory import side_by_side
from damwright.model import Model
from damwright.parameters import with_values
from damwright.readings import Readings, ResidualReadings
from damwright.results import CALIBRATED, Results
from damwright.store import Store, key
from damwright.survey import Survey

ANALYSIS = "back_analysis"


def problem(case: Case, model: Model, survey: Survey, outcome: Outcome, store: Store) -> Problem:
    """`outcome` is that of the case as given, and `store` holds its steps."""
    readings = Readings(case, model, survey, store.fork())
    return Problem(
        function=readings,
        bounds={parameter.name: parameter.bounds for parameter in survey.parameters},
        observed=[row.value for row in survey.observations],
        error=[row.error or 0.0 for row in survey.observations],
        cheap=ResidualReadings.serves(survey) and ResidualReadings(readings, outcome),
        start={parameter.name: parameter.start for parameter in survey.parameters},
        response=len(survey.observations),
        labels=readings.labels,
        variants=readings.under_each_motion if len(model.suite) > 1 else None,
    )


def back_analysis(
    case: Case, model: Model, survey: Survey, outcome: Outcome, store: Store, progress: Progress
) -> Results:
    """The findings and, if they converged, the calibrated case."""
    findings = _study(case, model, survey, outcome, store, progress)
    if model.materials.creep_laws and model.gauges and "posterior" in findings.tables and not findings.failures:
        progress(ANALYSIS, 0, None, "forecast")
        try:
            samples = findings.tables["posterior"].to_numpy()
            found = forecast(case, model, survey, outcome.states, samples, store)
            findings.tables["forecast"], findings.summary["final_settlement"] = found
        except ConvergenceError as error:
            findings.failures.append(f"back-analysis: a run of the forecast failed. {error}")
        progress(ANALYSIS, 1, 1, "done")
    summary: dict[str, Any] = {ANALYSIS: _without_nan(findings.summary), "notices": survey.notices + findings.notices}
    summary[ANALYSIS]["start"] = {parameter.name: parameter.start for parameter in survey.parameters}
    tables, documents = findings.tables, {}
    if (fit := tables.get("fit")) is not None:
        names = pd.DataFrame(survey.observations)[["gauge", "stage", "component"]]
        if survey.observations[0].date is not None:
            names.insert(2, "date", [str(row.date) for row in survey.observations])
        names = names.iloc[fit.pop("reading")]
        tables["fit"] = pd.concat([fit.pop("method"), names.reset_index(drop=True), fit], axis=1)
    if findings.failures:
        summary |= {"status": "unconverged", "failure": " ".join(findings.failures)}
    elif findings.summary["chosen"] is not None:
        fitted = with_values(case, survey.parameters, list(findings.parameters.values())).tables
        heading = f"# Calibrated by {findings.summary['chosen']}. summary.json says how far to trust each value.\n"
        documents[CALIBRATED] = heading + tomli_w.dumps(fitted.model_dump(exclude_unset=True, exclude_none=True))
    return Results(summary, {f"back-analysis-{name}": table for name, table in tables.items()}, {}, documents)


def _study(case: Case, model: Model, survey: Survey, outcome: Outcome, store: Store, progress: Progress) -> Findings:
    progress(ANALYSIS, 0, None, "preparing")
    posed = problem(case, model, survey, outcome, store)
    # Runs stay valid when the measured values, the bounds or the methods change.
    tables = case.tables.model_dump(mode="json", exclude={ANALYSIS, "title"})
    gauges = [gauge.fingerprint for gauge in model.gauges]
    journal = store.journal(key("runs", tables, store.names, gauges, [p.keys for p in survey.parameters], posed.labels))
    settings = case.tables.back_analysis
    if settings is not None and settings.workers is None:
        settings = settings.model_copy(update={"workers": side_by_side(model.mesh, model.tables)})
    try:
        findings = back_analyse(posed, settings, journal, partial(progress, ANALYSIS, 0, None))
    except UnconvergedStudy as error:
        return error.findings
    except InputError as error:
        error.place = f"{ANALYSIS}.{error.place}"
        raise
    progress(ANALYSIS, 1, 1, "done")
    return findings


def _without_nan(summary: dict[str, Any]) -> dict[str, Any]:
    """JSON has null for what could not be computed."""
    return dict(json.loads(json.dumps(summary), parse_constant=lambda _: None))
