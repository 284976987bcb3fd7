"""A search by FPM that is small enough for tests, and made-up windows, which need no network."""

from dataclasses import replace
from functools import cache

import numpy as np

from meshpin import Model, Photo
from meshpin.detect.fpm.bank import load_bank
from meshpin.detect.fpm.context import Context
from meshpin.detect.fpm.search import Search
from meshpin.detect.fpm.terms import EXPERIENCE, Experience, Weights
from meshpin.detect.fpm.tiles import Tiles, box_crops
from meshpin.detect.fpm.windows import Windows
from meshpin.detect.interface import finish
from meshpin.features.patches import DIMENSIONS, unit
from meshpin.geometry.symmetry import Symmetries
from scenes import CAMERA, box_of, bracket, photograph, pose_of

MESH = bracket()
MODEL = Model(MESH, views="upright", symmetries=Symmetries())
POSE = pose_of(MESH, azimuth=40, elevation=36)
PHOTO = Photo(photograph(MESH, [POSE]), CAMERA)


@cache
def small_bank(device):
    return finish(load_bank(MODEL, device, None, step=36))


def small_search(device, windows=None, experience=None):
    """The search, and tiles round the model."""
    bank = small_bank(device)
    weights = Weights.untrained(len(bank.parts))
    if experience:
        weights = replace(weights, experience=experience(len(bank.parts)))
        weights.terms[EXPERIENCE] = 0.1
    context = Context(CAMERA, MODEL.up, bank, windows, weights.experience, device)
    return Search(PHOTO, MODEL, context, weights), Tiles(
        PHOTO, box_crops(CAMERA, box_of(MESH, POSE), "upright"), device
    )


def made_up_windows():
    rng = np.random.default_rng(0)
    boxes = np.vstack([box_of(MESH, POSE), rng.uniform(10, 150, (40, 4))]).astype(np.float32)
    features = unit(rng.normal(size=(24, 32, DIMENSIONS))).astype(np.float16)
    return Windows(boxes, features, np.array([[0.1, 0, -0.45], [0, 0.1, -0.45]]))


def made_up_experience(parts):
    look = np.random.default_rng(1).normal(size=(DIMENSIONS + 1, 1 + parts))
    return Experience(look, np.array([0, 0, 1.0]), POSE.rotation[None, :, 2], np.array([-1.0]))
