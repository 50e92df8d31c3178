"""A cross-section as many vertical columns of layers, from which any slice's weight and base are looked up."""

from collections.abc import Callable

import numpy as np

from damwright.fem.materials import Materials
from damwright.fem.static_laws import DuncanChang
from damwright.inputs.errors import InputError
from damwright.inputs.quantities import GRAVITY, WATER_DENSITY, Array, Indices, Mask
from damwright.meshes.mesh import Mesh

PorePressure = Callable[[Array, Array], Array]  # [kPa], at x and z
_COLUMNS = 4000
_STRESSES = np.geomspace(1, 1e5, 201)  # [kPa], between which an envelope is straight


def soil_cells(materials: Materials) -> Mask:
    """Those that have a strength."""
    return np.array([isinstance(part.material.static, DuncanChang) for part in materials.parts])[materials.index]


def envelope(law: DuncanChang) -> Array:
    """Shear strength at `_STRESSES` of normal stress: the curve that touches the law's Mohr circles at failure.

    Below the law's floor on s3, whose strength would act as a cohesion, it runs straight to c.
    """
    minor = np.geomspace(law.min_confining_stress, _STRESSES[-1], 1000)
    radius = law.strength(minor) / 2
    sine = np.gradient(radius, minor + radius)
    normal, shear = minor + radius * (1 - sine), radius * np.sqrt(1 - sine**2)
    return np.asarray(np.interp(_STRESSES, np.r_[0, np.maximum.accumulate(normal)], np.r_[law.c, shear]))


class Section:
    """The cells in place, at `y` in 3D.

    The reservoir presses on the ground where that is a `wetted` face, and the tailwater on all of it. Pore pressure is
    a function, or signed values at the nodes; it acts where it is positive, in `pervious` cells (default: all).
    """

    def __init__(
        self,
        mesh: Mesh,
        materials: Materials,
        active: Mask,
        y: float | None = None,
        reservoir: float | None = None,
        wetted: Indices | None = None,
        pore_pressure: PorePressure | Array | None = None,
        *,
        pervious: Mask | None = None,
        density: Array | None = None,
        tailwater: float | None = None,
    ) -> None:
        self.materials, self.soil = materials, soil_cells(materials)
        self.density = materials.density if density is None else density
        self._function = pore_pressure if callable(pore_pressure) else None
        nodal = pore_pressure if isinstance(pore_pressure, np.ndarray) else np.zeros(len(mesh.points))
        faces, ends = _segments(mesh, np.flatnonzero(active[mesh.faces.owner]), y, nodal)
        if not self.soil[mesh.faces.owner[faces]].any():
            fix = "A slope needs cells with a Duncan-Chang law" + ("." if y is None else f" at y = {y:g}.")
            raise InputError("the section cuts no soil", fix, place="slopes")
        self.left, self.right = float(ends[..., 0].min()), float(ends[..., 0].max())
        self.spacing = (self.right - self.left) / _COLUMNS
        self.x = self.left + self.spacing * (np.arange(_COLUMNS) + 0.5)
        segment, column, z, pore = _crossings(ends, self.x)
        self.top = np.full(_COLUMNS, z.min())
        np.maximum.at(self.top, column, z)
        level = np.full(_COLUMNS, -np.inf if tailwater is None else tailwater)
        if reservoir is not None and wetted is not None:
            wet = column[np.isin(faces[segment], wetted) & (z >= self.top[column] - mesh.tolerance)]
            level[wet] = level[wet].clip(min=reservoir)
        self.water = WATER_DENSITY * GRAVITY * (level - self.top).clip(min=0)
        self.pool = np.where(self.water > 0, level, -np.inf)

        pairs, layer = np.unique(column * mesh.cell_count + mesh.faces.owner[faces[segment]], return_inverse=True)
        counts = np.bincount(layer)
        bounds = np.lexsort((z, layer))[[counts.cumsum() - counts, counts.cumsum() - 1]]  # its lowest and highest
        low, high = z[bounds]
        self._pitch, self._gap = 2 * float(np.ptp(z)), mesh.tolerance
        keys = pairs // mesh.cell_count * self._pitch + (low + high) / 2
        order = np.argsort(keys)
        order = order[(high - low)[order] > 1e-3 * self._gap]
        self.column, self.cell = np.divmod(pairs[order], mesh.cell_count)  # of each layer, from the bottom up
        self.low, self.high = low[order], high[order]
        self._keys = np.maximum.accumulate(self.column * self._pitch + self.high)
        self._pore = pore[bounds[:, order]]
        self._pervious = np.ones(len(order), dtype=bool) if pervious is None else pervious[self.cell]
        self.unit_weight = GRAVITY * self.density[self.cell]
        weight = self.unit_weight * (self.high - self.low)
        first, last = (np.searchsorted(self.column, self.column, side) for side in ("left", "right"))
        sums = np.cumsum([weight, weight * (self.high + self.low) / 2], axis=1)
        self._above = sums[:, last - 1] - sums
        # A linear cell over soil is a facing, which is cut at no cost. Any other is rock, which is never cut.
        soil = self.soil[self.cell]
        count = np.cumsum(soil)
        self._open = count - count[first] + soil[first] > 0
        self.crest = float(self.high[soil].max())
        self.height = self.crest - float(self.low[soil].min())
        self.relief = min(self.height, self.crest - float(self.top.min()))  # without a soil foundation

        laws = [part.material.static for part in materials.parts]
        shear = np.array([envelope(law) if isinstance(law, DuncanChang) else 0 * _STRESSES for law in laws])
        self._friction = np.diff(shear) / np.diff(_STRESSES)
        self._cohesion = shear[:, :-1] - self._friction * _STRESSES[:-1]

    @property
    def base(self) -> Array:
        """The bottom of the soil in each column."""
        base = self.top.copy()
        np.minimum.at(base, self.column[self._open], self.low[self._open])
        return base

    @property
    def phreatic(self) -> Array:
        """About the highest level of pore pressure in each column, or -inf."""
        (z, pore), level = self._sampled_pore(), np.full(_COLUMNS, -np.inf)
        reached = np.where(pore > 0, np.minimum(z + pore / (WATER_DENSITY * GRAVITY), self.high), -np.inf)
        np.maximum.at(level, self.column, reached.max(axis=0))
        return level

    def _sampled_pore(self) -> tuple[Array, Array]:
        """Elevations near the bottom, at the middle and near the top of each layer, and the pore pressure there."""
        z = self.low + np.array([[0.01], [0.5], [0.99]]) * (self.high - self.low)
        return z, self.pore_pressure(np.broadcast_to(self.x[self.column], z.shape), z)

    @property
    def fingerprint(self) -> list[Array | Indices]:
        """Its geometry, weights, water and pore pressure, for a stored result's key."""
        return [
            self.x,
            self.column,
            self.cell,
            self.low,
            self.high,
            self.unit_weight,
            self.water,
            self._sampled_pore()[1],
        ]

    def ground(self, x: Array) -> Array:
        return np.asarray(np.interp(x, self.x, self.top))

    def nearest(self, x: Array) -> Indices:
        return np.asarray(((x - self.left) / self.spacing).astype(np.intp).clip(0, _COLUMNS - 1))

    def _layer(self, column: Indices, z: Array) -> Indices:
        return np.asarray(np.searchsorted(self._keys, column * self._pitch + z).clip(max=len(self._keys) - 1))

    def pore_pressure(self, x: Array, z: Array) -> Array:
        layer = self._layer(self.nearest(x), z)
        if self._function is not None:
            signed = self._function(x, z)
        else:
            below, above = self._pore[:, layer]
            signed = below + (above - below) * ((z - self.low[layer]) / (self.high[layer] - self.low[layer])).clip(0, 1)
        return np.asarray(signed.clip(min=0) * self._pervious[layer])

    def at(self, column: Indices, z: Array) -> tuple[Indices, Mask, Array, Array]:
        """The cell, whether a surface may pass there, the weight above [kPa], and that times its elevation."""
        layer = self._layer(column, z)
        inside = (self.column[layer] == column) & (z >= self.low[layer] - self._gap) & self._open[layer]
        own = self.unit_weight[layer] * (self.high[layer] - z)
        weight, moment = self._above[:, layer]
        return self.cell[layer], inside, weight + own, moment + own * (self.high[layer] + z) / 2

    def tangent(self, cells: Indices, normal: Array) -> tuple[Array, Array]:
        """The cohesion and tan(phi) of each cell's envelope at this effective normal stress."""
        steps = np.log(np.fmin(np.fmax(normal, _STRESSES[0]), _STRESSES[-2])) / np.log(_STRESSES[1])
        place = self.materials.index[cells] * self._friction.shape[1] + steps.astype(np.intp)
        return self._cohesion.take(place), self._friction.take(place)


