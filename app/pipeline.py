"""A whole run: check, analyse, and store the results. Parts that a case does not use are not imported."""

import time
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from damwright import outputs, prediction, refinement
from damwright.analyses import Outcome, Progress, analyse, complete
from damwright.case import Case
from damwright.dam_results import dam_run
from damwright.fem.static import empty_site
from damwright.fem.threads import single_threaded_blas
from damwright.folder import STEPS, SUMMARY, ResultsFolder
from damwright.inputs.errors import ConvergenceError, InputError
from damwright.model import Model, build
from damwright.receipt import Receipt
from damwright.results import PAGE, STORED_MODEL, WORKBOOK, Results, open_results
from damwright.sections import slope_section
from damwright.sources import watched
from damwright.store import Store
from damwright.summary import opening
from damwright.survey import Survey, check_survey

if TYPE_CHECKING:
    from damwright.fem.laboratory.fitting import Fit
    from damwright.inverse.problem import Problem
    from damwright.monitoring.records import Records


class UnconvergedRun(ConvergenceError):
    """An analysis did not converge. `results` holds what was finished, and is marked as unconverged."""

    def __init__(self, results: Results) -> None:
        super().__init__(results.summary["failure"])
        self.results = results


@dataclass(frozen=True, eq=False)
class Checked:
    """What a case's tables and files come to; None for the parts that it does not have."""

    model: Model | None
    survey: Survey | None
    records: "Records | None"
    fit: "Fit | None" = None
    finer: tuple[Model, float] | None = None  # for the convergence check, with its factor
    monitored: Model | None = None  # the dam that the monitoring names
    sweep_runs: int = 0

    @property
    def notices(self) -> list[str]:
        parts = (self.model, self.survey, self.records, self.fit)
        return [notice for part in parts if part for notice in part.notices]


@single_threaded_blas
def check(case: Case) -> Checked:
    """Build the mesh and read every file that the case names, without solving. Raises `InputError`."""
    model, records = build(case) if case.tables.stages else None, None
    if model and case.tables.slopes:
        with case.blamed():
            slope_section(model, empty_site(model.structure))
    if case.tables.monitoring is not None:
        from damwright.monitoring.records import read_records

        with case.blamed():
            records = read_records(case.tables.monitoring)
    fit, monitored = None, None
    if records is not None and records.settings.dam is not None:
        with case.blamed():
            monitored = prediction.dam_model(records.settings.dam, [each.name for each in records.instruments])
    if case.tables.calibration is not None:
        from damwright.calibration import calibrate

        with case.blamed():  # fitting is quick, and only it shows whether the tests give a usable law
            fit = calibrate(case.tables.calibration, case.tables.permanent)
    finer = refinement.finer_model(case, model) if model and case.tables.refinement else None
    survey = check_survey(case, model) if model else None
    sweep_runs = 0
    if model and case.tables.sweep:
        from damwright.sweeps.checks import check_sweep

        with case.blamed():
            sweep_runs = check_sweep(case.tables.sweep, case, model, survey.parameters if survey else [])
    return Checked(model, survey, records, fit, finer, monitored, sweep_runs)


def inverse_problem(case: Case, out: str | Path | None = None) -> "Problem":
    """The case's back-analysis, for `damwright.inverse`. It runs the case as given, storing its steps in `out`."""
    from damwright.back_analysis import problem

    checked = check(case)
    if checked.model is None or checked.survey is None:
        raise InputError("the case has no [back_analysis]", "Add that table.", file=case.path)
    with ResultsFolder(Path(out)).claimed([]) if out else nullcontext():
        store = Store(Path(out) / STEPS if out else None)
        if (outcome := analyse(checked.model, store)).failure is not None:
            raise ConvergenceError(outcome.failure)
    return problem(case, checked.model, checked.survey, outcome, store)


