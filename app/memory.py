"""The memory that a run will need. Estimates are on the low side, since a run is refused by them."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from damwright.fem.threads import cores
from damwright.inputs.machine import memory, require_memory
from damwright.inverse.settings import BatchSettings
from damwright.meshes.mesh import BYTES_PER_ENTRY, Mesh
from damwright.schema import Tables

Settings = TypeVar("Settings", bound=BatchSettings)
_PROGRAM = 2.5e8  # bytes, as are the rest
_SHAKEN = 1.5  # times the static matrices
_STAGE, _MOTION = 1500, 1000  # for each cell
_STEP, _CHANNEL = 3000, 50  # for each time step


def needed(mesh: Mesh, tables: Tables, time_steps: Sequence[float] = (0,), gauges: int = 0) -> float:
    motions = len(tables.earthquake.suite or [""]) if tables.earthquake else 0
    entries = sum(len(cells) * (cells.shape[1] * mesh.dimension) ** 2 for cells in mesh.blocks.values())
    matrices = BYTES_PER_ENTRY * entries * (_SHAKEN if motions else 1)
    results = mesh.cell_count * (_STAGE * len(tables.stages) + _MOTION * motions)
    histories = _STEP * max(time_steps) + _CHANNEL * gauges * mesh.dimension * sum(time_steps)
    return _PROGRAM + matrices + 6 * _factor_entries(mesh) + results + histories


def check_mesh(mesh: Mesh, tables: Tables) -> None:
    what = f"{mesh.cell_count:,} cells in {len(tables.stages)} stages"
    place = "mesh.file" if tables.mesh else "dam.cell_size"
    require_memory(needed(mesh, tables), what, "Use larger cells or fewer stages.", place)


def check_histories(mesh: Mesh, tables: Tables, time_steps: Sequence[float], gauges: int) -> None:
    """`time_steps` are those of each motion."""
    what, fix = f"{sum(time_steps):,.0f} time steps at {gauges} gauges", "Shorten the record, or use fewer gauges."
    require_memory(needed(mesh, tables, time_steps, gauges), what, fix, "earthquake")


def side_by_side(mesh: Mesh, tables: Tables) -> int:
    """A worker for each core, or as many as fit beside the run itself with a third to spare."""
    return min(max(int(memory() / (1.5 * needed(mesh, tables))) - 1, 1), cores())


def with_workers(settings: Settings, mesh: Mesh, tables: Tables) -> Settings:
    """With the number of workers filled in."""
    return settings.model_copy(update={"workers": settings.workers or side_by_side(mesh, tables)})


def _factor_entries(mesh: Mesh) -> float:
    """Nested dissection fills in about seven times the square of the narrowest cut through the middle."""
    middle, cut = np.median(mesh.points, axis=0), np.zeros(mesh.dimension)
    for cells in mesh.blocks.values():
        beyond = mesh.points[cells] > middle
        crossing = np.asarray(beyond.any(axis=1) & ~beyond.all(axis=1))
        cut += [len(np.unique(cells[beyond[..., axis] & crossing[:, axis, None]])) for axis in range(mesh.dimension)]
    narrowest = mesh.dimension * cut.min(where=cut > 0, initial=len(mesh.points))
    return max(7.0 * narrowest**2, 40.0 * mesh.points.size)
