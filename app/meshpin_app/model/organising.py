"""Giving photos their split, scene and candidate models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from meshpin.choices import Split
from meshpin.project import PhotoRecord
from meshpin_app.model.document import Document
from meshpin_app.model.editor import Editor


@dataclass(frozen=True)
class Assignment:
    """None leaves a setting as it is, and an empty value clears it."""

    split: Split | Literal[""] | None = None
    scene: str | None = None
    candidates: tuple[str, ...] | None = None


def whole_scenes(document: Document, photos: Sequence[PhotoRecord]) -> list[PhotoRecord]:
    """These photos, and all others of their scenes."""
    scenes, ids = {photo.scene for photo in photos} - {""}, {photo.id for photo in photos}
    return [photo for photo in document.all_photos() if photo.scene in scenes or photo.id in ids]


def assign(editor: Editor, photos: Sequence[PhotoRecord], given: Assignment) -> None:
    """One undo step. A viewpoint is in its scene's frame, so it is dropped where two frames would be mixed."""
    document, notes = editor.document, []
    joined = document.in_scene(given.scene) if given.scene else []
    mixed = len({photo.scene for photo in (*photos, *joined) if photo.viewpoint}) > 1
    changed = []
    for photo in photos:
        if given.split is not None:
            photo = replace(photo, split=given.split or None)
        if given.candidates is not None:
            photo = replace(photo, candidate_models=given.candidates)
        if given.scene not in (None, photo.scene):
            photo = replace(photo, scene=given.scene, viewpoint=None if mixed or not given.scene else photo.viewpoint)
        changed.append(photo)
    if lost := sum(old.viewpoint is not new.viewpoint for old, new in zip(photos, changed, strict=True)):
        notes.append(f"Camera poses belong to their scene, so {lost} of the photos lost theirs. Undo brings them back.")
    editor.edit_many("Organise photos", changed)
    splits: dict[str, set[str]] = {}
    for photo in whole_scenes(document, changed):
        if photo.scene and photo.split:
            splits.setdefault(photo.scene, set()).add(photo.split)
    if torn := [scene for scene, names in splits.items() if len(names) > 1]:
        notes.append(f"The scene {torn[0]} lies in several splits, so a test would see what was trained on.")
    if notes:
        document.news.emit(" ".join(notes))
