"""How exactly and how quickly data sets are imported and exported.

python benchmarks/formats.py [--quick] [--only TEXT]
"""

import argparse
import json
import shutil
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trimesh
from msgspec.structs import replace
from PIL import Image

from harness import Figures, Run, data

from exchanging import MESH, POSE, annotate, bring, export, new_project, pin_rows, write_colmap
from meshpin import Camera, Project, Proposal, read_mesh
from meshpin.geometry.pose import angle_between
from meshpin.pipeline.exchange import EXPORTERS
from meshpin.project import review
from meshpin.project.adding import add_models, photo_record
from meshpin.render.silhouettes import nearest, silhouette
from scenes import pose_of

PHONE = Camera(4000, 3000, 3200, 3200, 1999.5, 1499.5)
WIDE = Camera(4000, 3000, 3200, 3204, 2010, 1490, distortion=(-0.2, 0.05))


def pix3d_masks(work: Path) -> Figures:
    root = data("native", "pix3d")
    project, overlaps = bring("pix3d", root, work / "p")[0], []
    for photo in project.photos():
        [instance] = photo.instances
        mesh = read_mesh(project.file(project.models()[instance.model]))
        ours = nearest([silhouette(mesh, instance.camera_from_model, photo.camera)], photo.camera) > 0
        theirs = np.array(Image.open(root / "mask" / "bed" / photo.name)) > 127
        overlaps.append(round(float((ours & theirs).sum() / (ours | theirs).sum()), 5))
    return {"IoU": overlaps, "target": ">= 0.98"}


def pix3d_keypoints(work: Path) -> Figures:
    root = data("native", "pix3d")
    projects = bring("pix3d", root, work / "p")[0], bring("pix3d", root, work / "q", from_keypoints=True)[0]
    rotations = [np.array([p.instances[0].camera_from_model.rotation for p in each.photos()]) for each in projects]
    return {"degrees from the published rotations": angle_between(*rotations).round(2).tolist(), "target": "<= 3"}


def lmo_boxes(work: Path) -> Figures:
    root = data("bop", "lmo_test")
    export("bop", bring("bop", root, work / "p")[0], work / "out")
    ours, theirs = (json.loads((r / "test/000001/scene_gt_info.json").read_text()) for r in (work / "out", root))
    pairs = [(a["bbox_obj"], b["bbox_obj"]) for key in theirs for a, b in zip(ours[key], theirs[key], strict=True)]
    errors = np.abs(np.diff(pairs, axis=1)).max((1, 2))
    return {"boxes": len(errors), "within 2 px": int((errors <= 2).sum()), "worst px": int(errors.max()), "target": "2"}


def timed(work: partial, photos: int) -> str:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return f"{(time.perf_counter() - wall) / photos * 1e3:.1f} ({(time.process_time() - processor) / photos * 1e3:.1f})"


def both_ways(project: Project, work: Path, **options: bool) -> Figures:
    """Milliseconds a photo: on the clock, and in brackets of processor time."""
    photos, figures = len(project.photos()), {}
    export("coco", project, work / "warm")  # loads the compiled rasteriser and the meshes
    for name, format in EXPORTERS.items():
        if name != "bop-results" and set(options) <= {option.name for option in format.options}:
            figures[f"to {name}"] = timed(partial(export, name, project, work / name, **options), photos)
    for name in ("bop", "pix3d", "pascal3d"):
        figures[f"from {name}"] = timed(partial(bring, name, work / name, work / f"{name}-again"), photos)
    return figures


def lmo_times(work: Path) -> Figures:
    return both_ways(bring("bop", data("bop", "lmo_test"), work / "p")[0], work)


def many_times(count: int, work: Path) -> Figures:
    """Small photos, to show that the time for each does not grow with their number."""
    project = new_project(work)
    first, names = annotate(project, "0.jpg"), [f"{number}.jpg" for number in range(count)]
    for name in names[1:]:
        path = shutil.copy(project.file(first), work / "photos" / name)
        project.save_photo(replace(first, id=name.removesuffix(".jpg"), path=project.relative(path)))
    figures = both_ways(project, work)
    write_colmap(work / "sparse", first.camera, dict.fromkeys(names, POSE), binary=True)
    figures["from colmap"] = timed(partial(bring, "colmap", work, work / "c", photo_folder=work / "photos"), count)
    rows = [",".join(map(str, row)) for name in names[:20] for row in pin_rows(name)]
    (work / "pins.csv").write_text("\n".join(["photo,model,u,v,x,y,z", *rows]))
    pins = partial(bring, "pins", work / "pins.csv", work / "pinned", photo_folder=work / "photos")
    return figures | {"from pins": timed(pins, 20)}


def large_times(camera: Camera, work: Path, **options: bool) -> Figures:
    """Two 12 MP photos, each with three instances of a mesh of 197,000 triangles."""
    dense = trimesh.Trimesh(MESH.vertices, MESH.faces)
    for _ in range(6):
        dense = dense.subdivide()
    dense.export(work / "part.ply")
    project = Project.create(work / "project")
    list(add_models(project, [work / "part.ply"]))
    for source in sorted(data("bop", "lmo_test").glob("test/*/rgb/*"))[:2]:
        Image.open(source).resize(camera.size).save(work / source.name, quality=92)
        photo = replace(photo_record(project, work / source.name), camera=camera)
        for x in (-0.8, 0, 0.8):
            photo = review.accept(photo, review.draft(Proposal("part", pose_of(MESH, position=(x, 0.2, 3)), camera)))
        project.save_photo(replace(photo, complete=True))
    return both_ways(project, work, **options)


def in_scratch(measure: partial) -> Figures:
    with TemporaryDirectory() as folder:
        return measure(Path(folder))


def main() -> None:
    run = Run("formats", argparse.ArgumentParser(description=__doc__))
    measures = {
        "Pix3D masks": partial(pix3d_masks),
        "Pix3D keypoints": partial(pix3d_keypoints),
        "LM-O bbox_obj": partial(lmo_boxes),
        "ms a photo, 100 small": partial(many_times, 100),
        "ms a photo, 12 MP": partial(large_times, PHONE),
    }
    if not run.options.quick:
        measures |= {
            "ms a photo, LM-O": partial(lmo_times),
            "ms a photo, 1000 small": partial(many_times, 1000),
            "ms a photo, 12 MP with distortion": partial(large_times, WIDE),
            "ms a photo, 12 MP with distortion, as JPEG": partial(large_times, WIDE, jpeg=True),
        }
    for name, measure in measures.items():
        run.measure(name, partial(in_scratch, measure))


if __name__ == "__main__":
    main()
