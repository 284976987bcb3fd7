"""The usual ways of doing the engine's work, with libraries as they come."""

import os
from functools import cache

import numpy as np
import scipy.signal
import scipy.sparse.linalg
import trimesh

from meshpin import Camera, Mesh, Pose

os.environ.setdefault("PYOPENGL_PLATFORM", "egl")

import pyrender

FLIP = np.diag([1.0, -1, -1, 1])


class Pyrender:
    """A mesh, uploaded once, under one lamp."""

    def __init__(self, mesh: Mesh, camera: Camera) -> None:
        colours = np.zeros((len(mesh.vertices), 3), np.uint8)
        colours[mesh.faces] = mesh.corner_colours
        surface = trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=colours, process=False)
        lens = pyrender.IntrinsicsCamera(camera.fx, camera.fy, camera.cx + 0.5, camera.cy + 0.5)
        lens.znear, lens.zfar = mesh.diameter / 10, mesh.diameter * 100
        self.scene = pyrender.Scene(bg_color=np.zeros(4), ambient_light=np.full(3, 0.3))
        self.node = self.scene.add(pyrender.Mesh.from_trimesh(surface))
        self.scene.add(lens, pose=FLIP)
        self.scene.add(pyrender.DirectionalLight(intensity=2), pose=FLIP)
        self.size = camera.size

    def render(self, camera_from_model: Pose) -> tuple[np.ndarray, np.ndarray]:
        self.scene.set_pose(self.node, camera_from_model.matrix)
        _offscreen().viewport_width, _offscreen().viewport_height = self.size
        return _offscreen().render(self.scene)


@cache
def _offscreen() -> pyrender.OffscreenRenderer:
    return pyrender.OffscreenRenderer(1, 1)


def dense_cg(matrix: np.ndarray, target: np.ndarray, tolerance: float) -> np.ndarray:
    return scipy.sparse.linalg.cg(matrix, target, rtol=tolerance)[0]


def fft_scores(level: np.ndarray, template: np.ndarray) -> np.ndarray:
    return scipy.signal.fftconvolve(level, template[::-1, ::-1], "valid", axes=(0, 1)).sum(-1)
