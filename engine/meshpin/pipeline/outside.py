"""From another detector's boxes to searches: which photo each is in, and which models its class stands for."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from meshpin.errors import MeshpinError
from meshpin.formats.boxes.labelled import WHOLE, LabelledBox
from meshpin.formats.boxes.reading import box_files, names_beside, read_boxes, read_names
from meshpin.geometry import Box, Camera
from meshpin.pipeline.bop_ids import object_ids, photos_by_number
from meshpin.pipeline.events import Search
from meshpin.pipeline.jobs import candidate_models
from meshpin.project import ModelRecord, PhotoRecord, Project
from meshpin.project.store import Report, refuse
from meshpin.words import some

ANY = "*"  # as what a class stands for: any of the photo's candidate models
SAME_SHAPE = 0.02  # by which the proportions of a photo and of a resized copy may differ

Fit = tuple[tuple[int, int, int], str, PhotoRecord]  # how well a name in a file fits a photo


@dataclass(frozen=True)
class Boxes:
    """A BOP or COCO JSON file, or a VOC or YOLO file or folder, and how to take it."""

    path: Path | str
    names: Path | str | None = None  # for numbers: a COCO annotations file, a YOLO data.yaml, or a list of classes
    classes: Mapping[str, str] = field(default_factory=dict)  # a model or category for each, `ANY`, or "" for none
    min_score: float | None = None

    def read(self, report: Report = refuse) -> list[LabelledBox]:
        """In a folder, a damaged file is reported and the others are read."""
        path, boxes = Path(self.path), []
        names = read_names(Path(self.names)) if self.names else names_beside(path)
        for file in box_files(path):
            try:
                boxes += read_boxes(file, names)
            except MeshpinError as error:
                (report if path.is_dir() else refuse)(error)
        return boxes


@dataclass(frozen=True)
class Matched:
    searches: dict[str, list[Search]]  # by photo id
    note: str  # on the classes that were left out, if any were


def searches_from(
    source: Boxes,
    boxes: Sequence[LabelledBox],
    project: Project,
    photos: Sequence[PhotoRecord],
    report: Report = refuse,
) -> Matched:
    """`boxes` are what `source` read. Those of a class that stands for no model are left out."""
    models = list(project.models().values())
    wanted = _models_by_class(source, boxes, models)
    strangers = Counter(box.label for box in boxes if not wanted[box.label])
    if strangers and strangers.total() == len(boxes):
        raise MeshpinError(
            f"{source.path}: none of its classes ({some([*strangers])}) is a model or a category of the project; "
            f"say which is which, as in --class '{next(iter(strangers))}={models[0].name}'"
        )
    known = _photos_named(source, boxes, project, photos, report)
    least = source.min_score
    boxes = [box for box in boxes if wanted[box.label] and (box.score is None or least is None or box.score >= least)]
    if lost := [box.photo for box in boxes if box.photo not in known]:
        first = lost[0] if isinstance(lost[0], str) else "scene {}, image {}".format(*lost[0])
        report(
            MeshpinError(f"{source.path}: {len(lost)} of its boxes name a photo not in the project, such as {first}")
        )
    searches: dict[str, dict[tuple[str, Box], Search]] = defaultdict(dict)
    for box in sorted((box for box in boxes if box.photo in known), key=lambda box: -(box.score or 0)):
        photo = known[box.photo]
        try:
            bounds = _in_photo(box, photo.camera)
        except ValueError as error:
            report(MeshpinError(f"{source.path}: {photo.name} {error}"))
            continue
        for model in candidate_models(photo, wanted[box.label]) or wanted[box.label]:
            searches[photo.id].setdefault((model, bounds), Search(model, bounds, outside=True, score=box.score))
    unasked = [label for label in strangers if _plain(label) not in map(_plain, source.classes)]
    note = f"No model or category is named {some(unasked)}, so those boxes are left out" if unasked else ""
    return Matched({photo: list(found.values()) for photo, found in searches.items()}, note)


def class_meaning(box: LabelledBox, models: Sequence[ModelRecord]) -> str:
    """The category or model id that a box's class stands for unless the user says otherwise; `ANY`; or nothing."""
    if not box.label:
        return ANY
    if isinstance(box.photo, tuple):
        return next((model for model, number in object_ids(models).items() if str(number) == box.label), "")
    return box.label if models_named(box.label, models) else ""


