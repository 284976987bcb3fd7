"""Detection and refinement on one photo, as streams of events or as plain calls."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from meshpin.compute import choose_device
from meshpin.detect.interface import Detector, Work
from meshpin.detect.nzwho import NzWho
from meshpin.detect.suppress import distinct_proposals
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, Mesh, Model, Pose, Proposal
from meshpin.pipeline.checks import check_box, check_start
from meshpin.pipeline.events import DetectOptions, DeviceName, Event, Found, Progress, RefineOptions, Sampled, Search
from meshpin.refine.mcmc import FOR_A_DETECTION, FOR_ONE_POSE, Sampler
from meshpin.refine.scorer import relocated
from meshpin.version import VERSION

T = TypeVar("T")

CANDIDATES = 8  # poses from a box that are refined, if fewer are asked for
REGIONS = 5  # places in a whole photo that are looked into, if fewer are asked for
POSES_PER_REGION = 2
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
        parts = len(searches) * (1 + options.refine)
        pools: list[list[Proposal]] = []

        def found() -> Found:
            return Found(tuple(proposal for pool in pools for proposal in pool[: options.top]))

        for index, search in enumerate(searches):
            pools.append(
                (yield from _reported(self._coarse(photo, by_id[search.model], search.box, options), index / parts))
            )
            yield found()
        for index, search in enumerate(searches if options.refine else ()):
            polishing = self._polish(photo, by_id[search.model], pools[index], options.seed, hold_focal)
            pools[index] = yield from _reported(polishing, (len(searches) + index) / parts)
            yield found()
        if not searches:
            yield found()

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
            start = _marked_refined(start)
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

    def _coarse(self, photo: Photo, model: Model, box: Box | None, options: DetectOptions) -> Work[list[Proposal]]:
        if box:
            return (yield from self._detector.propose(photo, model, box, max(options.top, CANDIDATES), drawn=True))
        pool = []
        for region in (yield from self._detector.regions(photo, model, max(options.top, REGIONS))):
            pool += yield from self._detector.propose(photo, model, region, POSES_PER_REGION, drawn=False)
        return distinct_proposals(pool, model.mesh)

    def _polish(self, photo: Photo, model: Model, pool: list[Proposal], seed: int, hold: bool) -> Work[list[Proposal]]:
        """Give every candidate a short chain, and the best ones a long one."""
        candidates = [_marked_refined(proposal) for proposal in pool]
        sampler = Sampler(photo, model.mesh, candidates, self._device, seed=seed, hold_focal=hold)
        for _ in sampler.run(FOR_A_DETECTION[self._device.name]):
            yield f"Refining {model.id}"
        return distinct_proposals(sampler.best(), model.mesh)


def _marked_refined(proposal: Proposal) -> Proposal:
    method = proposal.method if proposal.method.endswith("mcmc") else f"{proposal.method}+mcmc".lstrip("+")
    return replace(proposal, method=method, version=VERSION)


def _reported(work: Work[T], fraction: float) -> Generator[Progress, None, T]:
    try:
        while True:
            yield Progress(next(work), fraction)
    except StopIteration as done:
        return done.value


def _result(events: Iterator[Event]) -> list[Proposal]:
    return list([event for event in events if isinstance(event, Found)][-1].proposals)