def run(
    case: Case,
    out: str | Path | None = None,
    progress: Progress = lambda *_: None,
    report: bool = True,
    receipt: Receipt | None = None,
) -> Results:
    """Run all that the case asks for. With `out`, write results and report there, and reuse the steps stored there.

    A `receipt` is signed if all of that succeeds.
    """
    start = time.perf_counter()
    if receipt:
        try:
            receipt.watch(watched(case))
            receipt = receipt if case.unchanged() else None
        except (InputError, OSError):  # the check says better what is wrong
            receipt = None
    checked = check(case)
    folder = None if out is None else ResultsFolder(Path(out))
    with folder.claimed(_file_names(checked) + [PAGE, WORKBOOK] * report, case.files) if folder else nullcontext():
        store, results = Store(folder.path / STEPS if folder else None), Results(opening(case), {}, {}, {})
        outcome = analyse(checked.model, store, progress) if checked.model else Outcome()
        if checked.model is not None:
            complete(checked.model, store, outcome)
        reused = [name for name in outcome.seconds if name not in store.computed]
        if checked.fit is not None and case.tables.calibration is not None:
            from damwright import calibration

            results = results.joined(calibration.results(case.tables.calibration, checked.fit))
        if checked.records is not None:
            with outcome.timed("monitoring"):
                results = results.joined(_monitoring(checked.records, progress))
        recorded = case.recorded()
        if checked.model is not None:
            dam = dam_run(
                case, checked.model, checked.survey, outcome, store, progress, folder.path if folder else None
            )
            results = results.joined(dam.results)
            recorded |= dam.case.recorded()
        if checked.monitored and checked.records and (named := checked.records.settings.dam):
            results = results.joined(prediction.prediction(named, checked.monitored, store, progress))
        results.summary.update(
            case=recorded,
            tables=list(results.tables),
            grids=list(results.grids),
            documents=list(results.documents),
            reused=reused,
            seconds=outcome.seconds | {"total": time.perf_counter() - start},
        )
        if folder:
            folder.publish(results.write)
            if outcome.failure is None:
                store.prune()
            whole = results.summary["failure"] is None
            if report:
                progress("report", 0, 1, "drawing")
                whole &= _add_report(results, folder)
                progress("report", 1, 1, "done")
            if receipt and whole:
                receipt.sign()
    if results.summary["failure"] is not None:
        raise UnconvergedRun(results)
    return results


def write_report(path: str | Path) -> None:
    """Write the report, figures and workbook of stored results."""
    results, folder = open_results(path), ResultsFolder(Path(path))
    with folder.claimed([PAGE, WORKBOOK]):
        _add_report(results, folder)


def _add_report(results: Results, folder: ResultsFolder) -> bool:
    """Whether every picture could be drawn."""
    from damwright.report.writer import write

    gaps: list[str] = []
    folder.publish(lambda staging: gaps.extend(write(results, folder.path, staging)), adding=True)
    return not gaps


def _file_names(checked: Checked) -> list[str]:
    names = [SUMMARY, *(outputs.file_names(checked.model) if checked.model else [])]
    names += refinement.FILES * bool(checked.finer)
    if checked.records is not None:
        from damwright.monitoring.review import TABLES

        names += [STORED_MODEL, *(f"{name}.csv" for name in TABLES)]
        names += [f"{prediction.TABLE}.csv"] * bool(checked.monitored)
    if checked.fit is not None:
        from damwright.calibration import FILES

        names += FILES
    return names


def _monitoring(records: "Records", progress: Progress) -> Results:
    from damwright.monitoring.review import review

    count = len(records.instruments)
    progress("monitoring", 0, count, f"{count} instruments")
    found = review(records, lambda done: progress("monitoring", done, count, f"{done} of {count} instruments"))
    documents = {STORED_MODEL: found.stored.model_dump_json()} if found.stored else {}
    return Results({"monitoring": found.summary, "notices": found.notices}, found.tables, {}, documents)
