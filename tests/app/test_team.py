"""Several people in one project, and the windows that measure it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from app.scene import CAMERA
from meshpin.project import Instance, Project, Provenance, StoredProposals
from meshpin.project.holds import Holds
from meshpin.project.records import NAME_VARIABLE
from meshpin.project.second import SecondLabelling
from meshpin_app.model import live
from meshpin_app.panels.agreement import AgreementWindow
from meshpin_app.panels.evaluation import EvaluationWindow
from meshpin_app.panels.mode_banner import ModeBanner

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(autouse=True)
def me(monkeypatch):
    monkeypatch.setenv(NAME_VARIABLE, "me")
    monkeypatch.setattr(live, "LOOK_MS", 30)


def label(project, scene, number, name="theirs", **pose):
    """A colleague completes a photo."""
    photo, provenance = project.photos()[number], replace(Provenance.now("hand"), who="<b>colleague")
    instance = Instance(name, "chair", scene.pose(**pose), CAMERA, provenance, "accepted")
    project.save_photo(replace(photo, instances=(*photo.instances, instance), complete=True), photo)
    return photo.id


def saved(user):
    user.wait(lambda: not user.space.document.saver.pending, 5000)


def typing(text):
    def answer(dialog):
        dialog.field.selectAll()
        QTest.keyClicks(dialog.field, text)
        QTest.keyClick(dialog.field, Qt.Key.Key_Return)

    return answer


def switch(user, text):
    before = user.space
    user.menu("Team", text)
    user.wait(lambda: user.space is not before, 10_000)
    user.wait_for_files()


def click_card(user, window, number=0):
    user.wait(lambda: window.cards.count())
    spot = window.cards.visualItemRect(window.cards.item(number)).center()
    QTest.mouseClick(window.cards.viewport(), LEFT, pos=spot)


def cells(window):
    sheet = window.sheet
    rows = [
        [sheet.item(row, column).text() for column in range(sheet.columnCount())] for row in range(sheet.rowCount())
    ]
    return {row[0]: row[1:] for row in rows}


def test_others_changes_appear_and_our_undo_leaves_them(user, project, scene):
    user.press("Return")
    saved(user)
    label(project, scene, 0, x=700)
    label(project, scene, 1)
    models = project.models()
    project.save_models([replace(models["chair"], name="seat")], models)
    project.remove_photo(project.photos()[2].id)
    project.save_proposals(project.photos()[0].id, StoredProposals())
    user.wait(lambda: user.space.photos.count.text() == "2 of 2 complete", 5000)
    user.wait(lambda: not user.cards and [title for title, _ in user.instance_rows] == ["seat", "seat"], 5000)
    user.press("Ctrl+Z")
    saved(user)
    assert [each.id for each in user.on_disk().instances] == ["theirs"]


def test_a_photo_that_a_colleague_has_open_is_passed_over_and_cannot_be_edited(user, project):
    first, second, third = (photo.id for photo in project.photos())
    colleague = Holds(project.folder)
    user.wait(lambda: colleague.update("colleague", second) == {first: "me"}, 5000)
    user.wait(lambda: user.space.photos.rows.describe(second).detail == "colleague", 5000)
    user.press("N")
    assert user.selection.photo.id == third
    user.press("A", "H")
    assert user.hint.startswith("colleague has this photo open")
    user.press("X", "A")
    assert user.space.document.history.count() == 0 and "somebody else has it open" in user.notices
    colleague.release()
    user.wait_for_photo()
    user.press("H")
    assert user.selection.photo.instances and colleague.update("colleague", second) == {second: "me"}
    assert user.window.close() and colleague.update("colleague", second) == {}


def test_a_window_left_alone_gives_up_its_photo(user, project, monkeypatch):
    colleague, shown = Holds(project.folder), user.selection.photo.id
    user.wait(lambda: colleague.update("colleague", "") == {shown: "me"}, 5000)
    monkeypatch.setattr(live, "IDLE", 0)
    user.wait(lambda: colleague.update("colleague", shown) == {}, 5000)


def test_a_change_made_while_a_dialog_is_open_is_kept(user, project, scene):
    def answer(dialog):
        label(project, scene, 1)
        user.qtbot.wait(200)
        typing("me, you, third")(dialog)

    user.answers = [answer]
    user.menu("Team", "Divide the listed photos…")
    saved(user)
    assert [(photo.assignee, photo.complete) for photo in project.photos()] == [("me", 0), ("you", 1), ("third", 0)]
    user.wait(lambda: user.selection.listed.counts["complete"] == 1, 5000)
    QTest.mouseClick(user.space.photos.filter.more, LEFT)
    user.pick(user.space.photos.filter.assignee, "For third")
    assert user.selection.listed.ids == [user.selection.photo.id] == [project.photos()[2].id]


def test_a_second_person_approves_or_returns_but_never_their_own(user, project, scene):
    user.press("Return")
    ids = [label(project, scene, number) for number in (1, 2)]
    user.wait(lambda: user.selection.listed.counts["complete"] == 2, 5000)
    user.press("Shift+Return")
    user.wait_for_photo()
    assert (user.selection.photo.id, user.selection.instance.state) == (ids[0], "accepted")  # not approved unseen
    user.press("Shift+Return")
    user.wait_for_photo()
    user.answers = [typing("Too low")]
    user.press("Shift+Del", "Shift+Return")
    saved(user)
    assert "No listed photo has a pose for you to approve" in user.notices
    assert [(each.state, each.approver, each.note, p.complete) for p in project.photos() for each in p.instances] == [
        ("accepted", "", "", False),
        ("approved", "me", "", True),
        ("returned", "", "me: Too low", False),
    ]
    QTest.mouseClick(user.space.photos.filter.more, LEFT)
    user.pick(user.space.photos.filter.checking, "With returned poses")
    assert user.selection.listed.ids == ids[1:]


def test_blind_second_labels_are_made_apart_and_compared(user, project, scene):
    first = user.selection.photo.id
    user.press("Return", "C")
    switch(user, "Label a second time")
    switch(user, "Blind mode: no proposals, no Refine")
    user.answers = [typing("checker")]
    switch(user, "Your name…")
    assert "Second labels by checker" in user.space.findChild(ModeBanner).line.text()
    assert (user.selection.photo.id, user.selection.instances, user.cards) == (first, [], [])
    user.press("F", "1", "H", "R", "K")
    user.space.editor.correct(scene.pose(azimuth=40))
    assert user.space.engine.process is None
    user.press("Return")
    user.menu("Team", "Compare the labels…")
    window = user.window.toolbar.team.windows[AgreementWindow]
    user.press("D")
    click_card(user, window)
    assert user.selection.photo.id == first
    assert cells(window)["assisted and blind labels"] == cells(window)["checker and me"]
    assert cells(window)["all"][:3] + cells(window)["all"][5:6] == ["1", "0", "100%", "5.0"]
    assert [each.provenance.who for each in project.photo(first).instances] == ["me"]
    assert len(project.proposals(first).proposals) == 3


def test_a_copy_saved_while_labelling_again_keeps_both_labellings_apart(user, project, scene, tmp_path):
    first = label(project, scene, 0)
    switch(user, "Label a second time")
    user.press("Return")
    user.answers = [tmp_path / "copy"]
    user.menu("File", "Save a copy…")
    copies = Project(tmp_path / "copy"), SecondLabelling(tmp_path / "copy", "me")
    assert [each.provenance.who for copy in copies for each in copy.photo(first).instances] == ["<b>colleague", "me"]
    assert copies[0].proposals(first) == project.proposals(first)


def test_the_evaluation_window_shows_figures_opens_a_false_positive_and_saves_a_page(user, project, scene, tmp_path):
    user.press("Ctrl+Shift+E")
    window = user.window.toolbar.team.windows[EvaluationWindow]
    user.wait(lambda: "no accepted poses" in window.problems.text())
    first = label(project, scene, 0, azimuth=85)
    user.press("D")
    QTest.mouseClick(window.again, LEFT)
    click_card(user, window)
    assert user.selection.photo.id == first
    assert (cells(window)["Pose AP"], window.cards.count()) == (["0.500"], 2)
    assert all(plot.isVisible() and plot.renderer().isValid() for _, plot in window.plots)
    user.answers = [tmp_path / "report"]
    QTest.mouseClick(window.save, LEFT)
    user.wait(lambda: "Saved as" in window.notes.text())
    assert "chair: nothing there" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="the script forks, to import once")
def test_three_processes_editing_at_once_lose_nothing(tmp_path):
    script = Path(__file__).with_name("colleagues.py")
    people = json.loads(subprocess.check_output([sys.executable, script, tmp_path / "shared"], timeout=300))
    photos = Project(tmp_path / "shared").photos()
    assert [photo.assignee for photo in photos] == ["first", "second", "third"]
    added = [name for person in people.values() for name in person["added"]]
    assert sorted(each.id for photo in photos for each in photo.instances) == sorted(added)
    assert len(added) > 20 and sum(person["refused"] for person in people.values()) > 0
    assert [person["sees the disk"] for person in people.values()] == [True] * 3
