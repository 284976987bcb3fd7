"""Pictures for people: a model by itself, and outlines over a photo."""

import cv2
import numpy as np

from meshpin.geometry import Camera, Mesh, Pose, UpAxis
from meshpin.geometry.simplify import simplified
from meshpin.geometry.views import view_rotation
from meshpin.render.edges import DRAWN_FACES, visible_edges
from meshpin.render.rasterise import rasterise
from meshpin.render.shade import STUDIO, shade
from meshpin.render.shape import shape_of

SUBPIXEL_BITS = 4


def model_picture(mesh: Mesh, camera_from_model: Pose, camera: Camera) -> np.ndarray:
    """The shaded model as (height, width, RGBA) uint8, with colours premultiplied by alpha."""
    rotations, translations = camera_from_model.rotation[None], camera_from_model.translation[None]
    doubled = camera.window(-0.5, -0.5, 2, 2 * camera.width, 2 * camera.height)
    raster = rasterise(shape_of(simplified(mesh, DRAWN_FACES)), rotations, translations, doubled.matrix, doubled.size)
    alpha = cv2.resize((raster.keys[0] > 0).astype(np.float32), camera.size, interpolation=cv2.INTER_AREA)
    return (
        (np.dstack([*shade(raster, rotations, STUDIO, samples=2)[0], alpha]).clip(0, 1) * 255).round().astype(np.uint8)
    )


def portrait(mesh: Mesh, up: UpAxis, size: tuple[int, int], azimuth: float = -55, elevation: float = 20) -> np.ndarray:
    """A `model_picture` of the model standing on its up axis, whole from any azimuth and elevation (degrees)."""
    radius = np.linalg.norm(mesh.extremes - mesh.centre, axis=1).max()
    pose = Pose.placing(mesh.centre, np.array([0, 0, 6 * radius]), view_rotation(up, azimuth, elevation))
    return model_picture(mesh, pose, Camera.centred(*size, focal=2.9 * min(size)))


def draw_outline(
    pixels: np.ndarray,
    mesh: Mesh,
    camera_from_model: Pose,
    camera: Camera,
    colour: tuple[int, int, int] = (0, 230, 255),
) -> np.ndarray:
    """A copy of (height, width, RGB) `pixels` with the model's outline and creases drawn on it."""
    segments = visible_edges(mesh, camera_from_model, camera).segments
    drawn = np.array(pixels, order="C")
    lines = list(np.rint(segments * 2**SUBPIXEL_BITS).astype(np.int32))
    cv2.polylines(drawn, lines, False, colour, max(1, max(camera.size) // 1000), cv2.LINE_AA, SUBPIXEL_BITS)
    return drawn
