"""Outside boxes that are loose or truncated (Choy et al. 2015, figure 11), on every fifth photo of `lmo_test`."""

import json

import numpy as np

from harness import Figures, data

from meshpin import Box, Camera, DetectOptions, Engine, Model, Search, read_mesh, read_photo
from meshpin.evaluate import Case, Truth, evaluate
from meshpin.formats import bop


def spoilt(box: Box, kind: str, rng: np.random.Generator) -> Box:
    """Each side is off by 4%. Then a `cut` box loses 30 to 50% on one side, a `loose` one gains 10 to 40% on each."""
    outwards = rng.normal(0, 0.04, 4)
    if kind == "cut":
        outwards[rng.integers(4)] -= rng.uniform(0.3, 0.5)
    elif kind == "loose":
        outwards += rng.uniform(0.1, 0.4, 4)
    before, after = outwards.reshape(2, 2) * box[2:]
    return Box(*(box[:2] - before).tolist(), *(box[2:] + before + after).tolist())


def rough_boxes(engine: Engine, method: str, kind: str) -> Figures:
    """`ar` with the boxes taken as a person's, and as an outside detector's."""
    root, rng = data("bop", "lmo_test"), np.random.default_rng(0)
    models = [Model(read_mesh(m.path), "+z", "upright", str(m.object_id), m.symmetries) for m in bop.read_models(root)]
    meshes, cases = {model.id: model.mesh for model in models}, {False: [], True: []}
    for image in bop.read_images(root)[::5]:
        photo = read_photo(image.path, camera := Camera.from_matrix(image.intrinsics, 640, 480))
        seen = json.loads((image.path.parent.parent / "scene_gt_info.json").read_text())[str(image.image_id)]
        shown = [each for each, info in zip(image.instances, seen, strict=True) if info["visib_fract"] >= 0.1]
        truths = [Truth(str(each.object_id), each.camera_from_model, camera) for each in shown]
        outlines = [camera.project(truth.camera_from_model.apply(meshes[truth.model].extremes)) for truth in truths]
        boxes = [spoilt(Box.around(outline), kind, rng) for outline in outlines]
        for outside, its in cases.items():
            searches = [Search(truth.model, box, outside) for truth, box in zip(truths, boxes, strict=True)]
            *_, found = engine.detecting(photo, models, searches, DetectOptions(method))
            its.append(Case(truths, found.proposals))
    drawn, outside = (evaluate(its, models) for its in cases.values())
    return {"targets": drawn.instances, "ar as drawn": round(drawn.ar, 3), "ar as outside": round(outside.ar, 3)}
