"""Choosing, accepting and rejecting; the camera; undo."""

import numpy as np
from PySide6.QtCore import Qt

from app.scene import CAMERA
from meshpin.pipeline.events import Found, Sampled
from meshpin.project import StoredProposals
from meshpin_app.jobs.worker import Ended


def store_proposals(user, *proposals):
    """As a command-line run would, for the second photo; then go there."""
    user.space.document.project.save_proposals(list(user.space.document.photos)[1], StoredProposals(proposals))
    user.press("D")
    user.wait_for_photo()


def test_a_stored_proposal_is_accepted_with_one_key(user, scene):
    assert user.selection.instance.camera_from_model == scene.truth
    assert user.selection.photo.instances == () and not user.space.document.saver.pending
    user.press("Return")
    [instance] = user.selection.photo.instances
    assert (instance.state, instance.camera_from_model, instance.provenance.how) == ("accepted", scene.truth, "engine")


def test_leafing_through_proposals_keeps_one_draft(user, scene):
    user.press("2", "3", "1", "3", "9")
    [draft] = user.selection.instances
    assert draft.camera_from_model == scene.pose(x=800)
    assert [card.isChecked() for card in user.space.proposals.cards] == [False, False, True]


def test_a_proposal_elsewhere_does_not_replace_work(user):
    user.drag_model((10, 0))
    corrected = user.selection.instance
    user.press("3")
    assert len(user.selection.instances) == 2 and user.selection.instances[0] == corrected


def test_a_rejected_proposal_is_not_offered_again(user):
    user.press("Del", "D", "A")
    assert user.selection.instances == []
    assert [instance.state for instance in user.selection.photo.instances] == ["rejected"]


def test_two_copies_are_both_reviewed_before_the_photo_is_complete(user, scene):
    store_proposals(user, scene.rated(0.9, x=-500), scene.rated(0.8, x=600), scene.rated(0.2))
    photo_id = user.selection.photo.id
    user.press("Return", "Return")
    assert [instance.state for instance in user.selection.instances] == ["accepted", "accepted"]
    assert not user.selection.photo.complete
    user.press("Return")
    assert user.space.document.photos[photo_id].complete and user.selection.photo.name == "room 3.png"
    user.wait_for_photo()
    user.press("Return")
    assert not user.selection.photo.complete  # one Enter too many does not pass an untouched photo
    user.press("N", "N")
    assert user.selection.photo.name == "room 3.png"


def test_accepting_adopts_the_focal_length_and_others_follow(user, scene):
    near, far = CAMERA.with_focal(600), CAMERA.with_focal(450)
    store_proposals(user, scene.rated(0.9, camera=near, x=-500), scene.rated(0.8, camera=far, x=600))
    assert user.space.camera.source.text() == "Focal length estimated for this pose"
    user.press("Return")
    assert user.selection.photo.camera == near == user.selection.instance.camera


def test_typing_a_focal_length_returns_poses_that_move(user):
    user.press("Return", "C")
    user.type(user.space.camera.pixels, "nan")
    assert "no focal length" in user.notices and user.selection.photo.camera == CAMERA
    user.type(user.space.camera.pixels, "1500")
    assert user.selection.photo.camera == CAMERA.with_focal(1500, "calibrated")
    assert user.selection.instance.state == "returned"  # so the Enter that ended the typing accepted nothing
    assert not user.selection.photo.complete
    assert "The camera changed" in user.space.instances.note.text()


def test_typing_in_a_field_triggers_no_keys(user):
    user.type(user.space.models.category, "dar 2")
    assert user.selection.model.category == "dar 2"
    assert user.selection.photo.name == "room 1.png" and user.selection.photo.instances == ()
    user.press("D")
    assert user.selection.photo.name == "room 2.png"


def test_a_model_is_placed_by_hand_in_place_of_a_bad_proposal(user):
    user.press("H")
    [instance] = user.selection.instances
    assert instance.provenance.how == "hand"
    assert np.allclose(user.model_spot(), user.space.viewport.view.screen / 2)
    assert 60 < user.selection.box_of(instance).height < 250


def test_undoing_an_edit_on_another_photo_shows_that_photo(user):
    user.press("2", "D", "D", "Ctrl+Z")
    assert user.selection.photo.name == "room 1.png" and user.selection.photo.instances == ()
    user.press("D", "Ctrl+Y")
    assert user.selection.photo.name == "room 1.png" and len(user.selection.photo.instances) == 1


def test_a_hundred_mixed_edits_all_undo_and_redo(user, puppet, scene, project):
    document, rng = user.space.document, np.random.default_rng(0)

    def drag(keys):
        if user.selection.instance:
            user.drag_model(rng.integers(5, 15, 2) * rng.choice([-1, 1]), keys=keys)

    def refine():
        if user.selection.instance:
            user.press("R")
            number, _ = puppet.request()
            first, last = (scene.proposal(azimuth=rng.uniform(0, 360)) for _ in range(2))
            puppet.reply(number, Sampled(0, 0, 1, (first,), first))
            puppet.reply(number, Found((last,)), Ended())

    def remove_photo():
        if len(document.photos) > 2:
            user.window.toolbar.review.remove.trigger()

    def organise():
        def fill(dialog):
            dialog.scope.setCurrentIndex(dialog.scope.count() - 1)
            dialog.scene.setText(f"scene {rng.integers(1000)}")
            user.submit(dialog)

        user.answers = [fill]
        user.press("Ctrl+L")

    def search():
        user.press("F")
        puppet.reply(puppet.request()[0], Found((scene.rated(0.9, x=rng.uniform(-900, 900)),)), Ended())
        user.press("Ctrl+Return")

    keys = "1", "2", "3", "H", "Return", "Del", "C", "A", "D", "X", "O"
    edits = [
        organise,
        search,
        *(lambda key=key: user.press(key) for key in keys),
        *(lambda keys=keys: drag(keys) for keys in (Qt.NoModifier, Qt.ShiftModifier, Qt.ControlModifier)),
        lambda: user.type(user.space.camera.pixels, str(rng.integers(400, 900))),
        lambda: user.type(user.space.models.category, f"seat {rng.integers(1000)}"),
        refine,
        remove_photo,
    ]

    def state():
        return dict(document.photos), dict(document.models)

    def state_on_disk():
        user.wait(lambda: not document.saver.pending, 2000)
        return {photo.id: photo for photo in project.photos()}, project.models()

    states = [state()]
    while len(states) <= 100:
        edits[rng.integers(len(edits))]()
        user.wait_for_photo()
        if state() != states[-1]:
            states.append(state())
    texts = {document.history.text(index) for index in range(document.history.count())}
    assert {"Refine", "Correct pose", "Accept", "Reject", "Remove photo", "Change model", "Set focal length"} <= texts
    assert {"Organise photos", "Accept all confident", "Skip photo", "Flag occluded"} <= texts
    for expected in states[-2::-1]:
        user.press("Ctrl+Z")
        assert state() == expected
    assert state_on_disk() == states[0]
    for expected in states[1:]:
        user.press("Ctrl+Shift+Z")
        assert state() == expected
    assert state_on_disk() == states[-1]


def test_with_every_photo_done_the_main_button_says_so(user):
    user.press("Return", "Return")
    for _ in range(2):
        user.wait_for_photo()
        user.press("X")
    accept = user.window.toolbar.review.accept
    assert (accept.iconText(), accept.isEnabled()) == ("All done", False)
    user.press("Ctrl+Z")
    assert accept.iconText() != "All done"
