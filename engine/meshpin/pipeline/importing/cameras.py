"""Giving imported cameras to photos."""

import re
from itertools import count

from msgspec.structs import replace

from meshpin.geometry import Camera
from meshpin.pipeline.importing.intake import Intake
from meshpin.project import PhotoRecord


class Sharing:
    """Saves cameras for photos to share, and never over one that other photos may be using."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._names: dict[Camera, str] = {}
        self._disturbed = 0

    def given(self, photo: PhotoRecord, camera: Camera, name: str | None) -> PhotoRecord:
        """The photo under `camera`: a shared one named like `name`, or else its own."""
        self._disturbed += any(i.is_accepted and not i.camera.same_intrinsics(camera) for i in photo.instances)
        return replace(photo, camera=camera, shared_camera=name and self.saved(camera, name))

    def finish(self) -> None:
        if self._names:
            self._intake.notes.append(f"Shared cameras: {', '.join(self._names.values())}.")
        refitted = "Photos whose accepted poses are fitted to the new camera, and returned for review if they move"
        self._intake.note(refitted, self._disturbed)

    def saved(self, camera: Camera, wanted: str) -> str:
        if camera not in self._names:
            project, stem = self._intake.project, re.sub(r"[^\w-]+", "_", wanted)[:60]
            names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
            name = next(n for n in names if not project.has_shared_camera(n) or project.shared_camera(n) == camera)
            project.save_shared_camera(name, camera)
            self._names[camera] = name
        return self._names[camera]
