"""Pictures that set one pose against others."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from meshpin.formats.photo import read_photo
from meshpin.geometry import Camera, Mesh, Pose
from meshpin.render.pictures import draw_outline

BLUE, ORANGE = (86, 180, 233), (255, 140, 0)  # distinct under colour blindness
Posed = tuple[Mesh, Pose, Camera]


def compared(photo: Path, blue: Sequence[Posed], orange: Posed, side: int, *, close: bool) -> np.ndarray:
    """RGB pixels of the photo with outlines, at most `side` long; or if `close`, a 4:3 cut-out round the orange one."""
    mesh, pose, camera = orange
    size = np.array(camera.size, float)
    corner, span = np.array([-0.5, -0.5]), size
    if close:
        points = pose.apply(mesh.extremes)
        seen = camera.project(points[points[:, 2] > 0]).clip(0, size) if points[:, 2].max() > 0 else size[None] / 2
        span = np.array([4, 3]) * max(1.5 * (np.ptp(seen, axis=0) / (4, 3)).max(), size.max() / 40)
        span *= min(1, (size / span).max())
        middle = (seen.min(0) + seen.max(0)) / 2
        corner = np.where(span < size, np.clip(middle - span / 2, 0, size - span), (size - span) / 2) - 0.5
    scale = side / span.max()
    width, height = np.maximum(np.rint(span * scale), 1).astype(int).tolist()
    pixels, shrink = read_photo(photo, camera).pixels, min(scale, 1)
    small = cv2.resize(pixels, np.ceil(size * shrink).astype(int), interpolation=cv2.INTER_AREA)
    stretch = scale * size / small.shape[1::-1]
    onto = np.column_stack([np.diag(stretch), stretch / 2 - (corner + 0.5) * scale - 0.5])
    drawn = cv2.warpAffine(small, onto, (width, height), borderValue=(24, 24, 26))
    for colour, (mesh, pose, camera) in (*((BLUE, each) for each in blue), (ORANGE, orange)):
        drawn = draw_outline(drawn, mesh, pose, camera.window(corner[0], corner[1], scale, width, height), colour)
    return drawn
