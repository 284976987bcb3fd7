"""A large project can be worked on while most of it is still being read."""

import threading

import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from meshpin.formats.json_file import json_bytes
from meshpin.project import StoredProposals, review
from meshpin.project.store import refuse
from meshpin_app.model import contents, first_photos
from meshpin_app.model.cameras import Cameras
from meshpin_app.model.contents import Contents
from meshpin_app.model.document import Document

COUNT = 30


@pytest.fixture
def large(project, scene, monkeypatch):
    """The first five photos are complete, and the very last alone has an accepted pose."""
    monkeypatch.setattr(contents, "FEW", 10)
    monkeypatch.setattr(first_photos, "BEFORE", 1)
    monkeypatch.setattr(first_photos, "AFTER", 4)
    first = project.photos()[0]
    stored, content = project.proposals(first.id), project.file(first).read_bytes()
    for photo in project.photos():
        project.remove_photo(photo.id)
    for number in range(COUNT):
        photo = replace(first, id=f"p{number}", path=f"{number}.png", complete=number < 5)
        if number == COUNT - 1:
            photo = replace(review.accept(photo, review.draft(scene.proposal(9))), complete=True)
        project.file(photo).write_bytes(content)
        (project.folder / "annotations" / f"{photo.id}.json").write_bytes(json_bytes(photo))
        (project.folder / "proposals" / f"{photo.id}.json").write_bytes(json_bytes(stored))
    return project


class Gate:
    """Holds the rest back once it has been read, so that it is out of date by the time it arrives."""

    def __init__(self):
        self.has_read, self.is_open = threading.Event(), threading.Event()


@pytest.fixture
def gate(monkeypatch):
    gate, whole = Gate(), Contents.whole

    def held(*arguments):
        read = whole(*arguments)
        gate.has_read.set()
        assert gate.is_open.wait(60)
        return read

    monkeypatch.setattr(Contents, "whole", held)
    return gate


@pytest.fixture
def early(puppet, newcomer, large, gate):
    newcomer.drop(large.folder)
    newcomer.wait_for_files()
    newcomer.wait(gate.has_read.is_set)
    yield newcomer
    gate.is_open.set()


def finish(user, gate):
    gate.is_open.set()
    user.wait(lambda: not user.space.document.rest.is_due)


def test_it_opens_at_the_first_photo_to_review_and_lists_the_rest_later(early, gate):
    assert early.selection.photo.id == "p5"
    assert early.selection.listed.ids == ["p4", "p5", "p6", "p7", "p8"]
    assert early.space.photos.count.text() == "Reading the other photos…"
    assert not early.space.engine.is_free
    finish(early, gate)
    assert early.selection.photo.id == "p5"
    assert early.selection.listed.ids == [f"p{number}" for number in range(COUNT)]
    assert early.space.photos.count.text() == f"6 of {COUNT} complete"
    assert early.listed[20][1].startswith("Proposed")
    assert early.space.engine.is_free


def test_early_edits_outlast_the_arrival_of_the_rest_and_can_be_undone(early, gate, large):
    early.press("Return", "D")
    early.wait_for_photo()
    early.space.editor.remove_photo()
    finish(early, gate)
    document = early.space.document
    assert [each.state for each in document.photos["p5"].instances] == ["accepted"]
    assert "p6" not in document.photos
    assert document.saver.flush()
    assert {photo.id: photo for photo in large.photos()} == document.photos
    early.press("Ctrl+Z", "Ctrl+Z")
    assert document.saver.flush()
    assert not large.photo("p5").instances
    assert len(large.photos()) == COUNT


def test_no_change_on_disk_is_missed_meanwhile(puppet, newcomer, large, gate, monkeypatch):
    def change(photo_id):
        large.save_photo(replace(large.photo(photo_id), split="val"))

    whole = Contents.whole
    monkeypatch.setattr(Contents, "whole", lambda *arguments: change("p7") or whole(*arguments))
    newcomer.drop(large.folder)
    newcomer.wait(gate.has_read.is_set)
    for photo_id in ("p8", "p20"):
        change(photo_id)
    large.remove_photo("p21")
    finish(newcomer, gate)
    newcomer.wait(lambda: newcomer.space.document.photos == {photo.id: photo for photo in large.photos()}, 20_000)


