"""Importing a COLMAP reconstruction as one scene."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from meshpin.formats.colmap import read_reconstruction
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Imported
from meshpin.pipeline.importing.cameras import Sharing
from meshpin.pipeline.importing.finding import Finder
from meshpin.pipeline.importing.intake import Intake
from meshpin.project.adding import ModelSettings
from meshpin.project.records import Viewpoint
from meshpin.project.store import Report, refuse


def import_colmap(
    source: Path,
    folder: Path,
    settings: ModelSettings | None = None,
    *,
    photo_folder: Path | None = None,
    scene: str | None = None,
    report: Report = refuse,
) -> Iterator[Progress | Imported]:
    """Give photos their cameras and viewpoints, adding those that the project lacks. Their poses stay."""
    model = read_reconstruction(source)
    intake = Intake("colmap", folder, settings, report)
    intake.set_all_models()
    above = [model.folder.resolve(), *model.folder.resolve().parents][:4]
    workspace = next((each for each in above if (each / "images").is_dir()), None)
    finder = Finder.of_photos(intake, source, [workspace / "images"] if workspace else above[:1], photo_folder)
    views = {}
    for view in model.views:
        with intake.passing_over():
            views[finder.find(view.name)] = view
    name = intake.scene_name(scene or (workspace or above[0]).name, views)
    uses, sharing = Counter(view.camera_id for view in model.views), Sharing(intake)
    for index, (path, view) in enumerate(views.items()):
        yield Progress("Importing viewpoints", index / len(views))
        with intake.passing_over():
            photo = intake.photo(path)
            camera, turn = intake.framing(photo).shown(model.cameras[view.camera_id], ignores_exif=True)
            photo = sharing.given(photo, camera, f"{name}-{view.camera_id}" if uses[view.camera_id] > 1 else None)
            intake.save(replace(photo, scene=name, viewpoint=Viewpoint(turn @ view.camera_from_world, metric=False)))
    if views:
        intake.notes.append(f"The scene is named {name}. It has no scale until a pose is accepted in it.")
    sharing.finish()
    yield intake.finish()
