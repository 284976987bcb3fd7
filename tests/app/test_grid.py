"""The grid of a model's instances."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from meshpin.project import StoredProposals
from meshpin_app.panels.cells import OUTLINE


@pytest.fixture
def project(project, scene):
    for photo, rated in zip(project.photos(), ([(0.8, 0)], [(0.95, -600), (0.6, 600)], [(0.1, 0)]), strict=True):
        project.save_proposals(photo.id, StoredProposals(tuple(scene.rated(chance, x=x) for chance, x in rated)))
    return project


def cells(user):
    user.wait(lambda: not user.space.grid.survey.busy, 5000)
    return [(cell.instance.confidence, cell.instance.state) for cell in user.space.grid.view.cells]


def test_the_worst_come_first_each_cropped_with_its_outline(user):
    user.press("Return", "G")
    assert cells(user) == [(0.1, "draft"), (0.6, "draft"), (0.95, "draft"), (0.8, "accepted")]
    view = user.space.grid.view
    user.wait(lambda: len(view.pictures) == 4, 10_000)
    image = view.picture(0).toImage()
    pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 2::-1].astype(int)
    drawn = np.argwhere(np.abs(pixels - OUTLINE.getRgb()[:3]).max(-1) < 70)
    assert np.ptp(drawn[:, 0]) == pytest.approx(image.height() / 1.2, rel=0.06)


def test_many_are_accepted_as_one_undo_step(user, project):
    user.press("G")
    before = cells(user)
    user.click_row(user.space.grid.view, 1)
    user.click_row(user.space.grid.view, 3, Qt.KeyboardModifier.ShiftModifier)
    user.press("Return")
    assert [state for _, state in cells(user)] == ["draft", "accepted", "accepted", "accepted"]
    user.wait(lambda: not user.space.document.saver.pending, 2000)
    assert [[i.provenance.bulk for i in photo.instances] for photo in project.photos()] == [[True], [True, True], []]
    user.press("Ctrl+Z")
    assert cells(user) == before and not user.space.document.history.canUndo()


def test_the_confident_are_selected_at_once_and_a_rejection_reopens_its_photo(user):
    user.press("Return", "Return", "G")
    cells(user)
    user.press("Ctrl+Shift+A")
    assert [cell.instance.confidence for cell in user.space.grid.view.marked] == [0.6, 0.95]
    user.click_row(user.space.grid.view, 3)
    user.press("Del")
    assert len(cells(user)) == 3 and user.listed[0][1] == "In progress"


def test_the_photos_keys_do_nothing_in_the_grid(user):
    user.press("G")
    cells(user)
    user.press("Return", "1", "X", "C", "O", "H", "D", "Q", "Del", "Ctrl+Return")
    assert user.space.document.history.count() == 0 and user.selection.photo.name == "room 1.png"
    user.press("Esc", "Return")
    assert user.selection.instance.is_accepted


def test_a_double_click_opens_the_photo_at_that_instance(user, scene):
    user.press("G")
    cells(user)
    for click in (QTest.mouseClick, QTest.mouseDClick):
        user.click_row(user.space.grid.view, 1, click=click)
    user.wait_for_photo()
    assert user.space.isVisible() and user.selection.photo.name == "room 2.png"
    assert user.selection.instance.camera_from_model == scene.pose(x=600)
