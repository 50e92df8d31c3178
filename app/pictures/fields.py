"""The fields that can be shown, and the moments of a run that have them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyvista as pv

from damwright.inputs.errors import InputError, suggest
from damwright.inputs.quantities import Array, Mask
from damwright.results import PEAKS, PERMANENT, Results


@dataclass(frozen=True)
class Field:
    label: str
    unit: str
    array: str
    component: int | None = None
    factor: float = 1.0
    colours: str = "viridis"
    signed: bool = False  # its colours diverge from zero
    of_fill: bool = False  # the slab is left out, since its values would swamp the scale
    of_water: bool = False  # cells that are mostly dry are left out

    @property
    def title(self) -> str:
        return f"{self.label}, {self.unit}" if self.unit else self.label

    def values(self, grid: pv.DataSet) -> Array:
        values = np.asarray(grid[self.array], dtype=float)
        return np.asarray(self.factor * (values if self.component is None else values[:, self.component]))

    def at_nodes(self, grid: pv.DataSet) -> bool:
        return self.array in grid.point_data

    def limits(self, values: Array) -> tuple[float, float]:
        known = values[np.isfinite(values)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
        if self.signed:
            low, high = -(high := max(-low, high)), high
        slack = 0.0 if high - low > 1e-9 * max(abs(high), 1e-3) else 0.05 * abs(high) or 1.0
        return low - slack, high + slack


def signed(label: str, unit: str, array: str, component: int | None = None, factor: float = 1.0) -> Field:
    return Field(label, unit, array, component, factor, "RdBu_r", signed=True)


FIELDS = {
    "settlement": Field("Settlement", "m", "settlement"),
    "displacement_x": signed("Movement downstream", "m", "displacement", 0),
    "displacement_y": signed("Movement to the left bank", "m", "displacement", 1),
    "s1": Field("Major principal stress", "kPa", "s1", colours="cividis", of_fill=True),
    "s3": Field("Minor principal stress", "kPa", "s3", colours="cividis", of_fill=True),
    "stress_level": Field("Stress level", "", "stress_level", colours="magma_r", of_fill=True),
    "total_head": Field("Total head", "m", "total_head", colours="GnBu", of_water=True),
    "pore_pressure": Field("Pore pressure", "kPa", "pore_pressure", colours="GnBu", of_water=True),
    "hydraulic_gradient": Field("Hydraulic gradient", "", "hydraulic_gradient", colours="BuPu", of_water=True),
    "saturation": Field("Share under water", "", "saturation", colours="GnBu"),
    **{
        f"acceleration_{axis}": Field(f"Peak acceleration {axis}", "g", "peak_acceleration", index, colours="magma_r")
        for index, axis in enumerate("xyz")
    },
    "peak_shear_strain": Field("Peak shear strain", "%", "peak_shear_strain", factor=100, colours="magma_r"),
    "modulus_ratio": Field("G/Gmax", "", "modulus_ratio", colours="magma", of_fill=True),
    "damping": Field("Damping", "%", "damping", factor=100, colours="magma_r", of_fill=True),
    "residual_volumetric_strain": Field(
        "Residual contraction", "%", "residual_volumetric_strain", factor=100, colours="magma_r", of_fill=True
    ),
    "residual_shear_strain": Field(
        "Residual shear strain", "%", "residual_shear_strain", factor=100, colours="magma_r", of_fill=True
    ),
}


def moments(results: Results) -> dict[str, pv.UnstructuredGrid]:
    """The finished stages, then the earthquake's peaks if they converged, then its permanent deformation."""
    stages = results.summary.get("static", {}).get("stages", {})
    later = {PEAKS: "seismic", PERMANENT: "permanent"}
    return {name: results.stage(name) for name in stages} | {
        name: results.grids[grid] for name, grid in later.items() if grid in results.grids
    }


def fields_of(results: Results, grid: pv.DataSet) -> dict[str, Field]:
    flat = results.summary["mesh"]["axes"] == "xz"
    return {
        name: replace(each, label=each.label.replace("principal", "effective"))
        if "pervious" in grid.cell_data
        else each
        for name, each in FIELDS.items()
        if each.array in grid.array_names
        and not (flat and each.component == 1)
        and shown_cells(results, grid, each).any()
    }


def choose(results: Results, field: str | None, stage: str | None) -> tuple[str, str]:
    """A field and a moment that has it: by default the first field of the last moment."""
    grids: Mapping[str, pv.DataSet] = moments(results)
    if not grids:
        raise InputError("these results have no finished stage of a dam to show", "See their report.html.")
    if stage is not None and stage not in grids:
        raise InputError(f"no finished stage is named '{stage}'", suggest(stage, grids))
    offered = {name: fields_of(results, grids[name]) for name in ([stage] if stage else reversed(list(grids)))}
    for moment, fields in offered.items():
        if field is None or field in fields:
            return field or next(iter(fields)), moment
    known = [name for fields in offered.values() for name in fields]
    raise InputError(f"there is no field '{field}'{f' in {stage!r}' if stage else ''}", suggest(str(field), known))


def shown_cells(results: Results, grid: pv.DataSet, field: Field) -> Mask:
    if field.of_water:
        return np.asarray(grid["saturation"]) >= 0.5
    zones = list(results.summary["mesh"]["zones"])
    fill = np.asarray(grid["zone"]) != (zones.index("slab") if "slab" in zones and field.of_fill else -1)
    return np.asarray(fill | ~fill.any())
