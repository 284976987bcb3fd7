"""A batch from start to end: what is up to date, where the rest runs, and saving each photo as it finishes."""

import hashlib
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from meshpin.compute import choose_device
from meshpin.errors import MeshpinError, naming
from meshpin.files import content_hash
from meshpin.formats.json_file import json_bytes
from meshpin.geometry import Proposal
from meshpin.pipeline.batch.cluster import connect, on_cluster
from meshpin.pipeline.batch.processes import on_processes, usual_workers
from meshpin.pipeline.batch.tasks import Job, Outcome, Setup, Step, Task, in_turn
from meshpin.pipeline.events import Notice, Progress
from meshpin.pipeline.jobs import DetectJob
from meshpin.pipeline.sources import load_mesh
from meshpin.project import ModelRecord, PhotoRecord, Project, StoredProposals
from meshpin.project.changes import check_unchanged
from meshpin.project.review import is_carried
from meshpin.project.store import Report
from meshpin.version import VERSION


@dataclass(frozen=True)
class Plan:
    job: Job
    merged: Callable[[Sequence[Proposal], Sequence[Proposal]], list[Proposal]]  # from those found and those stored


@dataclass(frozen=True)
class Finished:
    """The last event of a batch."""

    photos: int
    proposals: int
    up_to_date: int  # photos skipped because the same inputs and options made their proposals


@dataclass
class _Begun:
    name: str
    plan: Plan
    inputs: bytes
    changed: tuple[Notice, ...]  # if its file is not the one that was added
    fraction: float = 0.0


@dataclass
class Batch:
    project: Project
    plan: Callable[[PhotoRecord, Sequence[Proposal], Report], Plan]  # given the photo's stored proposals
    setup: Setup
    report: Report
    _begun: dict[str, _Begun] = field(default_factory=dict)  # by photo id
    _ended: int = 0

    def run(
        self, photos: Sequence[PhotoRecord], workers: int | None, scheduler: str | None
    ) -> Iterator[Progress | Notice | Finished]:
        due = []
        for photo in photos:
            yield Progress(f"Checking {photo.name}", 0)
            if not self._is_up_to_date(photo):
                due.append(photo)
        saved = proposals = 0
        clock, noticed = _Clock(len(due)), set[Notice]()
        with closing(self._replies(due, workers, scheduler)) as replies:
            for reply in replies:
                if isinstance(reply, Notice):
                    yield reply
                    continue
                begun = self._begun[reply.photo_id]
                text = begun.name
                if isinstance(reply, Step):
                    begun.fraction, text = reply.progress.fraction, f"{text}: {reply.progress.text}"
                elif (count := self._save(reply)) is not None:
                    saved, proposals = saved + 1, proposals + count
                    yield from (notice for notice in begun.changed + reply.notices if notice not in noticed)
                    noticed.update(reply.notices)
                done = self._ended + sum(each.fraction for each in self._begun.values())
                yield Progress(f"{self._ended} of {len(due)} done; {text}", done / len(due), clock.left(done, saved))
        yield Finished(saved, proposals, len(photos) - len(due))

    def _replies(
        self, due: Sequence[PhotoRecord], workers: int | None, scheduler: str | None
    ) -> Generator[Step | Outcome | Notice, None, None]:
        tasks = self._tasks(due)
        if scheduler and due:
            with connect(scheduler) as client:
                yield from on_cluster(tasks, client)
            return
        if workers is None and due and choose_device(self.setup.device).name == "cpu":
            workers = usual_workers(len(due), max(photo.camera.width * photo.camera.height for photo in due))
        count = min(workers or 1, len(due))
        yield from on_processes(tasks, count) if count > 1 else in_turn(tasks, self.setup)

    def _is_up_to_date(self, photo: PhotoRecord) -> bool:
        """What is wrong with a photo that is not, is reported when its turn comes."""
        stored, errors = self._stored(photo.id), list[MeshpinError]()
        if not stored.inputs:
            return False
        try:
            job = self.plan(photo, stored.proposals, errors.append).job
            if stored.inputs != _fingerprint(job, self._inputs(job)[0], stored.proposals):
                return False
        except MeshpinError:
            return False
        for error in errors:
            self.report(error)
        return True

    def _tasks(self, due: Sequence[PhotoRecord]) -> Iterator[Task]:
        for photo in due:
            try:
                plan = self.plan(photo, self._stored(photo.id).proposals, self.report)
                inputs, content = self._inputs(plan.job)
                changed = () if content == photo.sha256 else tuple(if_changed(self.project, photo))
                self._begun[photo.id] = _Begun(photo.name, plan, inputs, changed)
            except MeshpinError as error:
                self._ended += 1
                self.report(error)
            else:
                yield Task(photo.id, plan.job, self.setup)

    def _save(self, outcome: Outcome) -> int | None:
        """The number of proposals that the photo now has, or None if it failed."""
        begun = self._begun.pop(outcome.photo_id)
        self._ended += 1
        if outcome.error:
            self.report(MeshpinError(outcome.error))
            return None
        proposals = tuple(begun.plan.merged(outcome.proposals, self._stored(outcome.photo_id).proposals))
        fingerprint = _fingerprint(begun.plan.job, begun.inputs, proposals)
        self.project.save_proposals(outcome.photo_id, StoredProposals(proposals, fingerprint, outcome.seconds))
        return len(proposals)

    def _stored(self, photo_id: str) -> StoredProposals:
        try:
            return self.project.proposals(photo_id)
        except MeshpinError:
            return StoredProposals()  # the engine's own file, about to be replaced

    def _inputs(self, job: Job) -> tuple[bytes, str]:
        """All that the result depends on, and the hash of the photo's file.

        A refinement's starts are left out: they are gone once it has run, and an interrupted batch must resume.
        """
        with naming(job.photo.path, "cannot be read"):
            content = content_hash(job.photo.path)
        models = [(m.id, load_mesh(m.path).digest, m.up, m.views, m.symmetries, m.category) for m in job.models]
        searches, method = job.searches if isinstance(job, DetectJob) else None, job.options.method
        learned = (self.setup.patches, job.teaching.digest(method)) if self.setup.patches or method == "fpm" else None
        camera = job.photo.camera, job.photo.hold_focal
        return json_bytes([VERSION, content, camera, models, searches, job.options, learned]), content


def if_changed(project: Project, record: PhotoRecord | ModelRecord) -> Iterator[Notice]:
    """It is no failure: the proposals are made from the file as it now is."""
    try:
        check_unchanged(project, record)
    except MeshpinError as error:
        yield Notice(str(error))


def _fingerprint(job: Job, inputs: bytes, result: Sequence[Proposal]) -> str:
    """A hash of a job's inputs and of its result, so that a change to either calls for a rerun."""
    own = [proposal for proposal in result if not (isinstance(job, DetectJob) and is_carried(proposal))]
    return hashlib.sha256(inputs + json_bytes(own)).hexdigest()[:24]


class _Clock:
    """The time left, at the pace since the first photo was saved: that one also had to prepare the models."""

    def __init__(self, photos: int) -> None:
        self._photos = photos
        self._first: tuple[float, float] | None = None

    def left(self, done: float, saved: int) -> float | None:
        if saved:
            self._first = self._first or (time.monotonic(), done)
        if not self._first or done < self._first[1] + 1:
            return None
        return (time.monotonic() - self._first[0]) / (done - self._first[1]) * (self._photos - done)
