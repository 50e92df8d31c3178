"""One load step, while cells and links shed what they cannot carry (the initial-stress method).

Every iterate is in equilibrium, because what is shed comes back as nodal loads. Links that open or close change
the matrix too, since shedding alone would take too long against the stiffness of contact.
"""

from dataclasses import dataclass

import numpy as np

from damwright.fem import tensors
from damwright.fem.anderson import Anderson
from damwright.fem.materials import Materials
from damwright.fem.structure import Structure
from damwright.inputs.errors import ConvergenceError
from damwright.inputs.quantities import ATMOSPHERE, Array, Mask

_PATIENCE = 100  # redistributions in which the excess must fall by a fifth
_RESTLESS = 4  # changes of contact after which a point stays closed in the matrix, and sheds its tension instead
_SOFTEST = 1e4  # [kPa/m]: about the stiffness of what surrounds a link
_RUNAWAY = 100  # times the model's size: a slip beyond this has no equilibrium, and rounding would soon hide that
_REFRESH = 25  # redistributions after which sliding links get their secant stiffness again


@dataclass(frozen=True, eq=False)
class Balanced:
    movement: Array  # (dofs,)
    stress: Array
    yielded: Mask
    gap: Array
    traction: Array


@dataclass(frozen=True, eq=False)
class Redistribution:
    structure: Structure
    materials: Materials
    moduli: Array
    present: Mask  # of the links
    shear: Array  # the links' stiffness while they stick
    stress: Array  # these three are of the step's start
    gap: Array
    traction: Array
    imposed: Array | float = 0.0  # the change of the gaps by nodes that are not solved for

    def solve(self, unbalanced: Array, slip: Array, tolerance: float, most: int, patient: bool) -> Balanced:
        """`slip` is a guess at the change of the gaps. Unless `patient`, it gives up on stalling."""
        mesh, elements, links, moduli = self.structure.mesh, self.structure.elements, self.structure.links, self.moduli
        present = self.present[:, None]
        closed, flips, age = self.gap[:, 0] + slip[:, 0] <= 0, np.zeros(len(links)), 0
        springs = links.stiffness(closed, self.shear) * present
        shed, mixer = np.zeros_like(self.stress), Anderson(depth=10)
        slack = self._slack(springs, closed, 0 * slip)
        weight = np.sqrt(mesh.volumes / np.where(moduli[1] > 0, moduli[1], np.inf))[:, None]
        errors, furthest = [], _RUNAWAY * np.ptp(mesh.points, axis=0).max()
        while True:
            force = (
                unbalanced + elements.resisting_force(shed) + links.force((slack - springs * self.imposed) * present)
            )
            movement = self.structure.displacement(moduli, springs, force)
            trial, slip = (
                self.stress + tensors.elastic_stress(moduli, elements.strain(movement)),
                links.gaps(movement) * present + self.imposed,
            )
            carried, (held, share) = (
                self.materials.admissible(trial),
                links.carried(self.gap, self.traction, slip, self.shear),
            )
            excess = self.traction + springs * slip - held
            misfit, unmet = trial - carried - shed, (excess - slack) * present
            error = np.append(
                np.abs(misfit).max(axis=1) / np.maximum(tensors.mean_stress(carried), ATMOSPHERE),
                np.abs(unmet).max(axis=1) / np.maximum(-held[:, 0], ATMOSPHERE),
            )
            errors.append(error.max())
            if np.abs(slip).max(initial=0) > furthest:
                error[mesh.cell_count + np.abs(slip).max(axis=1).argmax()] = np.inf
                break
            if errors[-1] <= tolerance:
                return Balanced(
                    movement,
                    trial - shed,
                    (trial != carried).any(axis=1),
                    self.gap + slip,
                    np.where(present, held + unmet, self.traction),
                )
            stalled = len(errors) > _PATIENCE and min(errors[-_PATIENCE:]) > 0.8 * min(errors[:-_PATIENCE])
            if (stalled and not patient) or len(errors) >= most:
                break
            changed = ((self.gap[:, 0] + slip[:, 0] <= 0) != closed) & (error[mesh.cell_count :] > tolerance)
            changed &= ~closed | (flips < _RESTLESS)
            age += 1
            if changed.any() or (age > _REFRESH and error[mesh.cell_count :].max(initial=0) > tolerance):
                closed, flips, age = closed ^ changed, flips + changed, 0
                springs = links.stiffness(closed, self.shear * np.where(changed, 1.0, share)) * present
                shed, mixer = trial - carried, Anderson(depth=10)
                slack = self._slack(
                    springs, closed, self.traction + springs * slip - held, changed | (flips < _RESTLESS)
                )
                continue
            softness = np.sqrt(links.areas[:, None] / springs.clip(min=_SOFTEST))
            mixed = mixer.next_guess(np.append(trial - carried, excess), np.append(misfit * weight, unmet * softness))
            shed, slack = mixed[: shed.size].reshape(shed.shape), mixed[shed.size :].reshape(slack.shape)
        worst = int(error.argmax())
        left = np.append(np.abs(misfit).max(axis=1), np.abs(unmet).max(axis=1))[worst]
        if (point := worst - mesh.cell_count) < 0:
            where = f"the fill cannot carry its load near {mesh.describe_cell(worst)}"
        else:
            name = list(links.laws)[links.index[point]]
            where = f"'{name}' cannot carry its load near {mesh.describe(links.places[point])}"
        raise ConvergenceError(
            f"{where}: {left:.3g} kPa of excess stress remains after {len(errors)} redistributions. Check the "
            "strength against the slopes and loads."
        )

    def _slack(self, springs: Array, closed: Mask, excess: Array, exact: Mask | bool = True) -> Array:
        """What links shed, such that where `exact` their normal traction is that of their state of contact."""
        links = self.structure.links
        slack = excess.copy()
        normal = self.traction[:, 0] - springs[:, 0] * self.gap[:, 0]
        slack[:, 0] = np.where(exact, normal, excess[:, 0])
        slack[~closed, 1:] = links.friction(self.gap, self.traction)[~closed]
        return slack
