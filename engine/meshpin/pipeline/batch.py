"""Detection and refinement over a whole project. Each photo's proposals are saved as it finishes."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from meshpin.errors import MeshpinError, naming
from meshpin.files import content_hash
from meshpin.formats.json_file import json_bytes
from meshpin.geometry import Mesh, Proposal
from meshpin.pipeline.checks import check_box, check_start
from meshpin.pipeline.engine import Engine
from meshpin.pipeline.events import DetectOptions, DeviceName, Found, Notice, Progress, RefineOptions
from meshpin.pipeline.importing import searches_from_boxes
from meshpin.pipeline.jobs import DetectJob, RefineJob, detect_job, refine_job, whole_photo_searches
from meshpin.pipeline.sources import load_mesh
from meshpin.pipeline.teaching import Teaching, accepted_examples, trained_lessons
from meshpin.project import PhotoRecord, Project, StoredProposals
from meshpin.project.store import Report, refuse
from meshpin.version import VERSION

Job = DetectJob | RefineJob
Plan = tuple[Job, list[Proposal]]  # a photo's job, and the stored proposals that it does not replace


@dataclass(frozen=True)
class Finished:
    """The last event of a batch."""

    photos: int
    proposals: int
    up_to_date: int  # photos skipped because the same inputs and options made their proposals


def detect_project(
    project: Project,
    options: DetectOptions | None = None,
    *,
    boxes: Path | str | None = None,
    trained: Path | str | None = None,
    device: DeviceName = "auto",
    report: Report = refuse,
) -> Iterator[Progress | Notice | Finished]:
    """Replace each photo's proposals: from the whole photo, or from its boxes in a BOP detections file.

    They draw on the file `trained`, or else on the accepted poses of the project's other photos.
    """
    options = options or DetectOptions()
    engine, models, photos = Engine(device, project.cache), project.models(), project.photos(report)
    if not models:
        raise MeshpinError(f"{project.folder}: has no models to look for")
    meshes = _readable_meshes(project, report)
    teaching = _teaching(project, photos, trained, meshes)
    if boxes:
        searches = searches_from_boxes(Path(boxes), photos, models.values(), report)
    else:
        searches = {photo.id: whole_photo_searches(photo, models) for photo in photos}

    def plan(photo: PhotoRecord, stored: Sequence[Proposal]) -> Plan:
        wanted = []
        for search in searches[photo.id]:
            with _passing_over(project.file(photo), report):
                if search.box:
                    check_box(search.box, photo.camera)
                if meshes(search.model):
                    wanted.append(search)
        kept = [proposal for proposal in stored if proposal.model in models and not meshes(proposal.model)]
        return detect_job(project, photo, wanted, options, teaching), kept

    patches = options.method != "nzwho" and (yield from engine.patch_network(needed=options.method == "patches"))
    yield from _run(project, [photo for photo in photos if photo.id in searches], plan, engine, bool(patches), report)


def refine_project(
    project: Project,
    options: RefineOptions | None = None,
    *,
    trained: Path | str | None = None,
    device: DeviceName = "auto",
    report: Report = refuse,
) -> Iterator[Progress | Notice | Finished]:
    """Refine and rescore every stored proposal."""
    engine, meshes = Engine(device, project.cache), _readable_meshes(project, report)
    options, photos = options or RefineOptions(), project.photos(report)
    teaching = _teaching(project, photos, trained, meshes)

    def plan(photo: PhotoRecord, stored: Sequence[Proposal]) -> Plan:
        starts = []
        for proposal in stored:
            with _passing_over(project.file(photo), report):
                if mesh := meshes(proposal.model):
                    check_start(proposal, mesh)
                    starts.append(proposal)
        kept = [proposal for proposal in stored if proposal not in starts]
        return refine_job(project, photo, starts, options, teaching=teaching), kept

    photos = [photo for photo in photos if project.has_proposals(photo.id)]
    if not photos:
        raise MeshpinError(f"{project.folder}: has no proposals to refine; run detect, or import bop-results")
    patches = options.method == "auto" and (yield from engine.patch_network())
    yield from _run(project, photos, plan, engine, bool(patches), report)


def _teaching(
    project: Project, photos: list[PhotoRecord], trained: Path | str | None, meshes: Callable[[str], Mesh | None]
) -> Teaching:
    if not trained:
        return Teaching(accepted_examples(project, photos))
    known = {lesson.mesh for lesson in trained_lessons(Path(trained))}
    if not any(mesh.digest in known for mesh in map(meshes, project.models()) if mesh):
        raise MeshpinError(f"{trained}: was trained on none of the meshes of {project.folder}")
    return Teaching(trained=Path(trained))


def _run(
    project: Project,
    photos: list[PhotoRecord],
    plan: Callable[[PhotoRecord, Sequence[Proposal]], Plan],
    engine: Engine,
    patches: bool,
    report: Report,
) -> Iterator[Progress | Finished]:
    done = proposals = up_to_date = 0
    for index, photo in enumerate(photos):
        yield Progress(photo.name, index / len(photos))
        try:
            stored = project.proposals(photo.id)
        except MeshpinError:
            stored = StoredProposals()  # the engine's own file, about to be replaced
        try:
            job, kept = plan(photo, stored.proposals)
            if stored.inputs == _fingerprint(job, patches, stored.proposals):
                up_to_date += 1
                continue
            began, found = time.perf_counter(), kept
            for event in job.run(engine):
                if isinstance(event, Progress):
                    yield Progress(f"{photo.name}: {event.text}", (index + event.fraction) / len(photos))
                elif isinstance(event, Found):
                    found = [*event.proposals, *kept]
            seconds = round(time.perf_counter() - began, 3)
            result = StoredProposals(tuple(found), _fingerprint(job, patches, found), seconds)
        except MeshpinError as error:
            report(error)
            continue
        project.save_proposals(photo.id, result)
        done, proposals = done + 1, proposals + len(found)
    yield Finished(done, proposals, up_to_date)


def _fingerprint(job: Job, patches: bool, result: Sequence[Proposal]) -> str:
    """A hash of a job's inputs and options, and of its result, so that a change to either calls for a rerun.

    A refinement's starts are left out: they are gone once it has run, and an interrupted batch must resume.
    """
    with naming(job.photo.path, "cannot be read"):
        photo = content_hash(job.photo.path), job.photo.camera, job.photo.hold_focal
    models = [(model.id, load_mesh(model.path).digest, model.up, model.views, model.symmetries) for model in job.models]
    searches = job.searches if isinstance(job, DetectJob) else None
    learned = job.teaching.digest() if patches else None
    return hashlib.sha256(json_bytes([VERSION, photo, models, searches, job.options, learned, result])).hexdigest()[:24]


def _readable_meshes(project: Project, report: Report) -> Callable[[str], Mesh | None]:
    """Meshes by model id, with None for one that cannot be read, which is reported once."""
    models = project.models()

    @cache
    def readable(model_id: str) -> bool:
        try:
            if model_id not in models:
                raise MeshpinError(f"{project.folder}: has no model {model_id}")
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
