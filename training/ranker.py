"""Trains the network that ranks snapped poses, on the engine's own candidates in scenes with known poses."""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize

from fit import Batch, fit, ship
from meshpin import Box, Camera, DetectOptions, Engine, MeshpinError, Photo, Proposal, RefineOptions, Search
from meshpin.detect.interface import finish
from meshpin.features.network import Network
from meshpin.formats.arrays import read_cached, write_cached
from meshpin.learn.lessons import Lesson, take_lesson
from meshpin.refine.candidates import Candidate
from meshpin.refine.contest import Contest
from meshpin.refine.cues import place_cues
from scenes import Scene, Truth, scenes

SCENES = 60  # of each synthetic set
RIVALS = 12
WHOLE_PHOTO = 2  # models looked for in each photo
UNITS = 32, 16
STEPS, BATCH = 4000, 256
NOISE, DECAY = 0.2, 0.3


class Recorder:
    """Runs the engine, and keeps the cues and the errors of each place's candidates after every stage."""

    def __init__(self, engine: Engine, rng: Generator) -> None:
        self.engine, self.rng, self.rows = engine, rng, []

    def scene(self, scene: Scene, lessons: list[Lesson]) -> None:
        rng, photo = self.rng, scene.photo
        if rng.random() < 0.35:
            photo = Photo(photo.pixels, Camera.guess(*photo.camera.size))
        present = [truth.model for truth in scene.truths]
        for truth in rng.permutation(scene.truths)[:5]:
            model = truth.model if rng.random() < 0.85 else rng.choice(scene.models)
            if rng.random() < 0.2:
                self.watch(
                    scene, self.engine.refining, photo, model, self.rough(truth, model.id), RefineOptions(), lessons
                )
            else:
                box = truth.whole_box if rng.random() < 0.55 else truth.visible_box
                dragged = Box.around(box.corners[::2] + rng.normal(0, rng.uniform(0, 0.06), (2, 2)) * box[2:])
                if min(dragged[2:]) > 8:
                    self.watch(
                        scene, self.engine.detecting, photo, model, Search(model.id, dragged), DetectOptions(), lessons
                    )
        for model in dict.fromkeys(
            [*rng.choice(present or scene.models, WHOLE_PHOTO - 1), rng.choice(scene.models + present)]
        ):
            self.watch(scene, self.engine.detecting, photo, model, Search(model.id), DetectOptions(), lessons)

    def rough(self, truth: Truth, model_id: str) -> Proposal:
        mesh, spread = truth.model.mesh, self.rng.uniform(0, 0.2)
        pose = truth.pose.turned(self.rng.normal(0, spread, 3), mesh.centre)
        return Proposal(
            model_id,
            replace(pose, translation=pose.translation + self.rng.normal(0, 0.6 * spread * mesh.diameter, 3)),
            truth.camera,
        )

    def watch(self, scene, job, photo, model, request, options, lessons) -> None:
        cues: dict[object, np.ndarray] = {}
        rank, run = Contest.rank, Contest.run
        truths = [truth for truth in scene.truths if truth.model is model]

        def ranking(contest: Contest, candidates: list[Candidate], found: np.ndarray) -> np.ndarray:
            cues.update(zip((candidate.placement for candidate in candidates), found, strict=True))
            return rank(contest, candidates, found)

        def running(contest: Contest, entrants: list[Candidate]) -> Iterator[bool]:
            seen = set()
            for changed in run(contest, entrants):
                for place in dict.fromkeys(entrant.place for entrant in entrants) if changed else ():
                    rivals = tuple(candidate for candidate in contest.candidates if candidate.place is place)[:RIVALS]
                    if rivals and rivals not in seen and all(rival.placement in cues for rival in rivals):
                        seen.add(rivals)
                        self.keep(contest, rivals, cues, truths)
                yield changed

        def teaching(_: object) -> Iterator[str]:
            yield from ()
            return lessons

        known, chance = self.engine.toolkit.patches, self.rng.random()
        if chance < 0.12 and getattr(request, "box", True):
            self.engine.toolkit.patches, self.engine.toolkit.offline = None, True
        with (
            mock.patch.object(Contest, "rank", ranking),
            mock.patch.object(Contest, "run", running),
            suppress(MeshpinError),
        ):
            list(job(photo, [model], [request], options, lessons=teaching if chance > 0.7 else None))
        self.engine.toolkit.patches = known

    def keep(self, contest: Contest, rivals: tuple[Candidate, ...], cues: dict, truths: list[Truth]) -> None:
        own, errors = np.zeros((RIVALS, len(cues[rivals[0].placement]))), np.full((RIVALS, 2), np.nan)
        for index, candidate in enumerate(rivals):
            proposal = candidate.proposal(contest.model, contest.photo.camera, hold_focal=contest.hold_focal)
            size = candidate.placement.sizes[0] * 640 / contest.photo.camera.width
            own[index] = cues[candidate.placement]
            errors[index] = min((truth.error(proposal) for truth in truths), default=1e3), size
        self.rows.append((own, place_cues(rivals[0].place, contest.model), errors))


