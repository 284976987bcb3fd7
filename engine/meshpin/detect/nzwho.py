"""NZ-WHO as a detector: a bank of templates over a pyramid of crops (Choy et al. 2015, section 3)."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from meshpin.compute import Device, to_host
from meshpin.detect.bank import Bank, BankSpec, load_bank
from meshpin.detect.box_prior import box_penalty
from meshpin.detect.correlate import Filters, best_places, filters_of
from meshpin.detect.interface import Region, Work, telling
from meshpin.detect.matches import Matches
from meshpin.detect.recent import Recent
from meshpin.detect.suppress import SAME_BOX, distinct_boxes, distinct_poses
from meshpin.detect.templates import CELLS
from meshpin.detect.tiling import box_crops, context_crops, photo_tiles
from meshpin.features.components import photo_features
from meshpin.features.hog import CELL
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Model, Pose, Proposal
from meshpin.geometry.box import holds, overlap
from meshpin.geometry.crop import Crops, head_on
from meshpin.geometry.placements import Placements
from meshpin.geometry.views import view_rolls

STEP = 14.0  # degrees between views, and between rolls
DISTANCES = np.array([1.4, 2.6, 6.0])  # diameters: a bank is made for the perspective nearest the box's
SCAN = BankSpec(cells=120, step=20.0, distance=3.5)
SMALLNESS_WEIGHT = 0.8
SHORTLIST = 2000  # matches that are turned into poses
SIGHTINGS = 4  # poses that a region comes with
BATCH = 8  # crops
BANKS_KEPT = 32


@dataclass
class NzWho:
    device: Device
    cache: Path | None = None
    _banks: Recent[Bank] = field(default_factory=lambda: Recent(BANKS_KEPT))

    def regions(self, photo: Photo, model: Model, count: int, click: Box | None = None) -> Work[list[Region]]:
        """Scan tiles of every scale and roll with small templates.

        A raw score favours plain views, such as the rectangle of a bookcase's back, and small sizes, of which there are
        so many that some match by chance. So each view at each roll is marked down by how well it does all over this
        photo (a mean of fourth powers, which heeds the tail), and each match by the logarithm of its smallness.
        """
        bank = yield from self._bank(model, SCAN)
        found = []
        for roll in view_rolls(model.views, SCAN.step):
            yield f"Scanning the photo for {model.id}"
            tiles = photo_tiles(photo.camera, bank, roll)
            peaks = self._peaks(photo, bank, tiles)
            usual = np.mean(np.maximum(peaks[2], 0) ** 4, axis=0) ** 0.25
            handicap = usual + SMALLNESS_WEIGHT * np.log(tiles.focals / tiles.focals.min())[:, None]
            peaks[2] -= handicap
            matches = Matches.best(bank, tiles, peaks, peaks[2].size if click else SHORTLIST // 4)
            found.append(
                (
                    matches.scores,
                    matches.boxes(photo.camera),
                    handicap[matches.indices, matches.views],
                    *matches.poses(),
                )
            )
        scores, boxes, handicaps, rotations, positions = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(-scores, kind="stable")
        order = order[holds(boxes[order], click.centre)] if click else order
        regions = []
        for best in order[distinct_boxes(boxes[order], count)]:
            here = order[overlap(boxes[order], boxes[best]) > SAME_BOX]
            here = here[distinct_poses(rotations[here], positions[here], model.mesh, SIGHTINGS, model.symmetries)]
            poses = Placements.at(rotations[here], positions[here], photo.camera)
            regions.append(Region(Box(*boxes[best].tolist()), float(handicaps[best]), poses))
        return regions

    def propose(self, photo: Photo, model: Model, box: Box, count: int, *, drawn: bool) -> Work[list[Proposal]]:
        """Aim crops of several scales and rolls at the box, and rank every view's best match in each."""
        camera, mesh = photo.camera, model.mesh
        ray, span = head_on(camera, box)
        distance = DISTANCES[np.abs(np.log(DISTANCES * np.hypot(*span) / 1.15)).argmin()]
        bank = yield from self._bank(model, BankSpec(CELLS, STEP, float(distance)))
        yield f"Matching {model.id}"
        crops = box_crops(ray, span, bank, view_rolls(model.views, STEP))
        matches = Matches.best(bank, crops, self._peaks(photo, bank, crops), SHORTLIST)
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
            for index in order[distinct_poses(rotations[order], positions[order], mesh, count, model.symmetries)]
        ]

    def around(self, photo: Photo, model: Model, box: Box) -> Work[tuple[np.ndarray, np.ndarray]]:
        """The scores and the boxes of matches at every size and place that a loose or truncated box allows (6.3)."""
        bank = yield from self._bank(model, SCAN)
        yield f"Looking round the box for {model.id}"
        crops = context_crops(*head_on(photo.camera, box), bank, view_rolls(model.views, SCAN.step))
        matches = Matches.best(bank, crops, self._peaks(photo, bank, crops), SHORTLIST)
        return matches.scores, matches.boxes(photo.camera)

    def prepare(self, model: Model) -> Work[None]:
        for spec in (*(BankSpec(CELLS, STEP, distance) for distance in DISTANCES.tolist()), SCAN):
            yield from self._bank(model, spec)

    def _bank(self, model: Model, spec: BankSpec) -> Work[Bank]:
        loading = load_bank(model, spec, self.device, self.cache)
        work = telling(loading, lambda done: f"Making templates of {model.id} ({done:.0%})")
        return self._banks.get((model.mesh.digest, model.up, model.views, spec), work)

    def _peaks(self, photo: Photo, bank: Bank, crops: Crops) -> np.ndarray:
        """`best_places` of every view in every crop."""
        filters = _filters(bank, (crops.size[1] // CELL, crops.size[0] // CELL))

        def peaks(batch: slice) -> np.ndarray:
            return to_host(best_places(photo_features(photo, crops[batch], self.device), filters))

        return np.concatenate(self.device.in_batches(peaks, len(crops), BATCH), 1)


@lru_cache(maxsize=12)
def _filters(bank: Bank, tile: tuple[int, int]) -> Filters:
    return filters_of(bank.templates, tile)
