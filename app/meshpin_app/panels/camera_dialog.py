"""Typing in a whole calibration."""

import math
import re

from PySide6.QtWidgets import QLineEdit, QWidget

from meshpin.errors import MeshpinError
from meshpin.geometry import Camera
from meshpin_app.look.widgets import Label, row
from meshpin_app.look.words import typed_number
from meshpin_app.panels.form import Form

SENSIBLE = (0.05, 500)  # focal lengths, in the photo's longer sides


def focal_range(camera: Camera) -> tuple[float, float]:
    return SENSIBLE[0] * max(camera.size), SENSIBLE[1] * max(camera.size)


class CameraDialog(Form):
    def __init__(self, parent: QWidget, camera: Camera, photos: int) -> None:
        whose = "this photo" if photos == 1 else f"the {photos} photos that share the camera"
        about = f"In OpenCV's convention, in pixels of {whose}: {camera.width} x {camera.height} as shown."
        super().__init__(parent, "Camera", about, "Set camera")
        self.camera = camera
        self.numbers = {name: QLineEdit(f"{getattr(camera, name):.10g}") for name in ("fx", "fy", "cx", "cy")}
        self.distortion = QLineEdit("  ".join(map(repr, camera.distortion)), placeholderText="k1  k2  p1  p2  k3")
        fx, fy, cx, cy = (row(Label(name, "muted"), field) for name, field in self.numbers.items())
        self.add({"Focal length": row(fx, fy), "Principal point": row(cx, cy), "Lens distortion": self.distortion})

    def check(self) -> None:
        old = self.camera
        fx, fy, cx, cy = (
            _number(field.text()) if field.text() != f"{getattr(old, name):.10g}" else getattr(old, name)
            for name, field in self.numbers.items()
        )
        text = self.distortion.text()
        commas_separate = bool(re.search(r"[.\[]|,\s|,\S*,", text.replace(";", " ")))  # else they are decimal commas
        lens = tuple(map(_number, re.findall(r"[^\s;,\[\]()]+" if commas_separate else r"[^\s;]+", text)))
        low, high = focal_range(old)
        if not (low <= fx <= high and low <= fy <= high):
            raise MeshpinError(f"A focal length must come to {low:.0f} to {high:.0f} px.")
        try:
            self.camera = Camera(*old.size, fx, fy, cx, cy, "calibrated", lens)
        except ValueError as error:
            raise MeshpinError(f"That is no camera: {error}.") from None


def _number(text: str) -> float:
    if math.isnan(number := typed_number(text)):
        raise MeshpinError(f"{text or 'An empty field'} is not a number.")
    return number
