"""Steady unconfined seepage on the fixed mesh, after Alt (1980).

Pressure is never below the air's, and gravity acts only on the water that is there. Each node has one unknown, the
level of its water over its sill, which is its lowest neighbour. Once that level is above the node, the rest is
pressure or, on a face open to the air, outflow. So the phreatic surface, seepage faces and water that drips from a
core through its filter need no rules of their own. The equations are piecewise linear, and Newton's method ends when
no node changes its piece.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from damwright.fem.conduits import Conduits, conduits, joined_nodes, on_every_node
from damwright.fem.factorization import solve_unsymmetric
from damwright.fem.materials import Materials
from damwright.fem.stages import Step
from damwright.fem.structure import Structure
from damwright.fem.threads import single_threaded_blas
from damwright.inputs.errors import ConvergenceError
from damwright.inputs.quantities import GRAVITY, WATER_DENSITY, Array, Indices, Mask
from damwright.inputs.schema import Spec
from damwright.meshes.mesh import Mesh

_ITERATIONS = 500
_RESTLESS = 4  # changes of piece
_SLACK = 1e-9  # [m] by which a level may overstep its piece
_INERTIA = 1e-13  # of a node's conductance. It holds the water in a hollow that nothing feeds or drains.
_FILM = 0.1  # the share of a conduit that a film fills at most


class SeepageSettings(Spec):
    """The `[seepage]` table."""

    tailwater: float | None = None  # the river's level, on both sides and from the first stage on


@dataclass(frozen=True, eq=False)
class Water:
    """The water in the fill."""

    pressure: Array  # (nodes,) [kPa]; a negative value is no suction, and only places the phreatic surface
    saturation: Array  # (cells,): the share under water
    thrust: Array  # (cells, axes): buoyancy and drag on a unit of volume, over the unit weight of water
    flow: float  # [m3/s] out of the reservoir

    @classmethod
    def none(cls, mesh: Mesh) -> "Water":
        return cls(np.zeros(len(mesh.points)), np.zeros(mesh.cell_count), np.zeros(mesh.centroids.shape), 0.0)

    @property
    def gradient(self) -> Array:
        """The hydraulic gradient (cells, axes), along the flow; 0 in cells that are mostly dry."""
        wet = self.saturation[:, None] >= 0.5
        return np.asarray(
            wet * (self.thrust / self.saturation.clip(min=0.5)[:, None] - np.eye(self.thrust.shape[1])[-1])
        )


@dataclass(frozen=True, eq=False)
class Waters:
    """The `Water` of a stage's steps, with a row for each condition of fill and pool."""

    row: Indices  # of each step
    pressure: Array
    saturation: Array
    thrust: Array
    flow: Array

    def __getitem__(self, step: int) -> Water:
        row = self.row[step]
        return Water(self.pressure[row], self.saturation[row], self.thrust[row], float(self.flow[row]))


@single_threaded_blas
def seep(structure: Structure, materials: Materials, steps: Sequence[Step]) -> Waters:
    network, slopes = conduits(structure.mesh, materials.permeability)
    head, rows, last = np.zeros(slopes.shape[1]), [], None
    found: list[Water] = []
    for step in steps:
        if last is None or step.reservoir != last.reservoir or not np.array_equal(step.active, last.active):
            flow = _Flow(structure, network.within(step.active), materials.permeability[1] * step.active, step)
            try:
                head, water = flow.solve(head, slopes)
            except ConvergenceError as error:
                raise ConvergenceError(f"stage '{step.stage}', {step.label}: seepage: {error}") from error
            found.append(water)
        rows.append(len(found) - 1)
        last = step
    return Waters(np.array(rows), *map(np.array, zip(*(vars(each).values() for each in found), strict=True)))


