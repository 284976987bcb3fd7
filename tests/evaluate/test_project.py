"""`meshpin evaluate`, on projects."""

import json
import os
import re
import runpy
from dataclasses import replace as changed
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import trimesh
from msgspec.structs import replace
from PIL import Image

import manual
from meshpin import MeshpinError, Pose, Project, Proposal, evaluate_project, read_mesh, write_page
from meshpin.cli import main
from meshpin.formats import bop
from meshpin.geometry import Mesh
from meshpin.geometry.refit import refit
from meshpin.geometry.symmetry import Symmetries, SymmetryAxis
from meshpin.pipeline import evaluation_sheets as sheets
from meshpin.pipeline.compared import ORANGE
from meshpin.project import Instance, Provenance, StoredProposals
from meshpin.project.adding import add_models, add_photos
from scenes import CAMERA, box_of, bracket, photograph, pose_of, save_mesh

DATA = Path(os.environ.get("MESHPIN_DATA", Path(__file__).parents[3] / "shared" / "data"))
SCORER = DATA.parent / "tools" / "score_bop.py"
MESH = bracket()
TRUE, WRONG = pose_of(MESH), pose_of(MESH, azimuth=210)


@pytest.fixture
def project(tmp_path):
    """Four complete photos, each with one label placed by hand, and a right proposal."""
    project, files = Project.create(tmp_path / "project"), [tmp_path / f"{number}.png" for number in range(4)]
    for seed, file in enumerate(files):
        Image.fromarray(photograph(MESH, [TRUE], seed=seed)).save(file)
    list(add_models(project, [save_mesh(MESH, tmp_path / "bracket.ply")]))
    for photo in list(add_photos(project, files)):
        project.save_photo(replace(photo, camera=CAMERA, complete=True, instances=(label(),)))
        project.save_proposals(photo.id, StoredProposals((proposal(TRUE),)))
    return project


def label(how="hand", **fields):
    return Instance("a", "bracket", TRUE, CAMERA, Provenance.now(how), **{"state": "accepted"} | fields)


def proposal(pose, score=1.0, **fields):
    return Proposal("bracket", pose, CAMERA, score, **fields)


def edit(project, number, *proposals, **fields):
    photo = project.photos()[number]
    project.save_photo(replace(photo, **fields))
    if proposals:
        project.save_proposals(photo.id, StoredProposals(proposals))


def evaluated(project, *split, **options):
    *_, evaluation = evaluate_project(project, *split, **options)
    return evaluation


def run(capsys, *words):
    with pytest.raises(SystemExit) as stopped:
        main([str(word) for word in words])
    printed = capsys.readouterr()
    return stopped.value.code or 0, printed.out, printed.err


def test_the_test_split_alone_is_measured_unless_another_is_named(project):
    assert (evaluated(project).split, evaluated(project).photos) == ("none", 4)
    edit(project, 0, proposal(WRONG), split="test")
    edit(project, 1, split="train")
    evaluation = evaluated(project)
    assert (evaluation.split, evaluation.photos, evaluation.figures["all"].pose_ap) == ("test", 1, 0)
    assert "Labelled photos of other splits, left out: 3." in evaluation.notes
    assert evaluated(project, "train").figures["all"].pose_ap == 1
    assert evaluated(project, "all").figures["all"].recall[1] == 0.75
    with pytest.raises(MeshpinError, match="no labels in the split val, only in none, test, train"):
        evaluated(project, "val")


def test_labels_that_began_as_proposals_are_reported_apart(project):
    edit(project, 0, proposal(WRONG, 5))
    for number in (1, 2):
        edit(project, number, instances=(label("engine"),))
    evaluation = evaluated(project)
    recalls = {kind: (its.instances, its.recall[1]) for kind, its in evaluation.figures.items()}
    assert recalls == {"all": (4, 0.75), "independent": (2, 0.5), "assisted": (2, 1)}
    assert evaluation.figures["assisted"].pose_ap == 1
    assert sheets.summary(evaluation)[0] == ["", "All labels", "Independent", "Began as proposals"]


