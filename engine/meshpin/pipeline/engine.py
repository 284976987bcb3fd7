"""Detection and refinement on one photo, as streams of events or as plain calls."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from meshpin.compute import Device, choose_device
from meshpin.detect.fpm.detector import Fpm
from meshpin.detect.interface import Work, telling
from meshpin.detect.nzwho import NzWho
from meshpin.detect.patch_network import PatchNetwork
from meshpin.errors import MeshpinError
from meshpin.features.straighten import straight_box, straightened
from meshpin.features.weights import NoWeights, load_dino
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, Mesh, Model, Pin, Pose, Proposal
from meshpin.geometry.find_symmetry import turns_of
from meshpin.learn.lessons import Lesson, taught
from meshpin.pipeline import fpm_search
from meshpin.pipeline.checks import check_box, check_start
from meshpin.pipeline.enrich import enriching
from meshpin.pipeline.events import (
    DetectOptions,
    DeviceName,
    Event,
    Found,
    Notice,
    Progress,
    RefineOptions,
    Sampled,
    Search,
    as_events,
)
from meshpin.pipeline.focal import agree_on_focal
from meshpin.pipeline.fpm_events import Explanation
from meshpin.pipeline.hunt import CHANGED, Hunt, second_looks
from meshpin.pipeline.lens import straight_pins, straight_start, through_lens
from meshpin.pipeline.mend import mend
from meshpin.pipeline.pool import Pool, pooling, sampling
from meshpin.pipeline.standings import standings
from meshpin.pipeline.teaching import Teaching
from meshpin.refine.contest import Contest
from meshpin.refine.holding import Holding

Lessons = Callable[[PatchNetwork], Work[Sequence[Lesson]]]  # makes them, or finds them, once they are needed


class Engine:
    """Finds and refines poses. It remembers what it prepares of a model, and keeps that in the folder `cache`.

    `weights` is a folder that holds the patch network. Without one, the network is downloaded on first use.
    """

    def __init__(
        self, device: DeviceName = "auto", cache: Path | str | None = None, weights: Path | str | None = None
    ) -> None:
        self._device, self._cache = choose_device(device), Path(cache) if cache else None
        self._weights = Path(weights) if weights else None
        self._templates = NzWho(self._device, self._cache)
        self._fpm = Fpm(self._device, self._cache)
        self._patches: PatchNetwork | None = None
        self._offline = False

    @property
    def device(self) -> Device:
        return self._device

    @property
    def device_name(self) -> str:
        return self._device.name

    def detect(
        self,
        photo: Photo,
        model: Model | Sequence[Model],
        box: Sequence[float] | None = None,
        options: DetectOptions | None = None,
        trained: Path | str | None = None,
    ) -> list[Proposal]:
        """Poses in a box (x, y, width, height), under a click (x, y), or in the whole photo, best first.

        `trained` is a file from `meshpin train`.
        """
        lessons = Teaching(trained=Path(trained)) if trained else None
        models = [model] if isinstance(model, Model) else model
        where = None if box is None else Box(*map(float, [*box, 0, 0] if len(box) == 2 else box))
        searches = [Search(each.id, where) for each in models]
        found = _result(self.detecting(photo, models, searches, options or DetectOptions(), lessons=lessons))
        return sorted(found, key=lambda proposal: -proposal.score)

    def refine(
        self,
        photo: Photo,
        model: Model,
        start: Proposal,
        options: RefineOptions | None = None,
        pins: Sequence[Pin] = (),
    ) -> Proposal:
        """The best pose found near `start` that keeps the `pins`."""
        starts = [replace(start, model=model.id)]
        return _result(self.refining(photo, [model], starts, options or RefineOptions(), pins=pins))[0]

    def explain(self, photo: Photo, model: Model, proposal: Proposal, trained: Path | str | None = None) -> Explanation:
        """FPM's score for any pose, term by term."""
        *_, last = self.explaining(photo, model, proposal, Teaching(trained=Path(trained) if trained else None))
        assert isinstance(last, Explanation)
        return last

    def explaining(self, photo: Photo, model: Model, proposal: Proposal, teaching: Teaching) -> Iterator[Event]:
        check_start(proposal, model.mesh, "scored")
        yield from as_events(fpm_search.explaining((yield from self.fpm()), photo, model, proposal, teaching), 0)

    def detecting(
        self,
        photo: Photo,
        models: Iterable[Model],
        searches: Sequence[Search],
        options: DetectOptions,
        *,
        hold_focal: bool = False,
        lessons: Lessons | None = None,
    ) -> Iterator[Event]:
        """First proposals for every search, then better ones. A calibrated camera's focal length is always held."""
        boxes = {}
        for box in filter(None, (search.box for search in searches)):
            check_box(box, photo.camera)
            boxes[box] = straight_box(box, photo.camera)
        searches = [replace(search, box=search.box and boxes[search.box]) for search in searches]
        straight, models = straightened(photo), list(models)

        def detecting(wanted: Sequence[Search]) -> Iterator[Event]:
            return self._detecting(straight, models, wanted, options, hold_focal, lessons)

        events = enriching(detecting, self._templates, straight, models, searches, options)
        yield from through_lens(events, photo.camera, boxes)

    def _detecting(
        self,
        photo: Photo,
        models: Iterable[Model],
        searches: Sequence[Search],
        options: DetectOptions,
        hold_focal: bool,
        lessons: Lessons | None,
    ) -> Iterator[Event]:
        by_id = {model.id: model for model in models}
        if not searches:
            yield Found(())
        elif options.method == "nzwho":
            pools = [Pool(photo, by_id[search.model], search.box, options.top) for search in searches]
            yield from pooling(pools, self._templates, options, self._device, hold_focal)
        elif options.method == "fpm":
            fpm, wanted = (yield from self.fpm()), [(by_id[search.model], search.box) for search in searches]
            teaching = lessons if isinstance(lessons, Teaching) else Teaching()
            yield from fpm_search.detecting(fpm, photo, wanted, options, hold_focal, teaching)
        else:
            templates = self._templates if options.method == "auto" else None
            hunts = [
                Hunt(
                    self._contest(photo, by_id[search.model], hold_focal, options.seed),
                    search.box,
                    options.top,
                    templates,
                    options.refine,
                )
                for search in searches
            ]
            yield from self._hunting(hunts, lessons, needs_patches=options.method == "patches")

    def refining(
        self,
        photo: Photo,
        models: Iterable[Model],
        starts: Sequence[Proposal],
        options: RefineOptions,
        *,
        hold_focal: bool = False,
        lessons: Lessons | None = None,
        pins: Sequence[Pin] = (),
    ) -> Iterator[Event]:
        """Refine each start in turn, reporting every step. Each keeps the `pins`."""
        if pins and options.method == "mcmc":
            raise MeshpinError("pins hold in the methods auto and snap, not in mcmc")
        camera = photo.camera
        boxes = {start.box: straight_box(start.box, camera) for start in starts if start.box}
        starts, pins = [straight_start(start, camera) for start in starts], straight_pins(pins, camera)
        events = self._refining(straightened(photo), models, starts, options, hold_focal, lessons, pins)
        yield from through_lens(events, camera, boxes)

    def _refining(
        self,
        photo: Photo,
        models: Iterable[Model],
        starts: Sequence[Proposal],
        options: RefineOptions,
        hold_focal: bool,
        lessons: Lessons | None,
        pins: Sequence[Pin],
    ) -> Iterator[Event]:
        by_id, results = {model.id: model for model in models}, []
        for index, start in enumerate(starts):
            fraction, model = index / len(starts), by_id[start.model]
            yield Progress(f"Refining {start.model}", fraction)
            contest = self._contest(photo, model, hold_focal, options.seed)
            check_start(start, model.mesh)
            if pins:
                contest.holding = Holding.of(pins, model.mesh, photo.camera, start, hold_focal=contest.hold_focal)
                start = contest.holding.start
            hunt = Hunt(contest, None, 1, self._templates, True)
            if options.method == "auto":
                yield from as_events(self._equip(hunt, lessons), fraction)
            steps = (
                sampling(contest, index, start, by_id.values())
                if options.method == "mcmc"
                else mend(hunt, index, start, widely=options.method == "auto")
            )
            for event in as_events(steps, fraction):
                start = event.best if isinstance(event, Sampled) else start
                yield event
            results.append(start)
        yield Found(tuple(results))

    def preparing(self, models: Sequence[Model], lessons: Lessons) -> Iterator[Event]:
        """Do ahead of time what searches for these models would otherwise wait for."""
        for index, model in enumerate(models):
            yield from as_events(self._prepare(model), index / len(models))
        if self._patches:
            yield from as_events(lessons(self._patches), 1)

    def patch_network(self, *, needed: bool = False) -> Generator[Progress | Notice, None, PatchNetwork | None]:
        """If there is none, that is an error where it is `needed`, and else a notice the first time."""
        if self._patches is None and (needed or not self._offline):
            try:
                dino = yield from telling(load_dino(self._device, self._weights), lambda text: Progress(text, 0))
                self._patches = PatchNetwork(dino, self._device, self._cache)
            except NoWeights as error:
                if needed:
                    raise
                self._offline = True
                yield Notice(f"Searching with templates alone, which finds less, as {error}")
        return self._patches

    def fpm(self, *, needed: bool = False) -> Generator[Progress | Notice, None, Fpm]:
        """FPM, with the patch network if there is one. `needed` is as for `patch_network`."""
        patches = yield from self.patch_network(needed=needed)
        self._fpm.dino = patches.dino if patches else None
        return self._fpm

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first real request does not wait for them."""
        mesh = Mesh(
            np.vstack([np.eye(3), np.zeros(3)]), np.array([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]], np.int32)
        )
        photo = Photo(np.zeros((64, 64, 3), np.uint8), Camera.centred(64, 64, 100))
        self.refine(
            photo, Model(mesh), Proposal("", Pose(np.eye(3), np.array([0, 0, 4])), photo.camera), RefineOptions("snap")
        )

    def _contest(self, photo: Photo, model: Model, hold_focal: bool, seed: int) -> Contest:
        return Contest(photo, model, self._device, hold_focal or photo.camera.source == "calibrated", seed)

    def _prepare(self, model: Model) -> Iterator[str | Event]:
        turns_of(model.mesh, model.symmetries)
        if patches := (yield from self.patch_network()):
            yield from patches.bank(model)
        yield from self._templates.prepare(model)

    def _hunting(self, hunts: list[Hunt], lessons: Lessons | None, *, needs_patches: bool) -> Iterator[Event]:
        works: list[tuple[float, Iterable[str | Event]]] = [
            (0.2 * index / len(hunts), hunt.begin()) for index, hunt in enumerate(hunts)
        ]
        for index, hunt in enumerate(hunts):
            works.append(
                (0.2 + 0.7 * index / len(hunts), chain(self._equip(hunt, lessons, needed=needs_patches), hunt.run()))
            )
        for fraction, work in [*works, (0.9, second_looks(hunts)), (0.95, agree_on_focal(hunts))]:
            for event in as_events(work, fraction):
                yield Found(tuple(standings(hunts))) if event == Progress(CHANGED, fraction) else event
        yield Found(tuple(standings(hunts)))

    def _equip(self, hunt: Hunt, lessons: Lessons | None, *, needed: bool = False) -> Iterator[str | Event]:
        """Give a hunt the patch network and its model's bank, if there is a network."""
        if patches := (yield from self.patch_network(needed=needed)):
            photo, model = hunt.contest.photo, hunt.contest.model
            bank = yield from patches.bank(model)
            known = (yield from lessons(patches)) if lessons else ()
            own = tuple(each for each in known if each.mesh == model.mesh.digest and each.photo != photo.digest)
            hunt.patches, hunt.bank = patches, taught(bank, own) if own else bank


def _result(events: Iterator[Event]) -> list[Proposal]:
    *_, last = (event for event in events if isinstance(event, Found))
    return list(last.proposals)