class _Flow:
    """One condition of fill and pool."""

    def __init__(self, structure: Structure, network: Conduits, vertical: Array, step: Step) -> None:
        """`vertical` is each cell's permeability, or 0 if it is not in place."""
        mesh, node = structure.mesh, joined_nodes(structure.mesh)
        self.mesh, self.network, self.vertical, size = mesh, network, vertical, int(node.max()) + 1
        self.points = np.zeros((size, mesh.dimension))
        self.points[node] = mesh.points

        def nodes(faces: Indices) -> Mask:
            on = node[mesh.faces.nodes[faces[vertical[mesh.faces.owner[faces]] > 0]]]
            return np.bincount(on.ravel(), minlength=size) > 0

        def largest(values: Array) -> Array:
            found = np.zeros(size)
            np.maximum.at(found, upper, values)
            return found

        self.upstream, elsewhere, _ = map(nodes, structure.exposure(step.active))
        pool, river = (-np.inf if level is None else level for level in (step.pool, step.tailwater))
        depth = np.where(self.upstream, pool, river) - self.points[:, -1]
        self.given = (self.upstream | elsewhere) & (depth >= -mesh.tolerance)
        self.depth, self.exposed = depth.clip(min=0), (self.upstream | elsewhere) & ~self.given

        upper, soil = network.upper, vertical[network.cell]
        self.incidence = network.incidence(size)
        piece = connected_components(self.incidence @ self.incidence.T, directed=False)[1]
        self.free = np.isin(piece, piece[self.given]) & ~self.given
        self.own = abs(self.incidence) @ np.abs(network.conductance)

        self.draining = (network.positive > 0) & (network.fall > 0)
        coarsest = largest(soil * self.draining)[upper]
        self.sill = largest(network.fall * self.draining * (soil == coarsest))  # how far it is below the node
        self.reach = np.minimum(network.fall, self.sill[upper])
        self.start = self.sill[upper] - self.reach  # the level at which water starts to enter
        self.stretch = np.divide(network.fall, self.reach, out=np.zeros(len(upper)), where=self.draining)
        # A film in a filter saturates the core's face beside it. Above the pool there is no film.
        self.gain = np.where(self.points[upper, -1] < pool, (coarsest / soil).clip(min=1), 1)

    def _pieces(self, level: Array) -> tuple[Mask, Mask, Mask]:
        """The wet nodes, the conduits that are full, and those that are filling."""
        wet = (level >= self.sill - _SLACK) | (self.sill == 0)
        entered = self.gain * level[self.network.upper] - self.start
        full = wet[self.network.upper] | (entered >= self.reach) | ~self.draining
        return wet, full, ~full & ((entered > 0) | (self.start == 0))

    def _changes(self, level: Array, new: Array) -> Mask:
        """The nodes that are on another piece."""
        changed, full, filling = (a != b for a, b in zip(self._pieces(level), self._pieces(new), strict=True))
        changed[self.network.upper[full | filling]] = True
        return np.asarray(changed)

    def _next_pieces(self, level: Array) -> tuple[Array, Array]:
        """The levels just below and just above each node's piece."""
        ends = (np.array([self.start, self.start + self.reach]) / self.gain)[:, self.draining].ravel()
        nodes = np.r_[np.tile(self.network.upper[self.draining], 2), np.arange(len(level))]
        ends, low, high = np.r_[ends, self.sill - _SLACK], np.full(len(level), -np.inf), np.full(len(level), np.inf)
        below = ends <= level[nodes]
        np.maximum.at(low, nodes[below], ends[below])
        np.minimum.at(high, nodes[~below], ends[~below])
        return low - _SLACK / 10, high + _SLACK / 10

    def solve(self, guess: Array, slopes: sparse.csr_array) -> tuple[Array, Water]:
        """The pressure heads [m], which are negative at dry nodes, and what follows from them."""
        network, cells = self.network, len(self.vertical)
        level = np.where(self.given, self.depth, guess) + self.sill
        level[~self.given & ~self.free] = 0
        # Negative conductances would make the levels cycle, so they count only in cells found to stay saturated.
        exact, first = np.zeros(len(network.cell), dtype=bool), True
        while True:
            conductance = np.where(exact, network.conductance, network.positive)
            level = self._newton(level, conductance)
            if (standing := self._standing(level, conductance)).any():
                self.gain[standing] = 1
                continue
            saturated = np.bincount(network.cell, ~self._pieces(level)[1], cells) == 0
            suited = saturated[network.cell] & (exact | first) & (network.conductance != network.positive)
            if np.array_equal(suited, exact):
                return level - self.sill, self._water(level, conductance, slopes)
            exact, first = suited, False

    def _standing(self, level: Array, conductance: Array) -> Mask:
        """The conduits that took a water table for a film, and so draw water up through the coarser soil."""
        upper, (wet, full, filling) = self.network.upper, self._pieces(level)
        down = conductance * (self.incidence.T @ self._pressure(level, wet) + self._falling(level, full, filling))
        lifted = np.bincount(upper, down * self.draining * (self.gain == 1), len(level)) < -_SLACK * self.own
        return np.asarray((lifted & ~wet)[upper] & (self.gain > 1))

    def _pressure(self, level: Array, wet: Mask) -> Array:
        return np.asarray((level - self.sill) * (wet & ~self.exposed))

    def _newton(self, level: Array, conductance: Array) -> Array:
        network, size, free = self.network, len(level), np.flatnonzero(self.free)
        if not free.size:
            return level
        outflow = sparse.csr_array(self.incidence[free] * conductance)
        conduction, own = outflow @ self.incidence.T, sparse.diags_array(self.own, format="csr")[free]
        flips, chance = np.zeros(size), np.random.default_rng(0)
        for _ in range(_ITERATIONS):
            wet, full, filling = self._pieces(level)
            pressing = conduction * (wet & ~self.exposed) + own * (wet & self.exposed)
            rates = self.stretch * self.gain * filling
            falling = sparse.csr_array((rates, network.upper, np.arange(len(rates) + 1)), (len(rates), size))
            left = pressing @ (level - self.sill) + outflow @ self._falling(level, full, filling)
            new = level.copy()
            new[free] -= solve_unsymmetric(
                sparse.csr_array(pressing + outflow @ falling + _INERTIA * own)[:, free], left
            )
            changed = self._changes(level, new)
            if not changed.any():
                return new
            # A node that dries starts from its brim, and a restless one goes only as far as its next piece.
            new = np.where(wet & (self.sill > 0), new.clip(min=self.sill - 2 * _SLACK), new)
            flips += changed
            restless = changed & (flips > _RESTLESS)
            if restless.any():
                waits = (flips > 2 * _RESTLESS) & (chance.random(size) < 0.5)  # which breaks any cycle
                new = np.where(restless, np.where(waits, level, new.clip(*self._next_pieces(level))), new)
            level = new
        where = self.mesh.describe(self.points[flips.argmax()])
        raise ConvergenceError(f"the phreatic surface does not settle near {where}. Use better-shaped cells there.")

    def _falling(self, level: Array, full: Mask, filling: Mask) -> Array:
        """The height of water in each conduit, on which gravity acts."""
        entered = self.gain * level[self.network.upper] - self.start
        return np.asarray(self.network.fall * full + self.stretch * entered * filling)

    def _water(self, level: Array, conductance: Array, slopes: sparse.csr_array) -> Water:
        mesh, network, (wet, full, filling) = self.mesh, self.network, self._pieces(level)
        pressure, falling = self._pressure(level, wet), self._falling(level, full, filling)
        flow = self.incidence @ (conductance * (self.incidence.T @ pressure + falling))
        held, room = (
            np.bincount(network.cell, conductance * network.fall * each, mesh.cell_count)
            for each in (falling, network.fall)
        )
        saturation = (held / room.clip(min=1e-300)).round(9).clip(0, 1)
        thrust = -(slopes @ pressure.clip(min=0)).reshape(mesh.centroids.shape) * (self.vertical[:, None] > 0)
        head = np.where(wet, pressure, level.clip(min=0) - self.sill) * self.given.any()
        # The phreatic surface runs along a face that a film saturates.
        head[network.upper[(self.gain * _FILM > 1) & full & self.draining & ~wet[network.upper]]] = 0
        head = WATER_DENSITY * GRAVITY * on_every_node(mesh, head)
        return Water(head, saturation, thrust, float(flow[self.upstream].sum()))
