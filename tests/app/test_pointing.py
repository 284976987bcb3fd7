"""Finding an object by a click or a box, with a model chosen or with none."""

import numpy as np
import pytest
from msgspec.structs import replace

from meshpin.geometry import Box
from meshpin.pipeline.events import Found
from meshpin_app.jobs.worker import Ended


@pytest.fixture
def user(user):
    """At a photo with no proposals."""
    user.press("D")
    user.wait_for_photo()
    return user


def click(user, puppet, pixel):
    user.press("B")
    user.click(pixel)
    number, job = puppet.request()
    return number, job.searches[0].box, [search.model for search in job.searches]


def middle(scene, x=0):
    return Box.around(scene.pixels(scene.pose(x=x))).centre


def test_a_click_is_searched_and_marked_until_it_is_answered(user, puppet, scene):
    bare, pixel = user.screen(), np.array([40, 60])
    number, box, _ = click(user, puppet, pixel)
    assert box.is_click and box.centre == pytest.approx(pixel, abs=1)
    marked = np.argwhere(np.abs(user.screen() - bare).max(-1) > 20)[:, ::-1]
    assert marked.mean(0) == pytest.approx(user.spot(pixel), abs=2)
    user.click(pixel)  # as in a double click
    puppet.reply(number, Found((scene.rated(0.9, box=box),)), Ended())
    assert user.selection.instance.camera_from_model == scene.truth and user.selection.tool == "move"
    assert (user.screen() == bare)[*marked.T[::-1]].all()


def test_a_shaky_click_counts_and_one_beside_the_photo_does_not(user, puppet):
    user.press("B")
    user.click((-3, 100))
    assert user.space.engine.listener is None and user.selection.tool == "box"
    user.drag(user.spot((100, 100)), user.spot((100, 100)) + 5)
    assert puppet.request()[1].searches[0].box.is_click


def test_pointing_again_replaces_the_proposals_of_that_object_only(user, puppet, scene):
    for x, shift, azimuth in ((0, 0, 35), (200, 0, 35), (0, -30, 40)):  # the two chairs overlap
        number, box, _ = click(user, puppet, middle(scene, x) + shift)
        puppet.reply(number, Found((scene.rated(0.9, box=box, x=x, azimuth=azimuth),)), Ended())
    poses = [each.camera_from_model for each in user.space.document.proposals(user.selection.photo.id)]
    assert poses == [scene.pose(x=200), scene.pose(azimuth=40)] and len(user.selection.instances) == 2
    user.press("B")
    user.drag(*user.spot(scene.box.corners[::2]))
    number, job = puppet.request()
    puppet.reply(number, Found((scene.rated(0.95, box=job.searches[0].box),)), Ended())
    assert [each.camera_from_model for each in user.selection.instances] == [scene.truth, scene.pose(x=200)]


def test_a_box_replaces_a_click_that_went_wrong(user, puppet, scene):
    number, box, _ = click(user, puppet, middle(scene))
    puppet.reply(number, Found((scene.rated(0.01, box=box, x=400),)), Ended())
    assert "probably wrong" in user.hint
    user.press("B")
    user.drag(*user.spot(scene.box.corners[::2]))
    number, job = puppet.request()
    puppet.reply(number, Found((scene.rated(0.9, box=job.searches[0].box),)), Ended())
    assert [each.camera_from_model for each in user.selection.instances] == [scene.truth]


def test_a_click_leaves_the_other_finds_of_the_whole_photo(user, puppet, scene):
    user.press("F")
    puppet.reply(puppet.request()[0], Found((scene.rated(0.9, x=600), scene.rated(0.6, azimuth=45))), Ended())
    number, box, _ = click(user, puppet, middle(scene))
    puppet.reply(number, Found((scene.rated(0.8, box=box),)), Ended())
    assert [each.camera_from_model for each in user.selection.instances] == [scene.pose(x=600), scene.truth]


def test_with_no_model_chosen_the_models_compete(user, puppet, scene, crate):
    rows = user.space.models.rows
    assert rows.describe(rows.current).title == "Any model"
    number, box, models = click(user, puppet, middle(scene))
    assert models == ["chair", "crate"]
    chairs = scene.rated(0.2, box=box), scene.rated(0.02, box=box, azimuth=90)
    puppet.reply(number, Found(chairs))
    puppet.reply(number, Found((*chairs, scene.rated(0.7, "crate", box=box))), Ended())
    assert user.instance_rows == [("crate", "Proposed 70%")]
    assert [(card.name, card.chance) for card in user.cards] == [("crate", "70%"), ("chair", "20%"), ("chair", "2%")]
    user.drag_model((10, 0))
    user.press("2")
    assert user.instance_rows == [("chair", "Draft 20%")] and len(user.cards) == 3
    assert rows.describe(rows.current).title == "Any model"


def test_a_model_is_chosen_and_given_up_by_keys_and_by_mouse(user, puppet, scene, crate):
    def searched():
        return click(user, puppet, middle(scene))[2]

    user.press("S", "S")
    assert searched() == ["crate"]
    user.press("S")
    assert searched() == ["chair", "crate"]
    user.click_row(user.space.models.rows, 1)
    assert searched() == ["chair"]
    user.click_row(user.space.models.rows, 0)
    assert searched() == ["chair", "crate"]
    user.space.document.put_photo(replace(user.selection.photo, candidate_models=("crate",)))
    assert searched() == ["crate"]
