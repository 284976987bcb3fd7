"""A project's models as poses are measured on them."""

from collections.abc import Iterator

from meshpin.errors import MeshpinError
from meshpin.geometry import Model
from meshpin.geometry.find_symmetry import suggest_symmetries
from meshpin.geometry.symmetry import Symmetries
from meshpin.pipeline.annotated import unchanged_mesh
from meshpin.project import Project
from meshpin.project.store import Report
from meshpin.words import some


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
                symmetries = record.symmetries if record.symmetries_confirmed else None
                mesh = unchanged_mesh(self._project, record)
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
