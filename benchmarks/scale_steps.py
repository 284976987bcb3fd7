"""One timed sitting with a project, for `scale.py`: python scale_steps.py python|opening|window PROJECT SCRATCH."""

import json
import os
import shutil
import sys
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

TIMES: dict[str, list[float]] = {}  # seconds on the clock, and of this process's processor time


def timed(name: str, work: Callable[[], object], rounds: int = 1, between: Callable[[], object] = tuple) -> None:
    turns = []
    for _ in range(rounds):
        between()
        wall, processor = time.perf_counter(), time.process_time()
        work()
        turns.append((time.perf_counter() - wall, time.process_time() - processor))
    TIMES[name] = [median(each) for each in zip(*turns, strict=True)]


def started(name: str) -> None:
    TIMES[name] = [time.time() - float(os.environ["BEGAN"]), time.process_time()]


def from_python(folder: Path, scratch: Path) -> None:
    from msgspec.structs import replace

    import meshpin

    meshpin.Project  # noqa: B018 (it is imported on first use)
    started("start-up")
    timed("opening", lambda: meshpin.Project(folder).models(), 9)
    project = meshpin.Project(folder)
    timed("listing", project.photos)
    photo = project.photo("p60")

    def show() -> None:
        meshpin.read_photo(project.file(project.photo(photo.id)))
        project.proposals(photo.id)

    timed("switching photo", show, 3)
    timed("saving an edit", lambda: project.save_photo(replace(photo, split="val"), photo), 9)
    project.save_photo(photo)
    timed("exporting", lambda: deque(meshpin.export_data("bop", project, scratch / "set"), 0))
    timed("importing", lambda: deque(meshpin.import_data("bop", scratch / "set", scratch / "again"), 0))
    timed("evaluating", lambda: deque(meshpin.evaluate_project(project), 0))
    try:
        timed("training", lambda: deque(meshpin.train_project(project, scratch / "t.npz", fpm=False, device="cpu"), 0))
    except meshpin.MeshpinError as error:
        print(f"training is left out: {error}", file=sys.stderr)


def in_the_window(folder: Path, scratch: Path, *, opening_only: bool) -> None:
    from meshpin_app.main import application

    _app = application()

    from meshpin.pipeline.exchange import export_data, import_data
    from meshpin.pipeline.fpm_course import courses
    from meshpin_app.model.preferences import Preferences
    from meshpin_app.panels.evaluation import EvaluationWindow
    from window_flow import Sitting, wait

    Preferences().search_ahead = False
    sitting = Sitting(folder, partial(started, "start-up"))
    space, projects = sitting.space, sitting.window.projects
    document, selection = space.document, space.selection
    TIMES["opening"] = [time.time() - float(os.environ["BEGAN"]), time.process_time()]
    TIMES["opening"] = [whole - start for whole, start in zip(TIMES["opening"], TIMES["start-up"], strict=True)]
    space.engine.start_chore = lambda _job: None  # jobs are still put together, but do not compete for cores

    def task(*arguments: object) -> None:
        projects.task.start("", *arguments)
        wait(lambda: projects.task.progress is None)

    def read_the_rest() -> None:
        TIMES["longest stall in listing"] = list(wait(lambda: not document.rest.is_due).max(0) / 1000)

    def add_a_photo() -> None:
        projects.drop([scratch / "one more.jpg"])
        wait(lambda: projects.task.progress is None)

    def evaluate() -> None:
        sitting.press("Ctrl+Shift+E")
        report = sitting.window.toolbar.team.windows[EvaluationWindow]
        wait(report.body.isVisible)
        report.hide()

    if not opening_only:
        timed("listing", read_the_rest)
        wait(lambda: space.engine.device)  # its warming up would compete for the cores
        timed("switching photo", lambda: sitting.until_drawn(lambda: sitting.press("D")), 5, sitting.rest)
        timed(
            "saving an edit",
            lambda: (space.editor.set_complete(not selection.photo.complete), document.saver.flush()),
            6,
        )
        timed("training, to set off", lambda: courses(document.project, document.all_photos()))
        timed("evaluating", evaluate)
        projects.task.done.disconnect()  # no report to click away
        timed("exporting", partial(task, lambda report: export_data("bop", document.project, scratch / "set")))
        shutil.copy(folder / "photos" / "0.jpg", scratch / "one more.jpg")
        timed("adding a photo", add_a_photo)
        document.project.remove_photo(next(each.id for each in document.all_photos() if each.name == "one more.jpg"))
        projects.close()
        again = scratch / "again"
        timed("importing", partial(task, lambda report: import_data("bop", scratch / "set", again), again))
    sitting.window.close()


if __name__ == "__main__":
    kind, *paths = sys.argv[1:]
    if kind == "python":
        from_python(*map(Path, paths))
    else:
        in_the_window(*map(Path, paths), opening_only=kind == "opening")
    print(json.dumps(TIMES))
