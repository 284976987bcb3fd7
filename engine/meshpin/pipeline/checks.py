"""Requests that the engine cannot answer, refused with the reason."""

import numpy as np

from meshpin.errors import MeshpinError
from meshpin.geometry import Box, Camera, Mesh, Proposal
from meshpin.geometry.box import overlap

SMALLEST_BOX = 4  # pixels a side
LARGEST_BOX = 4  # photos a side
NEAREST = 0.05  # diameters from the camera to a model's middle


def check_box(box: Box, camera: Camera) -> None:
    text = ", ".join(f"{value:g}" for value in box)
    if box.is_click:
        if not (-1 <= box.x <= camera.width and -1 <= box.y <= camera.height):
            raise MeshpinError(
                f"the point ({box.x:g}, {box.y:g}) is outside the {camera.width} x {camera.height} photo"
            )
        return
    if not (box.width >= SMALLEST_BOX and box.height >= SMALLEST_BOX):
        raise MeshpinError(f"the box ({text}) is under {SMALLEST_BOX} pixels wide or high")
    if max(box.width, box.height) > LARGEST_BOX * max(camera.size):
        raise MeshpinError(f"the box ({text}) is over {LARGEST_BOX} times the size of the photo")
    if not overlap(box, (0, 0, *camera.size)) > 0:
        raise MeshpinError(f"the box ({text}) is outside the {camera.width} x {camera.height} photo")


def check_start(start: Proposal, mesh: Mesh, done: str = "refined") -> None:
    position, size = start.camera_from_model.apply(mesh.centre), np.array(start.camera.size)
    if position[2] < NEAREST * mesh.diameter:
        raise MeshpinError(f"{start.model} cannot be {done}: its middle is behind the camera")
    extent = start.camera.fx * mesh.diameter / position[2]
    if extent < SMALLEST_BOX:
        raise MeshpinError(f"{start.model} cannot be {done}: it is under {SMALLEST_BOX} pixels across")
    if (np.abs(start.camera.project(position) - size / 2) > (size + extent) / 2).any():
        raise MeshpinError(f"{start.model} cannot be {done}: it is outside the photo")
