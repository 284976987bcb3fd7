"""Trains FPM's objectness: a linear SVM that tells windows round objects from other selective-search windows."""

import argparse
import json
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

from fit import RESOURCES
from meshpin import read_photo
from meshpin.compute import CPU
from meshpin.detect.fpm.objectness import describe_windows
from meshpin.detect.fpm.windows import LEAST_WINDOW, load_windows
from meshpin.detect.interface import finish
from meshpin.features.weights import load_dino
from meshpin.geometry.box import overlap

OBJECT, NO_OBJECT = 0.65, 0.3  # a window's overlap with the nearest labelled box
WINDOWS_OF_AN_OBJECT, OTHER_WINDOWS = 3, 100  # at most, in a photo
PENALTIES = (0.003, 0.03, 0.3)
FOLDS = 5


def examples(folder: Path, cache: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The inputs of windows, whether each is an object's, and the number of its photo."""
    dino, rng, rows = finish(load_dino(CPU, None)), np.random.default_rng(0), []
    for number, (name, labels) in enumerate(sorted(json.loads((folder / "boxes.json").read_text()).items())):
        photo = read_photo(folder / "images" / name)
        boxes = np.reshape([label["xywh"] for label in labels["boxes"]], (-1, 4))
        boxes = boxes[boxes[:, 2:].min(1) >= LEAST_WINDOW * max(photo.camera.size)]
        if not len(boxes):
            continue
        windows = finish(load_windows(photo, dino, CPU, cache))
        overlaps = overlap(boxes[:, None], windows.boxes)
        near = [np.argsort(-row)[: min(WINDOWS_OF_AN_OBJECT, (row > OBJECT).sum())] for row in overlaps]
        objects, others = (
            np.vstack([boxes, windows.boxes[np.concatenate(near)]]),
            windows.boxes[overlaps.max(0) < NO_OBJECT],
        )
        # Most windows are tiny. Drawn evenly, they would teach only that large windows are objects.
        chances = others[:, 2:].prod(1).astype(float) ** 0.5
        others = others[rng.choice(len(others), min(OTHER_WINDOWS, len(others)), False, chances / chances.sum())]
        inputs = describe_windows(windows, np.vstack([objects, others]))
        rows.append((inputs, np.arange(len(inputs)) < len(objects), np.full(len(inputs), number)))
    return tuple(map(np.concatenate, zip(*rows, strict=True)))


def fitted(inputs: np.ndarray, labels: np.ndarray, penalty: float) -> LinearSVC:
    return LinearSVC(C=penalty, class_weight="balanced", dual=False, tol=1e-3).fit(inputs, labels)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder with images/ and boxes.json")
    parser.add_argument("cache", type=Path, help="a folder for the photos' windows")
    options = parser.parse_args()
    inputs, labels, photos = examples(options.photos, options.cache)
    areas = {}
    for penalty in PENALTIES:
        scores = np.empty(len(labels))
        for held in (photos % FOLDS == fold for fold in range(FOLDS)):
            scores[held] = fitted(inputs[~held], labels[~held], penalty).decision_function(inputs[held])
        areas[penalty] = roc_auc_score(labels, scores)
        print(f"C {penalty}: area under the ROC curve {areas[penalty]:.3f} on held-out photos")
    svm = fitted(inputs, labels, max(areas, key=areas.get))
    np.savez(RESOURCES / "objectness.npz", weights=svm.coef_[0].astype(np.float32), bias=svm.intercept_[0])
    print(f"{labels.sum()} windows of objects and {(~labels).sum()} others, in {len(np.unique(photos))} photos")
