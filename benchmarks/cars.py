"""The photos that NZ-WHO's experiments share: 16 crops of one car, and ordinary photos with no vehicle in them."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from harness import Figures, data

from meshpin import Box, Camera, Model, Photo, Proposal, read_mesh, read_photo
from meshpin.evaluate import Case, Truth, evaluate
from meshpin.formats import bop
from meshpin.formats.bop_detections import read_detections
from meshpin.geometry.pose import angle_between

VEHICLES = {"car", "truck", "bus", "train"}
EMPTY_PHOTOS = 16


class Sample(NamedTuple):
    photo: Photo
    truth: Truth | None = None
    box: Box | None = None


@cache
def car() -> Model:
    return Model(read_mesh(data("bop", "cars", "models", "obj_000001.ply")), "+y", "upright", "audi", category="car")


@cache
def crops() -> list[Sample]:
    boxes = {each.image_id: each.bbox for each in read_detections(data("bop", "cars", "boxes.json"))}
    samples = []
    for image in bop.read_images(data("bop", "cars")):
        camera = Camera.from_matrix(image.intrinsics, *read_photo(image.path).camera.size)
        truth = Truth(car().id, image.instances[0].camera_from_model, camera)
        samples.append(Sample(read_photo(image.path, camera), truth, boxes[image.image_id]))
    return samples


def empty_photos(first: int, count: int = EMPTY_PHOTOS) -> list[Sample]:
    listed = json.loads(data("coco", "boxes.json").read_text())
    names = [name for name, photo in listed.items() if not VEHICLES & {box["label"] for box in photo["boxes"]}]
    return [Sample(read_photo(next(data("coco").rglob(name)))) for name in sorted(names)[first : first + count]]


def measured(samples: Sequence[Sample], found: Sequence[Sequence[Proposal]] | Callable) -> Figures:
    """`found` is each photo's proposals, or what gives them. The last two figures are of each car's first proposal."""
    found = [found(sample) for sample in samples] if callable(found) else found
    pairs = list(zip(samples, found, strict=True))
    figures = evaluate((Case([sample.truth] if sample.truth else [], its) for sample, its in pairs), [car()])
    firsts = [(sample.truth, max(its, key=lambda p: p.score)) for sample, its in pairs if sample.truth]
    errors = [angle_between(truth.camera_from_model.rotation, p.camera_from_model.rotation) for truth, p in firsts]
    return {
        "AP": round(100 * figures.box_ap[0.5], 1),
        "MPPE": round(100 * (figures.mppe or 0), 1),
        "right of 8 views": f"{round(figures.right_view * len(firsts))} of {len(firsts)}",
        "within 15 degrees": int((np.array(errors) < 15).sum()),
        "median degrees": round(float(np.median(errors)), 1),
    }
