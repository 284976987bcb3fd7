"""The window with the real engine process."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache
from PySide6.QtTest import QTest

from app.user import LEFT
from meshpin.features.weights import FILE, FOLDER_VARIABLE, REPOSITORY, REVISION
from meshpin.geometry import Camera, Pose
from meshpin.project import Project

WEIGHTS = try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)


def test_from_dropped_files_to_exported_poses(newcomer, scene, tmp_path):
    user = newcomer

    # 1. Make a project.
    user.answers = [tmp_path / "椅子 é"]
    user.drop(scene.folder)
    user.wait_for_files()
    space, selection = user.space, user.selection
    assert (len(space.document.photos), list(space.document.models)) == (3, ["chair"])
    user.pick(space.models.views, "Upright")
    user.pick(space.models.unit, "mm")
    assert (selection.model.views, selection.model.unit) == ("upright", "mm")
    assert space.camera.source.text() == "Focal length guessed"

    # 2. Draw a box, and choose among the proposals.
    user.press("B")
    user.drag(*user.spot(scene.box.corners[::2]))
    user.wait_for_engine()
    assert user.window.status.device.text() == "CPU"
    user.wait(lambda: space.proposals.cards[1].picture)
    QTest.mouseClick(space.proposals.cards[1], LEFT)
    assert selection.instance.camera_from_model == selection.proposals[1].camera_from_model
    user.press("1")
    [draft] = selection.photo.instances
    assert scene.error(draft.camera_from_model, draft.camera) < 8

    # 3. Spoil the pose, and watch it being refined. Esc keeps the best so far, as one undo step.
    user.drag_model((16, -12))
    spoilt, steps = selection.instance, space.document.history.count()
    user.press("R")
    user.wait(lambda: selection.instance != spoilt)
    assert space.refinement.running and space.refinement.samples[-1].chains
    user.press("Esc")
    assert not space.refinement.running
    assert selection.instance.camera_from_model == space.refinement.samples[-1].best.camera_from_model
    assert space.document.history.count() == steps + 1
    user.press("Ctrl+Z")
    assert selection.instance == spoilt
    user.press("R")
    user.wait_for_engine()
    refined = selection.instance
    assert scene.error(refined.camera_from_model, refined.camera) < scene.error(spoilt.camera_from_model, spoilt.camera)

    # 4. Correct, accept, undo, redo and go on. In the next photo, Detect and Enter are enough.
    user.drag_model((5, 0))
    user.press("Return", "Ctrl+Z")
    assert selection.instance.state == "draft"
    user.press("Ctrl+Shift+Z")
    accepted = selection.instance
    assert accepted.state == "accepted" and accepted.provenance.corrected
    assert selection.photo.camera == accepted.camera
    user.press("Return")
    assert selection.photo.name == "room 2.png"
    user.wait_for_photo()
    user.press("F")
    user.wait_for_engine()
    user.press("Return")
    [notice] = user.window.notices.messages
    assert "templates alone" in notice

    # 5. Export.
    user.export("bop", tmp_path / "set", incomplete=True)
    message = user.read_message()
    assert "2 poses in 3 photos" in message and "not calibrated" in message
    [table] = (tmp_path / "set").glob("test/*/scene_gt.json")
    poses, cameras = (list(json.loads(path.read_text()).values()) for path in (table, table.with_stem("scene_camera")))
    exported = [Pose(pose["cam_R_m2c"], pose["cam_t_m2c"]) for [pose] in poses[:2]]
    assert np.allclose(exported[0].matrix, accepted.camera_from_model.matrix)
    assert scene.error(exported[1], Camera.from_matrix(cameras[1]["cam_K"], 480, 360)) < 8
    user.export("bop-results", tmp_path / "results.csv")
    assert "in 2 photos" in user.read_message()
    assert len((tmp_path / "results.csv").read_text().splitlines()) > 4

    # Close straight after an edit.
    user.press("C")
    assert user.window.close()
    assert [photo.complete for photo in Project(tmp_path / "椅子 é").photos()] == [True, True, False]
    assert user.notices == ""


@pytest.mark.skipif(not isinstance(WEIGHTS, str), reason="the patch network has not been fetched")
def test_a_click_finds_the_chair_and_its_pose_is_learned_unasked(newcomer, project, scene, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(Path(WEIGHTS).parent))
    user = newcomer
    user.drop(project.folder)
    user.wait_for_files()
    engine = user.space.engine
    user.pick(user.space.models.views, "Upright")
    user.wait(lambda: engine.chore_text)
    user.press("D")
    user.wait_for_photo()
    user.press("B")
    user.click(scene.box.centre)
    user.wait_for_engine()
    [found] = user.selection.instances
    assert scene.error(found.camera_from_model, found.camera) < 8
    assert "likely to be right" in user.space.instances.trust.text()
    user.press("Return")
    user.wait(lambda: user.space.preparation.done and user.space.preparation.done.teaching.examples)
    assert list(project.cache.glob("lessons/*")) and user.notices == ""


def test_a_killed_engine_is_restarted_and_its_best_pose_kept(newcomer, project):
    user = newcomer
    user.drop(project.folder)
    user.wait_for_files()
    user.press("2")
    start, engine = user.selection.instance, user.space.engine
    user.press("R")
    user.wait(lambda: user.selection.instance != start)
    best, killed = user.selection.instance, engine.process
    killed.kill()
    user.wait(lambda: "engine stopped" in user.notices)
    assert not user.space.refinement.running
    assert user.selection.instance.id == best.id and user.selection.instance != start

    user.press("F", "R")  # the second request pre-empts the first, which would have taken far longer
    user.wait_for_engine()
    last = user.space.refinement.samples[-1]
    assert engine.process is not killed and last.step == last.steps
    assert len(user.selection.proposals) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
def test_the_engine_does_not_outlive_a_killed_window(tmp_path):
    script = f"""
import os, pathlib
from PySide6.QtCore import QCoreApplication
from meshpin_app.jobs.engine_process import EngineProcess
app = QCoreApplication()
print(EngineProcess("cpu", pathlib.Path({str(tmp_path)!r}), app).process.pid, flush=True)
os.kill(os.getpid(), {signal.SIGKILL.value})
"""
    # The engine inherits the output pipe, so this returns only when the engine has ended too.
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert result.returncode == -signal.SIGKILL and int(result.stdout) > 0
