"""Reading boxes from a file or a folder of files, in whichever format they are."""

import json
from pathlib import Path

import msgspec

from meshpin.errors import MeshpinError, naming
from meshpin.files import visible_under
from meshpin.formats.bop import NO_BOX
from meshpin.formats.bop_detections import Detection
from meshpin.formats.boxes.coco import coco_boxes, coco_names
from meshpin.formats.boxes.labelled import LabelledBox, Names
from meshpin.formats.boxes.voc import voc_boxes
from meshpin.formats.boxes.yolo import CLASS_FILES, yolo_boxes, yolo_names
from meshpin.formats.text_file import read_text


def box_files(path: Path) -> list[Path]:
    """A file, or the VOC files under a folder, or else its YOLO files."""
    if not path.is_dir():
        return [path]
    with naming(path, "cannot be read"):
        files = sorted(file for file in visible_under(path) if file.name.lower() not in CLASS_FILES)
    for suffix in (".xml", ".txt"):
        if found := [file for file in files if file.suffix.lower() == suffix]:
            return found
    raise MeshpinError(f"{path}: holds no VOC (.xml) or YOLO (.txt) files; for BOP or COCO, name the JSON file")


def read_names(path: Path) -> Names:
    """From a COCO set, a YOLO data set's YAML, or a list of classes."""
    with naming(path, "cannot be read as names"):
        return coco_names(json.loads(read_text(path)), Names()) if path.suffix.lower() == ".json" else yolo_names(path)


def names_beside(path: Path) -> Names:
    """The list of classes that lies among YOLO files, if there is one."""
    folder = path if path.is_dir() else path.parent
    listed = (folder / name for name in CLASS_FILES if path.is_dir() or path.suffix.lower() == ".txt")
    return next((read_names(file) for file in listed if file.is_file() and file != path), Names())


def read_boxes(path: Path, names: Names) -> list[LabelledBox]:
    """One file: VOC if it ends in .xml, YOLO in .txt, and else BOP or COCO."""
    if path.suffix.lower() == ".xml":
        with naming(path, "cannot be read as VOC boxes"):
            return voc_boxes(path.absolute())
    if path.suffix.lower() == ".txt":
        with naming(path, "cannot be read as YOLO boxes"):
            return yolo_boxes(path.absolute(), names)
    with naming(path, "is not a list of BOP detections or COCO boxes"):
        document = json.loads(read_text(path))
        if isinstance(document, list) and any(isinstance(each, dict) and "scene_id" in each for each in document):
            return _bop_boxes(msgspec.convert(document, list[Detection], strict=False), document)
        return coco_boxes(document, names)


def _bop_boxes(detections: list[Detection], entries: list[dict]) -> list[LabelledBox]:
    return [
        LabelledBox(
            (each.scene_id, each.image_id),
            "" if each.category_id is None else str(each.category_id),
            each.bbox._replace(x=each.bbox.x + 0.5, y=each.bbox.y + 0.5),
            each.score if "score" in entry else None,
        )
        for each, entry in zip(detections, entries, strict=True)
        if each.bbox != NO_BOX
    ]