def test_what_concerns_all_photos_waits_for_them(early, gate):
    document = early.space.document
    assert document.rest.is_due
    gate.is_open.set()  # they are handed over only at the window's next turn
    assert [example.photo_id for example in document.teaching().examples] == [f"p{COUNT - 1}"]
    assert len(Cameras(early.space.editor).of_size(early.selection.photo.camera.size)) == COUNT


@pytest.mark.parametrize("key", ["F", "R"])
def test_a_search_and_refine_do_not_wait_for_the_rest(early, gate, puppet, key):
    early.press(key)
    assert puppet.request()[1].teaching.examples == () and early.space.document.rest.is_due
    finish(early, gate)
    early.press(key)
    assert [example.photo_id for example in puppet.request()[1].teaching.examples] == [f"p{COUNT - 1}"]


@pytest.mark.parametrize("key", ["G", "Ctrl+E", "Ctrl+M"])
def test_the_window_lives_while_it_waits_for_the_rest(early, gate, key):
    def try_to_leave(dialog):  # on the window's thread, so only a window that lives can end the wait
        QTest.keyClick(dialog, Qt.Key.Key_Escape)
        stayed.append(dialog.isVisible())
        if key == "Ctrl+E":
            dialog.finished.connect(lambda: early.answers.append(None))
        gate.is_open.set()

    stayed, early.answers = [], [try_to_leave]
    early.press(key)
    assert early.questions[0] == "Reading the other photos" and stayed == [True]
    assert len(early.selection.listed.ids) == COUNT
    space, exporting = early.space, early.questions[-1] == "Export"
    assert {"G": space.grid.is_open, "Ctrl+E": exporting, "Ctrl+M": space.models.library.isVisible()}[key]


def test_it_opens_again_where_it_was_left(early, gate, large):
    finish(early, gate)
    early.selection.show_photo("p17")
    early.press("Ctrl+W")
    gate.is_open.clear()
    early.drop(large.folder)
    early.wait_for_files()
    assert early.selection.photo.id == "p17"
    assert early.selection.listed.ids == ["p16", "p17", "p18", "p19", "p20"]


def test_a_damaged_record_is_named_once_the_rest_is_read(puppet, newcomer, large):
    (large.folder / "annotations" / "p22.json").write_text("{")
    newcomer.drop(large.folder)
    newcomer.wait(lambda: "p22.json: is damaged" in newcomer.notices)
    assert len(newcomer.space.document.all_photos()) == COUNT - 1


def test_reading_again_reads_only_what_has_changed(large):
    earlier = Contents.read(large.folder, refuse)
    large.save_photo(replace(large.photo("p3"), split="val"))
    large.save_photo(replace(large.photo("p4"), id="new", path="4a.png"))
    large.save_proposals("p6", StoredProposals())
    large.remove_photo("p7")
    again, afresh = Contents.read(large.folder, refuse, earlier), Contents.read(large.folder, refuse)
    assert list(again.photos.items()) == list(afresh.photos.items())
    assert (again.outlooks, again.missing) == (afresh.outlooks, 1)
    assert {name for name, photo in again.photos.items() if photo is not earlier.photos.get(name)} == {
        "p3",
        "p6",
        "new",
    }


def test_old_proposals_leave_memory_but_not_before_they_are_saved(qtbot, large, scene, monkeypatch):
    monkeypatch.setattr("meshpin_app.model.proposal_store.MOST_KEPT", 2)
    document, new = Document(Contents.read(large.folder, refuse)), (scene.proposal(1),)
    document.put_proposals("p0", new)
    for number in range(1, 6):
        document.proposals(f"p{number}")
    assert document.proposed.in_memory("p0") == new and document.proposed.in_memory("p1") is None
    assert document.saver.flush()
    document.proposals("p6")
    assert document.proposed.in_memory("p0") is None and document.proposals("p0") == new
    document.saver.close()
