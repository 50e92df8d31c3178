"""Running a sweep, in the batches and on the stored steps that a back-analysis uses."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from damwright import outputs
from damwright.analyses import Progress, analyse, complete
from damwright.case import Case
from damwright.inputs.errors import ConvergenceError, InputError
from damwright.inverse.batches import Batches, Job
from damwright.memory import with_workers
from damwright.model import Model, build
from damwright.parameters import Draw, Key, Parameter, with_keys
from damwright.results import Results
from damwright.sources import hashes
from damwright.store import Store, key
from damwright.study_tables import Sweep
from damwright.sweeps import design
from damwright.sweeps.statistics import summarise
from damwright.sweeps.table import COMPLETE, UNCONVERGED, figures, shown

ANALYSIS = "sweep"


@dataclass(frozen=True, eq=False)
class _Work:
    """Gives a run's figures and notices, under each of its motions."""

    case: Case
    model: Model
    steps: Store
    changes: dict[Job, dict[Key, Any]]

    def __call__(self, job: Job) -> list[dict[str, Any]]:
        model = build(with_keys(self.case, self.changes[job]), like=self.model)
        store = self.steps.fork()
        outcome = analyse(model, store)
        complete(model, store, outcome)
        if outcome.failure is not None:
            raise ConvergenceError(outcome.failure)
        found = []
        for motion, each in (outcome.suite or {"": outcome}).items():
            results = outputs.results(model.suite.get(motion, model), replace(each, slopes=outcome.slopes))
            found.append({"motion": motion, "figures": figures(results), "notices": results.summary["notices"]})
        return found


def sweep(
    settings: Sweep,
    case: Case,
    model: Model,
    base: Results,
    parameters: list[Parameter],
    draws: Iterable[Draw],
    store: Store,
    progress: Progress,
) -> Results:
    """`base` holds the results of `case`, and `draws` are from any posterior of its `parameters`."""
    variables = design.variables(settings, case, parameters)
    runs = design.runs(settings, variables, draws if settings.posterior else ())
    jobs = [_job(with_keys(case, run.changes)) for run in runs]
    work = _Work(case, model, store.fork(), {job: run.changes for job, run in zip(jobs, runs, strict=True)})
    total = len(work.changes)
    progress(ANALYSIS, 0, total, f"{total} runs")
    batches = Batches(work, store.journal(key(ANALYSIS)), lambda done: progress(ANALYSIS, done, total, f"run {done}"))
    try:
        with batches.spread(with_workers(settings, model.mesh, model.tables)):
            batches.run(jobs)
    except InputError as error:
        error.place = f"{ANALYSIS}.{error.place}"
        raise
    progress(ANALYSIS, total, total, "done")

    names = {each.key: {"name": each.name, "unit": each.unit, "base": each.value} for each in figures(base)}
    rows = []
    for number, (run, job) in enumerate(zip(runs, jobs, strict=True), start=1):
        levels = {"run": number} | {name: shown(level) for name, level in case.with_relative_paths(run.levels).items()}
        for motion in (model.suite or [""]) if job in batches.failed else ():
            rows.append(levels | {"motion": motion, "status": UNCONVERGED, "text": batches.failed[job]})
        for found in batches.finished.get(job, ()):
            notices = [notice for notice in found["notices"] if notice not in base.summary["notices"]]
            rows.append(levels | {"motion": found["motion"], "status": COMPLETE, "text": " ".join(notices)})
            for figure, name, unit, value in found["figures"]:
                names.setdefault(figure, {"name": name, "unit": unit, "base": None})
                rows[-1][figure] = value
    suite = ["motion"] if any(row["motion"] for row in rows) else []
    table = pd.DataFrame(rows, columns=["run", *(each.name for each in variables), *suite, "status", *names, "text"])
    summary = summarise(settings, variables, names, table)
    summary[ANALYSIS]["resumed_runs"] = batches.resumed
    return Results(summary, {ANALYSIS: table}, {}, {})


def _job(case: Case) -> Job:
    """A run is known by all that it reads but the case's own files, so it outlives any change to the sweep."""
    sources = {case.relative(path) for path, _ in case.sources}
    files = {name: digest for name, digest in hashes(case).items() if name not in sources}
    tables = {name: table for name, table in case.recorded().items() if name not in ("title", "refinement")}
    return (key("run", tables, files),)
