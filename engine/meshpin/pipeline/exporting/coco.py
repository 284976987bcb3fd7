"""Exporting boxes, masks and keypoints as COCO."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, get_args

import cv2
import numpy as np

from meshpin.formats.coco import run_lengths
from meshpin.geometry import Camera
from meshpin.geometry.pin_fitting import Pixel
from meshpin.pipeline.bop_ids import object_ids
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Exported
from meshpin.pipeline.exporting.destination import write_file
from meshpin.pipeline.exporting.masks import Masks
from meshpin.pipeline.exporting.outgoing import Labelled, Outgoing
from meshpin.pipeline.exporting.photos import Written, write_photo
from meshpin.project import ModelRecord, Project
from meshpin.project.records import Flag
from meshpin.project.store import Report, refuse
from meshpin.render.silhouettes import Patch
from meshpin.version import VERSION

Entry = dict[str, Any]


def export_coco(
    project: Project,
    dest: Path,
    *,
    incomplete: bool = False,
    skipped: bool = False,
    jpeg: bool = False,
    report: Report = refuse,
) -> Iterator[Progress | Exported]:
    """Each model is a category. Photos keep their lens distortion, and the masks follow it."""
    outgoing = Outgoing(project, dest, report)
    yield from outgoing.choose(incomplete, skipped)
    numbers = object_ids(outgoing.models.values())

    def write(photo: Labelled) -> tuple[Written, list[Entry]]:
        written = write_photo(photo, root / photo.split / photo.name, photo.camera, jpeg)
        return written, [*_instances(outgoing, written, numbers), *_crowds(outgoing, photo, numbers)]

    with outgoing.destination.staged() as root:
        results = yield from outgoing.each(write)
        annotations: dict[str, list[Entry]] = defaultdict(list)
        images, ids = defaultdict(list), count(1)
        for image_id, (written, entries) in enumerate(results, 1):
            images[written.photo.split].append(_image(image_id, written))
            annotations[written.photo.split] += [{"id": next(ids), "image_id": image_id} | each for each in entries]
        for split in images:
            document = {
                "info": {"description": f"Exported by Meshpin {VERSION}"},
                "licenses": [],
                "categories": [_category(numbers[model.id], model) for model in outgoing.models.values()],
                "images": images[split],
                "annotations": annotations[split],
            }
            content = json.dumps(document).encode()  # in ASCII, since COCO's reader names no encoding
            write_file(root / "annotations" / f"instances_{split}.json", content)
        poses = sum(not each["iscrowd"] for _, entries in results for each in entries)
        hidden = sum(len(photo.instances) for photo in outgoing.photos) - poses
        outgoing.note("Poses left out because nothing of them shows", hidden)
        outgoing.note_depths()
        outgoing.note_hiding()
        outgoing.write_side_file(root, "coco", (written.origin(root) for written, _ in results))
    yield outgoing.finish(poses=poses)


def _image(image_id: int, written: Written) -> Entry:
    camera = written.camera
    return {
        "id": image_id,
        "file_name": written.path.name,
        "width": camera.width,
        "height": camera.height,
        "cam_K": camera.matrix.ravel().tolist(),
        "distortion": np.pad(camera.distortion, (0, 8 - len(camera.distortion))).tolist(),
        "focal_source": camera.source,
    }


def _category(number: int, model: ModelRecord) -> Entry:
    names = {"id": number, "name": model.name, "supercategory": model.category or model.name}
    return names | {"keypoints": [k.name for k in model.keypoints], "skeleton": [], "mm_per_unit": model.millimetres}


def _instances(outgoing: Outgoing, written: Written, numbers: dict[str, int]) -> Iterator[Entry]:
    masks = Masks.of(outgoing, written)
    for index, instance in enumerate(written.photo.instances):
        if region := _region(masks.visible(index), written.camera):
            keypoints = masks.keypoints(index)
            yield region | {
                "category_id": numbers[instance.model],
                "iscrowd": 0,
                "keypoints": [round(number, 3) for keypoint in keypoints for number in keypoint],
                "num_keypoints": sum(seen > 0 for _, _, seen in keypoints),
                "attributes": {flag: flag in instance.flags for flag in get_args(Flag)},
                "instance": index,
                "cam_R_m2c": instance.camera_from_model.rotation.ravel().tolist(),
                "cam_t_m2c": instance.camera_from_model.translation.tolist(),
            }


def _crowds(outgoing: Outgoing, photo: Labelled, numbers: dict[str, int]) -> Iterator[Entry]:
    """COCO ignores what is found in a crowd of the same category, so each region is one for every category."""
    for polygon in photo.record.ignore:
        if region := _region(_filled(polygon, photo.camera), photo.camera):
            for model in outgoing.models.values():
                unseen = {"keypoints": [0, 0, 0] * len(model.keypoints), "num_keypoints": 0}
                yield region | {"category_id": numbers[model.id], "iscrowd": 1} | unseen


def _filled(polygon: tuple[Pixel, ...], camera: Camera) -> Patch:
    mask = np.zeros((camera.height, camera.width), np.uint8)
    if polygon:
        cv2.fillPoly(mask, [np.rint(np.clip(polygon, -1e6, 1e6)).astype(np.int32)], 1)
    return Patch(0, 0, mask > 0)


def _region(mask: Patch, camera: Camera) -> Entry | None:
    if (box := mask.box) is None:
        return None
    return {
        "bbox": [box.x, box.y, box.width + 1, box.height + 1],  # round the pixels' edges
        "area": mask.count,
        "segmentation": run_lengths(mask.values, mask.left, mask.top, camera.size),
    }
