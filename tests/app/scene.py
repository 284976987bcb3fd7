"""Generated photos of a generated chair, whose pose is known."""

import io
from dataclasses import replace

import numpy as np
import trimesh
from PIL import Image
from scipy.ndimage import gaussian_filter

from meshpin.formats.mesh import read_mesh
from meshpin.geometry import Box, Camera, Pose, Proposal, Uncertainty
from meshpin.geometry.views import view_rotation
from meshpin.render.pictures import model_picture

CAMERA = Camera.guess(480, 360)
PARTS = [  # opposite corners, in mm; the single arm makes it chiral
    *(((x, y, 0), (x + 50, y + 50, 420)) for x in (0, 400) for y in (0, 400)),
    ((0, 0, 420), (450, 450, 470)),
    ((0, 0, 470), (50, 450, 900)),
    ((50, 0, 620), (420, 50, 670)),
]
_RENDERED = {}


class Scene:
    def __init__(self, folder):
        self.folder, self.mesh_file = folder, folder / "chair.ply"
        folder.mkdir()
        trimesh.util.concatenate([trimesh.creation.box(bounds=part) for part in PARTS]).export(self.mesh_file)
        self.mesh = read_mesh(self.mesh_file)
        self.truth = self.pose()
        self.photos = [folder / f"room {number}.png" for number in (1, 2, 3)]
        for seed, path in enumerate(self.photos):
            if seed not in _RENDERED:
                _RENDERED[seed] = self._render(seed)
            path.write_bytes(_RENDERED[seed])

    def _render(self, seed):
        model, file = model_picture(self.mesh, self.truth, CAMERA), io.BytesIO()
        wall = 200 + 150 * gaussian_filter(np.random.default_rng(seed).normal(size=(360, 480, 3)), (4, 4, 0))
        pixels = wall * (1 - model[..., 3:] / 255) + model[..., :3] * (0.8, 0.55, 0.3)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "PNG")
        return file.getvalue()

    def pose(self, azimuth=35, x=0):
        return Pose.placing(self.mesh.centre, np.array([x, 0, 2400]), view_rotation("+z", azimuth, 20))

    def proposal(self, score=1.0, camera=CAMERA, box=None, **pose):
        return Proposal("chair", self.pose(**pose), camera, score, box, "nzwho")

    def rated(self, confidence, model="chair", **how):
        """A proposal as the method auto makes them."""
        proposal = self.proposal(float(np.log(confidence / (1 - confidence))), **how)
        return replace(proposal, model=model, confidence=confidence, uncertainty=Uncertainty(1.2, 0.021, 0.08))

    def pixels(self, pose, camera=CAMERA):
        return camera.project(pose.apply(self.mesh.vertices))

    @property
    def box(self):
        return Box.around(self.pixels(self.truth))

    def error(self, pose, camera):
        """The mean distance in pixels from the truth."""
        return np.linalg.norm(self.pixels(pose, camera) - self.pixels(self.truth), axis=1).mean()
