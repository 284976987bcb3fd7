"""FPM's tables 1 to 4, on Linemod-Occluded and on synthetic furniture; and what a search and training cost."""

import argparse
import resource
import shutil
from collections.abc import Iterator
from functools import cache, partial
from itertools import product
from statistics import median
from typing import get_args

import numpy as np

from harness import Figures, Run, data

from datasets import dataset, meshpin, spaced, synthetic
from line2d import line2d_seconds
from meshpin import Engine, Model, Photo, Project, Proposal
from meshpin.compute import choose_device
from meshpin.detect.fpm.detector import Fpm, as_proposals
from meshpin.detect.fpm.search import Ranked
from meshpin.detect.fpm.terms import PARTS, ROOT, Weights
from meshpin.detect.interface import finish
from meshpin.evaluate import Case, Truth, evaluate
from meshpin.formats.arrays import read_cached, write_cached
from meshpin.learn.fpm_samples import Samples
from meshpin.learn.fpm_svm import Variant, learn_weights
from meshpin.pipeline.fpm_course import Course, courses
from meshpin.pipeline.fpm_training import sample, train_fpm
from meshpin.pipeline.jobs import model_files
from meshpin.pipeline.sources import PhotoFile
from meshpin.project import PhotoRecord
from meshpin.project.store import refuse
from timing import seconds

UNLEARNED = {"root": (0.3, 0), "parts": (0.05, 0.05)}  # eq. 2: the root's weight and each part's, on the SVM's scale
VARIANTS = (*UNLEARNED, *get_args(Variant))
PROPOSED = {"full": 2000, "experienced": 2000}  # poses of each model in each photo, for table 3
RANKED = 100  # and those that count in the other tables
FURNITURE_PHOTOS, QUICK_TRAINING, TIMED_PHOTOS = 16, 6, 4


def project_of(run: Run, name: str, split: str) -> Project:
    """Windows and banks are checked against their inputs, so they are kept from run to run."""
    if not (folder := run.folder / f"{name}-{split}").exists():
        if name == "lmo":
            root = data("bop", f"lmo_{split}") if split == "train" else dataset(run, "lmo_test")
        else:
            options = "--photos", FURNITURE_PHOTOS, "--width", 640, "--height", 480, "--seed", 200 + (split == "test")
            root = synthetic(run, f"fpm furniture {split}", *options)
        if run.options.quick and split == "train":
            root = spaced(root, run.folder / f"{name}-few", QUICK_TRAINING)
        meshpin("import", "bop", root, folder, "--up", "+z", "--views", "upright")
        meshpin("set", folder, "--split", split)
        (folder / "cache").mkdir(exist_ok=True)
        for kept in ("windows", "fpm"):
            (shared := run.folder.parent / "fpm-cache" / kept).mkdir(parents=True, exist_ok=True)
            (folder / "cache" / kept).symlink_to(shared)
    return Project(folder)


def models_of(project: Project) -> list[Model]:
    return [model.load() for model in model_files(project, project.models())]


def photo_of(project: Project, record: PhotoRecord) -> Photo:
    return PhotoFile(project.file(record), project.camera(record), True).load()


def detector(run: Run, project: Project) -> Fpm:
    return finish(Engine(run.options.device, project.cache).toolkit.fpm(needed=True))


def weighed(photos: list[Samples], variant: str) -> Weights:
    if variant not in UNLEARNED:
        return learn_weights(photos, variant)
    terms = np.zeros(photos[0].terms.shape[1])
    terms[ROOT], terms[PARTS] = UNLEARNED[variant]
    return Weights(terms, 0)


@cache
def weights_of(run: Run, name: str) -> dict[tuple[str, str], Weights]:
    """By variant and the mesh's digest. Every variant learns from the same samples."""
    project = project_of(run, name, "train")
    planned = [each for each in courses(project, project.photos()) if isinstance(each, Course)]
    taken = finish(sample(planned, detector(run, project), refuse))
    return {
        (variant, model.mesh.digest): weighed([each.samples for each in photos], variant)
        for model, photos in taken.items()
        for variant in VARIANTS
    }


def searched(run: Run, name: str, project: Project, fpm: Fpm, record: PhotoRecord) -> dict[str, np.ndarray]:
    """The roots' scan depends on no weight, so a photo is searched by every variant at once, and the poses kept."""
    if not (found := read_cached(path := run.folder / name / f"{record.sha256}.npz")):
        photo = photo_of(project, record)
        for model, variant in product(models_of(project), VARIANTS):
            search = finish(fpm.search(photo, model, weights_of(run, name)[variant, model.mesh.digest]))
            ranked = finish(fpm.ranked(search, PROPOSED.get(variant, RANKED)))
            found |= {f"{variant} {model.id} {key}": values for key, values in vars(ranked).items()}
        write_cached(path, **found)
    return found


