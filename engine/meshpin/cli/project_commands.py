"""Commands that make, import and export projects."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from meshpin.cli.output import counted, follow, reporting
from meshpin.cli.parameters import Category, MeshUnit, ProjectFolder, Up, Views

Format = Annotated[Literal["bop", "bop-results"], Argument(metavar="FORMAT", help="bop or bop-results.")]


def new(
    project: ProjectFolder,
    photos: Annotated[list[Path] | None, Option(metavar="PATH...", help="Photos, or folders of them.")] = None,
    models: Annotated[list[Path] | None, Option(metavar="FILE...", help="Meshes, or folders of them.")] = None,
    up: Up = None,
    views: Views = None,
    unit: MeshUnit = None,
    category: Category = None,
) -> None:
    """Make a project from photos and meshes, which stay where they are."""
    from meshpin.pipeline.events import Progress
    from meshpin.project import Project
    from meshpin.project.adding import PHOTO_SUFFIXES, ModelSettings, add_models, add_photos, files_under

    created, files = Project.create(project), list(files_under(photos or [], PHOTO_SUFFIXES))
    with reporting() as report:
        added = list(add_models(created, models or [], ModelSettings(up, views, unit, category), report))
        adding = enumerate(add_photos(created, files, report))
        follow(Progress(photo.name, index / len(files)) for index, photo in adding)
        print(f"{project}: {counted(len(created.photos(report)), 'photo')}, {counted(len(added), 'model')}")


def import_data(
    format: Format,
    source: Annotated[Path, Argument(help="A data set's root folder, or a results CSV.")],
    project: ProjectFolder,
    no_poses: Annotated[bool, Option("--no-poses", help="Leave out the data set's poses.")] = False,
    no_cameras: Annotated[bool, Option("--no-cameras", help="Leave out its cameras.")] = False,
    up: Up = None,
    views: Views = None,
    unit: MeshUnit = None,
    category: Category = None,
) -> None:
    """Import a BOP data set, creating the project if needed, or BOP results as proposals."""
    from meshpin.pipeline.importing import import_bop, import_bop_results
    from meshpin.project import Project
    from meshpin.project.adding import ModelSettings
    from meshpin.project.settings import set_models

    settings = ModelSettings(up, views, unit, category)
    with reporting() as report:
        if format == "bop":
            follow(import_bop(source, project, settings, poses=not no_poses, cameras=not no_cameras, report=report))
            photos, models = Project(project).photos(report), Project(project).models()
            print(f"{project}: {counted(len(photos), 'photo')}, {counted(len(models), 'model')}")
        else:
            set_models(Project(project), [], settings)
            print(f"{project}: {counted(import_bop_results(source, Project(project), report), 'proposal')} imported")


def export(
    format: Format,
    project: ProjectFolder,
    dest: Annotated[Path, Argument(help="A new folder for bop, a CSV file for bop-results.")],
    incomplete: Annotated[bool, Option("--incomplete", help="bop: add photos not yet marked complete.")] = False,
    with_cameras: Annotated[bool, Option("--with-cameras", help="bop-results: add the column K.")] = False,
) -> None:
    """Export accepted poses as a BOP data set, or proposals as BOP results."""
    from meshpin.pipeline.exporting import export_bop, export_bop_results
    from meshpin.project import Project

    with reporting() as report:
        if format == "bop":
            [exported] = follow(export_bop(Project(project), dest, incomplete=incomplete, report=report))
        else:
            [exported] = follow(export_bop_results(Project(project), dest, with_cameras=with_cameras, report=report))
        print(
            f"{dest}: {counted(exported.poses, 'pose')} in {counted(exported.photos, 'photo')}",
            *exported.notes,
            sep="\n",
        )
