"""A whole back-analysis."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from damwright.inputs.errors import ConvergenceError
from damwright.inverse import screening
from damwright.inverse.diagnosis import diagnose
from damwright.inverse.estimates import Estimates
from damwright.inverse.findings import Findings, UnconvergedStudy
from damwright.inverse.forward import Forward
from damwright.inverse.problem import Problem, Variation
from damwright.inverse.settings import StudySettings
from damwright.inverse.spreads import Prior

__all__ = ["Findings", "Prior", "Problem", "StudySettings", "Variation", "back_analyse"]


def back_analyse(
    problem: Problem,
    settings: StudySettings | None = None,
    journal: Path | None = None,
    progress: Callable[[str], None] = lambda label: None,
) -> Findings:
    """Run the methods that `settings` names. Runs of a costly function are kept in `journal`, to resume from.

    If any part does not converge, raises a `ConvergenceError` whose `findings` holds what was finished.
    """
    settings, findings = settings or StudySettings(), Findings()
    forward = Forward(problem, settings, journal, lambda count: progress(f"run {count}"))
    workers = nullcontext() if problem.cheap else forward.runs.spread(settings)
    # The matrices are small, and threads would make their rounding depend on the computer.
    with workers, threadpool_limits(1, user_api="blas"):
        try:
            _apply_methods(forward, findings, progress)
        except ConvergenceError as error:
            findings.failures.append(str(error))
    _close(forward, findings)
    if findings.failures:
        raise UnconvergedStudy(findings)
    return findings


def _apply_methods(forward: Forward, findings: Findings, progress: Callable[[str], None]) -> None:
    methods, estimates = set(forward.settings.methods), Estimates(forward, findings)
    weights = np.ones(len(forward.space))
    if methods & {"sensitivity", "rbf", "bp"}:
        progress("sensitivity")
        weights = screening.corrected_morris(forward, findings)
    steps: dict[str, Callable[[], None]] = {
        "morris": lambda: screening.morris(forward, findings),
        "sobol": lambda: screening.sobol(forward, findings),
        "rbf": lambda: estimates.network("rbf", weights),
        "bp": lambda: estimates.network("bp", weights),
        "least-squares": estimates.least_squares,
        "posterior": estimates.posterior,
    }
    for name, step in steps.items():
        if name in methods:
            progress(name)
            step()
    if methods & {"rbf", "bp", "least-squares", "posterior"}:
        diagnose(forward, estimates.fits, findings)
    if methods & {"rbf", "bp"}:
        columns = [*forward.space.names, *map(forward.problem.label, range(len(forward.observed)))]
        for name, samples in forward.sets.items():
            rows = pd.DataFrame(np.hstack([forward.space.values(samples.points), samples.readings]), columns=columns)
            findings.add_rows("samples", pd.concat([pd.Series(name, rows.index, name="set"), rows], axis=1))


def _close(forward: Forward, findings: Findings) -> None:
    runs, summary = forward.runs, findings.summary
    confirmed = {name: entry for name, entry in summary["methods"].items() if entry["confirmed"]}
    ranked = [name for name in ("posterior", "least-squares") if name in confirmed]
    ranked += sorted(confirmed, key=lambda name: confirmed[name]["rms_misfit_in_errors"])
    summary |= {
        "converged": not findings.failures,
        "chosen": ranked[0] if ranked else None,
        "bounds": forward.space.named(np.column_stack([forward.space.low, forward.space.high])),
        "model": "exact" if forward.problem.cheap else "surrogate",
        "readings": len(forward.observed),
        "runs": len(runs),
        "resumed_runs": runs.resumed,
        "failed_runs": [{"parameters": forward.space.named(at), "cause": cause} for at, cause in runs.failures()],
    }
    if failed := summary["failed_runs"]:
        first = failed[0]["cause"]
        findings.notices.append(f"{len(failed)} of {len(runs)} runs failed and were left out. The first: {first}")
    if ranked and (pressed := confirmed[ranked[0]]["at_bound"]):
        findings.notices.append(f"The best fit is on a bound of {', '.join(pressed)}; the truth may lie beyond it.")
