"""FPM's parts as spheres on the model, sized by their importance (figure 4 of the paper)."""

from concurrent.futures import Future
from functools import partial

import numpy as np
from PySide6.QtGui import QColor

from meshpin.errors import MeshpinError
from meshpin.geometry import Mesh
from meshpin.pipeline.teaching import Teaching
from meshpin_app.look.widgets import Label
from meshpin_app.model.background import Background
from meshpin_app.model.selection import Selection
from meshpin_app.panels.model_canvas import Sphere
from meshpin_app.panels.model_view import ModelView

USUAL_RADIUS, LEAST_RADIUS, MOST_RADIUS = 0.045, 0.012, 0.1  # diameters


def part_colour(index: int) -> QColor:
    """The same on the model and on the photo."""
    return QColor.fromHsvF(index * 0.618 % 1, 0.6, 1.0)


class PartsLegend(Label):
    """It keeps the view's spheres up to date while it is switched on, and says what they mean."""

    def __init__(self, selection: Selection, view: ModelView, background: Background) -> None:
        super().__init__(role="muted", wrap=True)
        self._selection, self._view, self._background = selection, view, background
        self._on, self._shown = False, tuple[object, ...]()
        selection.changed.connect(self.refresh)
        self.hide()

    def switch(self, on: bool) -> None:
        self._on = on
        self.refresh()

    def refresh(self) -> None:
        model = self._selection.model if self._on else None
        mesh = model and self._selection.assets.mesh(model.id)
        wanted = (model.id, mesh, self._selection.document.teaching()) if model and mesh else ()
        if list(map(id, wanted[1:])) == list(map(id, self._shown[1:])):
            return
        if wanted[:2] != self._shown[:2]:
            self._view.show_spheres("fpm", "", ())
            self.hide()
        self._shown = wanted
        if wanted:
            self._background.run(partial(_spheres, *wanted[1:]), partial(self._arrived, wanted))

    def _arrived(self, wanted: tuple, found: Future[tuple[list[Sphere], str]]) -> None:
        if wanted is self._shown:
            spheres, text = found.result()
            self._view.show_spheres("fpm", wanted[0], spheres)
            self.setText(text)
            self.show()


def _spheres(mesh: Mesh, teaching: Teaching) -> tuple[list[Sphere], str]:
    from meshpin.detect.fpm.parts import find_parts  # SciPy's trees would slow the window's start

    try:
        learned = None if mesh.digest in teaching.outdated else teaching.fpm().get(mesh.digest)
    except MeshpinError as error:
        return [], str(error)
    parts = learned.parts if learned else find_parts(mesh)
    weights = learned.weights.alpha if learned else np.ones(len(parts))
    radii = (USUAL_RADIUS * weights / max(weights.mean(), 1e-9)).clip(LEAST_RADIUS, MOST_RADIUS) * mesh.diameter
    centres = mesh.centre + parts * mesh.diameter
    spheres = [Sphere(centres[n], float(radii[n]), part_colour(n).name()) for n in range(len(parts))]
    meaning = "larger ones count for more" if learned else "all count alike until it is trained"
    return spheres, f"FPM's {len(parts)} parts: {meaning}."
