"""Cameras that a format can hold, in place of a photo's own, and where they see what it does."""

import math
from functools import lru_cache

import numpy as np

from meshpin.geometry import Box, Camera, Pose
from meshpin.geometry.pin_fitting import Pixel
from meshpin.geometry.pose import rotation_towards
from meshpin.render.knots import between_knots, knots_over

NO_TURN = Pose(np.eye(3), np.zeros(3))
SAME = 0.002  # pixels
MOST_GROWTH = 2  # of a side, when a photo is padded


def straightened(camera: Camera) -> Camera:
    """A pinhole of the same size that sees the whole photo."""
    if not camera.distortion:
        return camera
    seen = Box.around(camera.undistorted(_rim(camera)))
    scale = min(camera.width / seen.width, camera.height / seen.height)
    left, top = seen.centre - np.divide(camera.size, 2 * scale)
    return camera.pinhole.window(left, top, scale, *camera.size)


def centred(camera: Camera) -> Camera:
    """A pinhole with square pixels and its principal point in the middle, large enough to see the whole photo."""
    ideal, rays = Camera.centred(*camera.size, camera.fx, camera.source), camera.rays(_rim(camera))
    if np.abs(ideal.project(rays) - _rim(camera)).max() < SAME:
        return camera
    sides = 2 * np.abs(rays[:, :2]).max(0) * camera.fx
    scale = min(1, (MOST_GROWTH * np.array(camera.size) / sides).min())
    width, height = np.ceil(sides * scale - SAME).astype(int).tolist()
    return Camera.centred(width, height, camera.fx * scale, camera.source)


def aimed(camera: Camera, point: np.ndarray) -> tuple[Camera, Pose] | None:
    """A pinhole with square pixels that is turned to look at `point`, and that turn, unless it cannot see the photo."""
    turn = Pose(rotation_towards(point).T, np.zeros(3))
    rays = turn.apply(camera.rays(_rim(camera)))
    seen = Box.around(rays[:, :2] / np.maximum(rays[:, 2:], 1e-6) * camera.fx)
    if seen.width > MOST_GROWTH * camera.width or seen.height > MOST_GROWTH * camera.height:
        return None
    size = math.ceil(seen.width), math.ceil(seen.height)
    return Camera(*size, camera.fx, camera.fx, -seen.x - 0.5, -seen.y - 0.5, camera.source), turn


@lru_cache(maxsize=2)  # photos share cameras
def sources(camera: Camera, target: Camera, turn: Pose) -> tuple[np.ndarray, np.ndarray]:
    """The x and y under `camera` of each pixel of `target`, whose axes are turned by `turn`."""
    step = int(np.clip(np.sqrt(target.fx) / 5, 1, 16))
    places = camera.project(target.rays(knots_over(target.size, step)) @ turn.rotation)
    return between_knots(places, target.size, step)


def moved(polygon: tuple[Pixel, ...], camera: Camera, target: Camera, turn: Pose) -> tuple[Pixel, ...]:
    """A region under `camera`, as `target` sees it."""
    points = _along(np.reshape(polygon, (-1, 2)), 8 if camera.distortion else 1)
    return tuple((u, v) for u, v in target.project(turn.apply(camera.rays(points))).round(2).tolist())


def _along(corners: np.ndarray, steps: int) -> np.ndarray:
    """Points along a polygon's sides."""
    return np.linspace(corners, np.roll(corners, -1, 0), steps, endpoint=False, axis=1).reshape(-1, 2)


def _rim(camera: Camera) -> np.ndarray:
    return _along(Box(-0.5, -0.5, *camera.size).corners, 32)
