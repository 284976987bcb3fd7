"""Lighting a scene and making it look as a camera would record it."""

import cv2
import numpy as np
from numpy.random import Generator

from meshpin.geometry import Camera, Pose
from meshpin.synth import room
from meshpin.synth.opengl import GAMMA, WIDE_CONE, Light, Lighting, OpenGLRenderer
from meshpin.synth.scene import Scene
from meshpin.synth.shapes import Span
from meshpin.synth.visibility import NEAR

SUPERSAMPLING = 2
CREASE_REACH = 0.3  # metres over which one surface darkens another
CREASE_SAMPLES = 24
WARM, COOL = np.array([1.0, 0.93, 0.82]), np.array([0.9, 0.95, 1.0])


def photograph(
    scene: Scene, camera: Camera, camera_from_room: Pose, renderer: OpenGLRenderer, rng: Generator
) -> np.ndarray:
    """(height, width, RGB) uint8."""
    fine = camera.window(-0.5, -0.5, SUPERSAMPLING, camera.width * SUPERSAMPLING, camera.height * SUPERSAMPLING)
    placed = [(instance.mesh, camera_from_room @ instance.room_from_standing) for instance in scene.instances]
    placed.append((scene.surroundings, camera_from_room))
    colour, depth = renderer.render(placed, fine, _lighting(scene, camera_from_room, rng), near=NEAR)
    light = (colour / np.float32(255)) ** GAMMA * _openness(depth, fine)[..., None]
    image = _expose(light, rng)
    if scene.daylight is not None:
        view = renderer.render([(scene.daylight, camera_from_room)], fine, near=NEAR)
        shows = (view.depth > 0) & (view.depth < depth)
        image[shows] = view.colour[shows]
    image = cv2.resize(image, camera.size, interpolation=cv2.INTER_AREA)
    noise = rng.normal(0, rng.uniform(0.8, 2.0), image.shape)
    return np.clip(image + noise, 0, 255).round().astype(np.uint8)


def _lighting(scene: Scene, camera_from_room: Pose, rng: Generator) -> Lighting:
    """A key light from one side and a ceiling light, both with shadows; fills from the other side and the floor."""
    middle = np.mean([instance.room_from_standing.translation for instance in scene.instances], 0)

    def spotlight(position: np.ndarray, colour: np.ndarray, cone: Span = WIDE_CONE) -> Light:
        beam = middle + np.array([-0.5, -0.5, 0.5]) - position
        return Light(camera_from_room.rotation @ beam, colour * (beam @ beam), camera_from_room.apply(position), cone)

    side = rng.choice([-1, 1])
    angle = np.radians(45 + side * rng.uniform(25, 45))
    key = np.append(middle[:2] + 4.5 * np.array([np.cos(angle), np.sin(angle)]), rng.uniform(*scene.key_heights))
    overhead = np.append(middle[:2] + rng.uniform(0.6, 1.4, 2), room.HEIGHT - 0.1)
    warmth = rng.uniform(0.2, 1)
    lights = (
        spotlight(key, rng.uniform(0.45, 0.65) * (warmth * WARM + (1 - warmth) * COOL), scene.key_cone),
        spotlight(overhead, rng.uniform(0.12, 0.18) * WARM),
        Light(camera_from_room.rotation @ [-0.5 - 0.4 * side, -0.5 + 0.4 * side, -0.5], 0.07 * COOL),
        Light(camera_from_room.rotation @ [0, 0, 1], 0.16 * WARM),
    )
    return Lighting(lights, ambient=rng.uniform(0.12, 0.18))


def _openness(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """Ambient occlusion from a depth image: 1 in the open, less in creases and under things.

    Inverse depth is linear across a plane, so a pixel lies in a hollow when the mean of two opposite
    neighbours is nearer than it is. Neighbours far in front are ignored, or objects would get dark halos.
    """
    depth = np.maximum(depth, NEAR)
    height, width = depth.shape
    reach = min(CREASE_REACH * camera.fx / float(np.median(depth)), width / 10)
    margin = int(reach) + 2
    nearness = np.pad(1 / depth, margin, mode="reflect", reflect_type="odd")
    total = np.zeros_like(depth)
    for index in range(CREASE_SAMPLES):
        radius, angle = 1 + reach * ((index + 0.5) / CREASE_SAMPLES) ** 1.3, index * 2.4  # a golden-angle spiral
        x, y = round(radius * np.cos(angle)), round(radius * np.sin(angle))
        one, other = (nearness[margin + s * y :, margin + s * x :][:height, :width] for s in (-1, 1))
        hollow = np.maximum((one + other) * depth - 2, 0)
        total += np.minimum(hollow * (0.6 * camera.fx / radius), 1) / (1 + (hollow * depth / CREASE_REACH) ** 2)
    return 1 - 0.85 * total / CREASE_SAMPLES


def _expose(light: np.ndarray, rng: Generator) -> np.ndarray:
    """Linear light to levels from 0 to 255, with automatic exposure and highlights that roll off."""
    bright = max(float(np.percentile(light[::8, ::8], 90)), 0.05)
    return 255 * np.tanh(light * (rng.uniform(0.75, 0.95) / bright)) ** (1 / GAMMA)
