"""Poses carried between five views of synthetic rooms: how near the truth they land."""

import argparse
import shutil
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import msgspec
import numpy as np
from PIL import Image

from harness import Figures, Run, slug

from datasets import meshpin, synthetic
from meshpin import Pose, Project
from meshpin.evaluate import mspd
from meshpin.files import content_hash
from meshpin.pipeline.jobs import model_files
from meshpin.pipeline.sources import load_mesh
from meshpin.project import Instance, PhotoRecord
from meshpin.project.records import Viewpoint

VIEWS, SCENES = 5, 4
BARREL = (-0.25, 0.05)
TURN, DEPTH = 0.5, 0.01  # how far off an accepted pose is: degrees, and a share of its distance
changed = msgspec.structs.replace


def measure(run: Run, name: str, viewpoints: str, distortion: tuple[float, ...]) -> Figures:
    """The first photo of each scene is annotated. Without viewpoints, so is the largest instance of each other one."""
    folder, rng = run.folder / slug(name), np.random.default_rng(0)
    shutil.rmtree(folder, ignore_errors=True)
    rooms = synthetic(run, "five views", "--photos", VIEWS * SCENES, "--views", VIEWS, "--seed", 200)
    meshpin("import", "bop", rooms, folder)
    project = Project(folder)
    meshes = {model.id: load_mesh(project.file(model)) for model in project.models().values()}
    photos, wanted = project.photos()[: VIEWS * (1 if run.options.quick else SCENES)], []

    def accepted(instance: Instance) -> Instance:
        centre, axis = meshes[instance.model].centre, rng.normal(size=3)
        pose = instance.camera_from_model.turned(axis * np.radians(TURN) / np.linalg.norm(axis), centre)
        position = pose.apply(centre) * (1 + DEPTH * rng.choice([-1, 1]))
        return changed(instance, camera_from_model=Pose.placing(centre, position, pose.rotation))

    def place(photo: PhotoRecord, instance: Instance) -> np.ndarray:
        return (photo.viewpoint.camera_from_scene.inverse() @ instance.camera_from_model).translation

    for index, truth in enumerate(photos):
        first = photos[index - index % VIEWS]
        places = np.array([place(first, each) for each in first.instances])
        known = [
            each
            for each in truth.instances
            if np.linalg.norm(places - place(truth, each), axis=1).min() < 1e-3 * meshes[each.model].diameter
        ]
        known.sort(key=lambda each: each.camera_from_model.translation[2] / meshes[each.model].diameter)
        given = len(known) if truth is first else 1 if viewpoints == "none" else 0
        photo = through_lens(project, changed(truth, instances=tuple(map(accepted, known[:given]))), distortion)
        pose = truth.viewpoint.camera_from_scene
        scaled = Viewpoint(Pose(pose.rotation, pose.translation / 731), metric=False)
        viewpoint = {"metric": truth.viewpoint, "of unknown scale": scaled, "none": None}[viewpoints]
        project.save_photo(changed(photo, viewpoint=viewpoint, complete=truth is first))
        wanted += [(photo, each) for each in known[given:]]

    began = time.perf_counter()
    meshpin("carry", folder, "--device", run.options.device)
    seconds, errors = time.perf_counter() - began, []
    for photo, true in wanted:
        found = [each for each in project.proposals(photo.id).proposals if each.model == true.model]
        model = model_files(project, [true.model])[0].load()
        misses = (mspd(model, each.camera_from_model, true.camera_from_model, photo.camera) for each in found)
        errors.append(min(misses, default=np.inf))
    if run.options.verbose:
        print(np.round(errors, 2))
    return {
        "poses": len(errors),
        "proposed": sum(len(project.proposals(photo.id).proposals) for photo in photos),
        "within 2 px": round(float(np.mean(np.array(errors) <= 2)), 3),
        "median px": round(float(np.median(errors)), 2),
        "seconds a photo": round(seconds / (len(photos) * (VIEWS - 1) / VIEWS), 1),
    }


def through_lens(project: Project, photo: PhotoRecord, distortion: tuple[float, ...]) -> PhotoRecord:
    """OpenCV bends the photo, so that the lens is not our own code."""
    if not distortion:
        return photo
    camera, path = replace(photo.camera, distortion=distortion), Path(project.folder / f"{photo.id}.png")
    lens = camera.matrix, np.array([*distortion, 0, 0]), np.eye(3), camera.matrix
    sources = cv2.initInverseRectificationMap(*lens, camera.size, cv2.CV_32FC1)
    pixels = np.asarray(Image.open(project.file(photo)))
    Image.fromarray(cv2.remap(pixels, *sources, cv2.INTER_CUBIC)).save(path)
    instances = tuple(changed(each, camera=camera) for each in photo.instances)
    return changed(photo, path=path.name, sha256=content_hash(path), camera=camera, instances=instances)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--verbose", action="store_true", help="print every error")
    run = Run("views", parser)
    for viewpoints in ("metric", "of unknown scale", "none"):
        for distortion in ((), BARREL):
            name = f"Viewpoints {viewpoints}, {'distorted' if distortion else 'pinhole'}"
            run.measure(name, partial(measure, run, name, viewpoints, distortion))
