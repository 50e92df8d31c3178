"""The strain-compatible modulus and damping of every cell in place."""

import numpy as np

from damwright.fem import tensors
from damwright.fem.dynamic_laws import Confinement, CurveTable, DynamicLaw, LinearDynamic
from damwright.fem.earthquake import SeismicSettings
from damwright.fem.materials import Materials
from damwright.fem.static import State
from damwright.inputs.quantities import Array, Indices, Mask


class Softening:
    def __init__(self, materials: Materials, state: State, settings: SeismicSettings) -> None:
        self._settings = settings
        self._laws: list[tuple[DynamicLaw, Indices, Confinement]] = []
        self.max_moduli = np.zeros((2, len(state.active)))  # bulk and shear, at small strain
        self.nonlinear = np.zeros_like(state.active)
        for part in materials.parts:
            law, static, cells = (part.material.dynamic, part.material.static, part.cells[state.active[part.cells]])
            if law is None:
                continue
            confinement = Confinement.under(state.stress[cells], static)
            shear = law.max_modulus(confinement)
            self.max_moduli[:, cells] = tensors.bulk_modulus(shear, law.poisson), shear
            self.nonlinear[cells] = not isinstance(law, LinearDynamic)
            self._laws.append((law, cells, confinement))

    def properties(self, peak_strain: Array) -> Array:
        """G/Gmax and damping, shape (2, cells). The floors apply to the curves, not to linear materials."""
        values = np.ones((2, len(peak_strain)))
        for law, cells, confinement in self._laws:
            values[:, cells] = law.curves(self._settings.strain_ratio * peak_strain[cells], confinement)
        floors = np.array([[self._settings.min_modulus_ratio], [self._settings.min_damping]])
        return np.where(self.nonlinear, np.maximum(values, floors), values)

    def slope(self, peak_strain: Array) -> Array:
        """-d ln G / d ln strain, from 0 to 1."""
        here, beyond = (self.properties(peak_strain * factor)[0] for factor in (1.0, np.exp(0.2)))
        return np.asarray((np.log(here / beyond) / 0.2).clip(0, 1))

    def beyond_curves(self, peak_strain: Array) -> Mask:
        """The cells on the floor of G/Gmax, or past the end of their table."""
        beyond = self.nonlinear & (self.properties(peak_strain)[0] <= self._settings.min_modulus_ratio)
        for law, cells, confinement in self._laws:
            if isinstance(law, CurveTable):
                beyond[cells] |= law.position(self._settings.strain_ratio * peak_strain[cells], confinement) > 1
        return np.asarray(beyond)
