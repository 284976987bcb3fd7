"""Training FPM on a project: samples from each photo, weights from the samples, and a test on held-out photos."""

import hashlib
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from meshpin.detect.fpm.detector import Fpm, as_proposals, as_ranked
from meshpin.detect.fpm.search import Ranked, Search
from meshpin.detect.fpm.terms import Weights
from meshpin.detect.interface import Work, telling
from meshpin.errors import MeshpinError, naming
from meshpin.evaluate import Case, Truth, evaluate
from meshpin.features.straighten import straight_box, straightened
from meshpin.files import content_hash
from meshpin.formats.arrays import read_cached, write_arrays, write_cached
from meshpin.formats.json_file import json_bytes
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Model, Proposal
from meshpin.learn.fpm_file import Learned, fpm_arrays
from meshpin.learn.fpm_samples import ARRAYS, Samples, take_samples
from meshpin.learn.fpm_svm import FOLDS, learn_weights
from meshpin.pipeline.checks import check_start
from meshpin.pipeline.events import Progress
from meshpin.pipeline.fpm_course import Course, Exercise, dealt, too_few
from meshpin.pipeline.fpm_events import HeldOut, ModelTrained, TooFew
from meshpin.pipeline.lens import straight_start
from meshpin.pipeline.sources import PhotoFile
from meshpin.pipeline.teaching import learned_file
from meshpin.project import Instance, Project
from meshpin.project.store import Report
from meshpin.version import VERSION

HELD_OUT = 10  # photos of each model that are searched before and after
SHOWN = 5  # proposals of each
STAGES = (0.0, 0.7, 0.8, 1.0)  # the progress at which sampling, fitting and testing begin and end


@dataclass(frozen=True, eq=False)
class Taken:
    exercise: Exercise
    digest: str  # of the photo's pixels
    samples: Samples


def train_fpm(
    project: Project, planned: Sequence[Course | TooFew], fpm: Fpm, report: Report
) -> Iterator[Progress | TooFew | ModelTrained]:
    """Learn every model that has poses enough. The result replaces what the project had learned."""
    yield from (each for each in planned if isinstance(each, TooFew))
    taken = yield from sample([each for each in planned if isinstance(each, Course)], fpm, report)
    learned: dict[Model, Learned] = {}
    for number, (model, photos) in enumerate(taken.items()):
        if lack := too_few(model.id, (each.exercise for each in photos)):  # some could not be read
            yield lack
            continue
        samples, sets = [each.samples for each in photos], list[Weights]()
        for fold in (None, *range(FOLDS)):
            yield _progress(f"Learning the weights of {model.id}", 1, (number + len(sets) / (1 + FOLDS)) / len(taken))
            sets.append(learn_weights([each for index, each in enumerate(samples) if index % FOLDS != fold]))
        names = tuple(each.digest for each in photos), tuple(each.exercise.sha256 for each in photos)
        learned[model] = Learned(model.mesh.digest, samples[0].context.bank.parts, sets[0], tuple(sets[1:]), *names)
    if learned:
        write_arrays(learned_file(project), fpm_arrays(list(learned.values())))
    yield from _before_and_after(fpm, learned, taken)


def sample(planned: Sequence[Course], fpm: Fpm, report: Report) -> Generator[Progress, None, dict[Model, list[Taken]]]:
    """Photo by photo, since its features serve every model. Each model's come back in the order of its folds."""
    taken: dict[Model, list[Taken]] = {}
    for course in planned:
        try:
            taken[course.model.load()] = []
        except MeshpinError as error:
            report(error)
    by_id = {model.id: model for model in taken}
    pairs = [(by_id[c.model.id], each) for c in planned if c.model.id in by_id for each in c.exercises]
    for index, (model, exercise) in enumerate(sorted(pairs, key=lambda pair: pair[1].sha256)):
        progress = _progress(f"Finding wrong poses of {model.id} in {exercise.photo.name}", 0, index / len(pairs))
        try:
            photo = _photo(exercise)
            if all(photo.digest != each.digest for each in taken[model]):
                yield progress
                samples = yield from telling(_samples(fpm, photo, model, exercise), lambda _, now=progress: now)  # type: ignore[misc]
                taken[model].append(Taken(exercise, photo.digest, samples))
        except MeshpinError as error:
            report(error)
    for photos in taken.values():
        order = dealt(each.exercise for each in photos)
        photos.sort(key=lambda each, order=order: order.index(each.exercise))  # type: ignore[misc]
    return taken


