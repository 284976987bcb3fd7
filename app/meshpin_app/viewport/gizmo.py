"""Three rings that turn the selected instance, and three arrows that slide it, in its own axes or the camera's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.project import Instance
from meshpin_app.model import moves
from meshpin_app.viewport.display import Axes
from meshpin_app.viewport.marks import Lines, Mark, Tag, circle, distances, path
from meshpin_app.viewport.view import View

COLOURS = ("#ff7a3d", "#2fd6a3", "#6fb7ff")
RADII = (64, 150)  # screen points
ARROW = (1.08, 1.42)  # in radii: outside the rings, where nothing needs to be seen
SHORTEST_ARROW = 7  # screen points: one that points at the viewer cannot be dragged along
EDGE_ON = 0.35  # the cosine under which a ring is dragged along its near side, and not round its centre
REACH = 7


class Part(NamedTuple):
    turns: bool  # a ring, or else an arrow
    axis: int


@dataclass(frozen=True, eq=False)
class Gizmo:
    centre: np.ndarray  # in camera axes
    axes: np.ndarray  # (3, 3): one in each row
    radius: float  # in the mesh's unit
    camera: Camera

    @classmethod
    def of(cls, instance: Instance, mesh: Mesh, axes: Axes, view: View) -> "Gizmo":
        pose, camera = instance.camera_from_model, instance.camera
        centre = pose.apply(mesh.centre)
        point = centre[2] / camera.fx / view.scale  # how long a screen point is there
        radius = min(np.clip(0.5 * mesh.diameter / point, *RADII) * point, 0.5 * centre[2])
        return cls(centre, pose.rotation.T if axes == "model" else np.eye(3), radius, camera)

    @property
    def box(self) -> Box:
        reach = 1.15 * ARROW[1] * self.radius * self.camera.fx / self.centre[2]
        return Box.around(self.camera.project(self.centre) + np.array([[-reach], [reach]]))

    def parts(self, view: View) -> dict[Part, np.ndarray]:
        """The segments of each. A ring is cut to its near side, unless it faces the viewer."""
        parts = {}
        for axis in range(3):
            offsets = path(circle(72) @ np.roll(self.axes, -axis, 0)[1:], closed=True)
            near = offsets[offsets.mean(1) @ self._sight < 0.2]
            parts[Part(True, axis)] = self.camera.project(self.centre + self.radius * near)
            tail, tip = self.camera.project(self.centre + self.radius * np.outer(ARROW, self.axes[axis]))
            if (length := np.linalg.norm(tip - tail) * view.scale) >= SHORTEST_ARROW:
                back = (tail - tip) * 8 / length
                barbs = [[tip, tip + back + side * back[::-1] * (1, -1)] for side in (-0.55, 0.55)]
                parts[Part(False, axis)] = np.array([[tail, tip], *barbs])
        return parts

    def part_at(self, point: np.ndarray, view: View) -> Part | None:
        away = {part: distances(point, view.to_screen(lines)).min() for part, lines in self.parts(view).items()}
        nearest = min(away, key=away.__getitem__)
        return nearest if away[nearest] <= REACH else None

    def marks(self, view: View, lit: Part | None, *, alone: bool) -> list[Mark]:
        marks: list[Mark] = []
        for part, segments in self.parts(view).items():
            if part == lit or not alone:
                width = 3.0 if part == lit and not alone else 1.6 if part.turns else 2.2
                marks.append(Lines(segments, COLOURS[part.axis], width, 0.85 if part.turns else 1))
                if not part.turns:
                    tail, tip = view.to_screen(segments[0])
                    beyond = tip + 12 * (tip - tail) / np.linalg.norm(tip - tail)
                    marks.append(Tag("XYZ"[part.axis], beyond, COLOURS[part.axis]))
        return marks

    def dragged(self, part: Part, pose: Pose, mesh: Mesh, pixels: np.ndarray) -> Pose:
        """The pose once the cursor has taken a part from the first of two pixels to the second."""
        axis, rays = self.axes[part.axis], self.camera.rays(pixels)
        if not part.turns:
            rays /= np.linalg.norm(rays, axis=1, keepdims=True)
            cosines = rays @ axis  # of the axis, the point nearest each ray:
            places = (cosines * (rays @ self.centre) - axis @ self.centre) / np.maximum(1 - cosines**2, 1e-4)
            return moves.slid(pose, mesh, axis * (places[1] - places[0]))
        facing = axis @ self._sight
        if abs(facing) > EDGE_ON and (rays @ axis * facing > 0).all():
            one, other = rays * (axis @ self.centre / (rays @ axis))[:, None] - self.centre
            angle = np.arctan2(np.cross(one, other) @ axis, one @ other)
        else:
            forwards = np.cross(self._sight, axis)
            angle = (rays[1] - rays[0]) @ forwards * self.centre[2] / self.radius
        return pose.turned(axis * angle, mesh.centre)

    @property
    def _sight(self) -> np.ndarray:
        return self.centre / np.linalg.norm(self.centre)
