"""Several programs in one project's folder."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from meshpin import Camera, MeshpinError, Pose, Project
from meshpin.project import Instance, PhotoRecord, Provenance, holds, review, sharing, watching
from meshpin.project.holds import Holds
from meshpin.project.watching import Watcher

CAMERA = Camera.guess(64, 48)


def instance(name, x=0):
    return Instance(name, "cup", Pose(np.eye(3), [x, 0, 9]), CAMERA, Provenance.now("hand"), "accepted")


@pytest.fixture
def project(tmp_path):
    project = Project.create(tmp_path / "project")
    for name in "abc":
        project.save_photo(PhotoRecord(name, f"{name}.png", "", CAMERA))
    return project


def file_of(project, name):
    return project.folder / "annotations" / f"{name}.json"


def test_writers_at_one_file_take_turns(project):
    def add(who):
        for number in range(15):
            photo = project.photo("a")
            assert project.save_photo(review.with_instance(photo, instance(f"{who}{number}")), photo) == []

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(add, "xyz"))
    assert len(project.photo("a").instances) == 45


def test_a_turn_that_never_ends_is_an_error_and_not_a_hang(project, monkeypatch):
    monkeypatch.setattr(sharing, "PATIENCE", 0.05)
    with sharing.turn_at(project.folder, file_of(project, "a")), ThreadPoolExecutor(1) as pool:
        assert "held its lock too long" in str(pool.submit(project.save_photo, project.photo("a")).exception())


@pytest.mark.parametrize("damage", ["empty", "conflict", "twins", "newer field"])
def test_no_save_or_removal_replaces_a_damaged_file(project, damage):
    photo, path = replace(project.photo("a"), instances=(instance("i"), instance("j"))), file_of(project, "a")
    project.save_photo(photo)
    text, cause = {
        "empty": ("", "Expecting value"),
        "conflict": (path.read_text().replace('  "scene', '<<<<<<< HEAD\r\n  "scene'), "conflict markers"),
        "twins": (path.read_text().replace('"j"', '"i"'), "same id"),
        "newer field": (path.read_text().replace('"scene"', '"hologram"'), "unknown field"),
    }[damage]
    path.write_text(text)
    for change in (
        lambda: project.save_photo(photo),
        lambda: project.save_photo(photo, photo),
        lambda: project.remove_photo("a"),
    ):
        with pytest.raises(MeshpinError, match=rf"a\.json: is damaged \(.*{cause}"):
            change()
    assert path.read_bytes().decode() == text


def test_a_record_that_could_not_be_read_back_is_not_written(project):
    photo = project.photo("a")
    with pytest.raises(MeshpinError, match="cannot be written"):
        project.save_photo(replace(photo, ignore=(((np.nan, 0.0),),)))
    assert project.photo("a") == photo


def test_a_save_outlasts_a_reader_that_windows_lets_keep_the_file(project, monkeypatch):
    refusals, real = [PermissionError()] * 2, Path.replace

    def replace_when_free(source, path):
        if refusals:
            raise refusals.pop()
        return real(source, path)

    monkeypatch.setattr(Path, "replace", replace_when_free)
    project.save_photo(replace(project.photo("a"), scene="saved"))
    assert (project.photo("a").scene, refusals) == ("saved", [])


def test_a_photo_that_gained_a_pose_is_not_removed(project):
    project.save_photo(replace(project.photo("a"), instances=(instance("i"),)))
    assert project.remove_photo("a") == ["a.png: has poses, so it stays in the project."]
    assert (project.remove_photo("b"), [photo.id for photo in project.photos()]) == ([], ["a", "c"])


def test_nothing_is_saved_into_a_project_that_has_moved_or_become_newer(project, tmp_path):
    photo, main = project.photo("a"), project.folder / "meshpin.json"
    main.write_text("<<<<<<< HEAD\n")
    project.save_photo(replace(photo, scene="saved all the same"))
    with pytest.raises(MeshpinError, match="conflict markers"):
        project.save_models([])
    main.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(MeshpinError, match="newer Meshpin"):
        project.save_photo(photo)
    project.folder.rename(tmp_path / "moved")
    with pytest.raises(MeshpinError, match="no longer there"):
        project.save_photo(photo)
    assert not project.folder.exists()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_sees_nothing_but_the_work(project):
    Holds(project.folder).update("x", "a")
    (project.folder / "annotations" / ".left-by-a-kill.tmp").touch()
    subprocess.run(["git", "init", "-q"], cwd=project.folder, check=True)
    listed = subprocess.check_output(
        ["git", "ls-files", "--others", "--exclude-standard"], cwd=project.folder, text=True
    )
    assert listed.split() == [".gitignore", *(f"annotations/{name}.json" for name in "abc"), "meshpin.json"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_new_folders_are_as_shared_as_the_project(tmp_path):
    tmp_path.chmod(0o770)
    Project.create(tmp_path).save_shared_camera("rig", CAMERA)
    modes = [(tmp_path / name).stat().st_mode & 0o777 for name in ("cameras", "locks", "locks/journal")]
    assert modes == [0o770, 0o770, 0o660]


def test_a_photo_has_one_holder_until_they_move_on_or_close(project):
    first, second = Holds(project.folder), Holds(project.folder)
    assert first.update("x", "a") == {}
    assert second.update("y", "a") == {"a": "x"}
    assert first.update("x", "b") == {}
    assert second.update("y", "a") == {"b": "x"}
    assert first.update("x", "a") == {"a": "y"}
    second.release()
    assert first.update("x", "a") == {}
    assert second.update("y", "") == {"a": "x"}


def test_a_lock_that_is_not_renewed_lapses_and_its_owner_gives_way(project, monkeypatch):
    asleep, awake = Holds(project.folder), Holds(project.folder)
    asleep.update("x", "a")
    [file] = project.folder.glob("locks/*.hold")
    os.utime(file, (0, time.time() - holds.STALE + 5))
    assert awake.update("y", "a") == {"a": "x"}
    os.utime(file, (0, time.time() - holds.STALE - 1))
    monkeypatch.setattr(time, "time", lambda: 0.0)  # whatever this computer's clock says
    assert awake.update("y", "a") == {}
    assert asleep.update("x", "a") == {"a": "y"}


def test_the_lock_of_a_dead_process_on_this_computer_lapses_at_once(project):
    Holds(project.folder).update("x", "a")
    [file] = project.folder.glob("locks/*.hold")
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    hold = json.loads(file.read_text()) | {"process": ended.pid}
    file.write_text(json.dumps(hold | {"computer": "another"}))
    assert Holds(project.folder).update("y", "") == {"a": "x"}
    file.write_text(json.dumps(hold))
    assert Holds(project.folder).update("y", "") == {}


def test_our_saves_are_seen_at_the_next_look_and_any_other_change_within_a_round(project, monkeypatch):
    monkeypatch.setattr(watching, "AT_A_LOOK", 1)
    watcher = Watcher(project.folder, ["annotations"])
    for name in "abcd":
        project.save_photo(PhotoRecord(name, "moved.png", "", CAMERA))
    assert sorted(watcher.changed()) == [f"annotations/{name}.json" for name in "abcd"]
    file_of(project, "a").write_text("by an editor")
    file_of(project, "b").rename(file_of(project, "e"))
    assert sorted(name for _ in range(12) for name in watcher.changed()) == [
        f"annotations/{name}.json" for name in "abe"
    ]


def test_a_file_or_a_folder_that_is_away_for_a_moment_has_not_gone(project):
    watcher, path = Watcher(project.folder, ["annotations"]), file_of(project, "a")
    path.rename(project.folder / "aside")
    assert watcher.changed() == []
    (project.folder / "aside").rename(path)
    path.parent.rename(project.folder / "away")
    assert [watcher.changed() for _ in range(4)] == [[]] * 4


def test_the_journal_stays_small_and_may_hold_anything(project, monkeypatch):
    monkeypatch.setattr(sharing, "JOURNAL_BYTES", 100)
    watcher, journal = Watcher(project.folder, ["annotations"]), project.folder / "locks" / "journal"
    with journal.open("ab") as file:
        file.write(b"\xff\x00\nannotations/\x00.json\n../../elsewhere.json\n")
    assert watcher.changed() == []
    for number in range(20):
        project.save_photo(replace(project.photo("a"), scene="x" * number))
        assert watcher.changed() == ["annotations/a.json"]
    assert journal.stat().st_size < 130
