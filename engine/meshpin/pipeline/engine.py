"""Detection and refinement on one photo, as streams of events or as plain calls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from meshpin.compute import choose_device
from meshpin.detect.interface import Detector
from meshpin.detect.nzwho import NzWho
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, Mesh, Model, Pose, Proposal
from meshpin.pipeline.checks import check_box, check_start
from meshpin.pipeline.events import DetectOptions, DeviceName, Event, Found, Progress, RefineOptions, Sampled, Search
from meshpin.pipeline.pool import Pool
from meshpin.refine.mcmc import FOR_ONE_POSE, Sampler
from meshpin.refine.scorer import relocated

CHAINS_SHOWN = 4


class Engine:
    """Finds and refines poses. It remembers template banks, and keeps them in the folder `cache` if given one."""

    def __init__(self, device: DeviceName = "auto", cache: Path | str | None = None) -> None:
        self._device = choose_device(device)
        self._detector: Detector = NzWho(self._device, Path(cache) if cache else None)

    @property
    def device_name(self) -> str:
        return self._device.name

    def detect(
        self, photo: Photo, model: Model, box: Sequence[float] | None = None, options: DetectOptions | None = None
    ) -> list[Proposal]:
        """Poses of `model` in a box (x, y, width, height) or in the whole photo, best first."""
        search = Search(model.id, None if box is None else Box(*map(float, box)))
        return _result(self.detecting(photo, [model], [search], options or DetectOptions()))

    def refine(self, photo: Photo, model: Model, start: Proposal, options: RefineOptions | None = None) -> Proposal:
        """The best pose found near `start`."""
        return _result(self.refining(photo, [model], [replace(start, model=model.id)], options or RefineOptions()))[0]

    def detecting(
        self,
        photo: Photo,
        models: Iterable[Model],
        searches: Sequence[Search],
        options: DetectOptions,
        *,
        hold_focal: bool = False,
    ) -> Iterator[Event]:
        """Run every search coarsely, then refine each. A calibrated camera's focal length is always held."""
        by_id = {model.id: model for model in models}
        for box in filter(None, (search.box for search in searches)):
            check_box(box, photo.camera)
        pools = [Pool(photo, by_id[search.model], search.box, options.top) for search in searches]
        works = [pool.fill(self._detector) for pool in pools]
        works += [pool.refine(self._device, options.seed, hold_focal) for pool in pools if options.refine]
        best: list[list[Proposal]] = [[] for _ in pools]
        for index, work in enumerate(works):
            for text in work:
                yield Progress(text, index / len(works))
            best[index % len(pools)] = pools[index % len(pools)].best()
            yield Found(tuple(chain.from_iterable(best)))
        if not searches:
            yield Found(())

    def refining(
        self,
        photo: Photo,
        models: Iterable[Model],
        starts: Sequence[Proposal],
        options: RefineOptions,
        *,
        hold_focal: bool = False,
    ) -> Iterator[Event]:
        """Refine each start in turn with several chains, reporting every step."""
        by_id = {model.id: model for model in models}
        schedule = FOR_ONE_POSE[self._device.name]
        steps, results = sum(part.steps for part in schedule), []
        for index, start in enumerate(starts):
            yield Progress(f"Refining {start.model}", index / len(starts))
            mesh = by_id[start.model].mesh
            check_start(start, mesh)
            candidates = [start, relocated(photo, mesh, start, self._device)]
            sampler = Sampler(photo, mesh, candidates, self._device, seed=options.seed, hold_focal=hold_focal)
            for step in sampler.run(schedule):
                best = max(sampler.best(), key=lambda proposal: proposal.score)
                yield Sampled(index, step, steps, tuple(sampler.current(CHAINS_SHOWN)), best)
            results.append(best)
        yield Found(tuple(results))

    def warm_up(self) -> None:
        """Compile or load every kernel, so that the first real request does not wait for it."""
        mesh = Mesh(
            np.vstack([np.eye(3), np.zeros(3)]), np.array([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]], np.int32)
        )
        photo = Photo(np.zeros((64, 64, 3), np.uint8), Camera.centred(64, 64, 100))
        start = Proposal("", Pose(np.eye(3), np.array([0, 0, 4])), photo.camera)
        relocated(photo, mesh, start, self._device)


def _result(events: Iterator[Event]) -> list[Proposal]:
    *_, last = (event for event in events if isinstance(event, Found))
    return list(last.proposals)
