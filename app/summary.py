"""The content of `summary.json`."""

from importlib.metadata import version
from typing import Any

import numpy as np

from damwright.analyses import Outcome
from damwright.case import Case
from damwright.fem import tensors
from damwright.fem.earthquake import CYCLES
from damwright.fem.seismic import PASS_COLUMNS, SeismicResult
from damwright.fem.static import State
from damwright.inputs.quantities import ATMOSPHERE, GRAVITY, WATER_DENSITY, Array
from damwright.meshes.mesh import Mesh
from damwright.model import Model
from damwright.results import FORMAT
from damwright.sources import hashes

Summary = dict[str, Any]
LARGE_STRAIN = 0.01  # beyond about this peak shear strain an equivalent-linear analysis is not to be trusted


def opening(case: Case) -> Summary:
    """What every summary starts with."""
    about = {"format": FORMAT, "version": version("damwright"), "title": case.tables.title}
    return about | {"status": "complete", "failure": None, "notices": [], "inputs": hashes(case)}


def summarise(model: Model, outcome: Outcome) -> Summary:
    mesh = model.mesh
    summary: Summary = {
        "status": "complete" if outcome.failure is None else "unconverged",
        "failure": outcome.failure,
        "notices": [*model.notices, *seismic_notices(model, outcome)],
        "mesh": {
            "axes": mesh.axes,
            "cells": mesh.cell_count,
            "nodes": len(mesh.points),
            "volume": float(mesh.volumes.sum()),
            "zones": {name: len(cells) for name, cells in mesh.zones.items()},
        },
        "gauges": {gauge.name: gauge.spec.at for gauge in model.gauges},
        "static": _static(model, outcome.states),
    }
    if model.motions and summary["static"]["converged"]:
        summary |= earthquake_figures(model, outcome)
    summary["constants"] = {"gravity": GRAVITY, "atmosphere": ATMOSPHERE, "water_density": WATER_DENSITY}
    return summary


def earthquake_figures(model: Model, outcome: Outcome) -> Summary:
    found = {"dynamic": {"converged": False} if outcome.seismic is None else _dynamic(model, outcome.seismic)}
    if outcome.permanent is not None:
        found["permanent"] = {
            "cycles": model.cycles,
            **_movement(model.mesh, outcome.permanent.displacement, outcome.states[-1]),
        }
    return found


def _largest(name: str, values: Array, places: Array) -> Summary:
    index = int(values.argmax())
    return {name: float(values[index]) + 0.0, f"{name}_at": places[index].tolist()}


def _movement(mesh: Mesh, displacement: Array, state: State) -> Summary:
    present = mesh.nodes_of(state.active)
    moved, points = displacement[present], mesh.points[present]
    return {
        **_largest("max_settlement", -moved[:, -1], points),
        **_largest("max_downstream", moved[:, 0], points),
        **_largest("max_upstream", -moved[:, 0], points),
    }


def _static(model: Model, states: list[State]) -> Summary:
    mesh, stages, pools = model.mesh, {}, {step.stage: step.reservoir for step in model.steps}
    for stage, state in zip(model.tables.stages, states, strict=False):
        stress, places = state.stress[state.active], mesh.centroids[state.active]
        major, _, minor = tensors.principal(stress)
        stages[stage.name] = {
            **_movement(mesh, state.displacement, state),
            **_largest("max_compression", major, places),
            **_largest("max_tension", -minor, places),
            **_largest("max_stress_level", model.materials.stress_level(state.stress)[state.active], places),
            "reservoir": pools[stage.name],
            "yielded_cells": int(state.yielded.sum()),
            "weight": float(GRAVITY * (model.materials.wet_density(state.saturation) * mesh.volumes) @ state.active),
            "base_reaction": float(state.reaction[-1]),
            "load": state.load.tolist(),
            "reaction": state.reaction.tolist(),
        }
    summary: Summary = {"converged": len(states) == len(model.tables.stages)}
    filled = [step.stage for step in model.steps if step.placing.any()][-1]
    if filled in stages:
        keys = "max_settlement", "max_settlement_at", "weight", "base_reaction"
        summary |= {"end_of_filling": filled, **{key: stages[filled][key] for key in keys}}
    return summary | {"stages": stages}


def _dynamic(model: Model, result: SeismicResult) -> Summary:
    mesh, last = model.mesh, dict(zip(PASS_COLUMNS, result.passes[-1].tolist(), strict=True))

    def by_axis(values: Array) -> dict[str, float]:
        return dict(zip(mesh.axes, values.tolist(), strict=True))

    peaks = np.abs(result.gauge_acceleration).max(axis=0)
    summary = {
        "converged": result.converged,
        "passes": len(result.passes),
        "change": last["change"],
        "initial_frequencies": result.initial_frequencies.tolist(),
        "final_frequencies": result.final_frequencies.tolist(),
        "damping_frequencies": [last["damping_frequency_1"], last["damping_frequency_2"]],
        "time_step": result.time_step,
        "time_steps": len(result.ground) - 1,
        "added_mass": by_axis(result.added_mass),
        "synthetic": [axis for axis, spec in model.tables.earthquake.motions.items() if spec.synthetic]
        if model.tables.earthquake
        else [],
        "ground_acceleration": by_axis(np.abs(result.ground).max(axis=0)),
        "peak_acceleration": {gauge.name: by_axis(peak) for gauge, peak in zip(model.gauges, peaks, strict=True)},
        **_largest("max_shear_strain", result.peak_strain, mesh.centroids),
    }
    for axis, values in zip(mesh.axes, result.peak_acceleration.T, strict=True):
        summary |= _largest(f"max_acceleration_{axis}", values, mesh.points)
    return summary


def seismic_notices(model: Model, outcome: Outcome) -> list[str]:
    earthquake, result, notices = model.tables.earthquake, outcome.seismic, []
    if earthquake is None or result is None:
        return []
    for cells, what in (
        (result.beyond_curves, "are on the floor of G/Gmax or past the end of their curves"),
        (
            result.peak_strain > LARGE_STRAIN,
            f"strain over {LARGE_STRAIN:.0%}, too far for an equivalent-linear analysis",
        ),
    ):
        if cells.any():
            worst = model.mesh.describe_cell(int((result.peak_strain * cells).argmax()))
            notices.append(f"{cells.sum()} cells {what}; the worst is at {worst}.")
    for axis, motion in model.motions.items():
        if (peak := np.abs(result.ground[:, model.mesh.axes.index(axis)]).max()) < 0.97 * motion.peak:
            notices.append(f"The time step cuts the peak of motion {axis} from {motion.peak:.3g} to {peak:.3g} g.")
    by_magnitude = model.cycles and earthquake.cycles is None and earthquake.magnitude
    if by_magnitude and not min(CYCLES) <= by_magnitude <= max(CYCLES):
        notices.append(f"The magnitude is outside the table of cycles; {model.cycles:.3g} cycles is an extrapolation.")
    return notices
