"""Commands that make, import and export projects."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from meshpin.cli.output import follow, reporting
from meshpin.cli.parameters import Category, MeshUnit, ProjectFolder, Up, Views
from meshpin.pipeline import exchange
from meshpin.pipeline.exchange import EXPORTERS, IMPORTERS
from meshpin.words import counted


def _format(table: dict[str, exchange.Format]) -> Any:
    return Argument(metavar="FORMAT", help=f"One of {', '.join(table)}.")


def _option(option: exchange.Option) -> Any:
    """Its help names the formats that take it."""
    names = dict.fromkeys(each.name for each in (*IMPORTERS.values(), *EXPORTERS.values()) if option in each.options)
    label = f"Do not {option.label.lower()}" if option.default else option.label
    return Option(option.flag, help=f"{label} ({', '.join(names)}).")


def _given(context: Context, table: dict[str, exchange.Format]) -> dict[str, Any]:
    """The formats' options that were typed, as keywords."""
    options = {option: context.params[option.name] for each in table.values() for option in each.options}
    return {o.name: not o.default if o.kind == "switch" else value for o, value in options.items() if value}


def new(
    project: ProjectFolder,
    photos: Annotated[list[Path] | None, Option(metavar="PATH...", help="Photos, videos or folders.")] = None,
    models: Annotated[list[Path] | None, Option(metavar="FILE...", help="Meshes, or folders of them.")] = None,
    up: Up = None,
    views: Views = None,
    unit: MeshUnit = None,
    category: Category = None,
) -> None:
    """Make a project from photos and meshes, which stay where they are."""
    from meshpin.pipeline.events import Progress
    from meshpin.project import Project
    from meshpin.project.adding import PHOTO_AND_VIDEO_SUFFIXES, ModelSettings, add_models, add_photos, files_under

    created, files = Project.create(project), list(files_under(photos or [], PHOTO_AND_VIDEO_SUFFIXES))
    with reporting() as report:
        added = list(add_models(created, models or [], ModelSettings(up, views, unit, category), report))
        adding = enumerate(add_photos(created, files, report))
        follow(Progress(photo.name, min(index / len(files), 1)) for index, photo in adding)
        print(f"{project}: {counted(len(created.photos(report)), 'photo')}, {counted(len(added), 'model')}")


def import_data(
    context: Context,
    format: Annotated[str, _format(IMPORTERS)],
    source: Annotated[Path, Argument(help="A data set's root folder, or a file.")],
    project: ProjectFolder,
    poses: Annotated[bool, _option(exchange.POSES)] = False,
    cameras: Annotated[bool, _option(exchange.CAMERAS)] = False,
    from_keypoints: Annotated[bool, _option(exchange.KEYPOINTS)] = False,
    photo_folder: Annotated[Path | None, _option(exchange.PHOTOS)] = None,
    model_folder: Annotated[Path | None, _option(exchange.MODELS)] = None,
    scene: Annotated[str | None, _option(exchange.SCENE)] = None,
    only: Annotated[str | None, _option(exchange.ONLY)] = None,
    up: Up = None,
    views: Views = None,
    unit: MeshUnit = None,
    category: Category = None,
) -> None:
    """Import a data set, pins, cameras or results, creating the project if needed."""
    from meshpin.project.adding import ModelSettings

    settings, options = ModelSettings(up, views, unit, category), _given(context, IMPORTERS)
    with reporting() as report:
        [imported] = follow(exchange.import_data(format, source, project, settings, report=report, **options))
        print(f"{project}: {imported.summary}", *imported.notes, sep="\n")


def export(
    context: Context,
    format: Annotated[str, _format(EXPORTERS)],
    project: ProjectFolder,
    dest: Annotated[Path, Argument(help="A new folder; or a CSV file, for csv and bop-results.")],
    incomplete: Annotated[bool, _option(exchange.INCOMPLETE)] = False,
    skipped: Annotated[bool, _option(exchange.SKIPPED)] = False,
    jpeg: Annotated[bool, _option(exchange.JPEG)] = False,
    with_cameras: Annotated[bool, _option(exchange.WITH_CAMERAS)] = False,
) -> None:
    """Export the accepted poses of complete photos, or the proposals as BOP results."""
    from meshpin.project import Project

    options = _given(context, EXPORTERS)
    with reporting() as report:
        [exported] = follow(exchange.export_data(format, Project(project), dest, report=report, **options))
        print(exported.summary, *exported.notes, sep="\n")
