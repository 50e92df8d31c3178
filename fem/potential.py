"""Strain that a cell would take if it were free: from shaking, creep or wetting."""

import numpy as np

from damwright.fem import tensors
from damwright.inputs.quantities import Array

_ISOTROPIC = 1e-6  # q/p below which a stress has no direction to shear in


def strain_potential(stress: Array, volumetric: Array, shear: Array) -> Array:
    """Strain (cells, 6), tension positive, whose deviator is parallel to that of the stress (Prandtl-Reuss)."""
    size = tensors.deviator_stress(stress)
    directed = size > _ISOTROPIC * np.abs(tensors.mean_stress(stress))
    flow = np.divide(shear, size, out=np.zeros_like(size), where=directed)
    return np.asarray(
        -np.outer(volumetric / 3, tensors.IDENTITY) - flow[:, None] * tensors.deviator(stress) * tensors.ENGINEERING
    )
