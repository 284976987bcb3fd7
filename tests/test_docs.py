import re
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from PIL import Image

import meshpin
from meshpin import Project
from meshpin.project import Instance, Provenance
from meshpin.project.adding import ModelSettings, add_models, add_photos
from scenes import CAMERA, box_of, bracket, photograph, pixel_error, pose_of, save_mesh

ROOT = Path(__file__).parent.parent


def test_the_python_examples_run_and_find_the_object(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mesh = bracket()
    Image.fromarray(photograph(mesh, [pose_of(mesh)])).save("photo.jpg", quality=95)
    project = Project.create("project")
    list(add_photos(project, ["photo.jpg"]))
    list(add_models(project, [save_mesh(mesh, "part.ply")], ModelSettings(views="upright")))
    [record], [model] = project.photos(), project.models()
    true = Instance("true", model, pose_of(mesh), CAMERA, Provenance.now("hand"), "accepted")
    project.save_photo(replace(record, camera=CAMERA, split="train", complete=True, instances=(true,)))
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert pixel_error(mesh, names["best"], pose_of(mesh)) < 4
    assert pixel_error(mesh, names["refined"], pose_of(mesh)) < 3
    assert pixel_error(mesh, names["pinned"], pose_of(mesh)) < 3
    assert np.allclose(names["shown"].min(0), box_of(mesh, pose_of(mesh))[:2], atol=0.01)
    assert not list(meshpin.annotated(project, "test"))
    assert (tmp_path / "overlay.png").exists()
    assert project.proposals(project.photos()[0].id).proposals


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        page.parent / link for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
