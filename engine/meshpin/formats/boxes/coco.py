"""COCO JSON: a whole set, with its tables of images and categories, or a list of results, which has neither."""

from dataclasses import dataclass, field

import msgspec

from meshpin.formats.boxes.labelled import LabelledBox, Names
from meshpin.geometry import Box

Id = int | float | str  # a data frame saves 3 as 3.0


@dataclass(frozen=True)
class _Image:
    id: Id
    file_name: str
    width: float | None = None
    height: float | None = None


@dataclass(frozen=True)
class _Category:
    id: Id
    name: str


@dataclass(frozen=True)
class _Tables:
    images: list[_Image] = field(default_factory=list)
    categories: list[_Category] = field(default_factory=list)


@dataclass(frozen=True)
class _Annotation:
    image_id: Id
    bbox: Box
    category_id: Id | None = None
    score: float | None = None
    file_name: str = ""  # some detectors add it to their results
    iscrowd: bool | float | None = False


def coco_names(document: object, known: Names) -> Names:
    """The tables of a parsed file, over those already `known`."""
    tables = msgspec.convert(document, _Tables, strict=False)
    photos = {_key(image.id): (image.file_name, (image.width or 0, image.height or 0)) for image in tables.images}
    if len(photos) < len({(_key(image.id), image.file_name) for image in tables.images}):
        raise ValueError("two of its images have the same id")
    return Names(known.photos | photos, known.classes | {_key(each.id): each.name for each in tables.categories})


def coco_boxes(document: object, names: Names) -> list[LabelledBox]:
    """Crowds are left out: they are no one object."""
    if isinstance(document, dict):
        if "annotations" not in document:
            raise ValueError("it is neither a list of boxes nor a COCO set with annotations")
        names, document = coco_names(document, names), document["annotations"]
    boxes = []
    for each in msgspec.convert(document, list[_Annotation], strict=False):
        photo, frame = _photo(each, names)
        label = "" if each.category_id is None else names.label(_key(each.category_id))
        if not each.iscrowd:
            boxes.append(LabelledBox(photo, label, each.bbox, each.score, frame))
    return boxes


def _photo(annotation: _Annotation, names: Names) -> tuple[str, tuple[float, float] | None]:
    key = _key(annotation.image_id)
    if key in names.photos:
        return names.photos[key]
    if annotation.file_name or not (names.photos or key.isdecimal()):
        return annotation.file_name or key, None
    if names.photos:
        raise ValueError(f"image_id {key} is not in the table of images")
    raise ValueError(
        f"COCO results do not say which photo image_id {key} is: give the set's annotations file as its names (--names)"
    )


def _key(value: Id) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
