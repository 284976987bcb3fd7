"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from meshpin.choices import DeviceName, Unit, UpAxis, ViewRange

ProjectFolder = Annotated[Path, Argument(metavar="PROJECT", help="The project's folder.")]
Device = Annotated[DeviceName, Option(help="Where the engine runs.")]
Trained = Annotated[Path | None, Option(help="A file from `train`, in place of the project's own accepted poses.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Up = Annotated[UpAxis | None, Option(help="The axis that points up in the mesh files.")]
Views = Annotated[ViewRange | None, Option(help="Search any orientation (a new model's default), or upright ones.")]
MeshUnit = Annotated[Unit | None, Option(help="The unit of the mesh files.")]
Category = Annotated[str | None, Option(help="The models' category, such as chair.")]
