"""A mesh with its supports and links: everything about a model that does not depend on materials or loads."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from damwright.fem.assembly import Pattern, System
from damwright.fem.elements import Elements
from damwright.fem.link_laws import Interface, Joints
from damwright.fem.linking import link
from damwright.fem.solver import EXACT, Solver
from damwright.fem.supports import Boundary, Supports, absorbing_faces, build_supports
from damwright.inputs.errors import InputError
from damwright.inputs.quantities import Array, Indices, Mask
from damwright.meshes.mesh import Mesh
from damwright.meshes.sets import all_faces


class Structure:
    def __init__(
        self,
        mesh: Mesh,
        boundary: Boundary,
        interfaces: Mapping[str, Interface] | None = None,
        joints: Joints | None = None,
        castings: Sequence[float] = (),
    ) -> None:
        mesh, self.links = link(mesh, boundary, interfaces or {}, joints or Joints(), castings)
        self.mesh = mesh
        self.supports = self.modal_supports = self.shaken_supports = build_supports(mesh, boundary)
        self.base, self.sides = absorbing_faces(mesh, boundary)  # rows of mesh.faces
        self.half_space, self.massless = boundary.half_space, mesh.cells_in(boundary.massless, "boundary.massless")
        if self.half_space and not self.base.size:
            cause = "only sides absorb, and they take the properties of their own cells"
            raise InputError(cause, "Make the base absorbing, or remove this.", place="boundary.half_space")
        if boundary.absorbing:
            self.modal_supports = build_supports(mesh, boundary, "modes")
            self.shaken_supports = build_supports(mesh, boundary, "shaking")
        grounded = self.links.nodes[self.links.weights[:, 0] == 0]  # a perimeter joint holds them
        if not self.shaken_supports.held[grounded].all():
            cause = "the joint ties the slab to rigid ground, but the ground there is absorbing"
            raise InputError(cause, "Mesh a foundation under it, or remove the joint.", place="joints.perimeter")
        for supports in (self.supports, self.modal_supports, self.shaken_supports):
            supports.held[grounded] = False
        self.wetted, self.drained = (
            all_faces(mesh, getattr(boundary, key), f"boundary.{key}") for key in ("wetted", "drained")
        )
        self._system: System | None = None
        self._solver: Solver | None = None
        self._springs: Array | None = None
        self._assembled: tuple[Array, Array] | None = None

    def __getstate__(self) -> dict[str, object]:
        """Another process gets the mesh and supports, and builds the matrices that it needs."""
        kept = {name: value for name, value in vars(self).items() if name not in ("elements", "_pattern")}
        return kept | dict.fromkeys(("_system", "_solver", "_assembled"))

    @cached_property
    def elements(self) -> Elements:
        return Elements(self.mesh)

    @cached_property
    def _pattern(self) -> Pattern:
        return Pattern(self.elements, self.links.nodes)

    def exposure(self, active: Mask) -> tuple[Indices, Indices, Indices]:
        """The outer faces of these cells: wetted, otherwise open to air or tailwater, and closed by a support."""
        outer = self.mesh.outer_faces(active)
        wetted = np.isin(outer, self.wetted)
        closed = ~wetted & self.supports.hold(self.mesh, outer) & ~np.isin(outer, self.drained)
        return outer[wetted], outer[~wetted & ~closed], outer[closed]

    def system(self, active: Mask) -> System:
        """The equations of the cells in place. The latest are kept, with their ordering."""
        if self._system is None or not np.array_equal(self._system.active, active):
            self._system = System(self._pattern, self.supports.equations(self.mesh.nodes_of(active)), active)
        return self._system

    def system_on(self, supports: Supports, active: Mask, nodes: Mask | None = None) -> System:
        """The equations under other supports, or of some nodes alone."""
        if supports is self.supports and nodes is None:
            return self.system(active)
        return System(self._pattern, supports.equations(self.mesh.nodes_of(active) if nodes is None else nodes), active)

    def displacement(self, moduli: Array, springs: Array, force: Array, tolerance: float = EXACT) -> Array:
        """Of every dof, under forces on every dof. `springs` are the links' stiffnesses."""
        system = self.system(moduli[1] > 0)
        if not system.size:  # every node is held
            return np.zeros_like(force)
        if self._solver is None or self._solver.system is not system:
            self.release()
            self._solver = Solver(system)
        if self._assembled is None or not np.array_equal(self._assembled[0], moduli):
            self._assembled, self._springs = (moduli, system.stiffness(moduli)), None
        if self._springs is None or not np.array_equal(self._springs, springs):
            self._springs = springs
            self._solver.take(self._assembled[1] + self.link_entries(system, springs), springs)
        return system.spread(self._solver.solve(system.gather(force), tolerance))

    def link_entries(self, system: System, springs: Array) -> Array | float:
        return system.entries_of_dofs(self.links.matrix(springs)) if springs.any() else 0.0

    def release(self, unless: Array | None = None) -> None:
        """Free the kept factor, `unless` it is of these moduli. So an analysis owes no rounding to earlier ones."""
        if unless is not None and self._solver and self._assembled and np.array_equal(self._assembled[0], unless):
            self._solver.forget()
        else:
            self._solver = self._assembled = None
