"""A run's fields, as PyVista grids. A 2D model lies in the plane y = 0, and its vectors get a y of 0."""

import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any

import numpy as np
import pyvista as pv
from numpy.typing import NDArray

from damwright.analyses import Outcome
from damwright.fem import tensors
from damwright.fem.seismic import SeismicResult
from damwright.fem.slab import SlabFace, slab_face
from damwright.fem.static import State, filmed
from damwright.inputs.quantities import GRAVITY, WATER_DENSITY, Indices, Mask
from damwright.meshes.mesh import Mesh
from damwright.model import Model

Arrays = Mapping[str, NDArray[Any]]
_VTK_NAMES = {
    "triangle6": "QUADRATIC_TRIANGLE",
    "quad8": "QUADRATIC_QUAD",
    "quad9": "BIQUADRATIC_QUAD",
    "tetra10": "QUADRATIC_TETRA",
}


def stage_grids(model: Model) -> dict[str, str]:
    """The name of each stage's grid, made safe for any file system."""
    return {
        stage.name: f"static-{number:02}-{re.sub(r'[^A-Za-z0-9_]+', '-', stage.name)[:40]}".strip("-")
        for number, stage in enumerate(model.tables.stages, start=1)
    }


def mark(result: SeismicResult) -> str:
    """The end of the names of a seismic result's files."""
    return "" if result.converged else "-unconverged"


def grids(model: Model, outcome: Outcome) -> dict[str, pv.UnstructuredGrid]:
    found = {"model": _model_grid(model, outcome.states)}
    pools = {step.stage: step.pool for step in model.steps}
    for (stage, name), state in zip(stage_grids(model).items(), outcome.states, strict=False):
        found[name] = _static_grid(model, state, pools[stage])
    if outcome.states and (face := slab_face(model.mesh, outcome.states[-1].active)) is not None:
        found["slab"] = _slab_grid(model.mesh, face, outcome)
    if (seismic := outcome.seismic) is not None:
        modes = {f"mode_{number}": shape for number, shape in enumerate(seismic.mode_shapes, start=1)}
        found["seismic" + mark(seismic)] = cell_grid(
            model,
            outcome.states[-1].active,
            {"peak_acceleration": seismic.peak_acceleration, **modes},
            {
                "peak_shear_strain": seismic.peak_strain,
                "shear_modulus": seismic.moduli[1],
                "modulus_ratio": seismic.modulus_ratio,
                "damping": seismic.damping,
                "beyond_curves": seismic.beyond_curves,
            },
        )
        if seismic.converged:
            found["shaking"] = _shaking_grid(model, outcome.states[-1].active, seismic)
    if (permanent := outcome.permanent) is not None:
        found["permanent"] = cell_grid(
            model,
            outcome.states[-1].active,
            {"displacement": permanent.displacement, "settlement": -permanent.displacement[:, -1]},
            {
                "residual_volumetric_strain": permanent.volumetric_strain,
                "residual_shear_strain": permanent.shear_strain,
                "stress_change": permanent.stress_change,
            },
        )
    return found


def suite_grid(model: Model, outcome: Outcome) -> pv.UnstructuredGrid:
    """The mean and the envelope at each node and in each cell."""
    shaken = [each.seismic for each in outcome.suite.values() if each.seismic]
    nodal = {"peak_acceleration": [each.peak_acceleration for each in shaken]}
    if moved := [each.permanent.displacement for each in outcome.suite.values() if each.permanent]:
        nodal["settlement"] = [-each[:, -1] for each in moved]
    at_nodes, in_cells = (
        {
            f"{kind}_{name}": of(values, axis=0)
            for name, values in fields.items()
            for kind, of in (("mean", np.mean), ("envelope", np.max))
        }
        for fields in (nodal, {"peak_shear_strain": [each.peak_strain for each in shaken]})
    )
    return cell_grid(model, outcome.states[-1].active, at_nodes, in_cells)


def _model_grid(model: Model, states: list[State]) -> pv.UnstructuredGrid:
    """What was built and held, with the frames of its construction."""
    mesh = model.mesh
    frames: dict[str, NDArray[Any]] = {}
    lifts = np.cumsum([(step.placing.any() and step.weight == 1) for step in model.steps])
    lift, step = np.zeros((2, mesh.cell_count), dtype=np.intp)
    for number, each in reversed(list(enumerate(model.steps))):
        lift[each.active], step[each.active] = lifts[number] + (each.weight < 1), number + 1
    stages = groupby(range(len(model.steps)), key=lambda number: model.steps[number].stage)
    for (_, group), state in zip(stages, states, strict=False):
        numbers = np.array(list(group)) + 1
        frames |= {
            f"settlement_{n}": values for n, values in zip(numbers[filmed(len(numbers))], state.history, strict=True)
        }
    wetted = np.isin(np.arange(len(mesh.points)), mesh.faces.nodes[model.structure.wetted])
    wetted &= any(step.reservoir is not None for step in model.steps)
    at_nodes = {"held": model.structure.supports.held, "wetted": wetted, **frames}
    return cell_grid(model, model.steps[-1].active, at_nodes, {"lift": lift, "step": step})


