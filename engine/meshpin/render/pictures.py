"""Pictures for people: a model by itself, and outlines over a photo."""

import cv2
import numpy as np

from meshpin.geometry import Camera, Mesh, Pose, UpAxis
from meshpin.geometry.simplify import simplified
from meshpin.geometry.views import view_rotation
from meshpin.render.edges import DRAWN_FACES, visible_edges
from meshpin.render.knots import between_knots, knots_over
from meshpin.render.rasterise import rasterise
from meshpin.render.shade import STUDIO, Lighting, shade
from meshpin.render.shape import shape_of

SUBPIXEL_BITS = 4


def model_picture(mesh: Mesh, camera_from_model: Pose, camera: Camera) -> np.ndarray:
    """The shaded model as (height, width, RGBA) uint8, with colours premultiplied by alpha."""
    doubled = camera.window(-0.5, -0.5, 2, 2 * camera.width, 2 * camera.height)
    picture, _ = picture_and_nearness(simplified(mesh, DRAWN_FACES), camera_from_model, doubled)
    return cv2.resize(picture, camera.size, interpolation=cv2.INTER_AREA)


def picture_and_nearness(
    mesh: Mesh, camera_from_model: Pose, camera: Camera, lighting: Lighting = STUDIO
) -> tuple[np.ndarray, np.ndarray]:
    """Every face, with one sample to a pixel: RGBA as in `model_picture`, and 1 / depth, which is 0 beside it."""
    rotations, translations = camera_from_model.rotation[None], camera_from_model.translation[None]
    pinhole, places = _straightened(camera) if camera.distortion else (camera, None)
    raster = rasterise(shape_of(mesh), rotations, translations, pinhole.matrix, pinhole.size)
    nearness = raster.inverse_depth[0] / np.float32(mesh.diameter)
    colours = [cv2.convertScaleAbs(plane, alpha=255) for plane in shade(raster, rotations, lighting)[0]]
    picture = cv2.merge([*colours, (nearness > 0) * np.uint8(255)])
    if places is None:
        return picture, nearness
    return cv2.remap(picture, *places, cv2.INTER_LINEAR), cv2.remap(nearness, *places, cv2.INTER_NEAREST)


def _straightened(camera: Camera) -> tuple[Camera, tuple[np.ndarray, np.ndarray]]:
    """A pinhole that sees all that `camera` does, and the x and y there of each of the camera's pixels."""
    step = int(np.clip(np.sqrt(camera.fx) / 2, 1, 64))  # between knots, a lens is straight to a thirtieth of a pixel
    knots = camera.undistorted(knots_over(camera.size, step))
    low, high = np.floor(knots.min((0, 1))), np.ceil(knots.max((0, 1)))
    scale = min(1, 2 * max(knots.shape[:2]) * step / (high - low).max())  # a fisheye's corners are far away
    width, height = ((high - low) * scale + 1).astype(int).tolist()
    pinhole = camera.pinhole.window(low[0], low[1], scale, width, height)
    return pinhole, between_knots((knots - low) * scale - 0.5, camera.size, step)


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