def test_what_is_left_out(project):
    edit(project, 0, proposal(TRUE, method="carried+snap"))
    edit(project, 1, proposal(WRONG, 9), proposal(TRUE), complete=False)
    edit(project, 2, proposal(WRONG), instances=(label(flags=("difficult",)),), complete=False)
    edit(project, 3, proposal(WRONG), instances=(label(state="draft"),), complete=False)
    evaluation = evaluated(project)
    figures = evaluation.figures["all"]
    assert (evaluation.photos, figures.instances, figures.recall[5], figures.false_positives) == (3, 2, 0.5, [])
    assert [note[-2] for note in evaluation.notes] == ["1", "1", "1", "2"]


def test_a_proposal_under_another_focal_length_is_refitted_as_in_the_window(project):
    longer = CAMERA.with_focal(600)
    edit(project, 0, changed(proposal(refit(TRUE, CAMERA, longer, MESH)[0]), camera=longer))
    assert evaluated(project).figures["all"].ar == 1


def test_only_confirmed_symmetries_count(project, tmp_path):
    block = trimesh.creation.box((60, 60, 140))
    [model] = add_models(project, [save_mesh(block, tmp_path / "block.ply")])
    half_turn = Pose(np.diag([-1, -1, 1]), np.zeros(3))
    twin = changed(proposal(TRUE @ half_turn), model="block")
    edit(project, 0, twin, instances=(replace(label(), model="block"),))
    for confirmed in (False, True):
        model = replace(model, symmetries=Symmetries((half_turn,)), symmetries_confirmed=confirmed)
        project.save_models((project.models() | {"block": model}).values())
        evaluation = evaluated(project)
        assert evaluation.figures["all"].by_model["block"].pose_ap == confirmed
        assert any(note.endswith("seem to have some: block.") for note in evaluation.notes) != confirmed


def test_the_command_prints_tables_or_json_and_names_a_damaged_file(project, capsys):
    edit(project, 0, proposal(WRONG, 0.5))
    status, text, _ = run(capsys, "evaluate", project.folder)
    assert status == 0
    assert re.search(r"Pose AP +0.750\n", text)
    (project.folder / "proposals" / f"{project.photos()[3].id}.json").write_text("{")
    status, text, errors = run(capsys, "evaluate", project.folder, "--json")
    numbers = json.loads(text)
    assert (status, numbers["photos"], numbers["all"]["recall"]["2000"]) == (1, 3, pytest.approx(2 / 3))
    assert "is damaged" in errors
    assert numbers["all"]["false_positives"] == [
        {"photo": "../0.png", "model": "bracket", "score": 0.5, "cause": "wrong pose"}
    ]


def test_with_nothing_to_compare_it_says_what_is_missing(project):
    for file in (project.folder / "proposals").iterdir():
        file.unlink()
    with pytest.raises(MeshpinError, match="run detect first"):
        evaluated(project)
    for number in range(4):
        edit(project, number, instances=(), complete=False)
    with pytest.raises(MeshpinError, match="no accepted poses"):
        evaluated(project)


