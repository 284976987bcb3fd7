"""The bundled demo."""

import shutil
from importlib.resources import files
from itertools import count
from pathlib import Path

import platformdirs
from msgspec.structs import replace

from meshpin.errors import naming
from meshpin.pipeline.importing.bop import import_bop
from meshpin.project import Project
from meshpin.project.adding import ModelSettings


def fresh_demo_folder() -> Path:
    """An unused name among the user's data, where work on the demo is as safe as any other."""
    demos = platformdirs.user_data_path("meshpin") / "demos"
    return next(folder for number in count(1) if not (folder := demos / f"Demo {number}").exists())


def copy_demo(folder: Path) -> Project:
    """Make a project in the new `folder` from the bundled synthetic rooms, with their cameras and poses withheld."""
    with naming(folder, "cannot be written"):
        shutil.copytree(str(files("meshpin_resources") / "demo"), folder / "files", copy_function=shutil.copyfile)
    for _ in import_bop(folder / "files", folder, ModelSettings("+z", "upright"), poses=False, cameras=False):
        pass
    project = Project(folder)
    for photo in project.photos():  # the engine learns nothing from a test split, and each room is a scene of its own
        project.save_photo(replace(photo, split=None, scene=""), photo)
    return project
