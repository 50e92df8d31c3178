"""What a dam case predicts for monitored instruments, to be shown beside their readings."""

from collections.abc import Collection

import pandas as pd

from damwright.analyses import Progress, analyse
from damwright.case import load
from damwright.histories import histories
from damwright.inputs.errors import InputError, suggest
from damwright.inputs.files import existing
from damwright.inputs.units import LENGTHS
from damwright.model import Model, build
from damwright.monitoring.settings import DamCase
from damwright.results import Results
from damwright.store import Store

TABLE = "finite-element"


def dam_model(spec: DamCase, targets: Collection[str]) -> Model:
    """The static part of the case that is named. Raises `InputError`."""
    case = load(existing(spec.file, "monitoring.dam.file"))
    if not any(material.creep for material in case.tables.materials.values()):
        fix = "Name a dam case with a `creep` law and dated stages."
        raise InputError("this case gives no history by date", fix, place="monitoring.dam.file")
    model = build(case.changed({"earthquake": False}) if case.tables.earthquake else case)
    gauges = [gauge.name for gauge in model.gauges]
    for target, at in spec.targets.items():
        place = f"monitoring.dam.targets.{target}"
        if target not in targets:
            raise InputError(f"no target is named '{target}'", suggest(target, targets), place=place)
        if at.gauge not in gauges:
            raise InputError(f"the dam case has no gauge '{at.gauge}'", suggest(at.gauge, gauges), place=place)
        if at.axis not in model.mesh.axes:
            raise InputError("a 2D model has no y", "Its components are x and z.", place=place)
    return model


def prediction(spec: DamCase, model: Model, store: Store, progress: Progress) -> Results:
    outcome = analyse(model, store, progress)
    if outcome.failure is not None:
        failure = f"monitoring.dam: {outcome.failure}"
        return Results({"status": "unconverged", "failure": failure, "notices": []}, {}, {}, {})
    read, rows = histories(model, outcome.states), []
    for target, at in spec.targets.items():
        history, axis = read[at.gauge], model.mesh.axes.index(at.axis)
        scale = (-1 if at.component == "settlement" else 1) / LENGTHS[spec.units]
        rows += [(date, target, at.offset + scale * history.on(date)[axis]) for date in history.dates]
    table = pd.DataFrame(rows, columns=["time", "target", "predicted"]).astype({"time": "datetime64[s]"})
    return Results({"notices": [f"In the dam case: {notice}" for notice in model.notices]}, {TABLE: table}, {}, {})
