"""Synthetic projects of a given size. They are made once, and kept."""

import shutil
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import trimesh
from msgspec.structs import replace
from PIL import Image

from harness import ROOT, slug

from meshpin.files import content_hash
from meshpin.formats.json_file import json_bytes
from meshpin.geometry import Camera, Mesh, Proposal
from meshpin.project import PhotoRecord, Project, StoredProposals, review
from meshpin.project.adding import ModelSettings, add_models
from scenes import photograph, pose_of

TAUGHT = 5  # photos with accepted poses outside the test split
SMALL = Camera.centred(640, 480, 800)


@dataclass(frozen=True)
class Size:
    photos: int = 500
    labelled: int = 50  # those that are complete: what is exported, imported and evaluated
    models: int = 1
    triangles: int = 1000
    width: int = 640


def project_of(size: Size) -> Path:
    folder = ROOT / "benchmarks" / ".cache" / "scale-projects" / slug(str(astuple(size))).strip("-")
    if not (folder / "made").exists():
        shutil.rmtree(folder, ignore_errors=True)
        _make(Project.create(folder), size)
        (folder / "made").touch()
    shutil.rmtree(folder / "cache", ignore_errors=True)
    return folder


def _ring(triangles: int, number: int = 0) -> trimesh.Trimesh:
    """Bent, so that it has no symmetry."""
    side = round((triangles / 2) ** 0.5)
    ring = trimesh.creation.torus(100, 20 + number / 2, side, side, process=False)
    x, y, _ = ring.vertices.T
    ring.vertices = ring.vertices + np.outer(x * x / 300 + np.maximum(x + y, 0) ** 2 / 400, (0, 0.2, 1))
    return ring


def _make(project: Project, size: Size) -> None:
    """Every photo has five proposals, and half have a pose. All but the first few are links to one file."""
    for name in ("models", "photos", "annotations", "proposals"):
        (project.folder / name).mkdir()
    for number in range(size.models):
        _ring(size.triangles, number).export(project.folder / "models" / f"ring{number}.ply")
    models = [each.id for each in add_models(project, [project.folder / "models"], ModelSettings(unit="mm"))]
    light = _ring(1000)
    mesh = Mesh(np.array(light.vertices), np.array(light.faces, np.int32))
    camera = Camera.centred(size.width, size.width * 3 // 4, size.width * 1.25)
    poses = [pose_of(mesh, 30 + 70 * rank) for rank in range(5)]
    found = {
        model: [Proposal(model, pose, camera, -n, method="auto", confidence=0.9 / 4**n) for n, pose in enumerate(poses)]
        for model in models
    }
    stored = {model: json_bytes(StoredProposals(tuple(proposals))) for model, proposals in found.items()}
    for number in range(size.photos):
        path, model = project.folder / "photos" / f"{number}.jpg", models[number % len(models)]
        if number <= TAUGHT:
            Image.fromarray(photograph(mesh, poses[:1], SMALL, number)).resize(camera.size).save(path, quality=90)
            digest = content_hash(path)
        else:
            path.hardlink_to(path.with_stem(str(TAUGHT)))
        photo = PhotoRecord(f"p{number}", f"photos/{path.name}", digest, camera)
        if number < TAUGHT + size.labelled:
            photo = review.accept(photo, review.draft(found[model][0]))
            photo = replace(photo, split="train") if number < TAUGHT else replace(photo, split="test", complete=True)
        elif number >= size.photos / 2:
            photo = review.with_instance(photo, review.draft(found[model][0]))
        (project.folder / "annotations" / f"{photo.id}.json").write_bytes(json_bytes(photo))
        (project.folder / "proposals" / f"{photo.id}.json").write_bytes(stored[model])
