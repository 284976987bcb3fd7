"""The patch network, and what is remembered of its work on models and photos."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from meshpin.compute import Device
from meshpin.detect.interface import Work, telling
from meshpin.detect.patch_bank import PatchBank, load_patch_bank
from meshpin.detect.patch_match import PatchMatch
from meshpin.detect.patch_regions import photo_levels
from meshpin.detect.recent import Recent
from meshpin.features.dino import Dino
from meshpin.features.patches import Patches, box_patches
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Model


@dataclass
class PatchNetwork:
    dino: Dino
    device: Device
    cache: Path | None
    lessons: Recent = field(default_factory=lambda: Recent(2000))  # from accepted poses, which a higher layer makes
    _banks: Recent[PatchBank] = field(default_factory=lambda: Recent(32))
    _levels: Recent[list[Patches]] = field(default_factory=lambda: Recent(3))

    def bank(self, model: Model) -> Work[PatchBank]:
        loading = load_patch_bank(model, self.dino, self.device, self.cache)
        work = telling(loading, lambda done: f"Learning the look of {model.id} ({done:.0%})")
        return self._banks.get((model.mesh.digest, model.up, model.views), work)

    def levels(self, photo: Photo, click: Box | None) -> Work[list[Patches]]:
        work = telling(photo_levels(self.dino, photo, click, self.device), lambda _: "Looking over the photo")
        return self._levels.get((photo, click), work)

    def matches(self, photo: Photo, bank: PatchBank, boxes: Sequence[Box]) -> list[PatchMatch]:
        return [PatchMatch(bank, crop, photo.camera) for crop in box_patches(self.dino, photo, boxes, self.device)]
