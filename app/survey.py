"""A back-analysis's inputs, checked against the model before anything is solved."""

import datetime
import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from damwright.case import Case
from damwright.fem.stages import EARTHQUAKE
from damwright.held import Held, held_numbers
from damwright.histories import first_day
from damwright.inputs.errors import InputError, suggest
from damwright.inputs.files import existing
from damwright.inputs.observations import Observation, read_observations
from damwright.inverse.problem import MAX_READINGS
from damwright.model import Model, build
from damwright.parameters import Parameter, find_parameters, only_seismic, with_values

_LARGEST = 0.1  # of the model's height: no reading is this large


@dataclass(frozen=True, eq=False)
class Survey:
    parameters: list[Parameter]
    observations: list[Observation]  # each with its error, and named as the model names things
    model_error: Collection[str]  # the kinds that the intervals allow for
    held: list[Held]
    notices: list[str]


def check_survey(case: Case, model: Model) -> Survey | None:
    table = case.tables.back_analysis
    if table is None:
        return None
    with case.blamed():
        parameters = find_parameters(case)
        path = existing(table.observations, "back_analysis.observations")
        rows, blank = read_observations(path)
        if len(rows) > MAX_READINGS:
            raise InputError(f"there are more than {MAX_READINGS} readings", "Keep fewer.", file=path)
        observations = [_matched(row, model, table.error, path) for row in rows]
        _check_together(observations, path)
        _check_bounds(case, model, parameters)
        idle = [each.name for each in parameters if all(map(only_seismic, each.keys))]
        shaken = any(row.stage == EARTHQUAKE for row in observations)
        if idle and not shaken:
            cause = f"no reading is of the stage 'earthquake', and '{idle[0]}' changes no other"
            raise InputError(cause, "Add such readings, or remove that parameter.", file=path)
        kinds = table.model_error
        if kinds is None:  # readings that are free of noise were computed, by this very model
            kinds = ["mesh", "held"] if observations[0].error else []
        held = held_numbers(case, model, parameters, shaken) if "held" in kinds else []
    lines = ", ".join(map(str, blank[:10]))
    notices = [f"{len(blank)} rows of {path.name} have no value and were left out: line {lines}."] if blank else []
    return Survey(parameters, observations, kinds, held, notices)


def _matched(row: Observation, model: Model, error: float | None, path: Path) -> Observation:
    def refuse(cause: str, fix: str) -> InputError:
        return InputError(cause, fix, file=path, place=f"line {row.line}")

    def known(name: str, names: Collection[str], kind: str) -> str:
        alike = [name] if name in names else [other for other in names if other.casefold() == name.casefold()]
        if len(alike) != 1:
            raise refuse(f"the case has no {kind} '{name}'", suggest(name, names))
        return alike[0]

    gauges, stages = {gauge.name: gauge for gauge in model.gauges}, [stage.name for stage in model.tables.stages]
    gauge = gauges[known(row.gauge, gauges, "gauge")]
    if row.date is not None:
        if not model.materials.creep_laws:
            raise refuse("readings by date need a `creep` law", "Add one, or name stages in a column `stage`.")
        ends = {stage.name: stage.date for stage in model.tables.stages if stage.date}
        if row.date < (since := datetime.date.fromordinal(math.ceil(first_day(model, gauge)))):
            raise refuse(f"'{gauge.name}' is first read on {since}", "Check the date, or remove the row.")
        if row.date > max(ends.values()):
            raise refuse(f"the last stage ends on {max(ends.values())}", "Add a stage with a name and a later date.")
        on_the_day = [name for name, end in ends.items() if end == row.date]
        row = replace(row, stage=on_the_day[-1] if on_the_day else next(n for n, end in ends.items() if end > row.date))
    stage = known(row.stage, stages + [EARTHQUAKE] * (model.cycles is not None), "stage")
    first = gauge.spec.installed or next(step.stage for step in model.steps if step.active[gauge.location.cell])
    if stage != EARTHQUAKE and stages.index(stage) < stages.index(first):
        raise refuse(f"'{gauge.name}' is not installed until '{first}'", "Check the stage, or remove the row.")
    if row.component not in model.mesh.axes:
        raise refuse("a 2D model has no y", "Its components are x and z.")
    if row.error is None and error is None:
        raise refuse("the reading has no error", "Set back_analysis.error in m, or add a column `error`.")
    row = replace(row, gauge=gauge.name, stage=stage, error=error if row.error is None else row.error)
    if max(abs(row.value), row.error or 0) > _LARGEST * np.ptp(model.mesh.points[:, -1]):
        raise refuse(
            "the value or its error is over a tenth of the model's height", "Give metres, or head it 'value (mm)'."
        )
    return row


def _check_together(observations: list[Observation], path: Path) -> None:
    lines: dict[tuple[object, ...], int] = {}
    for row in observations:
        if (first := lines.setdefault((row.gauge, row.stage, row.date, row.component), row.line)) != row.line:
            raise InputError(f"line {first} has the same reading", "Keep one.", file=path, place=f"line {row.line}")
        if bool(row.error) != bool(observations[0].error):
            cause = f"of this reading and that on line {observations[0].line}, one has an error of 0"
            raise InputError(cause, "Give every reading an error above 0.", file=path, place=f"line {row.line}")


def _check_bounds(case: Case, model: Model, parameters: list[Parameter]) -> None:
    for parameter in parameters:
        for bound in parameter.bounds:
            try:
                build(with_values(case, [parameter], [bound]), like=model)
            except InputError as error:
                place = f"back_analysis.parameters.{parameter.name}"
                raise InputError(f"at the bound {bound:g}, {error.cause}", error.fix, place=place) from error
