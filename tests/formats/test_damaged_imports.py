"""A truncated or altered file gives a message that names a file, or a project that opens."""

import os
import re

import numpy as np
import pytest

import exchanging
from exchanging import CENTRED, LENS, POSE, annotate, bring, export, new_project
from meshpin import MeshpinError, Proposal
from meshpin.project import Project, StoredProposals
from meshpin.project.records import Viewpoint

ROUNDS = int(os.environ.get("MESHPIN_DAMAGE_ROUNDS", 10))
ODD_VALUES = [b"0", b"-1", b"1e308", b"1e-300", b"NaN", b"null", b'"x"', b"[]", b"99999999999999999999", b""]
FILES = [
    ("bop", "bop", "bop/test/000001/scene_gt.json"),
    ("bop", "bop", "bop/test/000001/scene_camera.json"),
    ("bop", "bop", "bop/models/models_info.json"),
    ("bop", "bop", "bop/meshpin_export.json"),
    ("bop-results", "bop-results", "bop-results"),
    ("pins", "pins.csv", "pins.csv"),
    ("opencv", "rig.yaml", "rig.yaml"),
    ("colmap", "text", "text/cameras.txt"),
    ("colmap", "text", "text/images.txt"),
    ("colmap", "binary", "binary/cameras.bin"),
    ("colmap", "binary", "binary/images.bin"),
    ("pix3d", "pix3d", "pix3d/pix3d.json"),
    ("pix3d", "pix3d", "pix3d/model/part/part/3d_keypoints.txt"),
    ("pascal3d", "pascal", "pascal/Annotations/chair_imagenet/n1_2.mat"),
    ("objectnet3d", "objectnet", "objectnet/Annotations/n1_2.mat"),
    ("6d-pat", "pat", "pat/poses.json"),
    ("6d-pat", "pat", "pat/imgs/info.json"),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("formats")
    project = new_project(root)
    photo = annotate(project, camera=CENTRED, viewpoint=Viewpoint(POSE, metric=True))
    project.save_proposals(photo.id, StoredProposals((Proposal("part", POSE, CENTRED),)))
    for format in ("bop", "pix3d"):
        export(format, project, root / format)
    export("bop-results", project, root / "bop-results", with_cameras=True)
    lines = ["photo,model,u,v,x,y,z", *(",".join(map(str, row)) for row in exchanging.pin_rows())]
    (root / "pins.csv").write_text("\n".join(lines))
    (root / "rig.yaml").write_text("width: 180\nheight: 240\nK: [300, 0, 90, 0, 300, 120, 0, 0, 1]\nD: [0.1, 0, 0, 0]")
    for name in ("text", "binary"):
        exchanging.write_colmap(root / name, LENS, {"a.jpg": POSE}, name == "binary")
    for name in ("pascal", "objectnet"):
        exchanging.write_pascal(root / name, [exchanging.pascal_object(px=x) for x in (60, 90)], name == "objectnet")
    exchanging.write_sixd_pat(root / "pat")
    return root


def damaged(content, rng, way):
    numbers = list(re.finditer(rb"(?<=[ ,\[])-?\d[\d.e-]*", content)) if content.isascii() else []
    if way == 0:
        return content[: rng.integers(len(content))]
    if way == 1 or not numbers:
        altered = np.frombuffer(content, np.uint8).copy()
        altered[rng.integers(len(content), size=2)] = rng.integers(256, size=2)
        return altered.tobytes()
    start, end = numbers[rng.integers(len(numbers))].span()
    return content[:start] + ODD_VALUES[rng.integers(len(ODD_VALUES))] + content[end:]


@pytest.mark.parametrize(("format", "source", "name"), FILES, ids=[name for _, _, name in FILES])
def test_damage_is_named_or_harmless(root, tmp_path, format, source, name):
    rng, whole, refused = np.random.default_rng(0), (root / name).read_bytes(), []
    for number, content in enumerate([*(damaged(whole, rng, n % 4) for n in range(ROUNDS)), b"", whole]):
        (root / name).write_bytes(content)
        folder = root / "project" if format in ("bop-results", "opencv", "colmap") else tmp_path / str(number)
        errors = []
        try:
            options = {"from_keypoints": number % 2 == 1} if format == "pix3d" else {}
            bring(format, root / source, folder, report=errors.append, **options)
        except MeshpinError as error:
            errors.append(error)
        assert all(re.match(r"\S.*: \w", str(error)) for error in errors), errors
        refused.append(bool(errors))
        project = Project.open_or_create(folder)
        for photo in project.photos():
            assert {instance.model for instance in photo.instances} <= set(project.models())
            assert project.camera(photo).size == (180, 240)
            project.proposals(photo.id)
    assert any(refused)
    assert not refused[-1]
