"""What is suggested, and how sure it is said to be."""

import numpy as np
import pytest

from app.scene import CAMERA
from meshpin.pipeline.events import Found, Sampled
from meshpin_app.jobs.worker import Ended


def detect(user, puppet, *proposals, finished=True):
    user.press("F")
    number, _ = puppet.request()
    puppet.reply(number, Found(proposals), *[Ended()] * finished)
    return number


def poses(instances):
    return [instance.camera_from_model for instance in instances]


def test_confidence_and_uncertainty_are_told_until_the_pose_is_moved(user, puppet, scene):
    assert user.instance_rows == [("chair", "Proposed")] and [card.chance for card in user.cards] == [""] * 3
    detect(user, puppet, scene.rated(0.9999), scene.rated(0.00001, azimuth=90))
    assert [card.chance for card in user.cards] == ["99%", "<1%"]
    assert user.instance_rows == [("chair", "Proposed 99%")]
    trust = user.space.instances.trust
    assert trust.text() == "99% likely to be right\nWithin about 1° and 2% in distance\nFocal length ±8%"
    user.type(user.space.camera.pixels, "500")
    assert trust.text().endswith("in distance")
    user.drag_model((10, 0))
    assert user.instance_rows == [("chair", "Draft")] and not trust.isVisible()


def test_touching_objects_are_each_reviewed_surest_first(user, puppet, scene):
    detect(user, puppet, scene.rated(0.6, x=-150), scene.rated(0.95), scene.rated(0.8, x=150), scene.rated(0.4, x=800))
    expected = [scene.pose(x=x) for x in (0, 150, -150)]
    assert poses(user.selection.instances) == expected
    user.press("Return", "Del", "Return")
    assert poses(user.selection.photo.instances) == expected and not user.selection.awaiting


def test_trying_a_long_shot_does_not_cost_a_sure_find(user, puppet, scene):
    detect(user, puppet, scene.rated(0.9), scene.rated(0.2, x=800))
    user.press("2")
    assert user.instance_rows == [("chair", "Draft 20%"), ("chair", "Proposed 90%")]


def test_an_absent_model_is_not_suggested_but_can_be_reached(user, puppet, scene, crate):
    detect(user, puppet, scene.rated(0.3), scene.rated(0.2, x=-700), scene.rated(0.014, "crate", x=800))
    assert user.instance_rows == [("chair", "Proposed 30%")]
    user.press("Return")
    assert "Nothing sure was found for the crate" in user.hint
    user.press("W")
    assert "Nothing sure was found for the crate" in user.hint and [card.chance for card in user.cards] == ["1%"]
    user.press("1")
    assert user.instance_rows == [("chair", "Accepted"), ("crate", "Draft 1%")]


def test_a_rough_suggestion_goes_when_it_proves_unlikely(user, puppet, scene):
    number = detect(user, puppet, scene.proposal(9), scene.proposal(8.9, x=800), finished=False)
    assert poses(user.selection.instances) == [scene.truth]
    puppet.reply(number, Found((scene.rated(0.01),)), Ended())
    assert user.selection.instances == [] and user.hint.startswith("Nothing sure was found") and user.cards


@pytest.mark.parametrize("step", ["Return", "Del", "drag"])
def test_a_suggestion_stays_with_its_object_as_results_reorder(user, puppet, scene, step):
    number = detect(user, puppet, scene.rated(0.7, x=-600), finished=False)
    user.drag_model((200, 0)) if step == "drag" else user.press(step)
    puppet.reply(number, Found((scene.rated(0.95, x=800), scene.rated(0.8, x=-590, azimuth=37))), Ended())
    assert poses(filter(user.selection.is_suggestion, user.selection.instances)) == [scene.pose(x=800)]


def test_the_selection_stays_with_its_object_as_results_reorder(user, puppet, scene):
    number = detect(user, puppet, scene.rated(0.7, x=-600), scene.rated(0.6, x=600), finished=False)
    user.click_row(user.space.instances.rows, 1)
    puppet.reply(number, Found((scene.rated(0.9, x=610), scene.rated(0.7, x=-600))), Ended())
    assert user.selection.instance.camera_from_model == scene.pose(x=610)


def test_what_was_dealt_with_stays_so_when_the_project_is_opened_again(user, puppet, scene, project):
    near = CAMERA.with_focal(600)
    number = detect(user, puppet, scene.proposal(x=-610), finished=False)
    found = scene.rated(0.9, camera=near), scene.rated(0.8, x=-600), scene.rated(0.7, x=150), scene.rated(0.6, x=800)
    puppet.reply(number, Found(found), Ended())
    user.press("Return", "Del", "Return", "Ctrl+W")
    user.drop(project.folder)
    user.wait_for_files()
    assert [state for _, state in user.instance_rows] == ["Accepted", "Accepted", "Proposed 60%"]


def test_the_plot_gives_each_stage_its_own_scale(user, puppet, scene):
    detect(user, puppet, scene.rated(0.4))
    user.press("R")
    number, _ = puppet.request()
    for step, count in enumerate((4, 2, 3)):
        best = scene.proposal(500 + 100 * step, azimuth=40 + step)
        puppet.reply(number, Sampled(0, step, 4, (best,) * count, best))
    assert user.space.scores.summary.text() == "Searching…"
    for step, confidence in ((3, 0.6), (4, 0.9)):
        best = scene.rated(confidence)
        puppet.reply(number, Sampled(0, step, 4, (best,) * (5 - step), best, "snap"))
    puppet.reply(number, Found((best,)), Ended())
    assert user.space.scores.summary.text() == "40% → 90%" and user.instance_rows == [("chair", "Draft 90%")]

    image = user.space.scores.plot.grab().toImage()
    pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4).astype(int)
    blue = pixels[..., 0] - pixels[..., 2] > 100
    for stage in np.hsplit(blue, [int(0.62 * image.width())]):
        assert stage.any(1).mean() > 0.6  # the best score climbs the plot's whole height
