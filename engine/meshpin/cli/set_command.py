"""The command that changes the settings of models and photos."""

from typing import Annotated

from typer import Option

from meshpin.choices import Split
from meshpin.cli.output import counted, reporting
from meshpin.cli.parameters import Category, MeshUnit, ProjectFolder, Up, Views
from meshpin.errors import MeshpinError


def set_settings(
    project: ProjectFolder,
    model: Annotated[list[str] | None, Option(help="A model's name, file or pattern. Default: all.")] = None,
    up: Up = None,
    views: Views = None,
    unit: MeshUnit = None,
    category: Category = None,
    photo: Annotated[list[str] | None, Option(help="A photo's name, path or pattern. Default: all.")] = None,
    focal: Annotated[float | None, Option(help="A known focal length, in pixels.")] = None,
    camera: Annotated[str | None, Option(help="Share the camera of this name, creating it if needed.")] = None,
    split: Annotated[Split | None, Option(help="The photos' split.")] = None,
    scene: Annotated[str | None, Option(help="The photos' scene.")] = None,
    candidates: Annotated[list[str] | None, Option(metavar="MODEL...", help="The models to look for.")] = None,
    complete: Annotated[bool | None, Option("--complete/--incomplete", help="Every instance is annotated.")] = None,
) -> None:
    """Change the settings of models or photos."""
    from meshpin.project import Project
    from meshpin.project.adding import ModelSettings
    from meshpin.project.settings import PhotoSettings, set_models, set_photos

    of_models = ModelSettings(up, views, unit, category)
    of_photos = PhotoSettings(focal, camera, split, scene, tuple(candidates) if candidates else None, complete)
    if of_models == ModelSettings() and of_photos == PhotoSettings():
        raise MeshpinError("nothing to set: see meshpin set --help")
    if (model and of_models == ModelSettings()) or (photo and of_photos == PhotoSettings()):
        raise MeshpinError("--model goes with a model's settings and --photo with a photo's: see meshpin set --help")
    with reporting() as report:
        if of_models != ModelSettings():
            print(f"{counted(set_models(Project(project), model or [], of_models), 'model')} set")
        if of_photos != PhotoSettings():
            print(f"{counted(set_photos(Project(project), photo or [], of_photos, report), 'photo')} set")
