"""The results of a case's dam: as given or, after a back-analysis, as calibrated; then its refinement and its sweep."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from damwright import outputs, refinement
from damwright.analyses import Outcome, Progress, analyse, complete
from damwright.case import Case
from damwright.model import Model, build
from damwright.parameters import Draw
from damwright.results import Results
from damwright.store import Store
from damwright.survey import Survey


@dataclass(frozen=True, eq=False)
class DamRun:
    """`case` has the values that `results` are of."""

    case: Case
    model: Model
    results: Results
    draws: Iterable[Draw] = ()  # from any posterior

    def joined(self, results: Results) -> "DamRun":
        return replace(self, results=self.results.joined(results))

    @property
    def converged(self) -> bool:
        return self.results.summary["failure"] is None


def dam_run(
    case: Case,
    model: Model,
    survey: Survey | None,
    outcome: Outcome,
    store: Store,
    progress: Progress,
    folder: Path | None,
) -> DamRun:
    """`outcome` is that of the case as given, and it takes the time of each further part."""
    dam = DamRun(case, model, outputs.results(model, outcome))
    if survey is not None and dam.converged:
        with outcome.timed("back_analysis"), case.blamed():
            dam = _back_analysed(dam, survey, outcome, store, progress, folder)
    if case.tables.refinement is not None and dam.converged:
        with outcome.timed("refinement"):
            finer = refinement.finer_model(dam.case, dam.model)
            dam = dam.joined(refinement.refinement(dam.results.summary, *finer, store, progress))
    if case.tables.sweep is not None and dam.converged:
        from damwright.sweeps.running import sweep

        with outcome.timed("sweep"), case.blamed():
            parameters = survey.parameters if survey else []
            dam = dam.joined(
                sweep(case.tables.sweep, dam.case, dam.model, dam.results, parameters, dam.draws, store, progress)
            )
    return dam


def _back_analysed(
    given: DamRun, survey: Survey, outcome: Outcome, store: Store, progress: Progress, folder: Path | None
) -> DamRun:
    from damwright.back_analysis import back_analysis
    from damwright.calibrated import calibrated_results

    study = back_analysis(given.case, given.model, survey, outcome, store, progress)
    if study.calibrated is None:
        return given.joined(study.results)
    model = build(study.calibrated)
    fitted = analyse(model, store, lambda analysis, *rest: progress(f"calibrated {analysis}", *rest))
    complete(model, store, fitted)
    if fitted.failure is not None:
        fitted.failure = f"with the calibrated values, {fitted.failure}"
    dam = DamRun(study.calibrated, model, outputs.results(model, fitted), study.draws)
    return dam.joined(calibrated_results(dam.case, study.results, given.results, dam.results, folder))
