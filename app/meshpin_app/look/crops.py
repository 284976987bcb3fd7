"""A square of a photo round a pose, with its outline."""

import cv2
import numpy as np
from PySide6.QtGui import QColor

from meshpin.geometry import Mesh
from meshpin.render.pictures import draw_outline
from meshpin_app.model.assets import Pyramid
from meshpin_app.model.moves import box_in_photo
from meshpin_app.model.sameness import Posed

DIMMED = 0.7
SURROUND = 1.2  # a crop's side, in the model's longer sides


def crop(pyramid: Pyramid, mesh: Mesh, posed: Posed, colour: QColor, side: int) -> np.ndarray:
    """Dimmed under the outline. Drawn at twice the size for thin lines."""
    pose, camera = posed.camera_from_model, posed.camera
    box = box_in_photo(pose, mesh, camera)
    span = max(box.width, box.height, 8) * SURROUND
    (left, top), scale = box.centre - span / 2, 2 * side / span
    level = pyramid[int(np.clip(-np.log2(scale), 0, len(pyramid) - 1))]
    across, down = scale * camera.width / level.shape[1], scale * camera.height / level.shape[0]
    shift = (np.array([across, down]) - 1) / 2 - (np.array([left, top]) + 0.5) * scale
    square = cv2.warpAffine(level, np.column_stack([np.diag([across, down]), shift]), (2 * side, 2 * side))
    dimmed = cv2.convertScaleAbs(square, alpha=DIMMED)
    rgb = colour.red(), colour.green(), colour.blue()
    drawn = draw_outline(dimmed, mesh, pose, camera.window(left, top, scale, 2 * side, 2 * side), rgb)
    return cv2.resize(drawn, (side, side), interpolation=cv2.INTER_AREA)
