"""What an engine keeps from one job to the next: the detectors, with their banks, and the patch network."""

from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path

from meshpin.compute import Device
from meshpin.detect.fpm.detector import Fpm
from meshpin.detect.interface import Work, telling
from meshpin.detect.nzwho import NzWho
from meshpin.detect.patch_network import PatchNetwork
from meshpin.features.weights import NoWeights, load_dino
from meshpin.formats.photo import Photo
from meshpin.geometry import Model
from meshpin.geometry.find_symmetry import turns_of
from meshpin.learn.lessons import Lesson, taught
from meshpin.pipeline.events import Event, Notice, Progress
from meshpin.pipeline.hunt import Hunt
from meshpin.refine.contest import Contest

Lessons = Callable[[PatchNetwork], Work[Sequence[Lesson]]]  # makes them, or finds them, once they are needed


class Toolkit:
    def __init__(self, device: Device, cache: Path | None, weights: Path | None) -> None:
        self.device, self.cache, self.weights = device, cache, weights
        self.templates, self._fpm = NzWho(device, cache), Fpm(device, cache)
        self.patches: PatchNetwork | None = None
        self.offline = False  # so the network is not tried for, unless it is needed

    def patch_network(self, *, needed: bool = False) -> Generator[Progress | Notice, None, PatchNetwork | None]:
        """If there is none, that is an error where it is `needed`, and else a notice the first time."""
        if self.patches is None and (needed or not self.offline):
            try:
                dino = yield from telling(load_dino(self.device, self.weights), lambda text: Progress(text, 0))
                self.patches = PatchNetwork(dino, self.device, self.cache)
            except NoWeights as error:
                if needed:
                    raise
                self.offline = True
                yield Notice(f"Searching with templates alone, which finds less, as {error}")
        return self.patches

    def fpm(self, *, needed: bool = False) -> Generator[Progress | Notice, None, Fpm]:
        """FPM, with the patch network if there is one. `needed` is as for `patch_network`."""
        patches = yield from self.patch_network(needed=needed)
        self._fpm.dino = patches.dino if patches else None
        return self._fpm

    def contest(self, photo: Photo, model: Model, hold_focal: bool, seed: int) -> Contest:
        return Contest(photo, model, self.device, hold_focal or photo.camera.source == "calibrated", seed)

    def prepare(self, model: Model) -> Iterator[str | Event]:
        turns_of(model.mesh, model.symmetries)
        if patches := (yield from self.patch_network()):
            yield from patches.bank(model)
        yield from self.templates.prepare(model)

    def equip(self, hunt: Hunt, lessons: Lessons | None, *, needed: bool = False) -> Iterator[str | Event]:
        """Give a hunt the patch network and its model's bank, if there is a network."""
        if patches := (yield from self.patch_network(needed=needed)):
            photo, model = hunt.contest.photo, hunt.contest.model
            bank = yield from patches.bank(model)
            known = (yield from lessons(patches)) if lessons else ()
            own = tuple(each for each in known if each.mesh == model.mesh.digest and each.photo != photo.digest)
            hunt.patches, hunt.bank = patches, taught(bank, own) if own else bank
