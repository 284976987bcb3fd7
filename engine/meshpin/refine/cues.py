"""All that speaks for or against a snapped pose, as the numbers that the ranker weighs."""

import numpy as np

from meshpin.compute import Device
from meshpin.detect.box_prior import box_penalty
from meshpin.formats.photo import Photo
from meshpin.geometry import Camera, Mesh, Model
from meshpin.geometry.box import boxes_around
from meshpin.geometry.placements import Placements
from meshpin.geometry.views import UPRIGHT_LOWEST, UPRIGHT_ROLL, up_vector
from meshpin.refine.candidates import Place
from meshpin.refine.mcmc import focal_penalty
from meshpin.refine.scorer import Scorer
from meshpin.refine.snap import Fit

PATCH_WEIGHT = 3.0  # of the patches' score, against the templates'


def pose_cues(camera: Camera, model: Model, places: list[Place], fit: Fit, patches: np.ndarray) -> np.ndarray:
    """(poses, cues), each of about unit size. `patches` are the `patch_scores`."""
    mesh, poses = model.mesh, fit.placements
    outlines = poses.outlines(camera, mesh)
    whole, shown = boxes_around(outlines), boxes_around(np.clip(outlines, 0, np.array(camera.size) - 1))
    jacobians = poses.jacobians(camera, np.tile((mesh.extremes[::8] - mesh.centre) / mesh.diameter, (len(poses), 1, 1)))
    looseness = np.sqrt((jacobians @ fit.covariances[:, None] * jacobians).sum((2, 3)).max(1)) / poses.sizes
    return np.column_stack(
        [
            fit.cues * 2,
            patches * 2,
            np.log(looseness / 0.02),
            np.log(fit.zooms * poses.sizes / 140),
            2 * (1 - shown[:, 2:].prod(1) / (whole[:, 2:].prod(1) + 1)),
            np.minimum(np.abs(poses.focal_surprise(camera)), 3),
            _toppled(poses, model),
            _overhangs(whole, places),
        ]
    )


def place_cues(place: Place, model: Model) -> np.ndarray:
    lessons = np.log1p(min(place.match.bank.lessons, 12)) / 2 if place.match else 0
    return np.array(
        [place.drawn, place.guessed, place.lead, bool(place.match), lessons, model.mesh.colours is not None]
    )


def _toppled(poses: Placements, model: Model) -> np.ndarray:
    """How far outside its view range a pose is, in tens of degrees, up to three."""
    up = poses.aspects @ up_vector(model.up)
    below = UPRIGHT_LOWEST + np.degrees(np.arcsin(up[:, 2].clip(-1, 1)))
    rolled = (np.degrees(np.abs(np.arctan2(up[:, 0], -up[:, 1]))) - UPRIGHT_ROLL) * (up[:, :2] ** 2).sum(1)
    return np.clip(np.maximum(below, rolled) / 10, 0, 3) * (model.views == "upright")


def _overhangs(boxes: np.ndarray, places: list[Place]) -> np.ndarray:
    """(poses, 4), in rising order: how far past each side of its drawn box a pose reaches, as a hidden part may."""
    drawn = np.array([place.box for place in places])
    past = np.hstack([drawn[:, :2] - boxes[:, :2], boxes[:, :2] + boxes[:, 2:] - drawn[:, :2] - drawn[:, 2:]])
    shares = np.sort(past / np.tile(drawn[:, 2:], 2), 1)
    return 3 * shares / (np.abs(shares) + 0.2) * np.array([place.drawn for place in places])[:, None]


def backing(
    photo: Photo, mesh: Mesh, places: list[Place], poses: Placements, patches: np.ndarray, device: Device
) -> np.ndarray:
    """The detectors' joint score. It is blunter than the ranker, but holds up when a mesh is unlike its object."""
    camera = photo.camera
    templates, _ = Scorer(photo, mesh, poses, device)(poses, np.arange(len(poses)))
    penalties = box_penalty(poses.boxes(camera, mesh), [place.box for place in places])
    return (
        templates
        + PATCH_WEIGHT * patches
        - penalties * [place.drawn for place in places]
        - focal_penalty(poses, camera)
    )


def patch_scores(places: list[Place], poses: Placements) -> np.ndarray:
    return np.array(
        [at.match.scores(pose)[0] if at.match else 0 for at, pose in zip(places, poses.each(), strict=True)]
    )
