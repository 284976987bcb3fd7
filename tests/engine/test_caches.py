"""What is remembered, in memory and on disk, stays within its limits."""

import gc
import os
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh

from meshpin.caching import remembered
from meshpin.detect.interface import finish
from meshpin.detect.recent import Recent
from meshpin.errors import MeshpinError
from meshpin.formats.arrays import read_cached, write_cached
from meshpin.formats.cache_folder import LIMIT_VARIABLE
from meshpin.formats.photo import Photo
from meshpin.geometry import Camera, Mesh
from meshpin.geometry.find_symmetry import turns_of
from meshpin.geometry.simplify import simplified
from meshpin.render.edges import corners_of


def test_results_are_forgotten_by_size_and_by_count_the_least_recently_used_first():
    made = []

    @remembered(3, megabytes=10)
    def photo(megabytes, _name=""):
        made.append(megabytes)
        return Photo(np.zeros((1000, 1000 * megabytes // 3, 3), np.uint8), Camera.guess(1000 * megabytes // 3, 1000))

    for megabytes in (3, 6, 3, 4, 3, 6):
        photo(megabytes)
    assert made == [3, 6, 4, 6]
    assert photo(30) is photo(30)
    first = photo(1, "a")
    for name in "bcd":
        photo(1, name)
    assert photo(1, "a") is not first


def test_what_is_worked_out_for_a_mesh_does_not_keep_it_in_memory():
    box = trimesh.creation.box((1, 2, 3)).subdivide().subdivide()
    mesh = Mesh(np.array(box.vertices), np.array(box.faces, np.int32))
    assert simplified(mesh, 1000) is mesh
    assert simplified(mesh, 20) is simplified(mesh, 20)
    assert corners_of(mesh) is corners_of(mesh)
    assert turns_of(mesh, None) is turns_of(mesh, None)
    held = weakref.ref(mesh), weakref.ref(simplified(mesh, 20))
    del mesh
    gc.collect()
    assert [each() for each in held] == [None, None]


def test_suspended_work_gets_a_result_that_another_finished_and_that_has_since_been_forgotten():
    def work(result):
        yield "working"
        return result

    recent = Recent(1)
    suspended = recent.get("a", work(1))
    next(suspended)
    assert finish(recent.get("a", work("not started"))) == 1
    assert finish(recent.get("b", work(2))) == 2
    assert finish(suspended) == 1


def entry(folder, number, kind="banks"):
    return folder / kind / f"{number:024x}.npz"


def test_the_folder_drops_what_was_used_longest_ago_and_nothing_that_is_not_ours(tmp_path, monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "0.00045")
    mine = [tmp_path / "banks" / "mine.npz", entry(tmp_path, 1, "other")]
    for path in mine:
        path.parent.mkdir()
        path.write_bytes(bytes(500_000))
        os.utime(path, (0, 0))
    paths = [entry(tmp_path, number, kind) for number, kind in enumerate(["banks", "fpm", "windows"] * 2)]
    for age, path in enumerate(paths[:4]):
        write_cached(path, values=np.zeros(100_000, np.uint8))
        os.utime(path, (age + 1, age + 1))
    assert read_cached(paths[0])
    for path in paths[4:]:
        write_cached(path, values=np.zeros(100_000, np.uint8))
    assert [path.exists() for path in paths] == [True, False, False, True, True, True]
    assert all(path.exists() for path in mine)


def test_a_reader_beside_a_trim_gets_all_or_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "0.00003")

    def use(turn):
        path = entry(tmp_path, turn % 7)
        if found := read_cached(path):
            assert (found["values"] == np.full(10_000, turn % 7)).all()
        else:
            write_cached(path, values=np.full(10_000, turn % 7, np.uint8))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(use, range(100)))
    write_cached(entry(tmp_path, 8), values=np.zeros(10_000, np.uint8))
    assert sum(path.stat().st_size for path in tmp_path.glob("*/*")) <= 30_000


@pytest.mark.parametrize("text", ["10 GB", "-1", "nan"])
def test_a_limit_that_is_no_size_is_named(tmp_path, monkeypatch, text):
    monkeypatch.setenv(LIMIT_VARIABLE, text)
    with pytest.raises(MeshpinError, match=LIMIT_VARIABLE):
        write_cached(entry(tmp_path, 0), values=np.zeros(1))
