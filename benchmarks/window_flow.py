"""How quickly the real window answers: going to the next photo, a list of 20,000, and while the engine works.

It needs a display: `xvfb-run -s "-screen 0 1600x1000x24" python benchmarks/window_flow.py`. Each time is given on the
clock, and as the processor time of the window's own thread, which other programs on the machine disturb less.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace as changed
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from PIL import Image
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from harness import ROOT, Figures, Run

from meshpin.files import content_hash
from meshpin.formats.json_file import json_bytes
from meshpin.geometry import Camera, Pose, Proposal
from meshpin.geometry.views import view_rotation
from meshpin.pipeline.importing import copy_demo
from meshpin.pipeline.sources import load_mesh
from meshpin.project import Instance, PhotoRecord, Project, Provenance, StoredProposals
from meshpin_app.main import application
from meshpin_app.model.organising import Assignment, assign
from meshpin_app.model.preferences import Preferences
from meshpin_app.shell.window import MainWindow

CAMERA = Camera.centred(4000, 3000, 3600)
FRAME_MS = 1000 / 60


def large_project(folder: Path, photos: int) -> None:
    """The demo's models, and links to its photos at 12 MP. Half are complete, and half have 20 proposals each."""
    copy_demo(folder)
    project, files = Project(folder), []
    for photo in project.photos():
        files.append(folder / f"{photo.id}.jpg")
        Image.open(project.file(photo)).resize(CAMERA.size, Image.Resampling.BICUBIC).save(files[-1], quality=90)
        project.remove_photo(photo.id)
    hashes, proposals = [content_hash(file) for file in files], []
    for index, model in enumerate(project.models().values()):
        mesh = load_mesh(project.file(model))
        place = np.array([0.9 * index - 1.35, 0, 4]) * mesh.diameter
        for rank in range(5):
            pose = Pose.placing(mesh.centre, place, view_rotation(model.up, 30 + 70 * rank, 20))
            proposals.append(Proposal(model.id, pose, CAMERA, method="auto", confidence=0.01 if rank else 0.9))
    accepted = tuple(
        Instance(each.model, each.model, each.camera_from_model, CAMERA, Provenance.now("hand"), "accepted")
        for each in proposals[::5]
    )
    rated = [
        json_bytes(StoredProposals((changed(proposals[0], confidence=confidence), *proposals[1:])))
        for confidence in np.random.default_rng(0).uniform(0.5, 1, 97).tolist()
    ]
    for name in ("links", "proposals"):
        (folder / name).mkdir(exist_ok=True)
    for number in range(photos):
        photo = PhotoRecord(f"p{number}", f"links/{number}.jpg", hashes[number % len(files)], CAMERA)
        photo = replace(photo, complete=True, instances=accepted) if number >= photos / 2 else photo
        project.file(photo).hardlink_to(files[number % len(files)])
        (folder / "annotations" / f"{photo.id}.json").write_bytes(json_bytes(photo))
        (folder / "proposals" / f"{photo.id}.json").write_bytes(rated[number % len(rated)])


def clocks() -> np.ndarray:
    return 1000 * np.array([time.perf_counter(), time.thread_time()])


def wait(condition: Callable[[], object] = lambda: True, ms: int = 0) -> np.ndarray:
    """Run the window for at least `ms`, and until the condition holds. Returns the gaps between its turns."""
    loop, ticks, timer = QEventLoop(), [clocks()], QTimer(interval=2)

    def tick() -> None:
        ticks.append(clocks())
        if ticks[-1][0] - ticks[0][0] >= ms and condition():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return np.diff(ticks, axis=0)


def told(times: np.ndarray) -> str:
    return f"{times[0]:.0f} ms ({times[1]:.0f} on its thread)"


class Sitting:
    def __init__(self, folder: Path, on_shown: Callable[[], object] = tuple) -> None:
        self.window = window = MainWindow("cpu")
        window.resize(1440, 900)
        window.show()
        window.activateWindow()
        QTest.qWaitForWindowExposed(window)
        on_shown()
        began = clocks()
        window.projects.open(folder)
        wait(lambda: window.projects.workspace and window.projects.workspace.selection.ready)
        self.opening, self.space = clocks() - began, window.projects.workspace

    def press(self, key: str) -> None:
        QTest.keySequence(self.window, QKeySequence(key))

    def until_drawn(self, act: Callable[[], object]) -> np.ndarray:
        """From an action to the first frame on the screen after it."""
        loop, canvas, began = QEventLoop(), self.space.viewport.canvas, clocks()
        act()
        assert self.space.selection.ready, "the photo had not been prefetched"
        canvas.update()
        canvas.native.frameSwapped.connect(loop.quit)
        loop.exec()
        return clocks() - began

    def rest(self) -> None:
        """As long as a person looks at a photo, and until the next has been read."""
        selection = self.space.selection
        upcoming = selection.listed.beside(selection.photo.id, 1)
        wait(lambda: selection.ready and selection.assets.pyramid(upcoming), 700)


