"""FPM as a detector, and what is remembered of its work on models and photos."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from meshpin.compute import Device
from meshpin.detect.fpm.bank import Bank, load_bank
from meshpin.detect.fpm.context import Context
from meshpin.detect.fpm.roots import Peaks, scan
from meshpin.detect.fpm.search import IN_A_BOX, IN_A_PHOTO, Ranked, Search
from meshpin.detect.fpm.terms import Weights
from meshpin.detect.fpm.tiles import Tiles, box_crops, photo_crops
from meshpin.detect.fpm.windows import Windows, load_windows
from meshpin.detect.interface import Work, telling
from meshpin.detect.recent import Recent
from meshpin.features.dino import Dino
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, Model, Pose, Proposal
from meshpin.geometry.refit import carry


@dataclass
class Fpm:
    device: Device
    cache: Path | None = None
    dino: Dino | None = None  # without it there is no objectness
    _banks: Recent[Bank] = field(default_factory=lambda: Recent(16))
    _windows: Recent[Windows] = field(default_factory=lambda: Recent(4))
    _tiles: Recent[Tiles] = field(default_factory=lambda: Recent(2))
    _peaks: Recent[Peaks] = field(default_factory=lambda: Recent(1))

    def search(
        self, photo: Photo, model: Model, weights: Weights | None = None, box: Box | None = None
    ) -> Work[Search]:
        """What scores this model's poses in this photo. Without `weights` it is untrained."""
        bank, windows = (yield from self.bank(model)), (yield from self.windows(photo))
        weights = weights or Weights.untrained(len(bank.parts))
        context = Context(photo.camera, model.up, bank, windows, weights.experience, self.device)
        return Search(photo, model, context, weights, box)

    def ranked(self, search: Search, count: int) -> Work[Ranked]:
        """Up to `count` poses, best first."""
        tiles, peaks = yield from self.peaks(search.photo, search.model, search.box)
        return (
            yield from search.run(
                tiles, peaks, count, IN_A_BOX if search.box and not search.box.is_click else IN_A_PHOTO
            )
        )

    def bank(self, model: Model) -> Work[Bank]:
        work = telling(
            load_bank(model, self.device, self.cache), lambda done: f"Making parts of {model.id} ({done:.0%})"
        )
        return self._banks.get((model.mesh.digest, model.up, model.views), work)

    def windows(self, photo: Photo) -> Work[Windows | None]:
        if self.dino is None:
            return None
        return (yield from self._windows.get(photo, load_windows(photo, self.dino, self.device, self.cache)))

    def peaks(self, photo: Photo, model: Model, box: Box | None) -> Work[tuple[Tiles, Peaks]]:
        """The whole photo's tiles serve every model, and their peaks any weights."""
        bank, text = (yield from self.bank(model)), f"Scanning the photo for {model.id}"
        if box:
            tiles = Tiles(photo, box_crops(photo.camera, box, model.views), self.device)
            return tiles, (yield from scan(bank, tiles, text))

        def tiling() -> Work[Tiles]:
            yield text
            return Tiles(photo, photo_crops(photo.camera, model.views), self.device)

        tiles = yield from self._tiles.get((photo, model.views), tiling())
        return tiles, (yield from self._peaks.get((tiles, bank), scan(bank, tiles, text)))


def as_ranked(search: Search, proposals: Sequence[Proposal]) -> Ranked:
    """As they look under the photo's camera, whatever their own focal lengths."""
    mesh, camera = search.model.mesh, search.photo.camera
    poses = [
        p.camera_from_model if p.camera == camera else carry(p.camera_from_model, p.camera, camera, mesh.centre)
        for p in proposals
    ]
    positions = np.reshape([pose.apply(mesh.centre) for pose in poses], (-1, 3)) / mesh.diameter
    return Ranked(
        np.reshape([pose.rotation for pose in poses], (-1, 3, 3)), positions, np.array([p.score for p in proposals])
    )


def as_proposals(model: Model, camera: Camera, found: Ranked, box: Box | None = None) -> list[Proposal]:
    mesh = model.mesh
    return [
        Proposal(model.id, Pose.placing(mesh.centre, position * mesh.diameter, rotation), camera, score, box, "fpm")
        for rotation, position, score in zip(found.rotations, found.positions, found.scores.tolist(), strict=True)
    ]
