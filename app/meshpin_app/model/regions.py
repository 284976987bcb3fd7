"""Editing a photo's regions to ignore, which are polygons."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from meshpin_app.model.editor import Editor

ADVICE = "Drag a box round what is to be ignored, or click its corners and then the first again. Del removes a region."


def regions(editor: Editor) -> list[np.ndarray]:
    """The current photo's, each as (corners, 2)."""
    photo = editor.selection.photo
    return [np.reshape(region, (-1, 2)) for region in photo.ignore] if photo else []


def put_region(editor: Editor, index: int, corners: Sequence[np.ndarray] | np.ndarray, gesture: object = None) -> None:
    """Replace a region, or add one after the last. With under three corners, it is removed."""
    photo = editor.selection.photo
    if photo is None:
        return
    inside = np.reshape(corners, (-1, 2)).clip(-0.5, np.subtract(photo.camera.size, 0.5)).round(2)
    kept = (tuple((x, y) for x, y in inside.tolist()),) if len(inside) >= 3 else ()
    text = "Remove region" if not kept else "Ignore region" if index == len(photo.ignore) else "Change region"
    editor.edit(text, replace(photo, ignore=(*photo.ignore[:index], *kept, *photo.ignore[index + 1 :])), None, gesture)
