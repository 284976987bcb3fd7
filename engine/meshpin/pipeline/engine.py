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
from meshpin.errors import MeshpinError
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, Mesh, Model, Proposal
from meshpin.geometry.box import overlap
from meshpin.pipeline.events import DetectOptions, DeviceName, Event, Found, Progress, RefineOptions, Sampled, Search
from meshpin.refine.mcmc import Chains

T = TypeVar("T")

CANDIDATES = 8  # poses from a box that are refined, if fewer are asked for
REGIONS = 5  # places in a whole photo that are looked into, if fewer are asked for
POSES_PER_REGION = 2
ROUNDS = ((1.0, 9), (0.5, 12), (0.25, 24))  # of a detection's refinement: the share of chains that go on, and steps
CHAINS, STEPS = 4, 72  # for refining one pose
SMALLEST_BOX = 4  # pixels a side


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
        for search in searches:
            _check_box(search.box, photo.camera)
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
        results = []
        for index, start in enumerate(starts):
            yield Progress(f"Refining {start.model}", index / len(starts))
            rng, mesh = np.random.default_rng(options.seed), by_id[start.model].mesh
            copies = [replace(start, method=_refined(start.method), version=Proposal.version)] * CHAINS
            chains = Chains(photo, mesh, copies, self._device, rng, hold_focal=hold_focal, search=True)
            for step in range(STEPS + 1):
                if step:
                    chains.step(step / STEPS)
                best = max(chains.best(), key=lambda proposal: proposal.score)
                yield Sampled(index, step, STEPS, tuple(chains.current()), best)
            results.append(best)
        yield Found(tuple(results))

    def warm_up(self) -> None:
        """Compile or load every kernel, so that the first real request does not wait for it."""
        from meshpin.geometry import Pose

        mesh = Mesh(
            np.vstack([np.eye(3), np.zeros(3)]), np.array([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]], np.int32)
        )
        photo = Photo(np.zeros((64, 64, 3), np.uint8), Camera.centred(64, 64, 100))
        start = Proposal("", Pose(np.eye(3), np.array([0, 0, 4])), photo.camera)
        Chains(photo, mesh, [start], self._device, np.random.default_rng(0), hold_focal=True)

    def _coarse(self, photo: Photo, model: Model, box: Box | None, options: DetectOptions) -> Work[list[Proposal]]:
        if box:
            return (yield from self._detector.propose(photo, model, box, max(options.top, CANDIDATES), drawn=True))
        pool = []
        for region in (yield from self._detector.regions(photo, model, max(options.top, REGIONS))):
            pool += yield from self._detector.propose(photo, model, region, POSES_PER_REGION, drawn=False)
        return distinct_proposals(pool, model.mesh)

    def _polish(self, photo: Photo, model: Model, pool: list[Proposal], seed: int, hold: bool) -> Work[list[Proposal]]:
        """Give every candidate a short chain, and the best ones a long one."""
        starts = [replace(proposal, method=_refined(proposal.method)) for proposal in pool]
        chains = Chains(photo, model.mesh, starts, self._device, np.random.default_rng(seed), hold_focal=hold)
        total = sum(steps for _, steps in ROUNDS)
        for share, steps in ROUNDS:
            chains.keep(int(np.ceil(share * len(pool))))
            for _ in range(steps):
                yield f"Refining {model.id}"
                chains.step(chains.steps / total)
        return distinct_proposals(chains.best(), model.mesh)


def _refined(method: str) -> str:
    return method if method.endswith("mcmc") else f"{method}+mcmc".lstrip("+")


def _check_box(box: Box | None, camera: Camera) -> None:
    if box is None:
        return
    text = ", ".join(f"{value:g}" for value in box)
    if not min(box.width, box.height) >= SMALLEST_BOX:
        raise MeshpinError(f"the box ({text}) is under {SMALLEST_BOX} pixels wide or high")
    if not overlap(box, (0, 0, *camera.size)) > 0:
        raise MeshpinError(f"the box ({text}) is outside the {camera.width} x {camera.height} photo")


def _reported(work: Work[T], fraction: float) -> Generator[Progress, None, T]:
    try:
        while True:
            yield Progress(next(work), fraction)
    except StopIteration as done:
        return done.value


def _result(events: Iterator[Event]) -> list[Proposal]:
    return list([event for event in events if isinstance(event, Found)][-1].proposals)
