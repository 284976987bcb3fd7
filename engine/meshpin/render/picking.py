"""The point of a model that lies under a pixel."""

import numpy as np
from numpy.typing import ArrayLike

from meshpin.geometry import Camera, Mesh, Pose
from meshpin.geometry.simplify import simplified
from meshpin.render.edges import DRAWN_FACES, corners_of, visible_edges
from meshpin.render.rasterise import rasterise
from meshpin.render.shape import shape_of

SIDE = 33  # pixels across the depth image of the pixel's surroundings; odd, so that one is the pixel itself
DEPTH_SLACK = 0.01  # diameters


def point_under(
    mesh: Mesh, camera_from_model: Pose, camera: Camera, pixel: ArrayLike, reach: float, *, snap: bool = True
) -> np.ndarray | None:
    """In the mesh file's frame: a visible corner within `reach` pixels, or else the nearest surface within it."""
    drawn, middle, pose = detailed(mesh), camera.undistorted(np.asarray(pixel, float)), camera_from_model
    small = camera.pinhole.window(middle[0] - reach, middle[1] - reach, SIDE / (2 * reach), SIDE, SIDE)
    [depth] = rasterise(shape_of(drawn), pose.rotation[None], pose.translation[None], small.matrix, small.size).depth
    rows, columns = np.nonzero(depth)
    if not len(rows):
        return None
    corners = corners_of(drawn) if snap else np.empty((0, 3))
    corners = corners[pose.apply(corners)[:, 2] > 0]
    shown = small.project(pose.apply(corners))
    distances = np.linalg.norm(shown - SIDE // 2, axis=1)
    for index in np.argsort(distances)[: np.count_nonzero(distances < SIDE // 2 - 1)]:
        x, y = np.rint(shown[index]).astype(int)
        around = depth[y - 1 : y + 2, x - 1 : x + 2]
        if not around.all() or around.max() > pose.apply(corners[index])[2] - DEPTH_SLACK * mesh.diameter:
            return corners[index]
    nearest = np.hypot(columns - SIDE // 2, rows - SIDE // 2).argmin()
    x, y = columns[nearest], rows[nearest]
    return pose.inverse().apply(small.rays([x, y]) * depth[y, x])


def detailed(mesh: Mesh) -> Mesh:
    """The mesh itself, for picking and for showing its textures, unless that would take longer than a frame."""
    return mesh if len(mesh.faces) <= 10 * DRAWN_FACES else simplified(mesh, DRAWN_FACES)


def prepare_drawing(mesh: Mesh) -> None:
    """Do the slow first tracing and picking of a mesh, so that later ones fit in a frame."""
    pose, camera = Pose.placing(mesh.centre, np.array([0, 0, 3 * mesh.diameter]), np.eye(3)), Camera.guess(64, 64)
    visible_edges(mesh, pose, camera)
    point_under(mesh, pose, camera, (32, 32), reach=32)
