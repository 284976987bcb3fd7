"""Which accepted poses the engine learns from, as plain data, and their lessons, made once each."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from meshpin.errors import MeshpinError, naming
from meshpin.files import content_hash
from meshpin.formats.cache_folder import note_added, note_used
from meshpin.formats.json_file import json_bytes
from meshpin.formats.photo import read_photo
from meshpin.geometry import Camera, Pose, Proposal
from meshpin.learn.fpm_file import Learned, read_fpm
from meshpin.pipeline.checks import check_start
from meshpin.pipeline.sources import load_mesh, stamp
from meshpin.project import PhotoRecord, Project
from meshpin.project.store import Report
from meshpin.version import VERSION

if TYPE_CHECKING:  # the window builds a `Teaching`, and should not wait for the engine to load
    from meshpin.detect.interface import Work
    from meshpin.detect.patch_network import PatchNetwork
    from meshpin.learn.lessons import Lesson

MOST_EXAMPLES = 40  # of one model


@dataclass(frozen=True)
class Example:
    """An accepted pose."""

    photo_id: str
    photo: Path
    photo_hash: str
    model_id: str
    mesh: Path
    camera_from_model: Pose
    camera: Camera

    def key(self) -> str:
        parts = [VERSION, self.photo_hash, load_mesh(self.mesh).digest, self.camera_from_model, self.camera]
        return hashlib.sha256(json_bytes(parts)).hexdigest()[:24]


@dataclass(frozen=True)
class Teaching:
    examples: tuple[Example, ...] = ()
    trained: Path | None = None
    learned: Path | None = None  # FPM's weights, as the project's last training left them
    outdated: tuple[str, ...] = ()  # the digests of meshes whose weights there owe something to the test split

    def about(self, photo_id: str, model_ids: Iterable[str]) -> "Teaching":
        """What a job on this photo and these models may use."""
        wanted = set(model_ids)
        return replace(
            self, examples=tuple(e for e in self.examples if e.model_id in wanted and e.photo_id != photo_id)
        )

    def digest(self, method: str) -> list[str]:
        """All of it that the results of a method depend on."""
        if self.trained:
            return [content_hash(self.trained)]
        if method == "fpm":
            return [content_hash(self.learned), *self.outdated] if self.learned else []
        return [example.key() for example in self.examples]

    def fpm(self) -> dict[str, Learned]:
        """FPM's weights, by the mesh's digest."""
        return _fpm(path, stamp(path)) if (path := self.trained or self.learned) else {}

    def __call__(self, patches: "PatchNetwork", report: Report = lambda _: None) -> "Work[Sequence[Lesson]]":
        """The lessons. An example whose files cannot be read is left out, and reported."""
        lessons = list(trained_lessons(self.trained)) if self.trained else []
        for index, example in enumerate(self.examples):
            try:
                key = example.key()
                text = f"Learning from accepted poses ({index + 1} of {len(self.examples)})"
                lessons.append((yield from patches.lessons.get(key, _lesson(example, key, patches, text))))
            except MeshpinError as error:
                report(error)
        return lessons


def project_teaching(project: Project, photos: Iterable[PhotoRecord]) -> Teaching:
    """What the project has learned: its accepted poses, and FPM's weights if it has been trained."""
    photos, path = list(photos), learned_file(project)
    teaching = Teaching(accepted_examples(project, photos), learned=path if path.exists() else None)
    tested = {photo.sha256 for photo in photos if photo.split == "test"}
    with suppress(MeshpinError):  # a search by FPM will say what is wrong with the file
        return replace(teaching, outdated=tuple(mesh for mesh, own in teaching.fpm().items() if tested & {*own.files}))
    return teaching


def learned_file(project: Project) -> Path:
    return project.folder / "learned.npz"


def accepted_examples(project: Project, photos: Iterable[PhotoRecord]) -> tuple[Example, ...]:
    """Up to `MOST_EXAMPLES` of each model, none from the test split. A further accepted pose changes one at most."""
    models = project.models()
    found: dict[str, list] = {model_id: [] for model_id in models}
    wanted = set(models)
    for photo in sorted((each for each in photos if each.instances and each.split != "test"), key=attrgetter("sha256")):
        for instance in photo.instances:
            if instance.model in wanted and instance.is_accepted:
                found[instance.model].append((photo, instance))
                if len(found[instance.model]) == MOST_EXAMPLES:
                    wanted.remove(instance.model)
        if not wanted:
            break
    return tuple(
        Example(
            photo.id,
            project.file(photo),
            photo.sha256,
            model.id,
            project.file(model),
            instance.camera_from_model,
            instance.camera,
        )
        for model in models.values()
        for photo, instance in found[model.id]
    )


def trained_lessons(path: Path) -> "list[Lesson]":
    return _trained(path, stamp(path))


@lru_cache(maxsize=2)
def _fpm(path: Path, _stamp: tuple[int, int]) -> dict[str, Learned]:
    return read_fpm(path)


@lru_cache(maxsize=2)
def _trained(path: Path, _stamp: tuple[int, int]) -> "list[Lesson]":
    from meshpin.learn.trained_file import read_lessons

    return read_lessons(path)


def _lesson(example: Example, key: str, patches: "PatchNetwork", text: str) -> "Work[Lesson]":
    from meshpin.features.straighten import straightened
    from meshpin.learn.lessons import take_lesson
    from meshpin.learn.trained_file import read_lessons, write_lessons

    path = patches.cache and patches.cache / "lessons" / f"{key}.npz"
    with suppress(MeshpinError):
        if path:
            note_used(path)
            return read_lessons(path)[0]
    yield text
    with naming(example.photo, "cannot be read"):
        if content_hash(example.photo) != example.photo_hash:
            raise MeshpinError(f"{example.photo}: has changed since it was annotated")
    mesh = load_mesh(example.mesh)
    check_start(Proposal(example.model_id, example.camera_from_model, example.camera), mesh)
    photo = straightened(read_photo(example.photo, example.camera))
    lesson = take_lesson(patches.dino, photo, mesh, example.camera_from_model, patches.device)
    if path:
        with suppress(MeshpinError):
            write_lessons(path, [lesson])
        note_added(path)
    return lesson
