"""Detection and refinement on one photo, as streams of events or as plain calls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from meshpin.compute import Device, choose_device, repeatably
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, Mesh, Model, Pin, Pose, Proposal
from meshpin.pipeline import detection, fpm_search, refinement
from meshpin.pipeline.checks import check_start
from meshpin.pipeline.events import DetectOptions, DeviceName, Event, Found, RefineOptions, Search, as_events
from meshpin.pipeline.fpm_events import Explanation
from meshpin.pipeline.teaching import Teaching
from meshpin.pipeline.toolkit import Lessons, Toolkit


class Engine:
    """Finds and refines poses. It remembers what it prepares of a model, and keeps that in the folder `cache`.

    `weights` is a folder that holds the patch network. Without one, the network is downloaded on first use.
    """

    def __init__(
        self, device: DeviceName = "auto", cache: Path | str | None = None, weights: Path | str | None = None
    ) -> None:
        self.toolkit = Toolkit(
            choose_device(device), Path(cache) if cache else None, Path(weights) if weights else None
        )

    @property
    def device(self) -> Device:
        return self.toolkit.device

    @property
    def device_name(self) -> str:
        return self.toolkit.device.name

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
        yield from as_events(
            fpm_search.explaining((yield from self.toolkit.fpm()), photo, model, proposal, teaching), 0
        )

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
        return repeatably(detection.detecting(self.toolkit, photo, models, searches, options, hold_focal, lessons))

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
        return repeatably(refinement.refining(self.toolkit, photo, models, starts, options, hold_focal, lessons, pins))

    def preparing(self, models: Sequence[Model], lessons: Lessons) -> Iterator[Event]:
        """Do ahead of time what searches for these models would otherwise wait for."""
        for index, model in enumerate(models):
            yield from as_events(repeatably(self.toolkit.prepare(model)), index / len(models))
        if self.toolkit.patches:
            yield from as_events(repeatably(lessons(self.toolkit.patches)), 1)

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first real request does not wait for them."""
        mesh = Mesh(
            np.vstack([np.eye(3), np.zeros(3)]), np.array([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]], np.int32)
        )
        photo = Photo(np.zeros((64, 64, 3), np.uint8), Camera.centred(64, 64, 100))
        self.refine(
            photo, Model(mesh), Proposal("", Pose(np.eye(3), np.array([0, 0, 4])), photo.camera), RefineOptions("snap")
        )


def _result(events: Iterator[Event]) -> list[Proposal]:
    *_, last = (event for event in events if isinstance(event, Found))
    return list(last.proposals)
