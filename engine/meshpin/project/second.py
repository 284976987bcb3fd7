"""Labelling photos a second time, without sight of the project's labels."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from meshpin.errors import MeshpinError
from meshpin.geometry import Camera
from meshpin.project.records import PhotoRecord, SecondLabels, has_poses
from meshpin.project.sharing import make_folder
from meshpin.project.store import SECOND, Project, Report, read_second_labels, refuse, write_record


class SecondLabelling(Project):
    """The project as `who` sees it while labelling again: the same photos and settings, with labels of their own."""

    def __init__(self, folder: Path | str, who: str) -> None:
        super().__init__(folder)
        self.who = who
        self.own_folder = SECOND + "/" + (re.sub(r"[^\w-]", "_", who.casefold()) or "_")

    def photo(self, photo_id: str) -> PhotoRecord:
        path = self._path(self.own_folder, photo_id)
        return as_labelled(
            super().photo(photo_id), read_second_labels(path) if path.exists() else SecondLabels(self.who)
        )

    def _write_photo(self, photo: PhotoRecord) -> None:
        """A setting such as the split is the project's, whoever changes it."""
        is_known = self.has_photo(photo.id)
        first = super().photo(photo.id) if is_known else as_labelled(photo, SecondLabels(self.who))
        camera = None if photo.camera == _before_labelling(first.camera) else photo.camera
        own = SecondLabels(self.who, camera, photo.complete, photo.skipped, photo.instances)
        path = self._path(self.own_folder, photo.id)
        if own != SecondLabels(self.who) or path.exists():
            make_folder(path.parent)
            write_record(path, own)
        shared = replace(
            photo, camera=first.camera, complete=first.complete, skipped=first.skipped, instances=first.instances
        )
        if shared != first or not is_known:
            super()._write_photo(shared)


def as_labelled(photo: PhotoRecord, labels: SecondLabels) -> PhotoRecord:
    camera = labels.camera or _before_labelling(photo.camera)
    return replace(photo, camera=camera, complete=labels.complete, skipped=labels.skipped, instances=labels.instances)


def second_labels(project: Project, report: Report) -> Iterator[tuple[str, SecondLabels]]:
    """Everybody's, each with its photo's id."""
    for path in sorted((project.folder / SECOND).glob("*/[!.]*.json")):
        try:
            yield path.stem, read_second_labels(path)
        except MeshpinError as error:
            report(error)


def models_labelled_again(project: Project) -> set[str]:
    """The ids of those that any second label has a pose of. A damaged file might hold one, so it is an error."""
    return {
        each.model for _, labels in second_labels(project, refuse) for each in labels.instances if has_poses([each])
    }


def _before_labelling(camera: Camera) -> Camera:
    """An estimated focal length is part of the first person's answer."""
    return camera.with_focal(Camera.guess(*camera.size).fx, "guessed") if camera.source == "estimated" else camera