def cases(run: Run, name: str, variant: str, most: int) -> Iterator[Case]:
    project = project_of(run, name, "test")
    fpm, models = detector(run, project), models_of(project)
    for record in project.photos():
        found, proposals = searched(run, name, project, fpm, record), list[Proposal]()
        for model in models:
            ranked = Ranked(*(found[f"{variant} {model.id} {key}"] for key in Ranked.__annotations__))
            proposals += as_proposals(model, project.camera(record), ranked[:most])
        truths = [Truth(i.model, i.camera_from_model, i.camera, "difficult" in i.flags) for i in record.instances]
        yield Case(truths, proposals)


def tables(run: Run, name: str, variant: str) -> Figures:
    """Each figure is the mean, and then each model's."""
    models = models_of(project_of(run, name, "test"))
    figures = evaluate(cases(run, name, variant, RANKED), models)

    def row(of: object, value: object) -> list[float | None]:
        return [each and round(each, 3) for each in map(value, (of, *of.by_model.values()))]

    measured = {
        "instances": figures.instances,
        "pose AP": row(figures, lambda each: each.pose_ap),
        "right pose given the box": row(figures, lambda each: each.pose_accuracy),
        "box AP at 0.5": row(figures, lambda each: each.box_ap[0.5]),
        "box AP at 0.8": row(figures, lambda each: each.box_ap[0.8]),
        "ar": row(figures, lambda each: each.ar),
        "recall in 100": row(figures, lambda each: each.recall[100]),
    }
    if variant in PROPOSED:
        measured["recall in 2,000"] = row(
            evaluate(cases(run, name, variant, 2000), models), lambda each: each.recall[2000]
        )
    return measured


def search_seconds(fpm: Fpm, project: Project) -> float:
    """The median for 2,000 proposals of one model, untrained. Only the windows and the bank are made beforehand."""
    times, models = [], models_of(project)
    for index, record in enumerate(project.photos()[: TIMED_PHOTOS + 1]):
        photo, model = photo_of(project, record), models[index % len(models)]
        search = finish(fpm.search(photo, model))
        times.append(
            seconds(
                lambda search=search: as_proposals(search.model, search.photo.camera, finish(fpm.ranked(search, 2000)))
            )
        )
    return median(times[1:])


def search_cost(run: Run) -> Figures:
    project = project_of(run, "lmo", "test")
    fpm = detector(run, project)
    taken, memory = search_seconds(fpm, project), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    unit, bare = (
        line2d_seconds(data("bop", "lmo_test"), run.folder.parent / "fpm-cache", photos=3),
        Fpm(fpm.device, None, fpm.dino),
    )
    windows = median(seconds(lambda r=r: finish(bare.windows(photo_of(project, r)))) for r in project.photos()[:3])
    bank = seconds(lambda: finish(bare.bank(models_of(project)[0])))
    return {"ms": round(taken * 1e3), "T_ms": round(unit * 1e3), "T": round(taken / unit, 2), "peak_mb": memory} | {
        "a photo's windows, ms": round(windows * 1e3),
        "a model's templates, ms": round(bank * 1e3),
    }


def templates_cost(run: Run) -> Figures:
    """With no objectness, so it needs neither the patch network nor OpenCV's extra modules."""
    project = project_of(run, "lmo", "test")
    return {"ms": round(search_seconds(Fpm(choose_device(run.options.device), project.cache), project) * 1e3)}


def training_cost(run: Run) -> Figures:
    """All that `meshpin train` does for FPM, for one model, so that no photo's features are shared."""
    project = project_of(run, "lmo", "train")
    fpm, course = detector(run, project), courses(project, project.photos())[1]
    for record in project.photos():
        finish(fpm.windows(photo_of(project, record)))
    shutil.rmtree(project.cache / "samples", ignore_errors=True)
    before, events = search_seconds(fpm, project), []
    taken = seconds(lambda: events.extend(train_fpm(project, [course], fpm, refuse)))
    search = float(np.mean([before, search_seconds(fpm, project)]))
    return {
        "photos": len(course.exercises),
        "s": round(taken, 1),
        "searches of each": round(taken / search / len(course.exercises), 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    run = Run("fpm", parser)
    run.measure("cost of a search", partial(search_cost, run))  # first, for the peak of memory is the process's
    run.measure("cost with templates alone", partial(templates_cost, run))
    run.measure("cost of training", partial(training_cost, run))
    for name in ("lmo", "furniture")[: 1 if run.options.quick else None]:
        for variant in VARIANTS:
            run.measure(f"{name}, {variant}", partial(tables, run, name, variant))
