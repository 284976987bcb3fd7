"""FPM in the window: as a method, its training, its parts and the reasons for a score."""

import numpy as np
import pytest
from PySide6.QtTest import QTest

from app.user import LEFT
from meshpin.detect.fpm.parts import find_parts
from meshpin.detect.fpm.terms import Experience, Weights
from meshpin.formats.arrays import write_arrays
from meshpin.learn.fpm_file import Learned, fpm_arrays
from meshpin.pipeline import fpm_course
from meshpin.pipeline.events import Progress
from meshpin.pipeline.fpm_events import Explanation, HeldOut, ModelTrained, PartScore
from meshpin.pipeline.teaching import learned_file
from meshpin_app.jobs.worker import Ended


def learn(project, mesh):
    """As training would leave it: the first part counts most."""
    parts = find_parts(mesh)
    terms = Weights.untrained(len(parts)).terms
    terms[1] *= 2
    weights = Weights(terms, -1, Experience(np.zeros((193, 1 + len(parts))), np.ones(3), np.ones((1, 3)), np.ones(1)))
    write_arrays(learned_file(project), fpm_arrays([Learned(mesh.digest, parts, weights, (weights,), ("a",), ("b",))]))


def test_detect_uses_the_method_that_was_chosen(user, puppet):
    user.window.toolbar.fpm.methods["fpm"].trigger()
    user.press("F")
    assert puppet.request()[1].options.method == "fpm"


def test_with_too_few_poses_it_says_so_and_does_not_train(user):
    user.menu("Engine", "Train FPM…")
    window = user.window.toolbar.fpm.training_window
    assert "Too few poses" in window.rows["chair"].about.text() and "has them in 0" in window.rows["chair"].about.text()
    assert not window.go.isEnabled() and "works untrained" in window.status.text()


def test_training_shows_its_progress_its_gain_and_then_the_parts_by_weight(user, puppet, project, scene, monkeypatch):
    monkeypatch.setattr(fpm_course, "FEWEST_PHOTOS", 1)
    monkeypatch.setattr(fpm_course, "FEWEST_COMPLETE", 0)
    fpm, view = user.window.toolbar.fpm, user.space.models.view
    user.press("Return")
    user.menu("Engine", "Show FPM's parts")
    user.wait(lambda: view.spheres, 20_000)
    assert len({sphere.radius for sphere in view.spheres}) == 1 and "until it is trained" in fpm.legend.text()

    user.menu("Engine", "Train FPM…")
    window = fpm.training_window
    QTest.mouseClick(window.go, LEFT)
    number, job = puppet.request()
    assert job.planned[0].exercises[0].accepted[0].camera_from_model == scene.truth
    puppet.reply(number, Progress("Finding wrong poses", 0.4))
    assert window.bar.fraction == 0.4 and window.status.text() == "Finding wrong poses" and not window.go.isEnabled()
    QTest.mouseClick(window.stop, LEFT)
    assert "was stopped" in window.status.text()

    QTest.mouseClick(window.go, LEFT)
    learn(project, scene.mesh)
    puppet.reply(
        puppet.request()[0], ModelTrained("chair", 9, 9, 5, 5, HeldOut(0.2, 0.1, 1), HeldOut(0.6, 0.5, 4)), Ended()
    )
    assert "1 before and 4 after" in window.rows["chair"].about.text() and window.rows["chair"].figure.isVisible()
    user.wait(lambda: "count for more" in fpm.legend.text(), 20_000)
    assert view.spheres[0].radius == pytest.approx(2 * view.spheres[1].radius)
    assert user.space.document.teaching().learned == learned_file(project)


def test_a_score_is_explained_part_by_part_and_follows_the_selection(user, puppet, scene):
    user.press("Shift+W")
    window, (number, job) = user.window.toolbar.fpm.score_window, puppet.request()
    assert job.proposal.camera_from_model == scene.truth
    at = tuple(scene.box.centre)
    parts = PartScore(False, at, at, 20, 0, 0.1), PartScore(True, at, at, 20, 3, 0.1)
    shares = {"root": 1, "parts": 0.3, "objectness": 0.2, "quality": -0.1, "look": 0, "habits": 0, "bias": -2}
    puppet.reply(number, Explanation(shares, parts, 6, tuple(scene.box), False), Ended())
    assert window.score.text() == "FPM's score -0.60" and "1 of the model's 2 parts" in window.verdict.text()
    assert list(window.terms.shares) == ["root", "parts", "objectness", "quality", "bias"]
    middle = window.picture.rect().center().toPointF()
    assert window.picture.about(middle).startswith("Part 2: match +3.0")
    colour = window.picture.grab().toImage().pixelColor(int(middle.x()) + 15, int(middle.y()))
    assert colour.blue() > colour.red()
    user.press("2")
    user.wait(puppet.pipe.poll, 5000)
    assert puppet.request()[1].proposal.camera_from_model == scene.pose(azimuth=60)
