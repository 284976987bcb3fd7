"""Drawing the instances as surfaces, through the lens, each hiding what is behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from vispy import gloo
from vispy.color import Color

from meshpin.geometry import Camera, Mesh, Pose
from meshpin.render.pictures import picture_and_nearness
from meshpin.render.shade import STUDIO
from meshpin_app.model.moves import footprint
from meshpin_app.viewport.quads import Quads
from meshpin_app.viewport.view import View

WHITEWASHED = replace(STUDIO, fade=1.0)
LONGEST_SIDE = 2048  # of the texture


@dataclass(frozen=True)
class Surface:
    mesh: Mesh
    camera_from_model: Pose
    camera: Camera
    millimetres: float  # in its unit
    tint: str | None  # in place of its own colours


@dataclass(frozen=True, eq=False)
class _Patch:
    corner: np.ndarray  # its top left, in samples from the screen's
    picture: np.ndarray
    nearness: np.ndarray


class PictureLayer:
    def __init__(self, quads: Quads) -> None:
        self._quads = quads
        self._texture = gloo.Texture2D(np.zeros((1, 1, 4), np.uint8), interpolation="linear")
        self._patches: dict[Surface, _Patch | None] = {}  # of the last frame, so only what moved is drawn again
        self._sampling: object = None
        self._corners: np.ndarray | None = None

    def draw(self, surfaces: Sequence[Surface], view: View, density: float, opacity: float) -> None:
        """`density` is samples to a screen point."""
        density = min(density, LONGEST_SIDE / view.screen.max())
        sampling = view.scale, *view.corner, *view.screen, density
        known = self._patches if sampling == self._sampling else {}
        if known.keys() != set(surfaces) or not known:
            self._sampling = sampling
            self._patches = {each: known[each] if each in known else _patch(each, view, density) for each in surfaces}
            self._corners = self._compose([patch for patch in self._patches.values() if patch])
        if self._corners is not None:
            self._quads.draw(self._texture, self._corners / density, view, opacity=opacity)

    def _compose(self, patches: list[_Patch]) -> np.ndarray | None:
        if not patches:
            return None
        spans = np.array([[patch.corner, patch.corner + patch.nearness.shape[::-1]] for patch in patches])
        low, high = spans[:, 0].min(0), spans[:, 1].max(0)
        picture = np.zeros((*(high - low)[::-1], 4), np.uint8)
        nearest = np.zeros(picture.shape[:2], np.float32)
        for patch, ((left, top), (right, bottom)) in zip(patches, spans - low, strict=True):
            part = np.s_[top:bottom, left:right]
            in_front = patch.nearness > nearest[part]
            np.copyto(picture[part].view(np.uint32)[..., 0], patch.picture.view(np.uint32)[..., 0], where=in_front)
            np.maximum(nearest[part], patch.nearness, out=nearest[part])
        self._texture.set_data(picture)
        return np.array([low, high])


def _patch(surface: Surface, view: View, density: float) -> _Patch | None:
    mesh, pose, camera = surface.mesh, surface.camera_from_model, surface.camera
    pixels, bounds = footprint(pose, mesh, camera), view.visible.corners[::2]
    if not len(pixels):
        return None
    if len(pixels) == len(mesh.extremes):  # else it reaches past the camera, and may fill the photo
        spare = (0.15 if camera.distortion else 0.03) * np.ptp(pixels, axis=0).max()  # extremes are not the whole hull
        bounds = np.clip([pixels.min(0) - spare, pixels.max(0) + spare], *bounds)
    low, high = np.rint(view.to_screen(bounds) * density).astype(int)
    if (high <= low).any():
        return None
    left, top = view.to_photo(low / density)
    window = camera.window(left, top, view.scale * density, *(high - low).tolist())
    picture, nearness = picture_and_nearness(mesh, pose, window, WHITEWASHED if surface.tint else STUDIO)
    if surface.tint:
        picture = cv2.transform(picture, np.diag(Color(surface.tint).rgba))
    return _Patch(low, picture, nearness / np.float32(surface.millimetres))
