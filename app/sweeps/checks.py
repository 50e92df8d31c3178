"""A sweep's table, checked against the model before anything is solved."""

from collections.abc import Iterator
from contextlib import contextmanager

from damwright.case import Case
from damwright.inputs.errors import InputError, suggest
from damwright.inputs.names import matches
from damwright.main_figures import patterns
from damwright.model import Model, build
from damwright.parameters import Parameter, with_keys
from damwright.results import TEXT_COLUMNS, TIME_COLUMNS
from damwright.study_tables import Sweep
from damwright.sweeps.design import Variable, runs, variables
from damwright.sweeps.table import OWN_COLUMNS, gauge_key, shown

_BUILT = 20  # listed numbers are each tried on the model, up to this many; else only the least and the greatest


def check_sweep(sweep: Sweep, case: Case, model: Model, parameters: list[Parameter]) -> int:
    """Gives the number of runs."""
    study = case.tables.back_analysis
    if sweep.posterior and (study is None or "posterior" not in study.methods):
        fix = 'Give [back_analysis] with the method "posterior", or extend a case that has it.'
        raise InputError("the case has no posterior", fix, place="sweep.posterior")
    varied = [each for each in variables(sweep, case, parameters) if each.name in sweep.vary]
    for variable in varied:
        _check_variable(variable, case, model)
    for run in runs(sweep, varied):
        with _blamed("sweep.vary", ", ".join(f"{name} = {_short(level)}" for name, level in run.levels.items())):
            with_keys(case, run.changes)
    _check_limits(sweep, model)
    return len(runs(sweep, variables(sweep, case, parameters)))


def _check_variable(variable: Variable, case: Case, model: Model) -> None:
    place = f"sweep.vary.{variable.name}"
    if variable.name in (*OWN_COLUMNS, *TEXT_COLUMNS, *TIME_COLUMNS):
        raise InputError("results use this name for another column", "Choose another.", place=place)
    levels = variable.alone
    if variable.listed and all(isinstance(level, int | float) for level in levels) and len(levels) > _BUILT:
        levels = [min(levels), max(levels)]
    for level in levels:
        with _blamed(place, _short(level)):
            build(with_keys(case, variable.run(level).changes), like=model)


def _short(level: object) -> str:
    return f"{level:.4g}" if isinstance(level, float) else str(shown(level))


@contextmanager
def _blamed(place: str, values: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        within = error.file if error.file and error.file.suffix != ".toml" else None
        located = ": ".join(str(part) for part in (within, error.place, error.cause) if part)
        raise InputError(f"at {values}, {located}", error.fix, place=place) from error


def _check_limits(sweep: Sweep, model: Model) -> None:
    tables, last = model.tables, model.tables.stages[-1].name
    lacking = set() if tables.earthquake else {"dynamic", "permanent", "second_opinion"}
    lacking |= set() if tables.slopes else {"slopes"}
    lacking |= {"permanent"} if model.cycles is None else set()
    known = [pattern for pattern in patterns(last) if pattern.partition(".")[0] not in lacking]
    stages = [last, "earthquake"] if model.cycles is not None else [last]
    known += [
        gauge_key(each.name, stage, axis) for each in model.gauges for stage in stages for axis in model.mesh.axes
    ]
    for key in sweep.limits:
        if not any(matches(key, pattern) for pattern in known):
            raise InputError("a run has no such figure", suggest(key, known), place=f"sweep.limits.{key}")
