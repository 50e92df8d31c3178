"""Collapse of rockfill when it first goes under water."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from damwright.fem import tensors
from damwright.fem.residual_laws import StrainUnits
from damwright.inputs.quantities import ATMOSPHERE, STRAIN_UNITS, Array
from damwright.inputs.schema import NonNegative, Spec


class WettingLaw(Spec):
    """Shen Zhujiang's law. With `nw` the change of volume grows with the confining stress."""

    model: Literal["shen"]
    strain_units: StrainUnits  # of Cw and Dw
    Cw: NonNegative
    nw: Annotated[float, Field(ge=0, le=2)] = 0.0
    Dw: NonNegative
    max_stress_level: Annotated[float, Field(gt=0, le=0.99)] = 0.9  # S/(1 - S) has a pole at failure
    shear_factor: Annotated[float, Field(gt=0, le=2)] = 1.0  # kappa

    def strains(self, stress: Array, stress_level: Array) -> Array:
        """Volumetric strain and e1 - e3 (2, cells), as fractions, of cells flooded at this stress."""
        minor, level = tensors.principal(stress)[2].clip(min=0), stress_level.clip(0, self.max_stress_level)
        volumetric, shear = self.Cw * (minor / ATMOSPHERE) ** self.nw, self.shear_factor * self.Dw * level / (1 - level)
        return np.asarray(STRAIN_UNITS[self.strain_units] * np.stack([volumetric, shear]))
