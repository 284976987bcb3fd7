"""FPM's weights: what they learn, from which photos, and where they go."""

from dataclasses import replace
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

import meshpin
from fpm_scenes import MESH, MODEL, PHOTO, POSE, made_up_windows, small_bank
from meshpin.compute import CPU
from meshpin.detect.fpm import detector, search
from meshpin.detect.fpm.terms import OBJECTNESS
from meshpin.detect.interface import finish
from meshpin.formats.arrays import read_arrays, write_arrays
from meshpin.learn import fpm_samples, fpm_svm
from meshpin.learn.fpm_file import read_fpm
from meshpin.pipeline import fpm_training
from meshpin.pipeline.fpm_course import Course, courses
from meshpin.pipeline.fpm_events import ModelTrained
from meshpin.pipeline.fpm_search import search_for
from meshpin.pipeline.importing import import_bop
from meshpin.pipeline.sources import load_mesh
from meshpin.pipeline.teaching import Teaching, learned_file, project_teaching
from meshpin.project.store import refuse
from scenes import bop_set, box_of


@pytest.fixture(scope="module", autouse=True)
def small():
    """A small bank, short lists and made-up windows."""

    def given(value):
        return value
        yield

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(detector, "load_bank", lambda *_: given(small_bank(CPU)))
        patch.setattr(detector, "load_windows", lambda *_: given(made_up_windows()))
        patch.setattr(detector, "IN_A_PHOTO", search.Effort(300, 40, 4))
        patch.setattr(fpm_samples, "OVER_THE_PHOTO", search.Effort(200, 30, 0))
        patch.setattr(fpm_samples, "ON_THE_OBJECT", search.Effort(200, 30, 0))
        patch.setattr(fpm_training, "HELD_OUT", 2)
        yield


def project_of(folder, photos=5):
    bop_set(folder / "set", range(photos))
    list(import_bop(folder / "set", folder / "project"))
    project = meshpin.Project(folder / "project")
    project.save_models(msgspec.structs.replace(model, views="upright") for model in project.models().values())
    edit(project, range(photos), split="train")
    return project


def edit(project, indices, **changes):
    for index in indices:
        project.save_photo(msgspec.structs.replace(project.photos()[index], **changes))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project, fpm = project_of(tmp_path_factory.mktemp("fpm")), detector.Fpm(CPU, dino=object())
    *_, outcome = fpm_training.train_fpm(project, courses(project, project.photos()), fpm, refuse)
    [record] = project.models().values()
    return project, fpm, replace(MODEL, mesh=load_mesh(project.file(record))), outcome


def test_a_part_that_is_usually_hidden_gets_a_low_weight_and_hard_negatives_count():
    rng, photos = np.random.default_rng(0), []
    for _ in range(15):
        terms, right = rng.normal(size=(403, 5 - OBJECTNESS)), np.arange(403) < 3
        terms[:3, :4] += 2  # the fourth part says nothing
        terms[3, :5] += [5, 0, 0, 0, 3]  # a rare look-alike, which only mining finds
        photos.append(SimpleNamespace(terms=terms, right=right))
    weights = fpm_svm.learn_weights(photos, "sharing")
    assert weights.alpha[3] < 0.6 * weights.alpha[:3].min() and not weights.terms[OBJECTNESS:].any()
    assert np.mean([weights(each.terms)[:3].max() > weights(each.terms)[3:].max() for each in photos]) > 0.9


def test_negatives_come_only_from_complete_photos_and_never_from_unsure_places():
    fpm = detector.Fpm(CPU)
    looking = finish(fpm.search(PHOTO, MODEL))
    truths = detector.as_ranked(looking, [meshpin.Proposal("", POSE, PHOTO.camera)])

    def wrong(truths, unsure, complete):
        arrays = finish(fpm_samples.take_samples(fpm, looking, truths, unsure, complete, 0))
        return search.Ranked(arrays["rotations"], arrays["positions"], arrays["right"])[~arrays["right"]]

    assert not len(wrong(truths, [], False))
    for negatives in (wrong(truths, [], True), wrong(truths[:0], [box_of(MESH, POSE)], True)):
        assert len(negatives) > 50 and fpm_samples.distances(MODEL, negatives, truths).min() > 0.3
    assert fpm_samples.distances(MODEL, wrong(truths[:0], [], True), truths).min() < 0.3


