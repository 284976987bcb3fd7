"""Colouring rasterised views."""

import math
from dataclasses import dataclass

import numpy as np

from meshpin.compute import Array, Number, device_of, elementwise, launch
from meshpin.render.rasterise import Raster

Triple = tuple[Number, Number, Number]
ZERO, ONE = np.float32(0), np.float32(1)


@dataclass(frozen=True)
class Lighting:
    """Ambient light, and a distant lamp for each of red, green and blue.

    A lamp points from the surface to the light, in camera axes, and its length is its strength.
    Light wraps round: a face turned away loses what one turned towards it gains.
    """

    ambient: float
    lamps: tuple[Triple, Triple, Triple] = ((0, 0, 0),) * 3
    fade: float = 0.0  # how far colours are mixed with white, so that black surfaces still show their form


STUDIO = Lighting(0.55, ((-0.16, -0.28, -0.31),) * 3)


def shade(raster: Raster, rotations: np.ndarray, lighting: Lighting, samples: int = 1) -> Array:
    """(views, RGB, height, width) float32 from 0 to 1 on black. A pixel is the mean of `samples` x `samples`."""
    device, shape = device_of(raster.keys), raster.shape
    views, height, width = raster.keys.shape
    images = device.xp.empty((views, 3, height // samples, width // samples), np.float32)
    lamps = device.put(np.array(lighting.lamps) @ rotations)
    light = tuple(np.float32(value) for value in (lighting.ambient, lighting.fade))
    surface = (shape.faces, shape.corners, shape.face_textures, shape.texels)
    grid = (views, *images.shape[2:])
    launch(_shade_pixel, grid, samples, raster.keys, raster.projected, *surface, lamps, light, images)
    return images


def surfaces(raster: Raster, rotations: np.ndarray, samples: int = 1) -> Array:
    """What each pixel sees, unlit: (views, height, width, 8), averaged over `samples` x `samples` with 0 for nothing.

    The channels are coverage, the normal in camera axes, RGB, and the inverse depth in 1 / diameters.
    """
    device, shape = device_of(raster.keys), raster.shape
    views, height, width = raster.keys.shape
    out = device.xp.zeros((views, height // samples, width // samples, 8), np.float32)
    surface = (shape.faces, shape.corners, shape.face_textures, shape.texels)
    halves = raster.keys.view(np.float32)
    launch(
        _surface_pixel,
        out.shape[:3],
        samples,
        raster.keys,
        halves,
        raster.projected,
        *surface,
        device.put(rotations),
        out,
    )
    return out


@elementwise
def _surface_pixel(
    view: int,
    y: int,
    x: int,
    samples: int,
    keys: Array,
    halves: Array,
    projected: Array,
    faces: Array,
    corners: Array,
    face_textures: Array,
    texels: Array,
    rotations: Array,
    out: Array,
) -> None:
    share = ONE / np.float32(samples * samples)
    for v in range(y * samples, (y + 1) * samples):
        for u in range(x * samples, (x + 1) * samples):
            key = keys[view, np.uint32(v), np.uint32(u)]
            if key == 0:
                continue
            normal, colour = _surface(key, view, u, v, projected, faces, corners, face_textures, texels)
            out[view, y, x, 0] += share
            for axis in range(3):
                out[view, y, x, 1 + axis] += share * _lit(rotations, view, axis, normal)
                out[view, y, x, 4 + axis] += share * colour[axis]
            out[view, y, x, 7] += share * halves[view, np.uint32(v), np.uint32(2 * u + 1)]


@elementwise
def _shade_pixel(
    view: int,
    y: int,
    x: int,
    samples: int,
    keys: Array,
    projected: Array,
    faces: Array,
    corners: Array,
    face_textures: Array,
    texels: Array,
    lamps: Array,
    light: tuple[Number, Number],
    out: Array,
) -> None:
    ambient, fade = light
    red = green = blue = ZERO
    for v in range(y * samples, (y + 1) * samples):
        for u in range(x * samples, (x + 1) * samples):
            key = keys[view, np.uint32(v), np.uint32(u)]
            if key == 0:
                continue
            normal, (r, g, b) = _surface(key, view, u, v, projected, faces, corners, face_textures, texels)
            red += (r + fade * (ONE - r)) * (ambient + _lit(lamps, view, 0, normal))
            green += (g + fade * (ONE - g)) * (ambient + _lit(lamps, view, 1, normal))
            blue += (b + fade * (ONE - b)) * (ambient + _lit(lamps, view, 2, normal))
    share = ONE / np.float32(samples * samples)
    out[view, 0, y, x], out[view, 1, y, x], out[view, 2, y, x] = red * share, green * share, blue * share


@elementwise
def _surface(
    key: int, view: int, x: int, y: int, projected: Array, faces: Array, corners: Array, textures: Array, texels: Array
) -> tuple[Triple, Triple]:
    """The normal, in the model's axes and turned to the camera, and the colour of the face that a pixel sees."""
    face = np.uint32((key & 0xFFFFFFFF) - 1)
    weights, side = _weights(projected, view, faces, face, np.float32(x), np.float32(y))
    nx, ny, nz = _mix(corners, face, weights, 0), _mix(corners, face, weights, 1), _mix(corners, face, weights, 2)
    r, g, b = _mix(corners, face, weights, 3), _mix(corners, face, weights, 4), _mix(corners, face, weights, 5)
    if textures[face, 1]:
        at = _mix(corners, face, weights, 6), _mix(corners, face, weights, 7)
        texel = _sample(texels, textures[face, 0], textures[face, 1], textures[face, 2], at)
        r, g, b = r * texel[0], g * texel[1], b * texel[2]
    return (side * nx, side * ny, side * nz), (r, g, b)


@elementwise
def _weights(projected: Array, view: int, faces: Array, face: np.uint32, x: Number, y: Number) -> tuple[Triple, Number]:
    """A pixel's perspective-correct weights on the corners of its face, and -1 if it sees the back, else 1."""
    i, j, k = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
    ax, ay = projected[view, i, 0] - x * projected[view, i, 2], projected[view, i, 1] - y * projected[view, i, 2]
    bx, by = projected[view, j, 0] - x * projected[view, j, 2], projected[view, j, 1] - y * projected[view, j, 2]
    cx, cy = projected[view, k, 0] - x * projected[view, k, 2], projected[view, k, 1] - y * projected[view, k, 2]
    a, b, c = bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx
    share = ONE / (abs(a) + abs(b) + abs(c) + np.float32(1e-20))
    return (abs(a) * share, abs(b) * share, abs(c) * share), ONE if a + b + c < 0 else -ONE


@elementwise
def _mix(corners: Array, face: np.uint32, weights: Triple, item: int) -> float:
    return (
        weights[0] * corners[face, 0, item] + weights[1] * corners[face, 1, item] + weights[2] * corners[face, 2, item]
    )


@elementwise
def _lit(lamps: Array, view: int, channel: int, normal: Triple) -> float:
    return (
        lamps[view, channel, 0] * normal[0] + lamps[view, channel, 1] * normal[1] + lamps[view, channel, 2] * normal[2]
    )


@elementwise
def _sample(texels: Array, first: int, height: int, width: int, uv: tuple[float, float]) -> Triple:
    """A repeating texture's colour, between its four nearest texels."""
    x, y = (uv[0] - math.floor(uv[0])) * width - 0.5, (math.ceil(uv[1]) - uv[1]) * height - 0.5
    left, top = int(x + 1) - 1, int(y + 1) - 1
    red = green = blue = ZERO
    for row in range(top, top + 2):
        for column in range(left, left + 2):
            weight = np.float32((1 - abs(x - column)) * (1 - abs(y - row)) / 255)
            texel = first + _wrap(row, height) * width + _wrap(column, width)
            red += weight * np.float32(texels[texel, 0])
            green += weight * np.float32(texels[texel, 1])
            blue += weight * np.float32(texels[texel, 2])
    return red, green, blue


@elementwise
def _wrap(index: int, size: int) -> int:
    return size - 1 if index < 0 else 0 if index >= size else index
