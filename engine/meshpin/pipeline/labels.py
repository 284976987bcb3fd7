"""A project's models as labels are measured on them, and pictures that set one pose against another."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from meshpin.errors import MeshpinError
from meshpin.formats.photo import read_photo
from meshpin.geometry import Camera, Mesh, Model, Pose
from meshpin.geometry.find_symmetry import suggest_symmetries
from meshpin.geometry.symmetry import Symmetries
from meshpin.pipeline.sources import load_mesh
from meshpin.project import Project
from meshpin.project.changes import check_unchanged
from meshpin.project.store import Report
from meshpin.render.pictures import draw_outline
from meshpin.words import some

BLUE, ORANGE = (86, 180, 233), (255, 140, 0)  # distinct under colour blindness
Posed = tuple[Mesh, Pose, Camera]


class MeasuredModels:
    """Each is read when first asked for, with the symmetries that are confirmed and no others."""

    def __init__(self, project: Project, report: Report) -> None:
        self._project, self._report = project, report
        self._records = project.models()
        self._unread = dict(self._records)
        self.names = {record.id: record.name for record in self._records.values()}
        self.loaded: dict[str, Model] = {}

    def get(self, model_id: str) -> Model | None:
        """None for one that was removed, or whose file cannot be used, which is reported once."""
        if record := self._unread.pop(model_id, None):
            try:
                check_unchanged(self._project, record)
                symmetries = record.symmetries if record.symmetries_confirmed else None
                mesh = load_mesh(self._project.file(record))
                self.loaded[model_id] = Model(mesh, record.up, record.views, record.id, symmetries)
            except MeshpinError as error:
                self._report(error)
        return self.loaded.get(model_id)

    def cautions(self) -> Iterator[str]:
        unconfirmed = (model for model in self.loaded.values() if model.symmetries is None)
        if names := sorted(
            self.names[each.id] for each in unconfirmed if suggest_symmetries(each.mesh) != Symmetries()
        ):
            yield f"Symmetries that are not confirmed do not count, and these models seem to have some: {some(names)}."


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
