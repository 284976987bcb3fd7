"""YOLO text: one file for each photo, and a line for each box, in shares of the photo's width and height."""

import re
from pathlib import Path

import yaml

from meshpin.formats.boxes.labelled import WHOLE, LabelledBox, Names, number
from meshpin.formats.text_file import read_text
from meshpin.geometry import Box

CLASS_FILES = "classes.txt", "labels.txt"  # where labelling tools leave the names, among the boxes
LARGEST = 1.5  # photos: a number beyond this is in pixels, or marks a keypoint


def yolo_boxes(path: Path, names: Names) -> list[LabelledBox]:
    boxes = []
    for index, line in enumerate(read_text(path).splitlines(), 1):
        line = line.partition("#")[0].strip()
        if words := [word for word in re.split(r",?\s+|;" if re.search(r"[\s;]", line) else ",", line) if word]:
            try:
                bounds, score = _shape([number(word, "a value") for word in words[1:]])
            except ValueError as error:
                raise ValueError(f"line {index}: {error}") from None
            label = names.label(_plain(words[0]))
            boxes.append(LabelledBox(path.with_suffix("").as_posix(), label, bounds, score, WHOLE))
    return boxes


def yolo_names(path: Path) -> Names:
    """From a data set's YAML, or from a list with one name on each line."""
    text = read_text(path)
    listed: object = text.rstrip().splitlines()
    if path.suffix.lower() in (".yaml", ".yml"):
        document = yaml.load(text, yaml.BaseLoader)  # which makes nothing but text, lists and tables
        listed = document.get("names") if isinstance(document, dict) else None
    table = dict(enumerate(listed)) if isinstance(listed, list) else listed
    if not (isinstance(table, dict) and all(isinstance(name, str) for name in table.values())):
        raise ValueError("it has no list of names")
    return Names(classes={str(key): name.strip() for key, name in table.items() if name.strip()})


def _plain(word: str) -> str:
    """NumPy saves class 12 as 1.2e+01."""
    return f"{float(word):g}" if re.fullmatch(r"\d+(\.\d*)?(e\+?\d\d?)?", word) else word


def _shape(values: list[float]) -> tuple[Box, float | None]:
    """A middle and a size, or the corners of an outline; and then perhaps a score."""
    if len(values) < 4:
        raise ValueError("it needs a class, then a box's middle x and y, width and height")
    score = values.pop() if len(values) % 2 else None
    if max(map(abs, values)) > LARGEST:
        raise ValueError("its numbers should be shares of the photo, from 0 to 1, not pixels or keypoints")
    if len(values) > 4:
        return Box.around(list(zip(values[::2], values[1::2], strict=True))), score
    x, y, width, height = values
    return Box(x - width / 2, y - height / 2, width, height), score
