"""The `[materials]` tables, and the cells that each one covers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from damwright.fem.creep import CreepLaw
from damwright.fem.dynamic_laws import DynamicLaw
from damwright.fem.residual_laws import ResidualLaw
from damwright.fem.static_laws import StaticLaw
from damwright.fem.wetting import WettingLaw
from damwright.inputs.errors import InputError
from damwright.inputs.quantities import WATER_DENSITY, Array, Indices, Mask
from damwright.inputs.schema import Spec
from damwright.meshes.mesh import Mesh

Density = Annotated[float, Field(ge=0, le=10, description="Density is in t/m3: 2160 kg/m3 is 2.16.")]
Conductivity = Annotated[float, Field(ge=1e-12, le=10, description="It is in m/s: 1e-5 cm/s is 1e-7.")]


class Permeability(Spec):
    horizontal: Conductivity
    vertical: Conductivity


Permeable = Annotated[
    Annotated[Conductivity, Tag("number")] | Annotated[Permeability, Tag("table")],
    Discriminator(lambda value: "table" if isinstance(value, dict | Permeability) else "number"),
]


class Material(Spec):
    zones: Annotated[list[str], Field(min_length=1)] | None = None  # glob patterns; default: its own name
    density: Density
    saturated_density: Density | None = None
    permeability: Permeable | None = None  # without one it is impervious, and its stress is total
    static: StaticLaw
    dynamic: DynamicLaw | None = None
    residual: ResidualLaw | None = None
    creep: CreepLaw | None = None
    wetting: WettingLaw | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.permeability is None:
            if self.wetting is not None or self.saturated_density is not None:
                raise ValueError("no water enters a material without a `permeability`. Give one in m/s.")
        elif self.saturated_density is None:
            raise ValueError("a pervious material needs its `saturated_density`. Give it in t/m3.")
        elif not max(self.density, WATER_DENSITY) <= self.saturated_density < self.density + WATER_DENSITY:
            raise ValueError(
                "saturated_density must be over that of water, and between density and 1 t/m3 more. "
                "Give the whole density, not the buoyant one."
            )
        return self


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    material: Material
    cells: Indices


@dataclass(frozen=True, eq=False)
class Materials:
    """One material for every cell. The methods apply each static law to its own rows of (cells, 6) stress."""

    parts: list[Part]
    index: Indices  # of each cell's part

    @property
    def density(self) -> Array:
        return np.array([part.material.density for part in self.parts])[self.index]

    @property
    def permeability(self) -> Array:
        """Horizontal and vertical (2, cells) [m/s]; 0 in impervious cells."""
        given = [part.material.permeability for part in self.parts]
        pairs = [(k.horizontal, k.vertical) if isinstance(k, Permeability) else (k or 0.0,) * 2 for k in given]
        return np.asarray(np.array(pairs)[self.index].T)

    @property
    def pervious(self) -> Mask:
        return np.asarray(self.permeability[1] > 0)

    def wet_density(self, saturation: Array) -> Array:
        """Of cells with these shares under water."""
        full = np.array([part.material.saturated_density or part.material.density for part in self.parts])[self.index]
        return np.asarray(self.density + saturation * (full - self.density))

    def collapse(self, stress: Array, flooded: Array) -> Array:
        """The volumetric and shear strain (2, cells) when these shares of the cells first go under water."""
        strains = np.zeros((2, len(flooded)))
        for part in self.parts:
            if (law := part.material.wetting) is not None:
                own = stress[part.cells]
                strains[:, part.cells] = law.strains(own, part.material.static.stress_level(own))
        return strains * flooded

    @property
    def creep_laws(self) -> dict[str, CreepLaw]:
        return {part.name: part.material.creep for part in self.parts if part.material.creep is not None}

    def creep(self, stress: Array, so_far: Array, days: float) -> Array:
        """The volumetric and shear strain (2, cells) that these days add."""
        growth = np.zeros_like(so_far)
        for part in self.parts:
            if days and (law := part.material.creep) is not None:
                own = stress[part.cells]
                level = part.material.static.stress_level(own)
                growth[:, part.cells] = law.growth(own, level, so_far[:, part.cells], days)
        return growth

    def moduli(self, stress: Array, past_loading: Array) -> Array:
        moduli = np.empty((2, len(stress)))
        for part in self.parts:
            moduli[:, part.cells] = part.material.static.moduli(stress[part.cells], past_loading[part.cells])
        return moduli

    def stress_level(self, stress: Array) -> Array:
        return self._join([part.material.static.stress_level(stress[part.cells]) for part in self.parts])

    def loading(self, stress: Array) -> Array:
        return self._join([part.material.static.loading(stress[part.cells]) for part in self.parts])

    def admissible(self, stress: Array) -> Array:
        return self._join([part.material.static.admissible(stress[part.cells]) for part in self.parts])

    def _join(self, values: list[Array]) -> Array:
        joined = np.empty((len(self.index), *values[0].shape[1:]))
        for part, value in zip(self.parts, values, strict=True):
            joined[part.cells] = value
        return joined


def assign(mesh: Mesh, materials: Mapping[str, Material]) -> Materials:
    parts: list[Part] = []
    index = np.full(mesh.cell_count, -1)
    for name, material in materials.items():
        place = f"materials.{name}.zones" if material.zones else f"materials.{name}"
        cells = np.flatnonzero(mesh.cells_in(material.zones or [name], place))
        if (taken := cells[index[cells] >= 0]).size:
            cause = f"material '{parts[index[taken[0]]].name}' also covers {mesh.describe_cell(taken[0])}"
            raise InputError(cause, "List each zone under one material.", place=place)
        index[cells] = len(parts)
        parts.append(Part(name, material, cells))
    if bare := [name for name, cells in mesh.zones.items() if (index[cells] < 0).any()]:
        fix = f"Add [materials.{bare[0]}], or list the zone under a material's `zones`."
        raise InputError(f"no material covers the zone {', '.join(map(repr, bare))}", fix, place="materials")
    return Materials(parts, index)
