"""The numbers that a back-analysis holds fixed, and how well each is taken to be known."""

from dataclasses import dataclass

import numpy as np

from damwright.case import Case
from damwright.inputs.errors import InputError
from damwright.inverse.spreads import Prior, Spread
from damwright.model import Model
from damwright.parameters import Key, Parameter, matching, numbers, only_seismic, with_keys

STEP = 0.5  # standard deviations by which a number is moved to find its effect
_MINOR = 0.05  # of the model's volume: a smaller material has no runs of its own

# Assumed standard deviations, by law and key. These scale a material's response, and vary in each on its own.
_SCALES: dict[str, dict[str, Spread]] = {
    "static": {"K": "20%", "Kb": "20%", "E": "20%"},
    "dynamic": {"K": "20%", "k2": "20%", "shear_modulus": "20%"},
    "residual": {"c1": "30%", "c4": "30%"},
    "creep": {"b": "30%", "c": "30%", "d": "30%"},
    "wetting": {"Cw": "30%", "Dw": "30%"},
}
# These shape it, and each varies in all materials at once.
_SHAPES: dict[str, dict[str, Spread]] = {
    "": {"density": "2%"},
    "static": dict(n=0.05, m=0.05, Rf=0.05, Kur="20%", phi0="4%", dphi="15%", c="25%", G="10%", F="20%", D="20%"),
    "dynamic": {"n": 0.05, "reference_strain": "25%", "k1": "25%", "max_damping": "10%"},
    "residual": {"c2": "10%", "c3": "30%", "c5": "10%"},
    "creep": {"alpha": "30%"},
    "wetting": {"nw": "10%"},
}


@dataclass(frozen=True)
class Held:
    """Numbers that are varied together, in one run."""

    name: str
    numbers: dict[Key, Prior]
    moved: dict[Key, float]  # their values in that run

    def at(self, deviations: float) -> dict[Key, float]:
        """Their values at so many standard deviations, in the direction of that run."""
        return {
            key: prior.at(prior.deviations(np.array(self.moved[key])) * deviations / STEP).item()
            for key, prior in self.numbers.items()
        }


def held_numbers(case: Case, model: Model, parameters: list[Parameter], shaken: bool) -> list[Held]:
    """Unless the survey is `shaken`, what acts only in the earthquake is left out."""
    assert case.tables.back_analysis is not None
    values = {key: value for key, _, value in numbers(case)}
    spreads = {key: _assumed(key, _SCALES) or _assumed(key, _SHAPES) for key in values}
    for pattern, spread in case.tables.back_analysis.spread.items():
        place = f"back_analysis.spread.{pattern}"
        found = matching(case, [pattern], place)
        if any(isinstance(value, int) for value in found.values()):
            raise InputError("a count or a seed has no spread", "Choose a quantity that varies smoothly.", place=place)
        spreads |= dict.fromkeys(found, spread)

    fitted = {key for parameter in parameters for key in parameter.keys}
    volumes = {part.name: model.mesh.volumes[part.cells].sum() for part in model.materials.parts}
    major = [name for name, volume in volumes.items() if volume > _MINOR * sum(volumes.values())]
    groups: dict[Key, dict[Key, Prior]] = {}
    for key, spread in spreads.items():
        prior = Prior(values[key], spread)
        if key not in fitted and (shaken or not only_seismic(key)) and prior.at(1) != prior.value:
            shared = _assumed(key, _SHAPES) or (_assumed(key, _SCALES) and key[1] not in major)
            groups.setdefault((key[0], "*", *key[2:]) if shared else key, {})[key] = prior
    return [
        Held(".".join(name if len(group) > 1 else next(iter(group))), group, _moved(case, group))
        for name, group in groups.items()
    ]


def _assumed(key: Key, table: dict[str, dict[str, Spread]]) -> Spread:
    return table.get(".".join(key[2:-1]), {}).get(key[-1], 0.0) if key[0] == "materials" else 0.0


def _moved(case: Case, group: dict[Key, Prior]) -> dict[Key, float]:
    """Upward, unless the case does not allow that."""
    moved = {}
    for key, prior in group.items():
        up, down = prior.at(STEP).item(), prior.at(-STEP).item()
        if not (allowed := next(([value] for value in (up, down) if _allows(case, key, value)), [])):
            cause = f"{'.'.join(key)} can be neither {up:.4g} nor {down:.4g}, which are within its spread"
            raise InputError(cause, "Give it a smaller spread.", place="back_analysis.spread")
        moved[key] = allowed[0]
    return moved


def _allows(case: Case, key: Key, value: float) -> bool:
    try:
        with_keys(case, {key: value})
    except InputError:
        return False
    return True
