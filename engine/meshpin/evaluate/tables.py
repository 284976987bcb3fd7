"""One photo's proposals set against its true poses. Every figure is read from these tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from meshpin.evaluate.errors import CORRECT, Motions, azimuths, mspd, mssd_of_many
from meshpin.geometry import Camera, Mesh, Model, Pose, Proposal
from meshpin.geometry.box import boxes_around, overlap
from meshpin.geometry.placements import NEAREST

SAME_BOX = 0.5  # the overlap at which two boxes are of one object
MSSD_LIMITS = np.arange(1, 11) * 0.05  # diameters
MSPD_LIMITS = np.arange(1, 11) * 5.0  # pixels, in a photo this wide:
MSPD_WIDTH = 640
MASK_SIDE = 512  # regions to ignore are measured on a grid this fine


@dataclass(frozen=True)
class Truth:
    model: str
    camera_from_model: Pose
    camera: Camera
    difficult: bool = False  # to miss it costs nothing, and to find it earns nothing


@dataclass(frozen=True)
class Case:
    """One photo."""

    truths: Sequence[Truth]
    proposals: Sequence[Proposal]
    complete: bool = True  # `truths` has every instance, so a proposal that matches none is false
    ignore: Sequence[ArrayLike] = ()  # polygons of pixels
    name: str = ""


@dataclass(frozen=True, eq=False)
class Detections:
    """Proposals as a box detector's answers: one for each place, best first."""

    scores: np.ndarray  # (detections,)
    overlaps: np.ndarray  # (detections, columns)
    azimuths: np.ndarray  # (detections, columns, its own and the truth's) in degrees; its own is NaN if unknown


@dataclass(frozen=True, eq=False)
class Table:
    """One model in one photo. Rows are proposals, best first; columns are truths."""

    case: str
    model: str
    complete: bool
    rows: np.ndarray  # (rows,) where each is in the case's proposals
    columns: np.ndarray  # (columns,) where each is in the case's truths
    counted: np.ndarray  # (columns,) bool: not difficult
    scores: np.ndarray  # (rows,)
    mssd: np.ndarray  # (rows, columns) in diameters; infinite from the last of `MSSD_LIMITS` on
    mspd: np.ndarray  # (first rows, columns), a row for each column at most; scaled to `MSPD_WIDTH`, and cut likewise
    overlaps: np.ndarray  # (rows, columns) of their boxes
    on_another: np.ndarray  # (rows,) bool: its box is that of another model's truth
    detections: Detections

    def counting(self, wanted: ArrayLike) -> "Table":
        """The same, with only those of the case's truths counted for which `wanted` is true."""
        return replace(self, counted=self.counted & np.asarray(wanted, bool)[self.columns])


def tables_of(case: Case, models: Iterable[Model]) -> list[Table]:
    """A table for each of `models` that the case has a truth or a proposal of."""
    known = {model.id: model for model in models}
    rows, columns = _by_model(case.proposals, known), _by_model(case.truths, known)
    true_boxes = {name: boxes_of(known[name].mesh, [case.truths[n] for n in each]) for name, each in columns.items()}
    return [
        _table(case, model, rows.get(name, []), columns.get(name, []), true_boxes)
        for name, model in known.items()
        if name in rows or name in columns
    ]


def _table(case: Case, model: Model, rows: list[int], columns: list[int], true_boxes: dict[str, np.ndarray]) -> Table:
    rows = sorted(rows, key=lambda row: -case.proposals[row].score)
    proposals, truths = [case.proposals[row] for row in rows], [case.truths[column] for column in columns]
    poses, boxes = Motions.of([proposal.camera_from_model for proposal in proposals]), boxes_of(model.mesh, proposals)
    errors = [mssd_of_many(model, poses, truth.camera_from_model, MSSD_LIMITS[-1]) for truth in truths]
    mssd = np.reshape(errors, (len(truths), len(rows))).T
    its_boxes = true_boxes.get(model.id, np.zeros((0, 4)))
    overlaps = overlap(boxes[:, None], its_boxes)

    kept = np.arange(len(rows))
    if len(case.ignore) and rows:
        on_a_truth = (overlaps >= SAME_BOX).any(1) | (mssd < CORRECT).any(1)
        kept = kept[on_a_truth | (_share_ignored(boxes, case.ignore, proposals[0].camera) < 0.5)]
    proposals, boxes, overlaps = [proposals[row] for row in kept], boxes[kept], overlaps[kept]

    first = proposals[: len(truths)]
    others = np.vstack([np.zeros((0, 4)), *(each for name, each in true_boxes.items() if name != model.id)])
    return Table(
        case.name,
        model.id,
        case.complete,
        np.array(rows, np.int32)[kept],
        np.array(columns, np.int32),
        np.array([not truth.difficult for truth in truths], bool),
        np.array([proposal.score for proposal in proposals]),
        mssd[kept],
        np.reshape([_mspd(model, ours, theirs) for ours in first for theirs in truths], (len(first), len(truths))),
        overlaps.astype(np.float32),
        overlap(boxes[:, None], others).max(1, initial=0) >= SAME_BOX,
        _detections(model, proposals, boxes, truths, its_boxes),
    )


