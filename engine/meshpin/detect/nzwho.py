"""NZ-WHO as a detector: a bank of templates over a pyramid of crops (Choy et al. 2015, section 3)."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy.fft

from meshpin.compute import Device, to_host
from meshpin.detect.bank import Bank, BankSpec, load_bank
from meshpin.detect.box_prior import box_penalty
from meshpin.detect.correlate import Filters, best_places, best_templates, filters_of
from meshpin.detect.interface import Work
from meshpin.detect.suppress import distinct_boxes, distinct_poses
from meshpin.detect.templates import CELLS
from meshpin.features.components import photo_features
from meshpin.features.hog import CELL
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, Model, Pose, Proposal
from meshpin.geometry.box import boxes_around
from meshpin.geometry.crop import Crops, transform
from meshpin.geometry.pose import rotation_from_vector, rotation_towards
from meshpin.geometry.views import view_rolls

STEP = 14.0  # degrees between views, and between rolls
DISTANCES = np.array([1.4, 2.6, 6.0])  # diameters: a bank is made for the perspective nearest the box's
SCALE_STEP = 1.1
BOX_REACH = 2  # cells that a template may slide from the middle of a box, at least
SHORTLIST = 2000  # matches that are turned into poses

SCAN = BankSpec(cells=120, step=20.0, distance=3.5)
SCAN_TILE = 40  # cells
SCAN_SCALE_STEP = 2**0.25
SMALLEST = 0.085  # of the photo's longer side: smaller objects need a box
BATCH = 8  # crops
BATCHES_AT_ONCE = 16  # between chances to cancel
BANKS_KEPT = 32


@dataclass(frozen=True, eq=False)
class _Matches:
    """Templates of a bank, each at a place in a crop."""

    bank: Bank
    views: np.ndarray  # (matches,)
    crops: Crops  # one for each match
    corners: np.ndarray  # (matches, 2): the crop's pixel under the template's first
    scores: np.ndarray  # (matches,)

    def boxes(self, camera: Camera) -> np.ndarray:
        outlines = self.bank.outlines[self.views] + self.corners[:, None]
        return boxes_around(transform(self.crops.photo_from_crop(camera), outlines))

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """Rotations `camera_from_model`, and the positions of the model's centre in diameters."""
        pixels = self.bank.centres[self.views] + self.corners - self.crops.centre
        aimed = self.crops.camera_from_crop @ rotation_towards(np.column_stack([pixels, self.crops.focals]))
        distances = self.bank.spec.distance * self.crops.focals / self.bank.focals[self.views]
        return aimed @ self.bank.rotations[self.views], aimed[..., 2] * distances[:, None]


