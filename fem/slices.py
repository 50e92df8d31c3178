"""Factors of safety of many circles at once, by the method of slices. Arrays are (circles, slices)."""

from functools import cached_property
from typing import Literal

import numpy as np

from damwright.fem.slope_section import Section
from damwright.inputs.quantities import Array, Indices

SLICES = 50
_LEAST_M_ALPHA = 0.2  # at the toe: below it, a slice's normal force grows without meaning
_PARTS = 16  # of a base that crosses from one material to another
_ITERATIONS, _TOLERANCE, _NUDGE = 15, 1e-6, 1e-7


class Slices:
    """`circles` are rows of: x of the toe, x of the head, and half the angle at the centre [rad].

    The mass slides from head to toe. A factor is infinite where the circle is not admissible, nothing drives it, or
    its equations have no solution.
    """

    def __init__(self, section: Section, circles: Array, min_depth: float = 0.0, floor: float = -np.inf) -> None:
        toe, head, angle = circles.T[:, :, None]
        self.section, self.direction = section, np.sign(toe - head)
        edges = head + (toe - head) * np.linspace(0, 1, SLICES + 1)
        ground = section.ground(edges)
        run, drop = np.abs(toe - head), ground[:, :1] - ground[:, -1:]
        self.radius = np.hypot(run, drop) / (2 * np.sin(angle))
        self.centre_x = (toe + head + self.direction * drop / np.tan(angle)) / 2
        self.centre_z = ground[:, :1] + (run / np.tan(angle) - drop) / 2
        turn = np.arcsin((self.direction * (self.centre_x - edges) / self.radius).clip(-1, 1))
        self.dip = (turn[:, 1:] + turn[:, :-1]) / 2  # of the base, downwards in the direction of sliding
        width = run / SLICES
        self.length = width / np.cos(self.dip)
        column = section.nearest((edges[:, 1:] + edges[:, :-1]) / 2)
        self.x, top = section.x[column], section.top[column]
        self.z = np.minimum(self.arc(self.x), top)
        self.cell, inside, weight, moment = section.at(column, self.z - 1e-6)
        self.depth = (top - self.z).max(axis=1)
        self.admissible = (
            (inside & (self.arc(self.x) <= top + section.spacing)).all(axis=1)
            & (self.depth >= min_depth)
            & (np.minimum(self.z.min(axis=1), ground[:, -1]) >= floor)
            & (drop[:, 0] > section.spacing)
            & (angle + np.arctan2(drop, run) <= np.pi / 2)[:, 0]
            & (section.left <= edges.min(axis=1))
            & (edges.max(axis=1) <= section.right)
        )
        self.pore = section.pore_pressure(self.x, self.z - 1e-6)
        self.weight = weight * width
        self.down, self.push = self.weight + section.water[column] * width, section.water[column] * np.diff(ground)
        lever = (self.push * (self.centre_z - top)).sum(axis=1, keepdims=True) / self.radius
        # Moments about the centre over the radius: of the loads, and of a horizontal force equal to the weight.
        self._driving = (self.down * np.sin(self.dip)).sum(axis=1, keepdims=True) + lever
        self._inertia = ((self.centre_z * weight - moment) * width).sum(axis=1, keepdims=True) / self.radius

    def arc(self, x: Array) -> Array:
        return np.asarray(self.centre_z - np.sqrt((self.radius**2 - (x - self.centre_x) ** 2).clip(min=0)))

    @cached_property
    def _second_material(self) -> tuple[Indices, Array]:
        """A cell of another material that each base crosses, and its share. Else a search would favour weak middles."""
        section, other, share = self.section, self.cell.copy(), np.zeros(self.cell.shape)
        material = section.materials.index
        changes = np.pad(np.diff(material[self.cell]) != 0, ((0, 0), (1, 1)))
        near = np.nonzero((changes[:, 1:] | changes[:, :-1]) & self.admissible[:, None])
        along = self.length[near][:, None] * ((np.arange(_PARTS) + 0.5) / _PARTS - 0.5)
        tx, tz = self.axes()[0][:, *near, None]
        cells, inside, _, _ = section.at(
            section.nearest(self.x[near][:, None] + along * tx), self.z[near][:, None] + along * tz
        )
        differs = inside & (material[cells] != material[self.cell[near]][:, None])
        other[near], share[near] = cells[np.arange(len(cells)), differs.argmax(axis=1)], differs.mean(axis=1)
        return other, share

    def bishop(self, coefficient: float = 0.0) -> Array:
        return self._solve("bishop", coefficient)

    def spencer(self, coefficient: float = 0.0) -> Array:
        return self._solve("spencer", coefficient)

    def yield_acceleration(self) -> Array:
        """The horizontal coefficient [g] at which Bishop's factor is 1."""
        return self._solve("yield", 0.0)

    def axes(self) -> tuple[Array, Array]:
        """Unit vectors (x and z, circles, slices): along the base as it slides, and from the base into the mass."""
        sine, cosine = np.sin(self.dip), np.cos(self.dip)
        return np.array([self.direction * cosine, -sine]), np.array([self.direction * sine, cosine])

    def tractions(self, stress: Array) -> tuple[Array, Array]:
        """The normal stress on each base, and the shear stress that drives it, from cells' stresses."""
        along, normal = self.axes()
        xx, zz, zx = (stress[self.cell, component] for component in (0, 2, 5))
        traction = np.array([xx * normal[0] + zx * normal[1], zx * normal[0] + zz * normal[1]])
        return (traction * normal).sum(axis=0), -(traction * along).sum(axis=0)

    def stress_factor(self, effective: Array, shear: Array) -> Array:
        """Strength over shear stress, each summed along the surface in soil. A base in tension has no strength."""
        cohesion, friction = self.section.tangent(self.cell, effective)
        strength = (np.where(effective < 0, 0, cohesion + friction * effective) * self.length).sum(axis=1)
        driving = (shear * self.length * self.section.soil[self.cell]).sum(axis=1)
        return np.where(self.admissible & (driving > 0), strength / driving.clip(min=1e-30), np.inf)

    @np.errstate(all="ignore")
    def _solve(self, method: Literal["bishop", "spencer", "yield"], coefficient: float) -> Array:
        """Newton's method on the share of strength used, 1/F, and in Spencer's on the tilt of the side forces."""
        found, rows = np.full(len(self.dip), np.inf), self.admissible
        dip, length, cell, pore, down = (a[rows] for a in (self.dip, self.length, self.cell, self.pore, self.down))
        push = self.push[rows] + coefficient * self.weight[rows]
        driving = self._driving[rows] + coefficient * self._inertia[rows]
        sin_dip, cos_dip = np.sin(dip), np.cos(dip)

        other, share = (each[rows] for each in self._second_material)

        def tangent(normal: Array) -> Array:
            own = np.array(self.section.tangent(cell, normal))
            return own + share * (np.array(self.section.tangent(other, normal)) - own) if share.any() else own

        def balance(used: Array, tilt: Array) -> tuple[Array, Array, Array, Array]:
            """What is left of the moment and of the side forces, the effective normal stress, and m-alpha."""
            sin_tilt, cos_tilt = np.sin(tilt), np.cos(tilt)
            sine, cosine = sin_dip * cos_tilt - cos_dip * sin_tilt, cos_dip * cos_tilt + sin_dip * sin_tilt
            m_alpha = cosine + used * friction * sine
            load = (down * cos_tilt - push * sin_tilt) / length
            normal = (load - pore * cosine - used * cohesion * sine) / m_alpha.clip(min=0.01)
            shear = used * (cohesion + friction * normal) * length
            side = shear * cosine - (normal + pore) * length * sine - push * cos_tilt - down * sin_tilt
            return shear.sum(axis=1, keepdims=True) - driving, side.sum(axis=1, keepdims=True), normal, m_alpha

        normal = (down / length * cos_dip - pore * cos_dip**2).clip(min=0)
        cohesion, friction = tangent(normal)
        used = driving / ((cohesion + friction * normal) * length).sum(axis=1, keepdims=True)
        used = np.ones_like(used) if method == "yield" else used.clip(1e-3, 10)
        tilt = dip.mean(axis=1, keepdims=True) * 0.7 * (method == "spencer")
        scale = _TOLERANCE * down.sum(axis=1, keepdims=True)
        for _ in range(_ITERATIONS):
            before = normal
            moment, force, normal, m_alpha = balance(used, tilt)
            settled = (np.abs(normal - before) * length).sum(axis=1, keepdims=True) < 100 * scale
            if method != "yield":
                settled &= (np.abs(moment) < scale) & ((np.abs(force) < scale) | (method == "bishop"))
            if (settled | (driving <= 0) & (method != "yield")).all():
                break
            if method != "yield":
                a, c = (np.array(balance(used + _NUDGE, tilt)[:2]) - [moment, force]) / _NUDGE
                step = moment / a
                if method == "spencer":
                    b, d = (np.array(balance(used, tilt + _NUDGE)[:2]) - [moment, force]) / _NUDGE
                    step = (moment * d - force * b) / (a * d - b * c)
                    tilt = (tilt - ((force * a - moment * c) / (a * d - b * c)).clip(-0.2, 0.2)).clip(-1.4, 1.4)
                used = (used - step).clip(used / 2, used * 2)
            cohesion, friction = tangent(normal)
        value = moment / self._inertia[rows] if method == "yield" else 1 / used
        regular = (m_alpha > 0.01) & ((dip >= 0) | (cos_dip + used * friction * sin_dip > _LEAST_M_ALPHA))
        sound = settled & regular.all(axis=1, keepdims=True) & np.isfinite(value)
        found[rows] = np.where(sound & ((driving > 0) | (method == "yield")), value, np.inf)[:, 0]
        return found
