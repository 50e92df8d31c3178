"""Ageing modulus and creep of concrete, and the stress that a strain history implies.

Ages are days from placing, moduli and stress are MPa, and creep is strain for each MPa.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Array
from damwright.inputs.schema import NonNegative, Positive, Spec
from damwright.inputs.tables import read_table

MICRO = 1e-6
_LONGEST_STEP = 0.1  # of the quickest creep term's time constant, right after a reading
_STEP_GROWTH = 1.5
_POOR_FIT = 0.1


class CreepTerm(Spec):
    """(a + b age^-p) (1 - exp(-rate duration)), with a and b in microstrain for each MPa."""

    a: NonNegative
    b: NonNegative = 0.0
    p: NonNegative = 0.0
    rate: Annotated[float, Field(gt=0, le=100)]  # each day


class ConcreteSpec(Spec):
    """E = final_modulus (1 - exp(-ageing[0] age^ageing[1])). The law "zhu" supplies whatever is not given."""

    law: Literal["zhu"] | None = None
    final_modulus: Annotated[float, Field(ge=1000, le=1e5, description="It is in MPa: 42.5 GPa is 42500.")] | None = (
        None
    )
    ageing: Annotated[list[Positive], Field(min_length=2, max_length=2)] | None = None
    creep: list[CreepTerm] | None = None
    modulus_tests: str | None = None
    creep_tests: str | None = None
    poisson: Annotated[float, Field(ge=0, lt=0.45)]
    permissible_tension: Annotated[float, Field(ge=0, le=20, description="It is in MPa.")] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.final_modulus is None) == (self.modulus_tests is None) or (self.ageing and self.modulus_tests):
            raise ValueError("the modulus needs one source. Give final_modulus or modulus_tests.")
        if self.creep is not None and self.creep_tests is not None:
            raise ValueError("creep has two sources. Give `creep` or creep_tests.")
        if self.law is None and self.creep is None and self.creep_tests is None:
            raise ValueError('creep is not stated. Give law = "zhu", `creep` or creep_tests; creep = [] for none.')
        return self


@dataclass(frozen=True)
class Concrete:
    final_modulus: float
    ageing: tuple[float, ...]  # empty for a modulus that does not age
    terms: tuple[CreepTerm, ...]

    def modulus(self, age: Array) -> Array:
        if not self.ageing:
            return np.full(np.shape(age), self.final_modulus)
        return np.asarray(-self.final_modulus * np.expm1(-self.ageing[0] * age ** self.ageing[1]))

    @property
    def rates(self) -> Array:
        return np.array([term.rate for term in self.terms])

    def final_creep(self, age: Array) -> Array:
        """Of each term, shape (*ages, terms), under a load from this age."""
        a, b, p = np.reshape([(term.a, term.b, term.p) for term in self.terms], (-1, 3)).T
        return np.asarray(MICRO * (a + b * np.asarray(age)[..., None] ** -p))

    def compliance(self, now: Array, loaded: Array) -> Array:
        """J: the strain at the age `now` for each MPa held since the age `loaded`."""
        growth = -np.expm1(-self.rates * np.asarray(now - loaded)[..., None])
        return np.asarray(1 / self.modulus(loaded) + (self.final_creep(loaded) * growth).sum(axis=-1))

    def stress(self, ages: Array, strain: Array) -> Array:
        """The deformation method: stress (ages, components) for uniaxial strains that are linear between the ages.

        Strain already there at the first age is applied at once. Each step's stress is applied at its middle and
        the strain matched at its end. The creep still to come is carried along, so the time is linear in the steps.
        """
        fine = self._subdivided(ages)
        steps = np.diff(fine, prepend=fine[0])
        middle, growth = fine - steps / 2, -np.expm1(-np.outer(steps, self.rates))
        stiffness = 1 / self.compliance(fine, middle)
        left = self.final_creep(middle) * np.exp(-np.outer(steps / 2, self.rates))
        changes = np.diff([np.interp(fine, ages, column) for column in strain.T], prepend=0).T
        to_come = np.zeros((len(self.terms), strain.shape[1]))
        for step, change in enumerate(changes):
            change[:] = (change - growth[step] @ to_come) * stiffness[step]
            to_come += left[step, :, None] * change - growth[step, :, None] * to_come
        return np.asarray(changes.cumsum(axis=0)[np.searchsorted(fine, ages)])

    def _subdivided(self, ages: Array) -> Array:
        """Creep is quickest just after the strain changes its rate, so steps start short there and grow."""
        first = _LONGEST_STEP / self.rates.max(initial=0.1)
        offsets = np.cumsum(first * _STEP_GROWTH ** np.arange(40))
        inner = ages[:-1, None] + offsets
        return np.union1d(ages, inner[inner < ages[1:, None] - first / 2])


def build_concrete(spec: ConcreteSpec) -> Concrete:
    if spec.modulus_tests is not None:
        final, *ageing = _fit_modulus(Path(spec.modulus_tests))
    else:
        final, ageing = spec.final_modulus or 0.0, spec.ageing or ([0.40, 0.34] if spec.law else [])
    terms = _fit_creep(Path(spec.creep_tests)) if spec.creep_tests else spec.creep
    if terms is None:  # Zhu Bofang's values for preliminary design
        unit = 1 / (MICRO * final)
        terms = [
            CreepTerm(a=size * unit, b=size * young * unit, p=0.45, rate=rate)
            for size, young, rate in ((0.23, 9.20, 0.30), (0.52, 1.70, 0.005))
        ]
    return Concrete(final, tuple(ageing), tuple(terms))


def _tests(path: Path, names: list[str]) -> Array:
    table = read_table(path, names)
    columns = table.named_columns(dict.fromkeys(names, ()), optional=[])
    values = table.numbers(list(columns.values()))
    if len(values) < 3 or (values <= 0).any():
        raise InputError("the tests cannot be fitted", "Give three rows or more, all above zero.", file=path)
    return values.T


def _check_fit(fitted: Array, tested: Array, path: Path) -> None:
    if (misfit := np.sqrt(np.mean((fitted - tested) ** 2)) / tested.mean()) > _POOR_FIT:
        raise InputError(f"the law misses the tests by {misfit:.0%}", "Check the values and their columns.", file=path)


def _fit_modulus(path: Path) -> list[float]:
    from scipy.optimize import least_squares

    ages, moduli = _tests(path, ["age", "modulus"])
    if not 1000 <= moduli.max() <= 1e5:
        raise InputError(f"the largest modulus is {moduli.max():g}", "Give moduli in MPa.", file=path)

    def misfit(values: Array) -> Array:
        return np.asarray(Concrete(values[0], tuple(values[1:]), ()).modulus(ages) / moduli - 1)

    start, bounds = [1.1 * moduli.max(), 0.4, 0.34], ([moduli.min(), 1e-3, 0.05], [2 * moduli.max(), 10, 2])
    found = least_squares(misfit, start, bounds=bounds, x_scale=start).x
    _check_fit((1 + misfit(found)) * moduli, moduli, path)
    return [float(value) for value in found]


def _fit_creep(path: Path) -> list[CreepTerm]:
    """Terms whose rates span the tests' durations, with the best of several exponents of age."""
    from scipy.optimize import nnls

    ages, durations, creep = _tests(path, ["age", "duration", "creep"])
    if not 0.5 <= creep.max() <= 1000:
        raise InputError(f"the largest creep is {creep.max():g}", "Give microstrain for each MPa.", file=path)
    rates = np.geomspace(
        1 / durations.max(),
        min(2 / durations.min(), 100),
        int(2.5 * np.log10(np.ptp(durations) / durations.min() + 1)) + 3,
    )
    growth = -np.expm1(-np.outer(durations, rates))
    fits = []
    for power in np.arange(0.1, 1.01, 0.05) if np.ptp(ages) else [0.0]:
        shapes = np.hstack([growth, growth * ages[:, None] ** -power])
        sizes, misfit = nnls(shapes / creep[:, None], np.ones(len(creep)), maxiter=10_000)
        fits.append((misfit, float(power), sizes, shapes @ sizes))
    _, exponent, sizes, fitted = min(fits, key=lambda fit: fit[0])
    _check_fit(fitted, creep, path)
    terms = zip(*np.split(sizes, 2), rates, strict=True)
    return [CreepTerm(a=float(a), b=float(b), p=exponent, rate=float(rate)) for a, b, rate in terms if a or b]