def test_too_few_poses_or_complete_photos_are_named_and_the_test_split_does_not_count(tmp_path):
    project = project_of(tmp_path)
    assert isinstance(courses(project, project.photos())[0], Course)
    edit(project, range(4), complete=False)
    assert "needs 2 photos marked complete" in str(courses(project, project.photos())[0])
    edit(project, [0], split="test")
    assert "in 5 photos outside the test split, and has them in 4" in str(courses(project, project.photos())[0])


def test_training_reports_held_out_photos_and_its_weights_find_the_model_in_a_new_one(trained):
    project, fpm, model, outcome = trained
    assert (
        isinstance(outcome, ModelTrained)
        and (outcome.poses, outcome.held_out_poses) == (5, 2)
        and outcome.after.ar > 0.4
    )
    looking = finish(search_for(fpm, PHOTO, model, project_teaching(project, project.photos())))
    truths = detector.as_ranked(looking, [meshpin.Proposal("", POSE, PHOTO.camera)])
    assert looking.weights.experience and looking.weights.alpha.std() > 0
    assert fpm_samples.distances(model, finish(fpm.ranked(looking, 1)), truths, in_depth=False) < 0.3


def test_a_photo_is_searched_with_weights_that_owe_it_nothing(trained):
    project, fpm, model, _ = trained
    record = project.photos()[0]
    photo = meshpin.read_photo(project.file(record), project.camera(record))
    weights = finish(search_for(fpm, photo, model, Teaching(trained=learned_file(project)))).weights
    [taken] = finish(fpm_training.sample(courses(project, project.photos()), fpm, refuse)).values()
    without = fpm_svm.learn_weights([each.samples for each in taken if each.digest != photo.digest])
    assert weights.terms == pytest.approx(without.terms) and len(weights.experience.ups) == 4


def test_weights_are_set_aside_once_a_photo_that_they_saw_is_in_the_test_split(trained):
    project, fpm, model, _ = trained
    first, *rest = project.photos()
    teaching = project_teaching(project, [msgspec.structs.replace(first, split="test"), *rest])
    assert "now in the test split" in next(search_for(fpm, PHOTO, model, teaching)).text
    assert finish(search_for(fpm, PHOTO, model, teaching)).weights.experience is None
    assert teaching.digest("fpm") != project_teaching(project, project.photos()).digest("fpm")


@pytest.mark.parametrize(
    "change", [lambda a: a * np.nan, lambda a: a[:, :-1], lambda a: a[:1], lambda a: a.astype(str)[:0]]
)
def test_a_damaged_file_of_weights_is_refused_by_name(trained, tmp_path, change):
    arrays = read_arrays(learned_file(trained[0]))
    write_arrays(tmp_path / "odd.npz", arrays | {"fpm_0_terms": change(arrays["fpm_0_terms"])})
    with pytest.raises(meshpin.MeshpinError, match=r"odd\.npz: is not a file from meshpin train"):
        read_fpm(tmp_path / "odd.npz")


def test_one_trained_file_carries_lessons_and_weights_to_another_project(tmp_path, dino):
    project = project_of(tmp_path / "a")
    *_, result = meshpin.train_project(project, tmp_path / "trained", device="cpu")
    assert result.poses == 5 and "FPM learned" in str(result.fpm[0])
    other, scores = project_of(tmp_path / "b", 1), []
    for which, file in ((other, None), (other, tmp_path / "trained"), (project, None)):
        list(meshpin.detect_project(which, meshpin.DetectOptions("fpm", 1, False), trained=file, device="cpu"))
        scores.append(which.proposals(which.photos()[0].id).proposals[0].score)
    assert scores[0] != scores[1] == scores[2]
