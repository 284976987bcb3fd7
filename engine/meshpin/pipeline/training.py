"""Learning from a project's accepted poses, into a file that other projects can use."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from meshpin.detect.interface import finish
from meshpin.errors import MeshpinError
from meshpin.learn.fpm_file import read_fpm
from meshpin.learn.lessons import Lesson
from meshpin.learn.trained_file import write_lessons
from meshpin.pipeline.engine import Engine
from meshpin.pipeline.events import DeviceName, Notice, Progress
from meshpin.pipeline.fpm_course import courses
from meshpin.pipeline.fpm_events import ModelTrained
from meshpin.pipeline.fpm_training import train_fpm
from meshpin.pipeline.teaching import Teaching, accepted_examples, learned_file
from meshpin.project import Project
from meshpin.project.store import Report, refuse

LESSONS_SHARE = 0.05  # of the work, when FPM is trained too


@dataclass(frozen=True)
class Trained:
    poses: int
    models: int
    fpm: tuple[ModelTrained, ...] = ()


def train_project(
    project: Project, output: Path | str, *, fpm: bool = True, device: DeviceName = "auto", report: Report = refuse
) -> Iterator[Progress | Notice | Trained]:
    """Write the patches' lessons to `output`, and with `fpm` its weights too. Those are also kept in the project."""
    photos, lessons, share = project.photos(report), list[Lesson](), LESSONS_SHARE if fpm else 1
    examples, engine = accepted_examples(project, photos), Engine(device, project.cache)
    if not examples:
        raise MeshpinError(f"{project.folder}: has no accepted poses outside the test split to learn from")
    patches = yield from engine.toolkit.patch_network(needed=True)
    assert patches
    for index, example in enumerate(examples):
        yield Progress(example.photo.name, share * index / len(examples))
        lessons += finish(Teaching((example,))(patches, report))
    if not lessons:
        raise MeshpinError(f"{project.folder}: none of its accepted poses could be learned from")
    outcomes: list[ModelTrained] = []
    for event in train_fpm(project, courses(project, photos), (yield from engine.toolkit.fpm()), report) if fpm else ():
        if isinstance(event, Progress):
            yield Progress(event.text, share + (1 - share) * event.fraction)
        elif isinstance(event, ModelTrained):
            outcomes.append(event)
        else:
            yield Notice(str(event))
    write_lessons(Path(output), lessons, list(read_fpm(learned_file(project)).values()) if outcomes else ())
    yield Trained(len(lessons), len({lesson.mesh for lesson in lessons}), tuple(outcomes))
