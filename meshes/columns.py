"""The weight of what stands above a point."""

import numpy as np
from scipy.spatial import KDTree

from damwright.inputs.quantities import Array
from damwright.meshes.mesh import Mesh

_NUDGE = np.array([0.031, 0.017])  # of the tolerance: off the edges between faces, which would be met twice


def overburden(mesh: Mesh, unit_weight: Array, points: Array) -> tuple[Array, Array]:
    """The weight [kPa] on the vertical above each point, and the elevation at which that leaves the last heavy cell.

    It is the sum, over the faces that the vertical meets, of their height times the fall in unit weight across them.
    """
    faces, plan = mesh.faces, mesh.dimension - 1
    fall, (first, second) = unit_weight[faces.owner], faces.shared.T
    fall[first], fall[second] = fall[first] - fall[second], 0
    parts = [[1, 0]] if plan == 1 else [[0, 1, 2], [0, 2, 3]]
    corners = mesh.points[faces.nodes[fall != 0][:, parts]].reshape(-1, plan + 1, plan + 1)
    edges = corners[:, 1:] - corners[:, :1]
    upward = np.linalg.det(edges[..., :-1])  # the outward normal's vertical part
    met = np.abs(upward) > mesh.tolerance**plan
    corners, edges, fall = corners[met], edges[met], (np.repeat(fall[fall != 0], len(parts)) * np.sign(upward))[met]

    places, middles = points[:, :-1] + mesh.tolerance * _NUDGE[:plan], corners[..., :-1].mean(axis=1)
    near = KDTree(places).query_ball_point(middles, np.linalg.norm(corners[..., :-1] - middles[:, None], axis=2).max(1))
    face, point = np.repeat(np.arange(len(near)), list(map(len, near))), np.concatenate(list(near)).astype(int)
    shares = np.vecmat(places[point] - corners[face, 0, :-1], np.linalg.inv(edges[..., :-1])[face])
    height = corners[face, 0, -1] + np.vecdot(shares, edges[face, :, -1]) - points[point, -1]
    height *= (shares.min(axis=1) >= 0) & (shares.sum(axis=1) <= 1) & (height > 0)
    top = np.zeros(len(points))
    np.maximum.at(top, point, height)
    return np.bincount(point, fall[face] * height, len(points)).astype(float), points[:, -1] + top