def _segments(mesh: Mesh, faces: Indices, y: float | None, nodal: Array) -> tuple[Indices, Array]:
    """The faces that the section meets, and their lines in it, shape (faces, ends, x, z and the nodal value)."""
    corners = np.column_stack([mesh.points, nodal])[mesh.faces.nodes[faces]]
    if y is None:
        return faces, corners
    beyond = corners[..., 1] > y
    crossed = beyond != np.roll(beyond, -1, axis=1)
    met = np.flatnonzero(crossed.any(axis=1))
    edges = np.column_stack([crossed[met].argmax(axis=1), 3 - crossed[met, ::-1].argmax(axis=1)])
    start, end = corners[met[:, None], edges], corners[met[:, None], (edges + 1) % 4]
    share = (y - start[..., 1:2]) / (end - start)[..., 1:2]
    return faces[met], (start + share * (end - start))[..., [0, 2, 3]]


def _crossings(ends: Array, x: Array) -> tuple[Indices, Indices, Array, Array]:
    """The segment, the column, the elevation and the nodal value, wherever the two cross."""
    first, last = np.searchsorted(x, np.sort(ends[..., 0], axis=1)).T
    counts = last - first
    segment = np.repeat(np.arange(len(ends)), counts)
    column = np.arange(len(segment)) + np.repeat(last - counts.cumsum(), counts)
    start, end = ends[segment].transpose(1, 2, 0)
    _, z, value = start + (end - start) * (x[column] - start[0]) / (end[0] - start[0])
    return segment, column, z, value
