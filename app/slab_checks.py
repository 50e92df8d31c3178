"""The largest movements and stresses of the slab and its joints, each against the user's limit."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from damwright.analyses import Outcome
from damwright.contacts import MOVEMENTS, contact_notices, contact_table
from damwright.fem.link_laws import Joint
from damwright.fem.slab import SlabFace, slab_face
from damwright.inputs.quantities import Array
from damwright.meshes.geometry import SLAB
from damwright.model import Model
from damwright.results import PEAKS, PERMANENT, Results

FILES = ("contacts.csv",)
Found = Iterator[tuple[str, str, str, Array, Array]]  # quantity, its limit's key, stage, values, places
Checks = dict[str, dict[str, Any]]
_PERIMETER = (
    "The perimeter joint's movements are understated, its settlement above all: the fill under the slab's edge is tied "
    "to the ground, and only small cells follow its strain there. Check them with --refine."
)


def slab_results(model: Model, outcome: Outcome) -> Results:
    """Under the earthquake's two stages, a value includes that of the last static stage."""
    tables = {"contacts": contact_table(model, outcome)} if len(model.structure.links) and outcome.states else {}
    checks = _checks(model, outcome, tables.get("contacts"))
    notices = [notice for table in tables.values() for notice in contact_notices(table)]
    notices += [_PERIMETER] * ("perimeter_joint_settlement" in checks)
    notices += _over_limits(model, checks, ("static", "shaking", "permanent"))
    # The motion that settles the dam most need not be the worst for its slab.
    for name, other in outcome.suite.items():
        if name != outcome.governing:
            found = _checks(model, other, contact_table(model, other) if tables else None)
            notices += _over_limits(model, found, ("shaking", "permanent"), f" under '{name}'")
    return Results({"notices": notices} | ({"slab": checks} if checks else {}), tables, {}, {})


def _checks(model: Model, outcome: Outcome, contacts: pd.DataFrame | None) -> Checks:
    checks: Checks = {}
    for quantity, key, stage, values, places in (
        *_of_slab(model, outcome),
        *(() if contacts is None else _of_links(model, contacts)),
    ):
        entry = checks.setdefault(quantity, {"unit": "kPa" if key in ("slab_compression", "slab_tension") else "m"})
        entry["limit"], value = getattr(model.tables.limits, key, None), max(float(values.max()), 0.0)
        condition = {PEAKS: "shaking", PERMANENT: "permanent"}.get(stage, "static")
        if value >= entry.get(condition, {"value": 0.0})["value"]:
            exceeded = entry["limit"] is not None and value > entry["limit"]
            entry[condition] = {
                "value": value,
                "at": places[values.argmax()].tolist(),
                "stage": stage,
                "exceeded": exceeded,
            }
    return checks


def _over_limits(model: Model, checks: Checks, conditions: tuple[str, ...], motion: str = "") -> Iterator[str]:
    for quantity, entry in checks.items():
        for found in (entry[each] for each in conditions if each in entry and entry[each]["exceeded"]):
            yield (
                f"OVER ITS LIMIT: {quantity.replace('_', ' ')} is {found['value']:.4g} {entry['unit']} against "
                f"{entry['limit']:g}, in '{found['stage']}'{motion} at {model.mesh.describe(np.array(found['at']))}."
            )


def _of_slab(model: Model, outcome: Outcome) -> Found:
    mesh = model.mesh
    moments: list[tuple[str, SlabFace, Array | None, Array, Array | float]] = []
    for stage, state in zip(model.tables.stages, outcome.states, strict=False):
        if (face := slab_face(mesh, state.active)) is not None:
            moments.append((stage.name, face, face.deflection(state.displacement), face.stresses(state.stress), 0.0))
    if moments and outcome.seismic is not None and outcome.seismic.converged:
        face, stresses = moments[-1][1], moments[-1][3]
        moments.append((PEAKS, face, None, stresses, outcome.seismic.peak_slab_stress))
        if (permanent := outcome.slab) is not None:
            moved = face.deflection(outcome.states[-1].displacement + permanent.displacement)
            moments.append((PERMANENT, face, moved, stresses + face.stresses(permanent.stress_change), 0.0))
    for name, face, deflection, stresses, swing in moments:
        if deflection is not None:
            nodes = np.unique(face.nodes)
            yield "slab_deflection", "slab_deflection", name, np.abs(deflection[nodes]), mesh.points[nodes]
        for kind, values in (("compression", swing + stresses), ("tension", swing - stresses)):
            for along, each in zip(("slope", "axis"), values, strict=True):
                yield f"slab_{kind}_along_{along}", f"slab_{kind}", name, each, mesh.centroids[face.cells]


def _of_links(model: Model, table: pd.DataFrame) -> Found:
    links, in_slab = model.structure.links, model.mesh.zone(SLAB)
    for index, (name, law) in enumerate(links.laws.items()):
        static = np.empty((0, 3))
        for stage, rows in table[table["link"] == name].groupby("stage", sort=False):
            moved, places = rows[MOVEMENTS].to_numpy(), rows[list(model.mesh.axes)].to_numpy()
            if stage == PEAKS:
                moved = np.column_stack([static[:, 0], np.abs(static[:, 1:])]) + moved
            elif stage == PERMANENT:
                moved = static + moved
            else:
                static = moved
            if isinstance(law, Joint):
                for part, values in zip(
                    MOVEMENTS[: model.mesh.dimension], (moved[:, 0], *np.abs(moved[:, 1:].T)), strict=False
                ):
                    yield f"{name}_joint_{part}", f"joint_{part}", str(stage), values, places
            else:
                key = "void" if in_slab[links.cells[links.index == index]].any() else "opening"
                if stage != PEAKS:  # held closed in the shaking, it would pass any limit
                    yield f"{name}_{key}", key, str(stage), moved[:, 0], places
                yield f"{name}_slip", "", str(stage), np.linalg.norm(moved[:, 1:], axis=1), places
