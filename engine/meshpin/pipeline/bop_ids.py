"""The scene, image and object numbers by which BOP files refer to a project's photos and models."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from meshpin.project import ModelRecord, PhotoRecord


class ImageKey(NamedTuple):
    split: str
    scene_id: int
    image_id: int


def object_ids(models: Iterable[ModelRecord]) -> dict[str, int]:
    """By model id. Imported numbers are kept, and the other models follow them in the order they were added."""
    models = list(models)
    fresh = count(1 + max((model.object_id or 0 for model in models), default=0))
    numbers: dict[str, int] = {}
    for model in models:
        kept = model.object_id is not None and model.object_id not in numbers.values()
        numbers[model.id] = model.object_id if kept and model.object_id is not None else next(fresh)
    return numbers


def image_keys(photos: Sequence[PhotoRecord]) -> dict[str, ImageKey]:
    """By photo id. Imported numbers are kept; the other photos are numbered from 0 in new scenes.

    BOP's scoring takes one image width for each scene, so each size gets a scene of its own.
    """
    fresh = count(1 + max((photo.imported.scene_id for photo in photos if photo.imported), default=0))
    scenes: dict[object, int] = {}
    sizes: Counter[int] = Counter()
    keys: dict[ImageKey, str] = {}
    for photo in photos:
        split = photo.split or "test"
        key = photo.imported and ImageKey(split, photo.imported.scene_id, photo.imported.image_id)
        if not key or key in keys:
            group = (split, photo.scene, photo.camera.size)
            scene = scenes[group] = scenes.get(group) or next(fresh)
            key = ImageKey(split, scene, sizes[scene])
            sizes[scene] += 1
        keys[key] = photo.id
    return {photo_id: key for key, photo_id in keys.items()}


def photos_by_number(photos: Sequence[PhotoRecord]) -> dict[tuple[int, int], PhotoRecord]:
    """By scene and image number. Results and detections name no split, so where splits share a number, test has it."""
    keys = image_keys(photos)
    ranked = sorted(photos, key=lambda photo: ["train", "val", "test"].index(keys[photo.id].split))
    return {(keys[photo.id].scene_id, keys[photo.id].image_id): photo for photo in ranked}
