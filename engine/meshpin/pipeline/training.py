"""Learning from a project's accepted poses, into a file that other projects can use."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from meshpin.detect.interface import finish
from meshpin.errors import MeshpinError
from meshpin.learn.lessons import Lesson
from meshpin.learn.trained_file import write_lessons
from meshpin.pipeline.engine import Engine
from meshpin.pipeline.events import DeviceName, Notice, Progress
from meshpin.pipeline.teaching import Teaching, accepted_examples
from meshpin.project import Project
from meshpin.project.store import Report, refuse


@dataclass(frozen=True)
class Trained:
    poses: int
    models: int


def train_project(
    project: Project, output: Path | str, *, device: DeviceName = "auto", report: Report = refuse
) -> Iterator[Progress | Notice | Trained]:
    examples, lessons = accepted_examples(project, project.photos(report)), list[Lesson]()
    if not examples:
        raise MeshpinError(f"{project.folder}: has no accepted poses outside the test split to learn from")
    patches = yield from Engine(device, project.cache).patch_network(needed=True)
    assert patches
    for index, example in enumerate(examples):
        yield Progress(example.photo.name, index / len(examples))
        lessons += finish(Teaching((example,))(patches, report))
    if not lessons:
        raise MeshpinError(f"{project.folder}: none of its accepted poses could be learned from")
    write_lessons(Path(output), lessons)
    yield Trained(len(lessons), len({lesson.mesh for lesson in lessons}))
