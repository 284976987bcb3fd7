"""Which lines to draw over the photo, and which instance lies under a pixel."""

import cv2
import numpy as np

from meshpin.geometry import Box, Proposal
from meshpin.project import Instance
from meshpin.render.edges import VisibleEdges, visible_edges
from meshpin_app.look.theme import instance_colours
from meshpin_app.model.moves import footprint
from meshpin_app.model.selection import Selection
from meshpin_app.viewport.line_layer import Lines

CLICK_RADIUS = 10  # screen points
FULL_WIDTH_FROM = 240  # screen points across: smaller models get thinner lines, or the lines would hide them


class Overlay:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._edges: dict[object, VisibleEdges] = {}  # of the last frame, so only what moved is traced again

    def lines(self, trial: Proposal | None, scale: float) -> list[Lines]:
        """The instances, with the selected one boldest and on top, and the pose that a refinement is trying."""
        selection, selected = self._selection, self._selection.instance
        colours = instance_colours(selection.instances, list(selection.document.models))
        known, self._edges = self._edges, {}
        lines = []
        for posed in (*(each for each in selection.instances if each is not selected), trial, selected):
            if posed is None or (mesh := selection.assets.mesh(posed.model)) is None:
                continue
            key = mesh, posed.camera_from_model.matrix.tobytes(), posed.camera
            edges = self._edges[key] = known.get(key) or visible_edges(mesh, posed.camera_from_model, posed.camera)
            if isinstance(posed, Proposal):
                colour, width, opacity = "#ffffff", 1.0, 0.8
            else:
                colour, width = colours[posed.id], 1.7 if posed is selected else 1.1
                opacity = 0.7 if posed is not selected and selection.is_suggestion(posed) else 1.0
            width *= float(np.clip(max(selection.box_of(posed)[2:]) * scale / FULL_WIDTH_FROM, 0.5, 1))
            lines.append(Lines(edges.segments[~edges.is_outline], colour, 0.65 * width, 0.85 * opacity))
            lines.append(Lines(edges.segments[edges.is_outline], colour, width, opacity))
        return lines

    def instances_at(self, pixel: np.ndarray, reach: float) -> list[Instance]:
        """The instances within `reach` pixels, smallest first."""
        hits = []
        for instance in self._selection.instances:
            mesh = self._selection.assets.mesh(instance.model)
            if mesh and len(pixels := footprint(instance.camera_from_model, mesh, instance.camera)):
                hull = cv2.convexHull(pixels.astype(np.float32))
                if cv2.pointPolygonTest(hull, pixel.tolist(), True) >= -reach:
                    hits.append((cv2.contourArea(hull), instance))
        return [instance for _, instance in sorted(hits, key=lambda hit: hit[0])]


def box_lines(box: Box, scale: float) -> Lines:
    """A box, or for a click a ring with four ticks that keeps its size on the screen."""
    if not box.is_click:
        return Lines(np.stack([box.corners, np.roll(box.corners, -1, 0)], 1), "#ffffff", 1.2)
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    segments = np.vstack([np.stack([ring, np.roll(ring, -1, 0)], 1), np.stack([0.5 * ring, 1.6 * ring], 1)[::8]])
    return Lines(box.centre + segments * CLICK_RADIUS / scale, "#ffffff", 1.8)
