"""The directions from which a model may be seen."""

import numpy as np

from meshpin.choices import UpAxis, ViewRange

UPRIGHT_LOWEST = -10.0  # degrees of elevation: a tall object is seen from a little below its middle
UPRIGHT_ROLL = 45.0  # degrees either way


def up_vector(up: UpAxis) -> np.ndarray:
    return np.eye(3)["xyz".index(up[1])] * (1 if up[0] == "+" else -1)


def sphere_points(count: int) -> np.ndarray:
    """Evenly spread unit vectors, on a Fibonacci spiral."""
    index = np.arange(count) + 0.5
    z, angle = 1 - 2 * index / count, index * np.pi * (3 - np.sqrt(5))
    return np.stack([np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z], -1)


def view_rotation(up: UpAxis, azimuth: float, elevation: float) -> np.ndarray:
    """The rotation `camera_from_model` of a level camera that circles the up axis. Angles are in degrees."""
    top = up_vector(up)
    front = np.roll(np.abs(top), 1)
    a, e = np.radians([azimuth, elevation])
    level = np.cos(a) * front + np.sin(a) * np.cross(top, front)
    forward = -(np.cos(e) * level + np.sin(e) * top)
    right = np.cross(top, level)
    return np.stack([right, np.cross(forward, right), forward])


def view_rotations(up: UpAxis, views: ViewRange, step: float) -> np.ndarray:
    """(views, 3, 3) rotations without roll, about `step` degrees apart, in rings round the up axis."""
    lowest = UPRIGHT_LOWEST if views == "upright" else -90.0
    rings = round((90 - lowest) / step)
    rotations = []
    for ring in range(rings):
        elevation = lowest + (ring + 0.5) * (90 - lowest) / rings
        count = round(360 * np.cos(np.radians(elevation)) / step)
        if views == "upright":  # from above, azimuth acts as roll, which the limited rolls must not leave gaps in
            count = max(count, int(np.ceil(180 / UPRIGHT_ROLL)))
        rotations += [view_rotation(up, 360 * (index + ring % 2 / 2) / count, elevation) for index in range(count)]
    return np.array(rotations)


def view_rolls(views: ViewRange, step: float) -> np.ndarray:
    """Turns about the line of sight in radians, about `step` degrees apart, 0 among them."""
    if views == "any":
        return np.linspace(-np.pi, np.pi, 2 * round(180 / step), endpoint=False)
    either_way = int(np.ceil(UPRIGHT_ROLL / step - 0.5))
    return np.radians(np.arange(-either_way, either_way + 1) * step)
