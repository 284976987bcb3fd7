"""Small generated models and synthetic photos for tests."""

import json
from dataclasses import replace

import numpy as np
import scipy.ndimage
import trimesh
from PIL import Image

from meshpin.formats import bop
from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.geometry.views import view_rotation
from meshpin.render.pictures import model_picture

CAMERA = Camera(320, 240, 400.0, 400.0, 163.5, 117.0)


def bracket(scale=1.0, offset=(0, 0, 0)):
    """Four blocks with no symmetry, not even a mirror. About 150 units across; +z is up."""
    blocks = [((100, 60, 14), (0, 0, 7)), ((16, 60, 70), (-42, 0, 49)), ((40, 16, 36), (24, -22, 32))]
    blocks.append(((44, 18, 12), (-12, 21, 78)))
    parts = [trimesh.creation.box(size).apply_translation(centre) for size, centre in blocks]
    joined = trimesh.util.concatenate(parts)
    return Mesh(np.array(joined.vertices) * scale + offset, np.array(joined.faces, np.int32))


def pose_of(mesh, azimuth=30, elevation=30, position=(0.35, -0.15, 3.4)):
    """`position` is that of the model's centre, in diameters."""
    return Pose.placing(mesh.centre, np.array(position) * mesh.diameter, view_rotation("+z", azimuth, elevation))


def photograph(mesh, poses, camera=CAMERA, seed=0):
    """Pixels of the model, in a colour its file does not have, over a mottled background."""
    rng = np.random.default_rng(seed)
    pixels = 120 + 160 * scipy.ndimage.gaussian_filter(rng.standard_normal((camera.height, camera.width, 3)), (4, 4, 0))
    orange = replace(mesh, colours=np.full((len(mesh.faces), 3, 3), (250, 140, 40), np.uint8))
    for pose in poses:
        picture = model_picture(orange, pose, camera)
        pixels = pixels * (1 - picture[..., 3:] / 255) + picture[..., :3]
    return (pixels + rng.normal(0, 1.5, pixels.shape)).clip(0, 255).astype(np.uint8)


def box_of(mesh, pose, camera=CAMERA):
    return Box.around(camera.project(pose.apply(mesh.vertices)))


def pixel_error(mesh, found, pose, camera=CAMERA):
    """The furthest that a vertex of a proposal or an instance is from where it should be."""
    shown = found.camera.project(found.camera_from_model.apply(mesh.vertices))
    return np.linalg.norm(shown - camera.project(pose.apply(mesh.vertices)), axis=1).max()


def save_mesh(mesh, path):
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(path)
    return path


def bop_set(root, image_ids=(3, 17), scene_id=2, object_id=7):
    """A BOP set of the bracket, with `boxes.json`. Returns the true poses by image id."""
    mesh = bracket()
    poses = {image: pose_of(mesh, azimuth=30 + 100 * index) for index, image in enumerate(image_ids)}
    bop.write_models_info(root, {object_id: bop.write_model(root, object_id, mesh, 1.0)})
    images, boxes = [], []
    for image, pose in poses.items():
        path = bop.image_path(root, "test", scene_id, image, ".png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(photograph(mesh, [pose], seed=image)).save(path)
        images.append(bop.BopImage("test", scene_id, image, path, CAMERA.matrix, (bop.BopInstance(object_id, pose),)))
        boxes.append({"scene_id": scene_id, "image_id": image, "category_id": object_id, "bbox": box_of(mesh, pose)})
    bop.write_scene_tables(images)
    (root / "boxes.json").write_text(json.dumps(boxes))
    return poses
