"""Batches on several processes and on a cluster, against the same batch in one process."""

import multiprocessing
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest
from threadpoolctl import threadpool_limits

import meshpin
from meshpin import DetectOptions, MeshpinError, Progress, Project, RefineOptions
from meshpin.detect.interface import finish
from meshpin.pipeline.batch import Finished
from meshpin.pipeline.batch.tasks import Setup, engine_for
from meshpin.pipeline.importing import import_bop
from meshpin.project import StoredProposals
from meshpin.project.adding import ModelSettings
from scenes import CAMERA, bop_set, box_of, bracket, photograph, pose_of

PHOTOS = 6
OPTIONS = DetectOptions("nzwho", top=2)


def detecting(project, **how):
    return meshpin.detect_project(project, OPTIONS, boxes=project.folder.parent / "set/boxes.json", device="cpu", **how)


def results(project):
    return [project.proposals(photo.id).proposals for photo in project.photos()]


def saved(project):
    return list(project.folder.glob("proposals/[!.]*.json"))


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """A project that one process has searched."""
    folder = tmp_path_factory.mktemp("alone")
    bop_set(folder / "set", range(PHOTOS))
    list(import_bop(folder / "set", folder / "p", ModelSettings(views="upright"), poses=False))
    *progress, finished = detecting(project := Project(folder / "p"))
    assert finished == Finished(PHOTOS, 2 * PHOTOS, 0)
    assert (progress[-1].fraction, progress[-1].seconds_left) == (1, 0)
    assert any(event.seconds_left for event in progress)
    return project


@pytest.fixture
def project(alone, tmp_path):
    """The same, before its search."""
    shutil.copytree(alone.folder.parent, tmp_path / "copy", ignore=shutil.ignore_patterns("proposals"))
    return Project(tmp_path / "copy/p")


def test_processes_carry_on_past_a_bad_photo_and_a_killed_worker(project, alone):
    project.file(project.photos()[3]).write_text("no")
    problems, killed = [], False
    for event in detecting(project, workers=2, report=problems.append):
        if isinstance(event, Progress) and saved(project) and not killed:
            multiprocessing.active_children()[0].kill()
            killed = True
    assert killed
    assert event.photos == PHOTOS - 1
    assert ["000003.png" in str(problem) for problem in problems] == [True]
    assert results(project) == [() if index == 3 else found for index, found in enumerate(results(alone))]
    assert not multiprocessing.active_children()


def test_a_killed_batch_leaves_no_process_and_resumes(project, alone):
    boxes = project.folder.parent / "set/boxes.json"
    options = ["--boxes", boxes, "--method", "nzwho", "--top", "2", "--device", "cpu", "--workers", "2"]
    with subprocess.Popen([sys.executable, "-m", "meshpin", "detect", project.folder, *options]) as batch:
        while not saved(project):
            assert batch.poll() is None
            time.sleep(0.005)
        children = psutil.Process(batch.pid).children()
        batch.kill()
    before = {path: path.stat().st_mtime_ns for path in saved(project)}
    *_, finished = detecting(project)
    assert 0 < finished.up_to_date == len(before) < PHOTOS
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert results(project) == results(alone)
    assert len(children) >= 2
    for child in children:
        with suppress(psutil.NoSuchProcess):
            while child.status() != psutil.STATUS_ZOMBIE:
                assert time.time() < child.create_time() + 300
                time.sleep(0.05)


def test_a_cluster_that_loses_a_worker_gives_the_same_results(project, alone):
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings, local_directory=str(project.folder.parent / "dask")) as cluster:
        victim = psutil.Process(next(iter(cluster.workers.values())).pid)
        for event in detecting(project, scheduler=cluster.scheduler_address):
            if victim and isinstance(event, Progress) and saved(project):
                assert len(saved(project)) < PHOTOS
                victim.kill()
                victim = None
    assert (victim, event.photos) == (None, PHOTOS)
    assert results(project) == results(alone)


def test_a_scheduler_that_is_no_address_is_named(project):
    pytest.importorskip("distributed")
    with pytest.raises(MeshpinError, match="nonsense://here: no Dask scheduler"):
        list(detecting(project, scheduler="nonsense://here"))


def test_carried_proposals_outlast_a_search_and_do_not_call_for_another(project, alone):
    photo, carried = project.photos()[0], replace(results(alone)[0][0], method="carried", box=None)
    shutil.copytree(alone.folder / "proposals", project.folder / "proposals")
    stored = project.proposals(photo.id)
    project.save_proposals(photo.id, StoredProposals((*stored.proposals, carried), stored.inputs))
    assert list(detecting(project))[-1].up_to_date == PHOTOS
    project.save_proposals(photo.id, StoredProposals((carried,)))
    assert list(detecting(project))[-1].photos == 1
    assert results(project)[0] == (*results(alone)[0], carried)


def test_an_outside_score_outlasts_refinement(project, alone):
    start = replace(results(alone)[0][0], box_score=0.3, viewpoint_unknown=True)
    project.save_proposals(project.photos()[0].id, StoredProposals((start,)))
    list(meshpin.refine_project(project, RefineOptions("snap"), device="cpu"))
    [refined] = results(project)[0]
    assert (refined.box, refined.box_score, refined.viewpoint_unknown) == (start.box, 0.3, False)


def test_a_worker_of_a_batch_without_the_patch_network_does_without_it_too(dino, tmp_path):
    with_it, without = (engine_for(Setup("cpu", tmp_path, patches)).toolkit for patches in (True, False))
    assert finish(with_it.patch_network()) and list(without.patch_network()) == [] and without.patches is None


def test_the_threads_of_blas_change_no_proposal(dino):
    mesh, found = bracket(), []
    photo, model = meshpin.Photo(photograph(mesh, [pose_of(mesh)]), CAMERA), meshpin.Model(mesh, views="upright")
    engine = meshpin.Engine("cpu")
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.append(engine.detect(photo, model, box_of(mesh, pose_of(mesh))))
    assert found[0] == found[1]