def _detections(
    model: Model, proposals: list[Proposal], boxes: np.ndarray, truths: list[Truth], true_boxes: np.ndarray
) -> Detections:
    """An outside detector's box keeps its place and its score, and takes the viewpoint of its best proposal
    (Choy et al. 2015, section 6.3). Other boxes come from the poses, and are suppressed (Lim et al. 2014, section 4.3).
    """
    outside = {each.box: (each.box_score, each.box, each) for each in reversed(proposals) if each.box_score is not None}
    own = np.flatnonzero([each.box_score is None for each in proposals])
    found = [(proposals[row].score, boxes[row], proposals[row]) for row in own[_distinct(boxes[own])]]
    found = sorted([*found, *outside.values()], key=lambda each: -each[0])
    overlaps = overlap(np.reshape([box for _, box, _ in found], (-1, 1, 4)), true_boxes)
    views = np.zeros((*overlaps.shape, 2))
    for row, column in np.argwhere(overlaps >= SAME_BOX):
        proposal = found[row][2]
        ours, theirs = azimuths(model, proposal.camera_from_model, truths[column].camera_from_model)
        views[row, column] = np.nan if proposal.viewpoint_unknown else ours, theirs
    return Detections(np.array([score for score, _, _ in found]), overlaps, views)


def _by_model(posed: Sequence[Proposal | Truth], known: Mapping[str, Model]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for index, each in enumerate(posed):
        if each.model in known:
            places[each.model].append(index)
    return dict(places)


def _mspd(model: Model, proposal: Proposal, truth: Truth) -> float:
    scale = MSPD_WIDTH / truth.camera.width
    poses = proposal.camera_from_model, truth.camera_from_model
    return scale * mspd(model, *poses, truth.camera, proposal.camera, MSPD_LIMITS[-1] / scale)


def boxes_of(mesh: Mesh, posed: Sequence[Proposal | Truth]) -> np.ndarray:
    """Round all of the model, hidden or not, as far as the photo goes."""
    boxes, by_camera = np.zeros((len(posed), 4)), defaultdict(list)
    for index, each in enumerate(posed):
        by_camera[each.camera].append(index)
    for camera, indices in by_camera.items():
        for start in range(0, len(indices), 128):
            chosen = indices[start : start + 128]
            points = Motions.of([posed[index].camera_from_model for index in chosen]).apply(mesh.extremes)
            np.maximum(points[..., 2], NEAREST * mesh.diameter, out=points[..., 2])
            pixels = camera.project(points)
            corners = np.stack([pixels.min(1), pixels.max(1)], 1)
            boxes[chosen] = boxes_around(corners.clip(-0.5, np.array(camera.size) - 0.5))
    return boxes


def _distinct(boxes: np.ndarray) -> np.ndarray:
    kept, left = [], np.arange(len(boxes))
    while len(left):
        kept.append(left[0])
        left = left[1:][overlap(boxes[left[0]], boxes[left[1:]]) <= SAME_BOX]
    return np.array(kept, np.int32)


def _share_ignored(boxes: np.ndarray, polygons: Sequence[ArrayLike], camera: Camera) -> np.ndarray:
    """Of each box's area."""
    scale = MASK_SIDE / max(camera.size)
    mask = np.zeros((MASK_SIDE, MASK_SIDE), np.uint8)
    for polygon in filter(np.size, polygons):
        cv2.fillPoly(mask, [np.floor((np.asarray(polygon) + 0.5) * scale).astype(np.int32)], 1)
    sums = cv2.integral(mask)
    left, top = ((boxes[:, :2] + 0.5) * scale).astype(int).clip(0, MASK_SIDE - 1).T
    right, bottom = ((boxes[:, :2] + boxes[:, 2:] + 0.5) * scale).astype(int).clip(0, MASK_SIDE - 1).T + 1
    inside = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return inside / ((right - left) * (bottom - top))
