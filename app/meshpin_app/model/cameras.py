"""Changing the camera of a photo, or of all the photos that share it. Each change is one undo step."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from msgspec.structs import replace

from meshpin.geometry import Camera
from meshpin.project import PhotoRecord, review
from meshpin_app.model.editor import Editor

GoThrough = Callable[[str, Sequence[PhotoRecord]], Iterable[PhotoRecord]]  # shows progress, and may stop early


class Cameras:
    """Poses are refitted as they are read. A photo in which one then comes back for review is no longer complete."""

    def __init__(self, editor: Editor, go_through: GoThrough = lambda _, photos: photos) -> None:
        self._go_through = go_through
        self._editor, self._selection, self._document = editor, editor.selection, editor.document

    @property
    def shown(self) -> Camera | None:
        """While the focal length is open, the selected instance brings its own."""
        photo, instance = self._selection.photo, self._selection.instance
        return instance.camera if instance else self._document.camera(photo) if photo else None

    def sharing(self, photo: PhotoRecord) -> list[PhotoRecord]:
        """The photos that have this photo's camera, itself among them."""
        name = photo.shared_camera
        return [each for each in self._document.all_photos() if each.shared_camera == name] if name else [photo]

    def of_size(self, size: tuple[int, int]) -> list[PhotoRecord]:
        return [photo for photo in self._document.all_photos() if photo.camera.size == size]

    def change(self, text: str, camera: Camera) -> None:
        """The camera in force for the photo on show, which may be a shared one."""
        if photo := self._selection.photo:
            self.give(text, camera, self.sharing(photo), photo.shared_camera)

    def share(self, text: str, camera: Camera, photos: Sequence[PhotoRecord], name: str = "camera") -> None:
        """Give photos one new camera. `name` is the start of its name."""
        stem, document = re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "camera", self._document
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        free = next(n for n in names if n not in document.shared_cameras and not document.project.has_shared_camera(n))
        self.give(text, camera, photos, free if len(photos) > 1 else None)

    def give(self, text: str, camera: Camera, photos: Sequence[PhotoRecord], shared_as: str | None) -> None:
        changed, returned = [], 0
        for photo in self._go_through("Fitting the poses to the camera…", photos):
            moved = self._document.camera(photo) != camera
            photo = replace(photo, shared_camera=shared_as, camera=photo.camera if shared_as else camera)
            if moved and self._returns(photo, camera):
                photo, returned = replace(photo, complete=False), returned + 1
            changed.append(photo)
        if len(changed) < len(photos):
            return
        self._editor.edit_many(text, changed, {shared_as: camera} if shared_as else None)
        if len(photos) > 1:
            review_note = f" In {returned} of them a pose moved, and is back for review." if returned else ""
            self._document.news.emit(f"{len(photos)} photos have the camera {shared_as}.{review_note}")

    def _returns(self, photo: PhotoRecord, camera: Camera) -> bool:
        """A pose whose mesh cannot be seen is taken to have moved."""
        return any(
            not (mesh := self._selection.assets.mesh(instance.model))
            or review.instance_as_shown(instance, photo, camera, mesh).awaits_review
            for instance in photo.instances
            if instance.is_accepted
        )


def turned(camera: Camera, clockwise: bool) -> Camera:
    """The calibration of photos that are shown a quarter turn from how they were taken."""
    k1, k2, p1, p2, *rest = (*camera.distortion, *[0.0] * (4 - len(camera.distortion)))
    if clockwise:
        centre, tangential = (camera.height - 1 - camera.cy, camera.cx), (p2, -p1)
    else:
        centre, tangential = (camera.cy, camera.width - 1 - camera.cx), (-p2, p1)
    return Camera(
        camera.height, camera.width, camera.fy, camera.fx, *centre, camera.source, (k1, k2, *tangential, *rest)
    )
