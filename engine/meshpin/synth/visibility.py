"""How much of each instance a photo shows, counted in renderings."""

import numpy as np

from meshpin.formats.bop import NO_BOX, Visibility
from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.synth.opengl import OpenGLRenderer
from meshpin.synth.scene import Scene
from meshpin.synth.shapes import painted

NEAR = 0.2  # metres


class VisibilityMeter:
    """Draws a scene with each instance painted in its own number."""

    def __init__(self, scene: Scene, renderer: OpenGLRenderer) -> None:
        self._renderer = renderer
        self._instances = scene.instances
        self._surroundings = painted(scene.surroundings, 0)
        self._numbered = [painted(each.piece.standing, number) for number, each in enumerate(scene.instances, 1)]

    def measure(self, camera: Camera, camera_from_room: Pose) -> list[Visibility]:
        """One entry per instance. What lies outside the photo counts as hidden."""
        poses = [camera_from_room @ instance.room_from_standing for instance in self._instances]
        placed = list(zip(self._numbered, poses, strict=True))
        numbers = self._renderer.render([*placed, (self._surroundings, camera_from_room)], camera, near=NEAR).colour
        entries = []
        for number, (mesh, pose) in enumerate(placed, 1):
            seen, whole = _pixels(numbers[..., 0] == number), self._silhouette(mesh, pose, camera)
            inside = int(((whole >= 0) & (whole < camera.size)).all(1).sum())
            fraction = min(len(seen) / max(len(whole), 1), 1.0)
            entries.append(Visibility(_box(whole), _box(seen), len(whole), inside, len(seen), fraction))
        return entries

    def _silhouette(self, mesh: Mesh, pose: Pose, camera: Camera) -> np.ndarray:
        """The pixels of a mesh by itself, up to one photo's size beyond each edge, as in BOP."""
        outline, size = camera.project(pose.apply(mesh.vertices)), np.array(camera.size)
        low, high = np.clip([np.floor(outline.min(0)), np.ceil(outline.max(0))], -size, 2 * size).astype(int)
        width, height = (high - low + 1).tolist()
        window = camera.window(low[0] - 0.5, low[1] - 0.5, 1.0, width, height)
        return _pixels(self._renderer.render([(mesh, pose)], window, near=NEAR).depth > 0) + low


def _pixels(mask: np.ndarray) -> np.ndarray:
    return np.argwhere(mask)[:, ::-1]


def _box(pixels: np.ndarray) -> Box:
    return Box(*map(int, Box.around(pixels))) if len(pixels) else NO_BOX