def test_the_examples_in_the_docs_run(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_mesh(MESH, "part.ply")
    names = manual.run_python("evaluation.md")
    assert names["figures"].pose_ap == names["evaluation"].figures["all"].pose_ap == 1


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_holds_all_it_shows_and_keeps_names_as_text(project, tmp_path):
    name = '"><script>椅子 & co</script>'
    project.save_models([replace(project.models()["bracket"], name=name)])
    (tmp_path / "0.png").rename(tmp_path / "a&amp;b 'é'.png")
    edit(project, 0, proposal(WRONG, 5), path="../a&amp;b 'é'.png")
    write_page(evaluated(project), tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert f"{name}: wrong pose" in page.text
    assert "a&amp;b 'é'.png, score 5" in page.text
    assert "script" not in {tag for tag, _ in page.tags}
    links = [value for _, each in page.tags for key, value in each.items() if key in ("src", "href")]
    assert [link[:10] for link in links] == ["#photo-0", "data:image", "#back", "data:image"]
    assert ("a", {"class": "photo", "id": "photo-0", "href": "#back"}) in page.tags


def test_a_page_replaces_an_earlier_one_and_nothing_else(project, capsys, tmp_path):
    assert [run(capsys, "evaluate", project.folder, "--html", tmp_path / "page.html")[0] for _ in "12"] == [0, 0]
    status, _, errors = run(capsys, "evaluate", project.folder, "--html", project.folder / "meshpin.json")
    assert (status, "not an earlier evaluation" in errors, list(project.models())) == (1, True, ["bracket"])


def test_the_picture_of_a_false_positive_shows_it_where_it_is(project):
    edit(project, 0, proposal(WRONG))
    evaluation = evaluated(project)
    picture = sheets.picture(evaluation, evaluation.figures["all"].false_positives[0], 640, close=False)
    rows, columns = np.nonzero(np.abs(picture.astype(int) - ORANGE).max(-1) < 25)
    x, y, width, height = np.array(box_of(MESH, WRONG)) * 2
    assert (columns.min(), rows.min(), np.ptp(columns), np.ptp(rows)) == pytest.approx((x, y, width, height), abs=4)


def crowded_set(root):
    """Several instances of each of a plain, a four-fold and a round model, in photos that are not 640 wide."""
    rng, offset = np.random.default_rng(1), np.array([40.0, 10, -30])
    block, can = trimesh.creation.box((70, 70, 100)), trimesh.creation.cylinder(35, 110)
    quarter = Pose.placing(offset, offset, np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]))
    flip = Pose.placing(offset, offset, np.diag([1.0, -1, -1]))
    meshes = {1: MESH} | {n: Mesh(s.vertices + offset, s.faces.astype(np.int32)) for n, s in ((2, block), (3, can))}
    symmetries = {1: Symmetries(), 2: Symmetries((quarter, quarter @ quarter, quarter.inverse()))}
    symmetries[3] = Symmetries((flip,), (SymmetryAxis((0, 0, 1), tuple(offset)),))
    bop.write_models_info(root, {n: bop.write_model(root, n, meshes[n], 1.0, symmetries[n]) for n in meshes})
    images = []
    for image in range(4):
        path = bop.image_path(root, "test", 1, image, ".png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", CAMERA.size, (image, 0, 0)).save(path)
        instances = [
            bop.BopInstance(n, pose_of(mesh, rng.normal(0, 25), 30, rng.normal((0, 0, 5), 0.15)))
            for n, mesh in meshes.items()
            for _ in range(3)
        ]
        images.append(bop.BopImage("test", 1, image, path, CAMERA.matrix, tuple(instances)))
    bop.write_scene_tables(images)
    return root


@pytest.mark.skipif(not SCORER.exists(), reason="set MESHPIN_DATA to the folder of real test data")
@pytest.mark.parametrize("name", ["crowded", "hb"])
def test_mssd_and_mspd_recall_equal_the_independent_scorers(name, tmp_path, capsys):
    root = crowded_set(tmp_path / "set") if name == "crowded" else DATA / "bop" / name
    assert run(capsys, "import", "bop", root, tmp_path / "p")[0] == 0
    project, rng = Project(tmp_path / "p"), np.random.default_rng(0)
    models = project.models()
    meshes = {each: read_mesh(project.file(model)) for each, model in models.items()}
    for photo in project.photos():
        proposals = []
        for instance in photo.instances * 2:
            mesh, twins = meshes[instance.model], models[instance.model].symmetries.discrete
            pose = instance.camera_from_model @ twins[0] if twins else instance.camera_from_model
            pose = pose.turned(rng.normal(0, 0.12, 3), mesh.centre + rng.normal(0, 0.3 * mesh.diameter, 3))
            proposals.append(Proposal(instance.model, pose, instance.camera, rng.random()))
        project.save_proposals(photo.id, StoredProposals(tuple(proposals)))
    assert run(capsys, "export", "bop-results", project.folder, tmp_path / "results.csv")[0] == 0
    theirs, ours = (
        runpy.run_path(str(SCORER))["score"](root, tmp_path / "results.csv"),
        evaluated(project).figures["all"],
    )
    assert 0.3 < theirs["ar"] < 0.9
    assert [theirs[each] for each in ("targets", "ar", "ar_mssd", "ar_mspd")] == pytest.approx(
        [ours.instances, ours.ar, ours.ar_mssd, ours.ar_mspd], abs=0.00051
    )


def test_a_proposal_is_not_false_for_lying_on_a_pose_that_awaits_review(project):
    edit(project, 0, proposal(TRUE, 9.0), instances=(label(state="returned"),))
    evaluation = evaluated(project)
    assert (evaluation.complete, evaluation.figures["all"].pose_ap) == (3, 1)