def models_named(name: str, models: Sequence[ModelRecord]) -> list[str]:
    """The ids of all the models of a category, or else of the model with that id or name."""
    groups = (
        [model.id for model in models if name == ANY or (model.category and _plain(model.category) == _plain(name))],
        [model.id for model in models if model.id == name],
        [model.id for model in models if _plain(name) in (_plain(model.id), _plain(model.name))],
    )
    return next(filter(None, groups), [])


def _models_by_class(
    source: Boxes, boxes: Sequence[LabelledBox], models: Sequence[ModelRecord]
) -> dict[str, list[str]]:
    examples = {box.label: box for box in boxes}
    given = {_plain(label): meaning for label, meaning in source.classes.items()}
    for label, meaning in source.classes.items():
        if meaning and not models_named(meaning, models):
            raise MeshpinError(
                f"the class {label} cannot stand for {meaning}: the project has no such model or category"
            )
        if examples and _plain(label) not in map(_plain, examples):
            raise MeshpinError(f"{source.path}: has no boxes of the class {label}, only of {some([*examples])}")
    meanings = {label: given.get(_plain(label), class_meaning(box, models)) for label, box in examples.items()}
    return {label: models_named(meaning, models) if meaning else [] for label, meaning in meanings.items()}


def _photos_named(
    source: Boxes, boxes: Sequence[LabelledBox], project: Project, photos: Sequence[PhotoRecord], report: Report
) -> dict[str | tuple[int, int], PhotoRecord]:
    """Folders count only where a file name fits several photos, or several file names fit one photo."""
    by_name: dict[str, list[tuple[list[str], PhotoRecord]]] = defaultdict(list)
    for photo in photos:
        parts = _parts(project.file(photo).as_posix())
        for name in (parts[0], parts[0].rpartition(".")[0]):
            by_name[name].append((parts, photo))
    claims: dict[str, list[Fit]] = defaultdict(list)
    for name, alias in {box.photo: box.alias for box in boxes if isinstance(box.photo, str)}.items():
        parts = _parts(name)
        tried = parts[0], _parts(alias)[0], re.sub(r"\.(jpe?g|png|tiff?|bmp|webp|heic)$", "", parts[0])
        way, fitting = next(((n, by_name[key]) for n, key in enumerate(tried) if key in by_name), (0, []))
        fits = [((-way, *_likeness(parts[1:], theirs[1:])), name, photo) for theirs, photo in fitting]
        best = _best(fits)
        if len(best) > 1:
            report(MeshpinError(f"{source.path}: {name} could be {some([fit[2].path for fit in best])}"))
        elif best:
            claims[best[0][2].id].append(best[0])
    named = {best[0][1]: best[0][2] for best in map(_best, claims.values()) if len(best) == 1}
    return {**photos_by_number(photos), **named}  # type: ignore[dict-item]


def _best(fits: list[Fit]) -> list[Fit]:
    most = max((fit[0] for fit in fits), default=None)
    return [fit for fit in fits if fit[0] == most]


def _likeness(folders: list[str], others: list[str]) -> tuple[int, int]:
    """Of two paths, innermost first: how many folders they end with alike, and how many they share at all."""
    alike = takewhile(bool, map(str.__eq__, folders, others))
    return sum(alike), len(set(folders) & set(others))


def _in_photo(box: LabelledBox, camera: Camera) -> Box:
    """In our pixels. A box that was measured in a resized copy of the photo is scaled."""
    width, height = box.frame or camera.size
    across, down = camera.width / width, camera.height / height
    if box.frame != WHOLE and abs(across / down - 1) > SAME_SHAPE:
        turned = abs(camera.width / height * width / camera.height - 1) <= SAME_SHAPE
        cause = ": the detector saw it without its EXIF rotation" * turned
        raise ValueError(f"is {camera.width} x {camera.height}, but its boxes are for {width:g} x {height:g}{cause}")
    x, y, wide, high = box.bounds
    return Box(*(round(value, 3) for value in (x * across - 0.5, y * down - 0.5, wide * across, high * down)))


def _parts(path: str) -> list[str]:
    """The file's name, then its folders from the innermost, on any system."""
    return re.split(r"[\\/]", unicodedata.normalize("NFKC", path.strip()).casefold())[::-1]


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()
