"""The command that changes the settings of models and photos."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from meshpin.cli.output import reporting
from meshpin.cli.parameters import Category, MeshUnit, ProjectFolder, Up, Views
from meshpin.errors import MeshpinError
from meshpin.words import counted

Words = list[str] | None


def set_settings(
    project: ProjectFolder,
    model: Annotated[Words, Option(help="A model's name, file or pattern. Default: all.")] = None,
    up: Up = None,
    views: Views = None,
    unit: MeshUnit = None,
    category: Category = None,
    name: Annotated[str | None, Option(help="One model's new name.")] = None,
    size: Annotated[str | None, Option(help="A known height, x, y, z or diameter, as in height=90cm.")] = None,
    symmetry: Annotated[str | None, Option(help="suggested, none, unconfirmed, or such as z=4 or z=any.")] = None,
    keypoint: Annotated[Words, Option(metavar="NAME=X,Y,Z", help="Repeat it for all of them, in order.")] = None,
    no_keypoints: Annotated[bool, Option("--no-keypoints", help="Remove the models' keypoints.")] = False,
    remove: Annotated[bool, Option("--remove", help="Take the named models, if unused, out of the project.")] = False,
    photo: Annotated[Words, Option(help="A photo's name, path, folder or pattern. Default: all.")] = None,
    focal: Annotated[float | None, Option(help="A known focal length, in pixels.")] = None,
    calibration: Annotated[Path | None, Option(metavar="FILE", help="An OpenCV or ROS calibration.")] = None,
    camera: Annotated[str | None, Option(help="Share the camera of this name, creating it if needed.")] = None,
    own_camera: Annotated[bool, Option("--own-camera", help="Stop sharing a camera.")] = False,
    split: Annotated[Literal["train", "val", "test", "none"] | None, Option(help="The photos' split.")] = None,
    scene: Annotated[str | None, Option(help="The photos' scene.")] = None,
    candidates: Annotated[Words, Option(metavar="MODEL...", help="The models to look for.")] = None,
    all_candidates: Annotated[bool, Option("--all-candidates", help="Look for every model.")] = False,
    complete: Annotated[bool | None, Option("--complete/--incomplete", help="Every instance is annotated.")] = None,
    skipped: Annotated[bool | None, Option("--skipped/--not-skipped", help="Not worth annotating.")] = None,
    reread: Annotated[bool, Option("--reread", help="Take changed files as they are; review their poses.")] = False,
    keep_accepted: Annotated[bool, Option("--keep-accepted", help="With --reread: the poses still fit.")] = False,
) -> None:
    """Change the settings of models or photos."""
    from meshpin.project import Project, settings
    from meshpin.project.adding import ModelSettings
    from meshpin.project.models import symmetries_in_words

    of_models = ModelSettings(up, views, unit, category)
    details = settings.ModelDetails(name, size, symmetry, _listed(keypoint, no_keypoints))
    camera = "" if own_camera and not camera else camera
    of_photos = settings.PhotoSettings(
        focal, camera, split, scene, _listed(candidates, all_candidates), complete, skipped, calibration
    )
    sets_models = (of_models, details) != (ModelSettings(), settings.ModelDetails())
    sets_photos = of_photos != settings.PhotoSettings()
    if not (sets_models or sets_photos or remove or reread):
        raise MeshpinError("nothing to set: see meshpin set --help")
    if (model and not (sets_models or remove or reread)) or (photo and not (sets_photos or reread)):
        raise MeshpinError("--model goes with a model's settings and --photo with a photo's: see meshpin set --help")
    if remove and not model:
        raise MeshpinError("name what to remove with --model")
    opened = Project(project)
    with reporting() as report:
        if reread:
            count = settings.reread(opened, model or [], photo or [], report, review=not keep_accepted)
            print(f"{counted(count, 'changed file')} read again")
        if sets_models:
            changed = settings.set_models(opened, model or [], of_models, details)
            print(f"{counted(len(changed), 'model')} set")
            for each in changed if symmetry else ():
                print(f"{each.name}: symmetry {symmetries_in_words(each.symmetries)}")
        if sets_photos:
            print(f"{counted(settings.set_photos(opened, photo or [], of_photos, report), 'photo')} set")
        if remove:
            print(f"{counted(settings.remove_models(opened, model or []), 'model')} removed")


def _listed(words: Words, emptied: bool) -> tuple[str, ...] | None:
    return tuple(words) if words else () if emptied else None
