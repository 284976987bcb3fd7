"""What `detect` and `refine` ask of each photo, and which of its stored proposals they keep."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from meshpin.errors import MeshpinError
from meshpin.geometry import Mesh, Proposal
from meshpin.pipeline.batch.running import Batch, Finished, Plan, if_changed
from meshpin.pipeline.batch.tasks import Setup
from meshpin.pipeline.checks import check_box, check_start
from meshpin.pipeline.engine import Engine
from meshpin.pipeline.enrich import judged
from meshpin.pipeline.events import DetectOptions, DeviceName, Notice, Progress, RefineOptions
from meshpin.pipeline.jobs import detect_job, refine_job, whole_photo_searches
from meshpin.pipeline.outside import Boxes, searches_from
from meshpin.pipeline.sources import load_mesh
from meshpin.pipeline.teaching import Teaching, project_teaching, trained_lessons
from meshpin.project import PhotoRecord, Project
from meshpin.project.review import is_carried
from meshpin.project.store import Report, refuse


def detect_project(
    project: Project,
    options: DetectOptions | None = None,
    *,
    boxes: Boxes | Path | str | None = None,
    trained: Path | str | None = None,
    device: DeviceName = "auto",
    workers: int | None = 1,
    scheduler: str | None = None,
    report: Report = refuse,
) -> Iterator[Progress | Notice | Finished]:
    """Replace each photo's proposals, but for carried ones: from the whole photo, or from another detector's `boxes`.

    They draw on the file `trained`, or else on the accepted poses of the project's other photos. The photos are shared
    between `workers` processes (None: as many as suit the machine), or over the Dask cluster at `scheduler`.
    """
    options, models, photos = options or DetectOptions(), project.models(), project.photos(report)
    if not models:
        raise MeshpinError(f"{project.folder}: has no models to look for")
    meshes, boxed = _readable_meshes(project, report), None
    teaching = _teaching(project, photos, trained, meshes)
    if boxes:
        source = boxes if isinstance(boxes, Boxes) else Boxes(boxes)
        boxed = searches_from(source, source.read(report), project, photos, report)
        photos = [photo for photo in photos if photo.id in boxed.searches]
        if boxed.note:
            yield Notice(boxed.note)

    def merged(found: Sequence[Proposal], stored: Sequence[Proposal]) -> list[Proposal]:
        return [*found, *(p for p in stored if p.model in models and (is_carried(p) or not meshes(p.model)))]

    def plan(photo: PhotoRecord, _: Sequence[Proposal], report: Report) -> Plan:
        wanted = []
        for search in boxed.searches[photo.id] if boxed else whole_photo_searches(photo, models):
            with _passing_over(project.file(photo), report):
                if search.box:
                    check_box(search.box, photo.camera)
                if meshes(search.model):
                    wanted.append(search)
        return Plan(detect_job(project, photo, wanted, options, teaching), merged)

    setup = yield from _setup(project, device, scheduler, options.method != "nzwho", options.method == "patches")
    yield from Batch(project, plan, setup, report).run(photos, workers, scheduler)


def refine_project(
    project: Project,
    options: RefineOptions | None = None,
    *,
    trained: Path | str | None = None,
    device: DeviceName = "auto",
    workers: int | None = 1,
    scheduler: str | None = None,
    report: Report = refuse,
) -> Iterator[Progress | Notice | Finished]:
    """Refine and rescore every stored proposal. The arguments are those of `detect_project`."""
    options, photos, meshes = options or RefineOptions(), project.photos(report), _readable_meshes(project, report)
    teaching = _teaching(project, photos, trained, meshes)

    def plan(photo: PhotoRecord, stored: Sequence[Proposal], report: Report) -> Plan:
        starts = []
        for proposal in stored:
            with _passing_over(project.file(photo), report):
                if mesh := meshes(proposal.model):
                    check_start(proposal, mesh)
                    starts.append(proposal)

        def merged(found: Sequence[Proposal], now: Sequence[Proposal]) -> list[Proposal]:
            return [*map(_still_outside, found, starts), *(proposal for proposal in now if proposal not in starts)]

        return Plan(refine_job(project, photo, starts, options, teaching=teaching), merged)

    photos = [photo for photo in photos if project.has_proposals(photo.id)]
    if not photos:
        raise MeshpinError(f"{project.folder}: has no proposals to refine; run detect, or import bop-results")
    setup = yield from _setup(project, device, scheduler, options.method == "auto", False)
    yield from Batch(project, plan, setup, report).run(photos, workers, scheduler)


def _still_outside(refined: Proposal, start: Proposal) -> Proposal:
    """An outside detector's score outlasts refinement, and the viewpoint is judged afresh."""
    outside = start.box_score is not None or start.viewpoint_unknown
    return judged(replace(refined, box_score=start.box_score)) if outside else refined


def _setup(
    project: Project, device: DeviceName, scheduler: str | None, wanted: bool, needed: bool
) -> Generator[Progress | Notice, None, Setup]:
    """Fetch the patch network, if it is `wanted`, once for all the workers. A cluster's device need not be here."""
    for model in project.models().values():
        yield from if_changed(project, model)
    engine = Engine("cpu" if scheduler else device, project.cache)
    return Setup(device, project.cache, wanted and bool((yield from engine.toolkit.patch_network(needed=needed))))


def _teaching(
    project: Project, photos: list[PhotoRecord], trained: Path | str | None, meshes: Callable[[str], Mesh | None]
) -> Teaching:
    if not trained:
        return project_teaching(project, photos)
    known = {lesson.mesh for lesson in trained_lessons(Path(trained))}
    if not any(mesh.digest in known for mesh in map(meshes, project.models()) if mesh):
        raise MeshpinError(f"{trained}: was trained on none of the meshes of {project.folder}")
    return Teaching(trained=Path(trained).absolute())


def _readable_meshes(project: Project, report: Report) -> Callable[[str], Mesh | None]:
    """Meshes by model id, with None for one that cannot be read. That is reported once."""
    models = project.models()

    @cache
    def readable(model_id: str) -> bool:
        if model_id not in models:  # removed since its proposals were made
            return False
        try:
            load_mesh(project.file(models[model_id]))
        except MeshpinError as error:
            report(error)
            return False
        return True

    return lambda model_id: load_mesh(project.file(models[model_id])) if readable(model_id) else None


@contextmanager
def _passing_over(photo: Path, report: Report) -> Iterator[None]:
    try:
        yield
    except MeshpinError as error:
        report(MeshpinError(f"{photo}: {error}"))
