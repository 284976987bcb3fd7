"""PASCAL VOC XML: one file for each photo, whose boxes count pixels from 1 and include their last."""

from pathlib import Path
from xml.etree import ElementTree

from meshpin.formats.boxes.labelled import LabelledBox, number
from meshpin.formats.text_file import read_text
from meshpin.geometry import Box

SCORES = "score", "confidence"  # the format has no score: detectors add one of these


def voc_boxes(path: Path) -> list[LabelledBox]:
    """The file's own name counts before the `filename` in it, which goes stale when a pair is renamed."""
    root = ElementTree.fromstring(read_text(path).lstrip())
    if root.tag != "annotation":
        raise ValueError(f"it holds <{root.tag}>, not <annotation>")
    width, height = (number(_text(root, f"size/{side}") or "0", side) for side in ("width", "height"))
    boxes = []
    for index, each in enumerate(root.findall("object"), 1):
        left, top, right, bottom = (
            number(_text(each, f"bndbox/{side}"), f"{side} of object {index}")
            for side in ("xmin", "ymin", "xmax", "ymax")
        )
        score = next((number(text, f"{tag} of object {index}") for tag in SCORES if (text := _text(each, tag))), None)
        bounds = Box(min(left, right) - 1, min(top, bottom) - 1, abs(right - left) + 1, abs(bottom - top) + 1)
        photo = path.with_suffix("").as_posix()
        boxes.append(LabelledBox(photo, _text(each, "name"), bounds, score, (width, height), _text(root, "filename")))
    return boxes


def _text(element: ElementTree.Element, tag: str) -> str:
    return element.findtext(tag, "").strip()