def _photo(exercise: Exercise) -> Photo:
    with naming(exercise.photo, "cannot be read"):
        if content_hash(exercise.photo) != exercise.sha256:
            raise MeshpinError(f"{exercise.photo}: has changed since it was annotated")
    return straightened(PhotoFile(exercise.photo, exercise.camera, True).load())


def _poses(search: Search, exercise: Exercise, instances: Sequence[Instance]) -> Ranked:
    return as_ranked(
        search, [straight_start(Proposal("", i.camera_from_model, i.camera), exercise.camera) for i in instances]
    )


def _samples(fpm: Fpm, photo: Photo, model: Model, exercise: Exercise) -> Work[Samples]:
    """They are kept in the cache, so training resumes, and training again looks only at what is new."""
    for each in exercise.accepted:
        try:
            check_start(Proposal(model.id, each.camera_from_model, each.camera), model.mesh, "learned from")
        except MeshpinError as error:
            raise MeshpinError(f"{exercise.photo}: {error}") from None
    search = yield from fpm.search(photo, model)
    truths = _poses(search, exercise, exercise.accepted)
    unsure = [Box(*box) for box in search.boxes(_poses(search, exercise, exercise.unsure)).tolist()]
    unsure += [straight_box(box, exercise.camera) for box in exercise.ignore]
    inputs = [VERSION, photo.digest, photo.camera, model.mesh.digest, model.up, model.views, model.symmetries]
    inputs += [
        truths.rotations.tolist(),
        truths.positions.tolist(),
        unsure,
        exercise.complete,
        search.weights.terms.tolist(),
    ]
    key = hashlib.sha256(json_bytes(inputs)).hexdigest()[:24]
    path = fpm.cache and fpm.cache / "samples" / f"{key}.npz"
    if (arrays := read_cached(path)).keys() != set(ARRAYS):
        arrays = yield from take_samples(fpm, search, truths, unsure, exercise.complete, int(key[:8], 16))
        write_cached(path, **arrays)
    return Samples(search.context, exercise.complete, truths, **arrays)


def _before_and_after(
    fpm: Fpm, learned: dict[Model, Learned], taken: dict[Model, list[Taken]]
) -> Iterator[Progress | ModelTrained]:
    """Search some of the photos untrained, and then with the weights that were learned without them."""
    held = {m: sorted((t for t in taken[m] if t.exercise.accepted), key=lambda t: t.digest)[:HELD_OUT] for m in learned}
    pairs = sorted(((each, model) for model in held for each in held[model]), key=lambda pair: pair[0].digest)
    cases: dict[Model, tuple[list[Case], list[Case]]] = {model: ([], []) for model in held}
    for index, (each, model) in enumerate(pairs):
        progress = _progress(f"Trying {model.id} on held-out photos", 2, index / len(pairs))
        searching = _both_ways(fpm, model, learned[model], each)
        for kept, case in zip(cases[model], (yield from telling(searching, lambda _, now=progress: now)), strict=True):  # type: ignore[misc]
            kept.append(case)
    for model, both in cases.items():
        poses, count = (sum(len(each.exercise.accepted) for each in some) for some in (taken[model], held[model]))
        figures = (evaluate(some, [model]) for some in both)
        before, after = (HeldOut(f.ar or 0, f.pose_ap or 0, round((f.recall[SHOWN] or 0) * count)) for f in figures)
        yield ModelTrained(model.id, poses, len(taken[model]), count, len(held[model]), before, after)


def _both_ways(fpm: Fpm, model: Model, learned: Learned, each: Taken) -> Work[list[Case]]:
    photo, cases = _photo(each.exercise), []
    for weights in (None, learned.for_photo(each.digest)):
        search = yield from fpm.search(photo, model, weights)
        found = yield from fpm.ranked(search, SHOWN * len(each.exercise.accepted))
        truths = [
            Truth(model.id, p.camera_from_model, p.camera)
            for p in as_proposals(model, photo.camera, each.samples.accepted)
        ]
        cases.append(Case(truths, as_proposals(model, photo.camera, found), complete=True))
    return cases


def _progress(text: str, stage: int, done: float) -> Progress:
    return Progress(text, STAGES[stage] + done * (STAGES[stage + 1] - STAGES[stage]))