def next_photo(sitting: Sitting, key: str) -> Figures:
    frames, switches = [], []
    for _ in range(15):
        sitting.rest()
        frames.append(sitting.until_drawn(sitting.window.update))
        switches.append(sitting.until_drawn(lambda: sitting.press(key)))
    frame, switch = np.median(frames, 0), np.median(switches, 0)
    return {
        "median": told(switch),
        "worst": told(np.max(switches, 0)),
        "a plain frame here": told(frame),
        "in such frames (target 3)": round(switch[0] / frame[0], 1),
        "in frames of 60 Hz": " and ".join(f"{each / FRAME_MS:.1f}" for each in switch),
    }


def long_list(sitting: Sitting) -> Figures:
    space, rng = sitting.space, np.random.default_rng(0)
    controls, scroll = space.photos.filter, space.photos.rows.verticalScrollBar()

    def choose(value: str) -> None:
        controls.state.show_value(value)
        controls.state.activated.emit(controls.state.currentIndex())

    def timed(act: Callable[[], object]) -> np.ndarray:
        wait(ms=300)
        began = clocks()
        act()
        space.photos.repaint()
        return clocks() - began

    acts = {
        "filter": lambda turn: choose(("To do", "All photos")[turn % 2]),
        "sort": lambda _: controls.doubt_first.click(),
        "scroll": lambda _: scroll.setValue(int(rng.integers(scroll.maximum()))),
        "accept": lambda _: sitting.press("Return"),
    }
    figures: Figures = {"opening": f"{sitting.opening[0] / 1000:.1f} s"}
    for name, act in acts.items():
        figures[name] = told(np.max([timed(lambda turn=turn, act=act: act(turn)) for turn in range(4)], 0))
    sitting.press("Ctrl+Return")
    wait(ms=300)
    figures["longest stall as accepted poses are gathered for the engine"] = told(wait(ms=2000).max(0))
    photos = list(space.document.photos.values())
    figures["a split for all"] = told(timed(lambda: assign(space.editor, photos, Assignment("train"))))
    figures["longest stall while that is saved"] = told(wait(ms=3000).max(0))
    return figures


def stalls(sitting: Sitting, start: Callable[[], object], busy: Callable[[], object]) -> Figures:
    frame, began = np.median([sitting.until_drawn(sitting.window.update) for _ in range(9)], 0), clocks()
    start()
    gaps = np.vstack([clocks() - began, wait(lambda: not busy(), 500), wait(ms=500)])
    return {
        "seconds": round(gaps[:, 0].sum() / 1000, 1),
        "longest stall": told(gaps.max(0)),
        "a plain frame here": told(frame),
        "in such frames": round(gaps[:, 0].max() / frame[0], 1),
    }


def with_the_engine(run: Run, folder: Path) -> None:
    copy_demo(folder)
    project = Project(folder)
    for photo in project.photos():
        project.save_proposals(photo.id, StoredProposals())
        project.save_photo(replace(photo, candidate_models=tuple(project.models())[: 1 if run.options.quick else None]))
    sitting = Sitting(folder)
    space = sitting.space
    wait(lambda: space.engine.device)

    def search_ahead() -> None:
        sitting.press("D")
        space.lookahead.switch(True, False)

    for name, start, busy in (
        ("detecting", lambda: sitting.press("F"), lambda: space.engine.listener),
        ("refining", lambda: sitting.press("R"), lambda: space.engine.listener),
        ("searching ahead", search_ahead, lambda: space.lookahead.running_here),
    ):
        run.measure(f"engine: {name}", lambda start=start, busy=busy: stalls(sitting, start, busy))
    assert not space.lookahead.enabled or space.selection.proposals, "the search ahead left no proposals"
    sitting.window.close()


def with_many_photos(run: Run, folder: Path) -> None:
    large_project(folder, run.options.photos)
    sitting = Sitting(folder)
    sitting.space.document.rest.wait()
    sitting.space.engine.start_chore = lambda _job: None  # jobs are still put together, but do not compete for cores
    wait(lambda: sitting.space.engine.device)
    run.measure("photos: the next, at 12 MP", lambda: next_photo(sitting, "D"))
    run.measure("photos: accept all, and the next", lambda: next_photo(sitting, "Ctrl+Return"))
    run.measure(f"photos: a list of {run.options.photos}", lambda: long_list(sitting))
    sitting.space.document.saver.flush = lambda: True  # the project is about to be deleted
    sitting.window.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=20_000)
    parser.set_defaults(code=[content_hash(path) for path in sorted(ROOT.glob("app/**/*.py"))])  # results depend on it
    run = Run("window-flow", parser)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        _app = application()
        Preferences().search_ahead = False
        if not run.options.only.startswith("engine"):
            with_many_photos(run, Path(scratch) / "large")
        if not run.options.only.startswith("photos"):
            with_the_engine(run, Path(scratch) / "demo")


if __name__ == "__main__":
    main()
