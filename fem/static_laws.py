"""Static material laws. Each works on all its cells at once; moduli are (2, cells): bulk and shear [kPa]."""

from abc import abstractmethod
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from damwright.fem import tensors
from damwright.inputs.quantities import ATMOSPHERE, Array
from damwright.inputs.schema import NonNegative, Spec

_BLEND = 0.25  # the fall of the loading function over which Et becomes Eur
MIN_CONFINING_STRESS = 10.0  # [kPa], the default floor on s3 in every formula
_MAX_LEVEL, _MAX_POISSON = 0.99, 0.49  # in the moduli

Poisson = Annotated[float, Field(ge=0, lt=0.5)]
Modulus = Annotated[float, Field(gt=0, le=1e9, description="Moduli are in kPa: 28 GPa is 2.8e7.")]
ModulusNumber = Annotated[float, Field(gt=0, le=1e7, description="It is a multiple of atmospheric pressure.")]
Exponent = Annotated[float, Field(ge=-1, le=1.5)]


class LinearElastic(Spec):
    model: Literal["linear"]
    E: Modulus
    poisson: Poisson

    def moduli(self, stress: Array, past_loading: Array) -> Array:
        shear = np.full(len(stress), self.E / (2 * (1 + self.poisson)))
        return np.stack([tensors.bulk_modulus(shear, self.poisson), shear])

    def stress_level(self, stress: Array) -> Array:
        return np.zeros(len(stress))

    def loading(self, stress: Array) -> Array:
        return np.zeros(len(stress))

    def admissible(self, stress: Array) -> Array:
        return stress


def past_for(loading: Array, unloaded: Array) -> Array:
    """The past loading that takes a cell this share of the way from Et to Eur."""
    return np.asarray(loading / (1 - _BLEND * unloaded))


