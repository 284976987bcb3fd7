"""Commands that run the engine or the scene generator."""

import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from meshpin.choices import DetectMethod, RefineMethod, Scene, Unit, UpAxis
from meshpin.cli.output import follow, reporting
from meshpin.cli.parameters import Device, ProjectFolder, Seed, Trained
from meshpin.errors import MeshpinError, naming
from meshpin.words import counted

if TYPE_CHECKING:
    from meshpin.pipeline.batch import Finished
    from meshpin.pipeline.events import Notice, Progress

LOG_EVERY = 30  # seconds between lines of progress, where there is no terminal for a bar

Workers = Annotated[int | None, Option(min=1, help="Processes. Default: one for each core, memory allowing.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster, over a shared folder.")]


def detect(
    project: ProjectFolder,
    method: Annotated[DetectMethod, Option(help="The detector.")] = "auto",
    boxes: Annotated[
        Path | None, Option(help="Search only these boxes: BOP or COCO JSON, or a VOC or YOLO file or folder.")
    ] = None,
    names: Annotated[
        Path | None, Option(help="What the boxes' numbers mean: COCO annotations, data.yaml, or a list of classes.")
    ] = None,
    classes: Annotated[
        list[str] | None,
        Option("--class", metavar="CLASS=MODEL", help="The model or category that a class of boxes stands for."),
    ] = None,
    min_score: Annotated[float | None, Option(help="Leave out boxes that their detector scored lower.")] = None,
    unknown_below: Annotated[float | None, Option(help="Our score under which a box's viewpoint is unknown.")] = None,
    top: Annotated[int, Option(min=1, help="Proposals kept for each photo and model, or for each box.")] = 5,
    no_refine: Annotated[bool, Option("--no-refine", help="Keep the coarse poses.")] = False,
    trained: Trained = None,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
) -> None:
    """Propose poses for every photo, replacing its proposals."""
    from meshpin.pipeline.batch import detect_project
    from meshpin.pipeline.events import DetectOptions
    from meshpin.pipeline.outside import Boxes
    from meshpin.project import Project

    if not boxes and (names or classes or min_score is not None or unknown_below is not None):
        raise MeshpinError("--names, --class, --min-score and --unknown-below go with --boxes")
    if wrong := [pair for pair in classes or () if "=" not in pair]:
        raise MeshpinError(f"--class takes a class, =, and a model or category, such as 0=chair, not {wrong[0]}")
    meanings = {label.strip(): meaning.strip() for label, _, meaning in (pair.partition("=") for pair in classes or ())}
    options = DetectOptions(method, top, not no_refine, seed, unknown_below=unknown_below)
    with reporting() as report:
        _follow_batch(
            detect_project(
                Project(project),
                options,
                boxes=Boxes(boxes, names, meanings, min_score) if boxes else None,
                trained=trained,
                device=device,
                workers=workers,
                scheduler=scheduler,
                report=report,
            )
        )


def refine(
    project: ProjectFolder,
    method: Annotated[RefineMethod, Option(help="The refiner.")] = "auto",
    trained: Trained = None,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
) -> None:
    """Refine and rescore the stored proposals."""
    from meshpin.pipeline.batch import refine_project
    from meshpin.pipeline.events import RefineOptions
    from meshpin.project import Project

    with reporting() as report:
        _follow_batch(
            refine_project(
                Project(project),
                RefineOptions(method, seed),
                trained=trained,
                device=device,
                workers=workers,
                scheduler=scheduler,
                report=report,
            )
        )


def train(
    project: ProjectFolder,
    output: Annotated[Path, Option(help="The file to write, for `detect --trained`.")],
    no_fpm: Annotated[
        bool, Option("--no-fpm", help="Leave out FPM's weights, which take a search of each photo.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Learn from the accepted poses outside the test split."""
    from meshpin.pipeline.training import train_project
    from meshpin.project import Project

    with reporting() as report:
        [trained] = follow(train_project(Project(project), output, fpm=not no_fpm, device=device, report=report))
        print(f"{output}: learned from {counted(trained.poses, 'accepted pose')} of {counted(trained.models, 'model')}")
        for model in trained.fpm:
            print(model)


def synth(
    dest: Annotated[Path, Argument(help="A new folder.")],
    models: Annotated[list[Path] | None, Option(metavar="FILE...", help="Default: procedural ones.")] = None,
    scene: Annotated[Scene, Option(help="Furniture in rooms, or parts heaped in bins.")] = "rooms",
    photos: Annotated[int, Option(min=1, help="How many.")] = 20,
    width: Annotated[int, Option(help="In pixels.")] = 960,
    height: Annotated[int, Option(help="In pixels.")] = 720,
    up: Annotated[UpAxis | None, Option(help="Default: +y if all the files are OBJ, glTF or DAE, else +z.")] = None,
    unit: Annotated[Unit, Option(help="The unit of the mesh files.")] = "unknown",
    views: Annotated[int, Option(min=1, help="Photos of each room or bin, with the cameras' places.")] = 1,
    seed: Seed = 0,
) -> None:
    """Render synthetic scenes with known poses, as a BOP data set."""
    from meshpin.pipeline.events import Progress
    from meshpin.project.adding import usual_up
    from meshpin.project.records import MILLIMETRES
    from meshpin.synth import SynthOptions, synthesise

    up = up or ("+y" if {usual_up(path) for path in models or ()} == {"+y"} else "+z")
    options = SynthOptions(tuple(models or ()), photos, seed, width, height, up, MILLIMETRES[unit], scene, views)
    follow(Progress("Rendering", done / photos) for done in synthesise(dest, options))
    print(f"{dest}: {counted(photos, 'synthetic photo')}")


def background(
    photos: Annotated[Path, Argument(help="A folder of ordinary photos.")],
    output: Annotated[Path, Argument(help="The .npz file to write.")],
) -> None:
    """Rebuild the HOG background statistics that ship with Meshpin."""
    from rich.progress import track

    from meshpin.features.background import estimate_background
    from meshpin.files import write_atomically
    from meshpin.formats.photo import PHOTO_SUFFIXES, read_photo
    from meshpin.project.adding import files_under

    files = list(files_under([photos], PHOTO_SUFFIXES))
    if not files:
        raise MeshpinError(f"{photos}: holds no photos")
    statistics = estimate_background(read_photo(path) for path in track(files, "Measuring"))
    with naming(output, "cannot be written"):
        write_atomically(output, statistics.to_bytes())
    print(f"{output}: statistics of {counted(len(files), 'photo')}")


def _follow_batch(events: "Iterator[Progress | Notice | Finished]") -> None:
    from meshpin.pipeline.events import Progress

    def logged() -> "Iterator[Progress | Notice | Finished]":
        last = time.monotonic()
        for event in events:
            if isinstance(event, Progress) and time.monotonic() > last + LOG_EVERY:
                last, left = time.monotonic(), event.seconds_left
                estimate = "" if left is None else f", {timedelta(seconds=round(left))} left"
                print(f"{event.fraction:.0%}{estimate}: {event.text}", file=sys.stderr)
            yield event

    [finished] = follow(events if sys.stderr.isatty() else logged())
    skipped = f"; {finished.up_to_date} already up to date" if finished.up_to_date else ""
    print(f"{counted(finished.proposals, 'proposal')} for {counted(finished.photos, 'photo')}{skipped}")