@dataclass
class NzWho:
    device: Device
    cache: Path | None = None
    _banks: dict[object, Bank] = field(default_factory=dict)

    def regions(self, photo: Photo, model: Model, count: int) -> Work[list[Box]]:
        """Scan tiles of every scale and roll with small templates."""
        bank = yield from self._bank(model, SCAN)
        tiles = _tiles(photo.camera, bank, view_rolls(model.views, SCAN.step))
        boxes, scores, at_once = [], [], max(1, int(BATCHES_AT_ONCE * BATCH * self.device.widening))
        for first in range(0, len(tiles), at_once):
            yield f"Scanning the photo for {model.id}"
            matches = self._best_at_each_place(photo, bank, tiles[first : first + at_once])
            boxes.append(matches.boxes(photo.camera))
            scores.append(matches.scores)
        ranked = np.concatenate(boxes)[np.argsort(-np.concatenate(scores), kind="stable")]
        return [Box(*ranked[index].tolist()) for index in distinct_boxes(ranked, count)]

    def propose(self, photo: Photo, model: Model, box: Box, count: int, *, drawn: bool) -> Work[list[Proposal]]:
        """Aim crops of several scales and rolls at the box, and rank every view's best match in each."""
        camera, mesh = photo.camera, model.mesh
        ray = camera.rays(box.centre)
        corners = camera.rays(box.corners) @ rotation_towards(ray)
        span = np.ptp(corners[:, :2] / corners[:, 2:], axis=0)  # the box as seen head-on, at focal length 1
        distance = DISTANCES[np.abs(np.log(DISTANCES * np.hypot(*span) / 1.15)).argmin()]
        bank = yield from self._bank(model, BankSpec(CELLS, STEP, float(distance)))
        yield f"Matching {model.id}"
        matches = self._best_of_each_view(photo, bank, _box_crops(ray, span, bank, view_rolls(model.views, STEP)))
        scores = matches.scores - box_penalty(matches.boxes(camera), box) if drawn else matches.scores
        order = np.argsort(-scores, kind="stable")
        rotations, positions = matches.poses()
        return [
            Proposal(
                model.id,
                Pose.placing(mesh.centre, positions[index] * mesh.diameter, rotations[index]),
                camera,
                float(scores[index]),
                box if drawn else None,
                "nzwho",
            )
            for index in order[distinct_poses(rotations[order], positions[order], mesh, count)]
        ]

    def _bank(self, model: Model, spec: BankSpec) -> Work[Bank]:
        key = (model.mesh.digest, model.up, model.views, spec)
        bank = self._banks.pop(key, None)
        if bank is None:
            loading = load_bank(model, spec, self.device, self.cache)
            try:
                while True:
                    yield f"Making templates of {model.id} ({next(loading):.0%})"
            except StopIteration as done:
                bank = done.value
        self._banks[key] = bank
        if len(self._banks) > BANKS_KEPT:
            del self._banks[next(iter(self._banks))]
        return bank

    def _best_of_each_view(self, photo: Photo, bank: Bank, crops: Crops) -> _Matches:
        filters = _filters(bank, (crops.size[1] // CELL, crops.size[0] // CELL))
        found = self.device.in_batches(
            lambda batch: to_host(best_places(photo_features(photo, crops[batch], self.device), filters)),
            len(crops),
            BATCH,
        )
        x, y, scores = np.concatenate(found, 1).reshape(3, -1)
        kept = _shortlist(scores)
        crop, view = np.divmod(kept, len(bank.focals))
        return _Matches(bank, view, crops[crop], np.column_stack([x, y])[kept] * CELL, scores[kept])

    def _best_at_each_place(self, photo: Photo, bank: Bank, tiles: Crops) -> _Matches:
        filters = _filters(bank, (SCAN_TILE, SCAN_TILE))
        found = self.device.in_batches(
            lambda batch: best_templates(photo_features(photo, tiles[batch], self.device), filters), len(tiles), BATCH
        )
        scores, views = (to_host(self.device.xp.concatenate(parts, -1)).ravel() for parts in zip(*found, strict=True))
        kept = _shortlist(scores)
        y, x, tile = np.unravel_index(kept, (*filters.places, len(tiles)))
        return _Matches(bank, views[kept], tiles[tile], np.column_stack([x, y]) * CELL, scores[kept])


@lru_cache(maxsize=12)
def _filters(bank: Bank, tile: tuple[int, int]) -> Filters:
    return filters_of(bank.templates, tile)


def _shortlist(scores: np.ndarray) -> np.ndarray:
    return np.sort(np.argpartition(-scores, min(SHORTLIST, len(scores) - 1))[:SHORTLIST])


def _box_crops(ray: np.ndarray, span: np.ndarray, bank: Bank, rolls: np.ndarray) -> Crops:
    """For each roll, the scales at which the bank's outlines, so turned, are about as large as the box."""
    crop_rolls, focals = [], []
    for roll in rolls:
        turned = bank.outlines @ rotation_from_vector([0, 0, roll])[:2, :2].T
        fits = np.log(np.ptp(turned, axis=1).prod(1) / span.prod()) / 2
        low, high = np.percentile(fits, [5, 95]) + np.log([0.85, 1.15])
        levels = np.exp(np.linspace(low, high, 1 + round((high - low) / np.log(SCALE_STEP))))
        crop_rolls += [roll] * len(levels)
        focals += levels.tolist()
    rows, columns = (scipy.fft.next_fast_len(side + 2 * BOX_REACH + 2, True) for side in bank.templates.shape[1:3])
    return Crops.aimed(ray, crop_rolls, focals, (columns * CELL, rows * CELL))


def _tiles(camera: Camera, bank: Bank, rolls: np.ndarray) -> Crops:
    """Overlapping tiles in which the bank's templates can be centred anywhere in the photo, at any size and roll."""
    side, size = CELL * np.sqrt(bank.spec.cells), np.array(camera.size)
    stride = (SCAN_TILE - np.array(bank.templates.shape[2:0:-1])) * CELL
    smallest, largest = SMALLEST * size.max(), np.sqrt(size.prod())
    rays, tile_rolls, focals = [], [], []
    for extent in largest / SCAN_SCALE_STEP ** np.arange(max(1, np.log(largest / smallest) / np.log(SCAN_SCALE_STEP))):
        zoom = side / extent
        reach = np.maximum(size - extent / 2, 1) * zoom  # the model's middle stays a little inside the photo
        for roll in rolls:
            turn = rotation_from_vector([0, 0, roll])[:2, :2]
            counts = np.ceil(np.abs(turn) @ reach / stride).astype(int)
            centres = (np.indices(counts).reshape(2, -1).T - (counts - 1) / 2) * stride @ turn.T
            centres = centres[(np.abs(centres) < (reach + np.abs(turn) @ stride) / 2).all(1)]
            rays.append(camera.rays(centres / zoom + (size - 1) / 2))
            tile_rolls += [roll] * len(centres)
            focals += (zoom * camera.fx * np.linalg.norm(rays[-1], axis=1) ** 1.5).tolist()  # as magnified off-centre
    return Crops.aimed(np.concatenate(rays), tile_rolls, focals, (SCAN_TILE * CELL,) * 2)
