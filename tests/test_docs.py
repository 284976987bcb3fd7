"""Every example in the manual is found here and run, so a new one may need its files added to `folder`."""

import dataclasses
import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import typer
from msgspec.structs import replace
from PIL import Image

import manual
import meshpin
import meshpin.synth
from meshpin import Project, Proposal
from meshpin.cli import _repeated, app, main
from meshpin.formats.pins_table import read_pins
from meshpin.pipeline.exchange import EXPORTERS, IMPORTERS
from meshpin.project import Instance, Provenance, StoredProposals, review
from meshpin.project.adding import ModelSettings, add_models, add_photos
from meshpin.project.second import SecondLabelling
from scenes import CAMERA, bop_set, box_of, bracket, photograph, pixel_error, pose_of, save_mesh

MESH = bracket()
POSE = pose_of(MESH)
STANDING_FOR = {
    "PROJECT": "project",
    "OTHER": "project",
    "FORMAT": "bop",
    "SOURCE": "source",
    "PHOTOS": "photos",
    "N": "3",
}
ONLY_PARSED = {"demo", "--scheduler", "train", "fpm"}  # for a display, a cluster, or the patch network and many photos
COMMANDS = typer.main.get_command(app).commands


def pages_with(found):
    return pytest.mark.parametrize("page", [page for page in manual.PAGES if found(page)])


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def folder(tmp_path, monkeypatch, cache):
    """The working folder, with all that the examples name. They share a cache, and `synth` draws one small photo."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Project, "cache", cache)
    synthesise, small = meshpin.synth.synthesise, {"photos": 1, "width": 96, "height": 72}
    monkeypatch.setattr(meshpin.synth, "synthesise", lambda to, how: synthesise(to, dataclasses.replace(how, **small)))
    (x, y, width, height), (across, down) = box_of(MESH, POSE), CAMERA.size
    sides = {"xmin": x, "ymin": y, "xmax": x + width, "ymax": y + height}
    bounds = "<bndbox>" + "".join(f"<{name}>{value}</{name}>" for name, value in sides.items()) + "</bndbox>"
    tables = {"images": [{"id": 1, "file_name": "photo.jpg"}], "categories": [{"id": 1, "name": "chair"}]}
    texts = {
        "Annotations/photo.xml": f"<annotation><object><name>chair</name>{bounds}</object></annotation>",
        "labels/photo.txt": f"0 {(x + width / 2) / across} {(y + height / 2) / down} {width / across} {height / down}",
        "data.yaml": "names: [chair]",
        "results.json": json.dumps([{"image_id": 1, "category_id": 1, "bbox": [x, y, width, height]}]),
        "instances_val.json": json.dumps(tables),
    }
    for name in ("Annotations", "labels", "photos"):
        Path(name).mkdir()
    for name, text in texts.items():
        Path(name).write_text(text)
    for name in ("part.ply", "chair.obj", "stool.obj", "shelf.stl"):
        save_mesh(MESH, name)
    photo = Image.fromarray(photograph(MESH, [POSE]))
    photo.save("photo.jpg", quality=95)
    photo.save("photos/photo.jpg", quality=95)
    bop_set(tmp_path / "source", image_ids=[1])
    project = Project.create("project")
    [record] = add_photos(project, ["photo.jpg"])
    [model] = add_models(project, ["part.ply"], ModelSettings(views="upright", category="chair"))
    true = Instance("true", model.id, POSE, CAMERA, Provenance.now("hand"), "accepted")
    for each in (project, SecondLabelling("project", "another")):
        each.save_photo(replace(record, camera=CAMERA, split="train", complete=True, instances=(true,)))
    project.save_proposals(record.id, StoredProposals((Proposal(model.id, POSE, CAMERA),)))
    return tmp_path


def test_the_python_examples_find_the_object(folder):
    names, project = manual.run_python("python.md"), Project("project")
    assert pixel_error(MESH, names["best"], POSE) < 4
    assert pixel_error(MESH, names["refined"], POSE) < 3
    assert pixel_error(MESH, names["pinned"], POSE) < 3
    assert np.allclose(names["shown"].min(0), box_of(MESH, POSE)[:2], atol=0.01)
    assert not list(meshpin.annotated(project, "test"))
    assert (folder / "overlay.png").exists()
    assert project.proposals(project.photos()[0].id).inputs


@pages_with(lambda page: page != "python.md" and manual.blocks(page, "python"))
def test_the_python_examples_of_other_pages_run(page, folder, capsys):
    manual.run_python(page)
    assert capsys.readouterr().out


def review_everything(folder, _device):
    """In place of the window."""
    project = Project(folder)
    for photo in project.photos():
        best = project.proposals(photo.id).proposals[0]
        project.save_photo(replace(review.accept(photo, review.draft(best)), complete=True))
    print("reviewed")


def meanings(words):
    """The real commands that a synopsis stands for."""
    return [list(each) for each in product(*(STANDING_FOR.get(word, word).split("|") for word in words))]


@pages_with(lambda page: manual.commands(manual.shell_lines(page)))
def test_the_commands_run(page, folder, capsys, monkeypatch):
    monkeypatch.setattr("meshpin.cli.window_commands._show", review_everything)
    for words in manual.commands(manual.shell_lines(page)):
        if ONLY_PARSED & set(words):
            continue
        if words[0] == "synth" and Path(words[1]).exists():  # the page gives two ways to make it
            Path(words[1]).rename(folder / "earlier")
        with pytest.raises(SystemExit) as stopped:
            main(meanings(words)[-1])
        printed = capsys.readouterr()
        assert (words, stopped.value.code, bool(printed.out)) == (words, 0, True), printed.err


@pytest.mark.parametrize("page", manual.PAGES)
def test_the_commands_are_understood(page):
    """One in a sentence may stop short."""
    whole = manual.commands(manual.shell_lines(page))
    for words in filter(None, [*whole, *manual.commands(manual.spans(page))]):
        for name, *arguments in meanings(words) if "--help" not in words and "--version" not in words else ():
            try:
                COMMANDS[name].make_context(name, _repeated(arguments))
            except Exception as error:
                if words in whole or not re.search("^Missing|requires an argument", str(error)):
                    raise
            if name in ("import", "export") and arguments:
                assert arguments[0] in (IMPORTERS if name == "import" else EXPORTERS)


def test_the_options_that_are_named_exist():
    """In a command, or in one of the scripts."""
    known = {flag for each in COMMANDS.values() for its in each.params for flag in (*its.opts, *its.secondary_opts)}
    scripts = [
        path for name in ("benchmarks", "packaging", "training") for path in (manual.ROOT / name).glob("*.[ps][yh]")
    ]
    known |= {flag for path in scripts for flag in re.findall(r"--[\w-]+", path.read_text("utf-8"))}
    named = {span.split()[0] for page in manual.PAGES for span in manual.spans(page) if span.startswith("--")}
    assert named
    assert named - known - {"--help", "--version"} == set()


def test_the_page_of_commands_has_them_all():
    assert {words[0] for words in manual.commands(manual.spans("commands.md")) if words} >= COMMANDS.keys()


def test_the_table_of_pins_is_read(tmp_path):
    [table] = [block for page in manual.PAGES for block in manual.blocks(page, "csv")]
    (tmp_path / "pins.csv").write_text(table)
    assert list(read_pins(tmp_path / "pins.csv")) == ["IMG_1.jpg"]


def test_the_scripts_and_files_that_are_named_are_there():
    texts = (text for page in manual.PAGES for text in (*manual.spans(page), *manual.shell_lines(page)))
    folders = r"(?<![\w/.])(?:benchmarks|docs|packaging|resources|tests|training|\.ci)/[\w./-]*"
    named = {name for text in texts for name in re.findall(folders, text)}
    assert named
    assert {name for name in named if not (manual.ROOT / name).exists()} == set()


def test_links_lead_to_a_page_and_a_heading():
    links = [(page, link) for page in manual.PAGES for link in manual.links(page) if "://" not in link]
    broken = []
    for page, link in links:
        file, _, anchor = link.partition("#")
        path = manual.PAGES[page].parent / (file or page)
        if not path.exists() or (anchor and anchor not in manual.anchors(path)):
            broken.append((page, link))
    assert links
    assert broken == []
