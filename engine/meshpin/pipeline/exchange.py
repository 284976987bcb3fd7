"""Every format that can be imported or exported: the tables behind the commands, the window's dialogs and Python.

Nothing heavy is imported until a format is used, so that `--help` is quick.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from meshpin.errors import MeshpinError

if TYPE_CHECKING:
    from meshpin.pipeline.events import Progress
    from meshpin.project import Project
    from meshpin.project.adding import ModelSettings
    from meshpin.project.store import Report


@dataclass(frozen=True)
class Option:
    name: str  # the keyword in Python
    flag: str  # on the command line, where a switch turns its default round
    label: str  # in a dialog
    kind: Literal["switch", "folder", "text"] = "switch"
    default: bool | None = None


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    about: str  # what it brings or writes, and what to choose
    suffix: str  # of the file to choose or write; none for a folder
    function: str  # under `importing` or `exporting`
    options: tuple[Option, ...] = ()
    other_suffixes: tuple[str, ...] = ()  # that such a file may have
    needless: tuple[Option, ...] = ()  # accepted and not offered, since it does what their flags ask anyway

    @property
    def is_folder(self) -> bool:
        return not self.suffix


@dataclass(frozen=True)
class Imported:
    """The last event of an import. `notes` are sentences for the user: what was left out, fitted or unsure."""

    summary: str
    photos: int  # added or changed
    poses: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Exported:
    """The last event of an export, with `notes` as for an import."""

    summary: str
    photos: int
    poses: int
    notes: tuple[str, ...]
    path: Path  # where it was written


POSES = Option("poses", "--no-poses", "Bring its poses", default=True)
CAMERAS = Option("cameras", "--no-cameras", "Bring its cameras", default=True)
KEYPOINTS = Option("from_keypoints", "--from-keypoints", "Solve the poses from its keypoints", default=False)
PHOTOS = Option("photo_folder", "--photo-folder", "Photos, if they are elsewhere", "folder")
MODELS = Option("model_folder", "--model-folder", "Meshes, if they are elsewhere", "folder")
SCENE = Option("scene", "--scene", "Name of the scene", "text")
ONLY = Option("only", "--only", "Only photos whose names match, such as IMG_1*", "text")

INCOMPLETE = Option("incomplete", "--incomplete", "Include photos that are not marked complete", default=False)
SKIPPED = Option("skipped", "--skipped", "Include skipped photos", default=False)
JPEG = Option("jpeg", "--jpeg", "Write photos as JPEG, which is smaller than PNG but not exact", default=False)
WITH_CAMERAS = Option("with_cameras", "--with-cameras", "Add the column K, each proposal's own camera", default=False)


def _table(*formats: Format) -> dict[str, Format]:
    return {each.name: each for each in formats}


IMPORTERS = _table(
    Format(
        "bop",
        "BOP data set",
        "Models, photos, cameras and poses. Choose the folder that holds models/ and the splits.",
        "",
        "bop:import_bop",
        (POSES, CAMERAS),
    ),
    Format(
        "bop-results",
        "BOP results",
        "Poses from any method, as proposals for the photos that the file names.",
        ".csv",
        "bop_results:import_bop_results",
        needless=(CAMERAS,),
    ),
    Format(
        "pins",
        "Pins",
        "A table with the columns photo, model, u, v, x, y and z. Each group of pins becomes an accepted pose.",
        ".csv",
        "pins:import_pins",
        (PHOTOS, MODELS),
        (".tsv", ".txt"),
        (CAMERAS,),
    ),
    Format(
        "colmap",
        "COLMAP reconstruction",
        "Cameras and viewpoints of one scene. Choose the workspace, or a model such as sparse/0.",
        "",
        "colmap:import_colmap",
        (PHOTOS, SCENE),
        needless=(POSES,),
    ),
    Format(
        "opencv",
        "OpenCV or ROS calibration",
        "One calibrated camera, shared by the project's photos of its size.",
        ".yaml",
        "calibration:import_calibration",
        (ONLY,),
        (".yml", ".xml", ".json"),
        (POSES,),
    ),
    Format(
        "pix3d",
        "Pix3D",
        "Models with keypoints, photos and poses. Choose the folder that holds pix3d.json.",
        "",
        "pix3d:import_pix3d",
        (POSES, CAMERAS, KEYPOINTS),
    ),
    Format(
        "pascal3d",
        "PASCAL3D+",
        "Models, photos and viewpoints. Choose the folder that holds Annotations, Images and CAD.",
        "",
        "pascal3d:import_pascal3d",
        (POSES, CAMERAS),
    ),
    Format(
        "objectnet3d",
        "ObjectNet3D",
        "Models, photos and viewpoints. Choose the folder that holds Annotations, Images and CAD.",
        "",
        "pascal3d:import_pascal3d",
        (POSES, CAMERAS),
    ),
    Format(
        "6d-pat",
        "6D-PAT",
        "Photos, cameras and poses. Choose the poses file; info.json must lie with the photos.",
        ".json",
        "sixd_pat:import_sixd_pat",
        (POSES, CAMERAS, PHOTOS, MODELS),
    ),
)

EXPORTERS = _table(
    Format(
        "bop",
        "BOP data set",
        "Photos, poses, masks and models in millimetres, for training 6D pose estimators.",
        "",
        "bop:export_bop",
        (INCOMPLETE, SKIPPED, JPEG),
    ),
    Format(
        "coco",
        "COCO",
        "Photos, boxes, masks and keypoints, for training detectors.",
        "",
        "coco:export_coco",
        (INCOMPLETE, SKIPPED, JPEG),
    ),
    Format(
        "pix3d",
        "Pix3D",
        "Photos, poses, masks, keypoints and models of unit diagonal.",
        "",
        "pix3d:export_pix3d",
        (INCOMPLETE, SKIPPED, JPEG),
    ),
    Format(
        "pascal3d",
        "PASCAL3D+ viewpoints",
        "Photos and models, with the azimuth, elevation and tilt of each instance in MATLAB files.",
        "",
        "pascal3d:export_pascal3d",
        (INCOMPLETE, SKIPPED, JPEG),
    ),
    Format(
        "csv",
        "Table of poses",
        "One row for each accepted pose, with its camera, for spreadsheets and scripts.",
        ".csv",
        "table:export_table",
        (INCOMPLETE, SKIPPED),
    ),
    Format(
        "overlays",
        "Overlay pictures",
        "Each photo with the outlines of its accepted poses, to check by eye.",
        "",
        "overlays:export_overlays",
        (INCOMPLETE, SKIPPED),
    ),
    Format(
        "bop-results",
        "Proposals as BOP results",
        "The engine's proposals, for BOP's scoring.",
        ".csv",
        "bop_results:export_bop_results",
        (WITH_CAMERAS,),
        needless=(INCOMPLETE,),
    ),
)


def import_data(
    format: str,
    source: Path | str,
    folder: Path | str,
    settings: "ModelSettings | None" = None,
    *,
    report: "Report | None" = None,
    **options: object,
) -> "Iterator[Progress | Imported]":
    """Import into the project in `folder`, creating it if needed, as the result is iterated.

    `settings` go to the models that it brings. `report` is told of each file passed over; without it, the first raises.
    """
    return _bound(IMPORTERS, "importing", format, report, options)(Path(source), Path(folder), settings)


def export_data(
    format: str, project: "Project", dest: Path | str, *, report: "Report | None" = None, **options: object
) -> "Iterator[Progress | Exported]":
    """Export as the result is iterated. If that stops early, nothing is written."""
    return _bound(EXPORTERS, "exporting", format, report, options)(project, Path(dest))


def _bound(
    table: dict[str, Format], package: str, name: str, report: "Report | None", options: dict[str, object]
) -> Callable[..., Any]:
    if name not in table:
        raise MeshpinError(f"the format is one of {', '.join(table)}, not {name!r}")
    keywords = {key: options[key] for key in options.keys() - {option.name for option in table[name].needless}}
    if strangers := keywords.keys() - {option.name for option in table[name].options}:
        flags = {option.name: option.flag for each in table.values() for option in each.options}
        raise MeshpinError(f"{name} has no option {', '.join(flags.get(each, each) for each in sorted(strangers))}")
    function = resolve_name(f"meshpin.pipeline.{package}.{table[name].function}")
    return partial(function, **keywords, **({"report": report} if report else {}))
