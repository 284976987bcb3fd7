"""What to draw of the instances, and which of them lies under a pixel."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from meshpin.geometry import Box, Mesh, Proposal
from meshpin.geometry.simplify import simplified
from meshpin.project import Instance
from meshpin.render.edges import DEPTH_SIDE, DRAWN_FACES, VisibleEdges, visible_edges
from meshpin.render.local_fit import Fit, local_fit
from meshpin.render.picking import detailed
from meshpin_app.look.theme import instance_colours
from meshpin_app.model.assets import Pyramid
from meshpin_app.model.moves import footprint
from meshpin_app.model.selection import Selection
from meshpin_app.viewport.marks import ALARM, WHITE, Lines
from meshpin_app.viewport.photo_layer import level_for
from meshpin_app.viewport.picture_layer import Surface
from meshpin_app.viewport.view import View

FULL_WIDTH_FROM = 240  # screen points across: smaller models get thinner lines, or the lines would hide them
CLOSE_UP_FROM = 900  # screen points across: of larger models, only the part in view is traced, and so more finely
ROUGH_SIDE = 200  # for a pose on the move. Lines lie as exactly, and only end less so where they go out of sight
HIDDEN_OPACITY = 0.25  # of the selected instance behind another, so that it is never lost
UNLIKE_SIZES = 8  # models whose numbers differ by more are taken to be in different units, unless those are known
FITS = {  # blue against orange, and the widths too, tell them apart without full colour vision
    Fit.ON: ("On an edge", "#3fa9ff", 1.0),
    Fit.OFF: ("Beside an edge", ALARM, 1.5),
    Fit.NONE: ("No edge near", "#d0d0d0", 0.6),
}


@dataclass(frozen=True, eq=False)
class _Traced:
    edges: VisibleEdges
    size: float  # of the model on the screen
    millimetres: float | None  # in its unit
    diameter: float

    def hides(self, other: "_Traced") -> np.ndarray:
        """For each of the other's segments. Where a unit is unknown, the other's is supposed if that is plausible."""
        known = self.millimetres and other.millimetres
        ratio = other.millimetres / self.millimetres if self.millimetres and other.millimetres else 1
        if not known and abs(np.log(other.diameter / self.diameter)) > np.log(UNLIKE_SIZES):
            return np.zeros(len(other.edges.depths), bool)
        return self.edges.hides(other.edges.middles, other.edges.depths * ratio - 0.01 * self.diameter)


class Overlay:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._edges: dict[object, VisibleEdges] = {}  # of the last frame, so only what moved is traced again
        self._fitted: tuple[object, np.ndarray] | None = None
        self.fit_shares: dict[Fit, float] = {}  # of the lines last coloured by fit

    def lines(self, trials: Sequence[Proposal], view: View, photo: Pyramid | None, rough: bool) -> list[Lines]:
        """The instances, with the selected one boldest and on top, and the poses that a refinement is trying.

        Given the `photo`, the selected instance is coloured by its fit, and the others are faint.
        """
        selection, selected = self._selection, self._selection.instance
        colours = instance_colours(selection.instances, list(selection.document.models))
        known, self._edges, self.fit_shares = self._edges, {}, {}
        traced = {
            each.id: self._trace(each, mesh, view, known, rough and each is selected) for each, mesh in self._loaded()
        }
        lines = []
        best = max(trials, key=lambda trial: trial.score, default=None)
        for trial in trials:
            if mesh := selection.assets.mesh(trial.model):
                edges = self._trace(trial, mesh, view, known, rough=True).edges
                lines.append(Lines(edges.segments[edges.is_outline], WHITE, 0.8, 0.8 if trial is best else 0.4))
        for instance, _ in sorted(self._loaded(), key=lambda pair: pair[0] is selected):
            own, is_selected = traced[instance.id], instance is selected
            seen = np.ones(len(own.edges.depths), bool)
            for other in traced.values():
                if other is not own:
                    seen &= ~other.hides(own)
            width = (1.7 if is_selected else 1.1) * float(np.clip(own.size / FULL_WIDTH_FROM, 0.5, 1))
            opacity = 0.7 if not is_selected and selection.is_suggestion(instance) else 1.0
            if is_selected:
                lines.append(Lines(own.edges.segments[~seen], colours[instance.id], 0.65 * width, HIDDEN_OPACITY))
            if is_selected and photo:
                lines += self._by_fit(own.edges, seen, width, view, photo)
            elif photo and selected:
                lines += _drawn(own.edges, seen, WHITE, width, HIDDEN_OPACITY)
            else:
                lines += _drawn(own.edges, seen, colours[instance.id], width, opacity)
        return lines

    def surfaces(self, *, tinted: bool, rough: bool) -> list[Surface]:
        models = self._selection.document.models
        colours = instance_colours(self._selection.instances, list(models)) if tinted else {}
        surfaces = []
        for each, mesh in self._loaded():
            drawn, unit = simplified(mesh, DRAWN_FACES) if rough else detailed(mesh), models[each.model].millimetres
            surfaces.append(Surface(drawn, each.camera_from_model, each.camera, unit or 1, colours.get(each.id)))
        return surfaces

    def instances_at(self, pixel: np.ndarray, reach: float) -> list[Instance]:
        """The instances within `reach` pixels, smallest first."""
        hits = []
        for instance, mesh in self._loaded():
            if len(pixels := footprint(instance.camera_from_model, mesh, instance.camera)):
                hull = cv2.convexHull(pixels.astype(np.float32))
                if cv2.pointPolygonTest(hull, pixel.tolist(), True) >= -reach:
                    hits.append((cv2.contourArea(hull), instance))
        return [instance for _, instance in sorted(hits, key=lambda hit: hit[0])]

    def _loaded(self) -> list[tuple[Instance, Mesh]]:
        return [(each, mesh) for each in self._selection.instances if (mesh := self._selection.assets.mesh(each.model))]

    def _trace(
        self,
        posed: Instance | Proposal,
        mesh: Mesh,
        view: View,
        known: dict[object, VisibleEdges],
        rough: bool,
    ) -> _Traced:
        pose, camera = posed.camera_from_model, posed.camera
        size = max(self._selection.box_of(posed)[2:]) * view.scale
        within = _around(view) if size > CLOSE_UP_FROM else None
        side = ROUGH_SIDE if rough else DEPTH_SIDE
        key = mesh, pose, camera, within, side
        edges = self._edges[key] = known.get(key) or visible_edges(mesh, pose, camera, within, side)
        return _Traced(edges, size, self._selection.document.models[posed.model].millimetres, mesh.diameter)

    def _by_fit(self, edges: VisibleEdges, seen: np.ndarray, width: float, view: View, photo: Pyramid) -> list[Lines]:
        """Judged as finely as the photo is shown, so zooming in is stricter."""
        level = photo[level_for(photo, view.scale / np.sqrt(2))]
        if self._fitted is None or self._fitted[0] != (edges, id(level)):
            segments = (edges.segments + 0.5) * (level.shape[1::-1] / view.photo) - 0.5
            self._fitted = (edges, id(level)), local_fit(level, segments)
        fits, lengths = self._fitted[1], np.linalg.norm(edges.segments[:, 1] - edges.segments[:, 0], axis=1) * seen
        self.fit_shares = {fit: lengths[fits == fit].sum() / max(lengths.sum(), 1e-9) for fit in Fit}
        return [
            lines
            for fit, (_, colour, boldness) in FITS.items()
            for lines in _drawn(edges, seen & (fits == fit), colour, boldness * max(width, 1.3), 1)
        ]


def _drawn(edges: VisibleEdges, chosen: np.ndarray, colour: str, width: float, opacity: float) -> list[Lines]:
    creases, outline = (edges.segments[chosen & kind] for kind in (~edges.is_outline, edges.is_outline))
    return [Lines(creases, colour, 0.65 * width, 0.85 * opacity), Lines(outline, colour, width, opacity)]


def _around(view: View) -> Box:
    """What is on the screen, grown to a coarse grid so that it seldom changes in a pan."""
    corners = view.to_photo([np.zeros(2), view.screen])
    grid = 2 ** np.floor(np.log2(np.ptp(corners, axis=0).max() / 4))
    return Box.around(grid * np.array([np.floor(corners[0] / grid), np.ceil(corners[1] / grid)]))