def record(root: Path, cache: Path, photos: slice, seed: int = 0) -> dict[str, np.ndarray]:
    path = cache / f"{root.name}-{photos.start}-{photos.stop}-{photos.step}-{seed}.npz"
    if not (rows := read_cached(path)):
        recorder, every = Recorder(Engine("cpu", cache), np.random.default_rng(seed)), list(scenes(root))
        patches = finish(recorder.engine.toolkit.patch_network())
        taught = {
            scene: [
                take_lesson(patches.dino, scene.photo, t.model.mesh, t.pose, patches.device) for t in scene.truths[:6]
            ]
            for scene in every[photos]
        }
        for scene in taught:
            others = recorder.rng.permutation([other for other in taught if other is not scene])
            recorder.scene(
                scene, [lesson for other in others[: recorder.rng.integers(1, 25)] for lesson in taught[other]]
            )
        rows = dict(zip(("own", "shared", "errors"), map(np.array, zip(*recorder.rows, strict=True)), strict=True))
        write_cached(path, **rows)
    return rows


def rightness(errors: np.ndarray) -> np.ndarray:
    """From 1 to 0 as the error passes 10 pixels, kept between 5% and 25% of the size. Rivals share one chance."""
    limits = np.clip(10, 0.05 * errors[..., 1], 0.25 * errors[..., 1])
    right = np.nan_to_num(1 / (1 + (errors[..., 0] / limits) ** 12))
    sharper = right * np.nan_to_num(1 / (errors[..., 0] + 2) ** 3)
    return right.max(1, keepdims=True) * sharper / (sharper.sum(1, keepdims=True) + 1e-30)


def choice_loss(scores: np.ndarray, errors: np.ndarray) -> tuple[float, np.ndarray]:
    """Of a choice between the rivals and none of them, which scores 0; and its gradient."""
    wanted, odds = rightness(errors), np.exp(scores.clip(-30, 30)) * np.isfinite(errors[..., 0])
    total = 1 + odds.sum(1, keepdims=True)
    return (np.log(total).sum() - (wanted * scores).sum()) / len(scores), (odds / total - wanted) / len(scores)


def train(own: np.ndarray, shared: np.ndarray, errors: np.ndarray, rng: Generator) -> Network:
    """Noise on the cues keeps it from leaning on any one. That also makes it timid, so it is then rescaled."""
    own, shared = own.astype(np.float32), shared.astype(np.float32)

    def draw() -> Batch:
        chosen = rng.integers(len(own), size=BATCH)
        noise = NOISE * rng.standard_normal(own[chosen].shape, np.float32)
        return own[chosen] + noise, shared[chosen], partial(choice_loss, errors=errors[chosen])

    network = fit(draw, UNITS, STEPS, DECAY, rng)
    scores = network(own, shared).astype(float)
    gain, offset = minimize(lambda line: choice_loss(line[0] * scores + line[1], errors)[0], [1, 0]).x.tolist()
    return replace(network, last=gain * network.last, last_bias=gain * network.last_bias + offset)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder for banks and for what has been recorded")
    parser.add_argument("sets", type=Path, nargs="+", help="BOP sets with known poses")
    parser.add_argument("--real", type=Path, required=True, help="one of real photos: every other one is learned from")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    rows = [record(root, options.cache, slice(SCENES)) for root in options.sets]
    rows += [record(options.real, options.cache, slice(0, None, 2))] * 2  # twice, as there are so few
    arrays = [np.concatenate([part[name] for part in rows]) for name in ("own", "shared", "errors")]
    ship(train(*arrays, rng), "ranker")