def _static_grid(model: Model, state: State, pool: float | None) -> pv.UnstructuredGrid:
    at_nodes: Arrays = {}
    in_cells: dict[str, NDArray[Any]] = {"pervious": model.materials.pervious} if model.materials.pervious.any() else {}
    if in_cells and pool is not None:
        head = model.mesh.points[:, -1] + state.pore_pressure / (WATER_DENSITY * GRAVITY)
        at_nodes = {"pore_pressure": state.pore_pressure.clip(min=0), "total_head": head.clip(max=pool)}
        in_cells |= {"saturation": state.saturation, "hydraulic_gradient": np.linalg.norm(state.gradient, axis=1)}
    return cell_grid(
        model,
        state.active,
        {"displacement": state.displacement, "settlement": -state.displacement[:, -1], **at_nodes},
        {
            **in_cells,
            "stress": state.stress,
            **dict(zip(("s1", "s2", "s3"), tensors.principal(state.stress), strict=True)),
            "stress_level": model.materials.stress_level(state.stress),
            "yielded": state.yielded,
        },
    )


def _slab_grid(mesh: Mesh, face: SlabFace, outcome: Outcome) -> pv.UnstructuredGrid:
    state, distances = outcome.states[-1], _spatial(mesh, mesh.points) @ face.directions.T
    at_nodes = {
        "up_slope": distances[:, 0] - distances[face.nodes, 0].min(),
        "deflection": face.deflection(state.displacement),
    }
    in_cells = dict(zip(("slope_stress", "axial_stress"), face.stresses(state.stress), strict=True))
    static, later = face.stresses(state.stress), {}
    if (seismic := outcome.seismic) is not None and seismic.converged:
        later = {"highest": static + seismic.peak_slab_stress, "lowest": static - seismic.peak_slab_stress}
    if (permanent := outcome.slab) is not None:
        at_nodes["permanent_deflection"] = face.deflection(permanent.displacement)
        later["permanent"] = static + face.stresses(permanent.stress_change)
    for when, stresses in later.items():
        in_cells |= {f"slope_stress_{when}": stresses[0], f"axial_stress_{when}": stresses[1]}
    return _of_faces(mesh, face.nodes, at_nodes, in_cells)


def _shaking_grid(model: Model, active: Mask, seismic: SeismicResult) -> pv.UnstructuredGrid:
    mesh = model.mesh
    grid = (
        cell_grid(model, active, {}, {})
        if mesh.dimension == 2
        else _of_faces(mesh, mesh.faces.nodes[mesh.outer_faces(active)], {}, {})
    )
    for time, frame in zip(seismic.frame_times, seismic.frames, strict=True):
        grid.point_data[f"displacement_{time:.5f}"] = _spatial(mesh, frame)
    return grid


def cell_grid(model: Model, active: Mask, at_nodes: Arrays, in_cells: Arrays) -> pv.UnstructuredGrid:
    """The cells in place."""
    mesh = model.mesh
    zone = np.zeros(mesh.cell_count, dtype=np.intp)
    for index, cells in reversed(list(enumerate(mesh.zones.values()))):
        zone[cells] = index
    blocks = {kind: cells[active[numbers]] for kind, cells, numbers in mesh.each_block()}
    named = {**in_cells, "material": model.materials.index, "zone": zone}
    return _assembled(mesh, blocks, at_nodes, {name: values[active] for name, values in named.items()})


def _of_faces(mesh: Mesh, faces: Indices, at_nodes: Arrays, in_cells: Arrays) -> pv.UnstructuredGrid:
    return _assembled(mesh, {"quad" if mesh.dimension == 3 else "line": faces}, at_nodes, in_cells)


def _assembled(mesh: Mesh, blocks: Mapping[str, Indices], at_nodes: Arrays, in_cells: Arrays) -> pv.UnstructuredGrid:
    """`at_nodes` has every node of the mesh, and `in_cells` just these cells."""
    used = np.unique(np.concatenate([cells.ravel() for cells in blocks.values()]))
    connectivity = [
        np.insert(np.searchsorted(used, cells), 0, cells.shape[1], axis=1).ravel() for cells in blocks.values()
    ]
    types = [
        np.full(len(cells), pv.CellType[_VTK_NAMES.get(kind, kind.upper())], dtype=np.uint8)
        for kind, cells in blocks.items()
    ]
    grid = pv.UnstructuredGrid(np.concatenate(connectivity), np.concatenate(types), _spatial(mesh, mesh.points[used]))
    for data, arrays in (
        (grid.point_data, {name: _spatial(mesh, values[used]) for name, values in at_nodes.items()}),
        (grid.cell_data, in_cells),
    ):
        for name, values in arrays.items():
            data[name] = values.astype(np.uint8 if values.dtype == bool else values.dtype)
    return grid


def _spatial(mesh: Mesh, values: NDArray[Any]) -> NDArray[Any]:
    return np.insert(values, 1, 0, axis=1) if mesh.dimension == 2 and values.ndim == 2 else values