class DuncanChang(Spec):
    """The hyperbola, with a curved strength envelope. Its two forms differ only in their change of volume."""

    model: str
    K: ModulusNumber
    n: Exponent
    Rf: Annotated[float, Field(ge=0, le=1)]
    Kur: ModulusNumber
    c: NonNegative = 0.0  # [kPa]
    phi0: Annotated[float, Field(ge=0, le=75, description="Angles are in degrees.")]
    dphi: Annotated[float, Field(ge=0, le=25)] = 0.0
    min_confining_stress: Annotated[float, Field(gt=0, le=200)] = MIN_CONFINING_STRESS

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.c == 0 and self.phi0 < 5:
            raise ValueError("the material has almost no strength. Give phi0 in degrees, or c in kPa.")
        if self.Kur < self.K:
            raise ValueError("Kur is below K. It is a modulus number like K, usually 1.2 to 3 times K.")
        return self

    def _pressure(self, minor: Array) -> Array:
        """s3/Pa, floored."""
        return np.maximum(minor, self.min_confining_stress) / ATMOSPHERE

    def strength(self, minor: Array) -> Array:
        """s1 - s3 at failure [kPa]."""
        pressure = self._pressure(minor)
        friction = np.radians(np.clip(self.phi0 - self.dphi * np.log10(pressure), min(self.phi0, 1), 80))
        sine = np.sin(friction)
        return np.asarray(2 * (self.c * np.cos(friction) + pressure * ATMOSPHERE * sine) / (1 - sine))

    def _state(self, stress: Array) -> tuple[Array, Array]:
        major, _, minor = tensors.principal(stress)
        return (major - minor) / self.strength(minor), self._pressure(minor)

    def stress_level(self, stress: Array) -> Array:
        return self._state(stress)[0]

    def loading(self, stress: Array) -> Array:
        """Duncan's loading function, S (s3/Pa)^0.25."""
        level, pressure = self._state(stress)
        return np.asarray(level.clip(max=1) * pressure**0.25)

    def moduli(self, stress: Array, past_loading: Array) -> Array:
        """Et at or above the largest past loading, Eur below 75 % of it, and a blend between."""
        level, pressure = self._state(stress)
        unloaded = np.clip((1 - self.loading(stress) / np.maximum(past_loading, 1e-12)) / _BLEND, 0, 1)
        # Rounding about an isotropic stress, where both loadings are nearly zero, is not unloading.
        unloaded[past_loading < 1e-6] = 0
        tangent = self.K * (1 - self.Rf * level.clip(max=_MAX_LEVEL)) ** 2
        young = (tangent + (self.Kur - tangent) * unloaded) * ATMOSPHERE * pressure**self.n
        bulk = self._bulk(young, level, pressure)
        return np.stack([bulk, 3 * bulk * young / (9 * bulk - young)])

    @abstractmethod
    def _bulk(self, young: Array, level: Array, pressure: Array) -> Array:
        """The tangent bulk modulus that goes with this Young's modulus, at S and s3/Pa."""

    def admissible(self, stress: Array) -> Array:
        """Tensile principal stresses set to zero, then the deviator scaled down to S = 1 at constant p."""
        major, _, minor = tensors.principal(stress)
        beyond = np.flatnonzero((minor < 0) | (major - minor > self.strength(minor)))
        if not beyond.size:
            return stress
        cut = tensors.without_tension(stress[beyond])
        (major, _, minor), mean = tensors.principal(cut), tensors.mean_stress(cut)

        def excess(scale: Array) -> Array:
            return np.asarray(scale * (major - minor) - self.strength(mean + scale * (minor - mean)))

        # False position (the Illinois form), since the envelope is curved, though only a little.
        other, scale = np.zeros(len(cut)), np.ones(len(cut))
        across, over = excess(other), excess(scale).clip(min=0)
        for _ in range(100):
            if not (moving := np.abs(over) > 1e-10 * scale * (major - minor)).any():
                break
            guess = scale - moving * over * (scale - other) / (over - across)
            left = excess(guess) * moving
            crossed = left * over < 0
            other, across, scale, over = (
                np.where(crossed, scale, other),
                np.where(crossed, over, across / 2),
                guess,
                left,
            )
        result = stress.copy()
        result[beyond] = cut - (1 - scale[:, None]) * tensors.deviator(cut)
        return result


class DuncanChangEB(DuncanChang):
    """The form of Duncan, Byrne, Wong and Mabry (1980): a bulk modulus that depends on s3 alone."""

    model: Literal["duncan-chang-eb"]
    Kb: ModulusNumber
    m: Exponent

    def _bulk(self, young: Array, level: Array, pressure: Array) -> Array:
        return np.clip(self.Kb * ATMOSPHERE * pressure**self.m, young / 3, 17 * young)  # 0 <= nu <= 0.49


class DuncanChangENu(DuncanChang):
    """The form of Kulhawy and Duncan (1972): radial strain is a hyperbola in axial strain."""

    model: Literal["duncan-chang-enu"]
    G: Annotated[float, Field(gt=0, le=1, description="It is the initial Poisson's ratio at one atmosphere.")]
    F: Annotated[float, Field(ge=-0.5, le=1)]
    D: Annotated[float, Field(ge=0, le=100, description="It multiplies strain as a fraction.")]

    def _bulk(self, young: Array, level: Array, pressure: Array) -> Array:
        secant = self.K * ATMOSPHERE * pressure**self.n * (1 - self.Rf * level.clip(max=_MAX_LEVEL))
        axial = level * self.strength(pressure * ATMOSPHERE) / secant
        # Past the pole at D e1 = 1 the formula would fall again.
        poisson = (self.G - self.F * np.log10(pressure)) / (1 - self.D * axial).clip(min=1e-6) ** 2
        return np.asarray(young / (3 * (1 - 2 * poisson.clip(0, _MAX_POISSON))))


StaticLaw = Annotated[LinearElastic | DuncanChangEB | DuncanChangENu, Field(discriminator="model")]
