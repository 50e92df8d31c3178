"""The face slab, seen on its outer face: deflection, and membrane stress along the slope and along the axis."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from damwright.fem import tensors
from damwright.fem.elements import Elements
from damwright.inputs.quantities import Array, Indices, Mask
from damwright.meshes.faces import area_vectors
from damwright.meshes.geometry import SLAB
from damwright.meshes.mesh import Mesh

_THIN = 0.3  # of a cell's size
_FACING = 0.9  # the least cosine between an outer face's normal and their mean, which leaves out the slab's edges


@dataclass(frozen=True, eq=False)
class SlabFace:
    nodes: Indices  # (faces, 2 or 4)
    cells: Indices  # the cell behind each face
    normal: Array  # (axes,): the mean, out of the dam

    @property
    def directions(self) -> Array:
        """Unit vectors in x, y and z: up the slope, and level along the face."""
        normal = np.insert(self.normal, 1, 0.0) if len(self.normal) == 2 else self.normal
        level = np.cross(normal, [0.0, 0.0, 1.0])
        level /= np.linalg.norm(level)
        return np.array([np.cross(level, normal), level])

    def deflection(self, displacement: Array) -> Array:
        """Of every node, positive into the dam."""
        return -displacement @ self.normal

    def stresses(self, stress: Array) -> Array:
        """(2, faces): along the slope and along the axis, for every cell's stress."""
        along = self.directions
        return np.asarray(
            along[:, tensors.ROWS] * along[:, tensors.COLUMNS] * tensors.ENGINEERING @ stress[self.cells].T
        )

    def stress_operator(self, elements: Elements, moduli: Array) -> sparse.csr_array:
        """From dofs to those two stresses of each face in turn, for an elastic slab."""
        unit = [
            self.stresses(tensors.elastic_stress(moduli, np.tile(strain, (moduli.shape[1], 1)))) for strain in np.eye(6)
        ]
        shape = 2 * len(self.cells), 6 * moduli.shape[1]
        hooke = sparse.bsr_array((np.transpose(unit).copy(), self.cells, np.arange(len(self.cells) + 1)), shape=shape)
        return sparse.csr_array(hooke.tocsr() @ elements.strain_operator)


def on_bed(mesh: Mesh, active: Mask, mass: sparse.csr_array) -> sparse.csr_array:
    """The water's mass (dofs, dofs), moved from the outer nodes of a thin slab to those behind them.

    An outer node is not square above its inner one, so it would swing that great mass whenever the slab twisted,
    in slow modes that no dam has.
    """
    if (face := slab_face(mesh, active)) is None:
        return mass
    target, outer = np.arange(len(mesh.points)), np.isin(np.arange(len(mesh.points)), face.nodes)
    for _, cells, numbers in mesh.each_block():
        nodes = cells[face.cells[(numbers.start <= face.cells) & (face.cells < numbers.stop)] - numbers.start]
        spans = np.linalg.norm(mesh.points[nodes][:, :, None] - mesh.points[nodes][:, None], axis=-1)
        inward = np.where(outer[nodes][:, None], np.inf, spans)
        thin = outer[nodes] & (inward.min(axis=2) < _THIN * spans.max(axis=(1, 2))[:, None])
        target[nodes[thin]] = np.take_along_axis(nodes, inward.argmin(axis=2), axis=1)[thin]
    moved = sparse.coo_array((np.ones(len(target)), (np.arange(len(target)), target)), shape=(len(target),) * 2)
    move = sparse.kron(moved, sparse.eye_array(mesh.dimension), format="csr")
    return sparse.csr_array(move.T @ mass @ move)


def slab_face(mesh: Mesh, active: Mask) -> SlabFace | None:
    """None unless a zone `slab` is in place, with a face towards -x or +x."""
    if SLAB not in mesh.zones:
        return None
    faces = mesh.outer_faces(active)
    faces = faces[mesh.zone(SLAB)[mesh.faces.owner[faces]]]
    areas = area_vectors(mesh.points[mesh.faces.nodes[faces]])
    sizes = np.linalg.norm(areas, axis=1)
    before, behind = (areas[sign * areas[:, 0] > 0.01 * sizes].sum(axis=0) for sign in (-1, 1))
    mean = behind if np.linalg.norm(behind) > 2 * np.linalg.norm(before) else before  # a mirrored dam faces +x
    if not (facing := areas @ mean > _FACING * sizes * np.linalg.norm(mean)).any():
        return None
    normal, faces = areas[facing].sum(axis=0), faces[facing]
    return SlabFace(mesh.faces.nodes[faces], mesh.faces.owner[faces], normal / np.linalg.norm(normal))
