"""Commands that run the engine or the scene generator."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from meshpin.choices import DetectMethod, RefineMethod, Scene, Unit, UpAxis
from meshpin.cli.output import counted, follow, reporting
from meshpin.cli.parameters import Device, ProjectFolder, Seed, Trained
from meshpin.errors import MeshpinError, naming

if TYPE_CHECKING:
    from meshpin.pipeline.batch import Finished


def detect(
    project: ProjectFolder,
    method: Annotated[DetectMethod, Option(help="The detector.")] = "auto",
    boxes: Annotated[Path | None, Option(help="Search only these boxes: a BOP detections file.")] = None,
    top: Annotated[int, Option(min=1, help="Proposals kept for each photo and model, or for each box.")] = 5,
    no_refine: Annotated[bool, Option("--no-refine", help="Keep the coarse poses.")] = False,
    trained: Trained = None,
    device: Device = "auto",
    seed: Seed = 0,
) -> None:
    """Propose poses for every photo, replacing its proposals."""
    from meshpin.pipeline.batch import detect_project
    from meshpin.pipeline.events import DetectOptions
    from meshpin.project import Project

    options = DetectOptions(method, top, not no_refine, seed)
    with reporting() as report:
        _summarise(
            *follow(
                detect_project(Project(project), options, boxes=boxes, trained=trained, device=device, report=report)
            )
        )


def refine(
    project: ProjectFolder,
    method: Annotated[RefineMethod, Option(help="The refiner.")] = "auto",
    trained: Trained = None,
    device: Device = "auto",
    seed: Seed = 0,
) -> None:
    """Refine and rescore the stored proposals."""
    from meshpin.pipeline.batch import refine_project
    from meshpin.pipeline.events import RefineOptions
    from meshpin.project import Project

    with reporting() as report:
        _summarise(
            *follow(
                refine_project(
                    Project(project), RefineOptions(method, seed), trained=trained, device=device, report=report
                )
            )
        )


def train(
    project: ProjectFolder,
    output: Annotated[Path, Option(help="The file to write, for `detect --trained`.")],
    device: Device = "auto",
) -> None:
    """Learn from the accepted poses outside the test split."""
    from meshpin.pipeline.training import train_project
    from meshpin.project import Project

    with reporting() as report:
        [trained] = follow(train_project(Project(project), output, device=device, report=report))
        print(f"{output}: learned from {counted(trained.poses, 'accepted pose')} of {counted(trained.models, 'model')}")


def synth(
    dest: Annotated[Path, Argument(help="A new folder.")],
    models: Annotated[list[Path] | None, Option(metavar="FILE...", help="Default: procedural ones.")] = None,
    scene: Annotated[Scene, Option(help="Furniture in rooms, or parts heaped in bins.")] = "rooms",
    photos: Annotated[int, Option(min=1, help="How many.")] = 20,
    width: Annotated[int, Option(help="In pixels.")] = 960,
    height: Annotated[int, Option(help="In pixels.")] = 720,
    up: Annotated[UpAxis | None, Option(help="Default: +y if all the files are OBJ or glTF, else +z.")] = None,
    unit: Annotated[Unit, Option(help="The unit of the mesh files.")] = "unknown",
    seed: Seed = 0,
) -> None:
    """Render synthetic scenes with known poses, as a BOP data set."""
    from meshpin.pipeline.events import Progress
    from meshpin.project.adding import usual_up
    from meshpin.project.records import MILLIMETRES
    from meshpin.synth import SynthOptions, synthesise

    up = up or ("+y" if {usual_up(path) for path in models or ()} == {"+y"} else "+z")
    options = SynthOptions(tuple(models or ()), photos, seed, width, height, up, MILLIMETRES[unit], scene)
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


def _summarise(finished: "Finished") -> None:
    skipped = f"; {finished.up_to_date} already up to date" if finished.up_to_date else ""
    print(f"{counted(finished.proposals, 'proposal')} for {counted(finished.photos, 'photo')}{skipped}")
