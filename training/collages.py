"""Synthetic collages as a BOP set: things pasted over real photos, hiding each other, with a cheap camera's faults."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.ndimage import gaussian_filter

from frames import frame
from meshpin.formats import bop
from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.geometry.views import view_rotation
from meshpin.render.rasterise import rasterise
from meshpin.render.shade import surfaces
from meshpin.render.shape import shape_of
from toys import paint, toy

SIZE = 640, 480


@dataclass(frozen=True)
class Kind:
    models: int
    in_a_photo: int
    pixels: tuple[float, float]  # across a model
    elevation: float  # degrees, at most
    roll: float  # radians, at most
    grain: float  # how strongly another photo shows through the paint, as wood, cloth and reflections do


KINDS = {"toys": Kind(30, 6, (80, 170), 80, 0.5, 0), "furniture": Kind(14, 3, (170, 400), 45, 0.12, 1.2)}


def as_filed(mesh: Mesh, rng: Generator) -> Mesh:
    """The mesh that a user would have of a toy: with its colours slightly off, with none, or with wrong ones."""
    kind = rng.random()
    if kind < 0.25:
        return replace(mesh, colours=None)
    if kind < 0.4:
        return replace(mesh, colours=np.broadcast_to(255 * paint(rng), mesh.colours.shape).astype(np.uint8))
    colours = (mesh.colours / 255) ** rng.uniform(0.8, 1.3) * rng.uniform(0.9, 1, 3) * rng.uniform(0.65, 1)
    return replace(mesh, colours=(255 * colours).astype(np.uint8))


def backdrop(photos: list[Path], rng: Generator) -> np.ndarray:
    pixels = np.asarray(Image.open(rng.choice(photos)).convert("RGB").resize(SIZE), np.float32) / 255
    return np.ascontiguousarray(pixels[:, :: rng.choice([-1, 1])])


def lit(seen: np.ndarray, lamp: np.ndarray, rng: Generator) -> np.ndarray:
    """Premultiplied colours, with a highlight and darkened hollows."""
    coverage, normals = seen[..., :1], seen[..., 1:4] / np.maximum(seen[..., :1], 1e-6)
    halfway = (lamp - [0, 0, 1]) / np.linalg.norm(lamp - [0, 0, 1])
    shine = np.maximum(normals @ halfway, 0)[..., None] ** rng.uniform(8, 60) * rng.choice([0, 0.15, 0.5])
    nearness = seen[..., 7] / np.maximum(seen[..., 0], 1e-6)
    around = cv2.GaussianBlur(seen[..., 7], (0, 0), 4) / np.maximum(cv2.GaussianBlur(seen[..., 0], (0, 0), 4), 1e-6)
    hollow = np.clip((around - nearness) / nearness.max() ** 2 * rng.uniform(2, 8), 0, 0.5)[..., None]
    ambient = rng.uniform(0.35, 0.8)
    light = ambient + (1.15 - ambient) * np.maximum(normals @ lamp, 0)[..., None]
    return seen[..., 4:7] * light * (1 - hollow) + shine * coverage


def collage(
    toys: list[Mesh], kind: Kind, photos: list[Path], rng: Generator
) -> tuple[np.ndarray, Camera, list[bop.BopInstance]]:
    camera, canvas = Camera.centred(*SIZE, rng.uniform(500, 900)), backdrop(photos, rng)
    if rng.random() < 0.5:  # busier
        canvas = cv2.resize(
            np.vstack([np.hstack([backdrop(photos, rng) for _ in "ab"]) for _ in "ab"]),
            SIZE,
            interpolation=cv2.INTER_AREA,
        )
    lamp = rng.normal([0, -0.7, -0.7], 0.4)
    lamp /= np.linalg.norm(lamp)
    middle, scale = rng.uniform(0.3, 0.7, 2) * SIZE, rng.uniform(*kind.pixels)
    owners, placed = np.full(SIZE[::-1], -1), []
    for index in rng.choice(len(toys), kind.in_a_photo, replace=False):
        mesh, size = toys[index], scale * rng.uniform(0.6, 1.4)
        pixel = np.clip(middle + rng.normal(0, min(0.75 * scale, 130), 2), 10, np.array(SIZE) - 10)
        rotation = view_rotation("+z", rng.uniform(0, 360), rng.uniform(5, kind.elevation))
        pose = Pose.placing(mesh.centre, camera.rays(pixel) * camera.fx * mesh.diameter / size, rotation)
        pose = pose.turned([0, 0, rng.uniform(-kind.roll, kind.roll)], mesh.centre)
        fine = camera.window(-0.5, -0.5, 3, 3 * SIZE[0], 3 * SIZE[1])
        raster = rasterise(shape_of(mesh), pose.rotation[None], pose.translation[None], fine.matrix, fine.size)
        seen = surfaces(raster, pose.rotation[None], 3)[0]
        if kind.grain:
            seen[..., 4:7] *= 1 + kind.grain * rng.random() * (backdrop(photos, rng) - 0.5)
        shift = np.array([[1, 0, -0.1 * size * lamp[0]], [0, 1, 0.03 * size - 0.1 * size * lamp[1]]])
        shadow = cv2.GaussianBlur(cv2.warpAffine(seen[..., 0].copy(), shift, SIZE), (0, 0), rng.uniform(1, 6))
        if kind.grain and rng.random() < 0.5:  # furniture is often the colour of what is round it
            behind = np.average(canvas.reshape(-1, 3), 0, seen[..., 0].ravel() + 1e-9)
            seen[..., 4:7] *= (behind + 0.05) / (seen[..., 4:7].sum((0, 1)) / (seen[..., 0].sum() + 1) + 0.05)
        canvas = canvas * (1 - rng.uniform(0, 0.6) * shadow[..., None]) * (1 - seen[..., :1]) + lit(seen, lamp, rng)
        owners[seen[..., 0] > 0.5] = index
        placed.append((index, pose, (seen[..., 0] > 0.5).sum()))
    scraps = gaussian_filter(rng.normal(size=SIZE[::-1]), 22) > rng.uniform(0.014, 0.03)  # of another photo, in front
    canvas[scraps], owners[scraps] = backdrop(photos, rng)[scraps], -1

    instances = []
    for index, pose, whole in placed:
        shown = np.argwhere(owners == index)[:, ::-1]
        if len(shown):
            box = Box.around(camera.project(pose.apply(toys[index].extremes)))
            visibility = bop.Visibility(
                box, Box.around(shown), int(whole), int(whole), len(shown), len(shown) / int(whole)
            )
            instances.append(bop.BopInstance(int(index) + 1, pose, visibility))
    return recorded(canvas.astype(np.float32), rng), camera, instances


def recorded(light: np.ndarray, rng: Generator) -> np.ndarray:
    image = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 1.1))
    image += rng.uniform(0, 1) * (image - cv2.GaussianBlur(image, (0, 0), 1.3))
    image = np.maximum(image, 0) ** rng.uniform(0.85, 1.3) * rng.uniform(0.92, 1.08, 3) * rng.uniform(0.8, 1.25)
    return np.clip(255 * image + rng.normal(0, rng.uniform(0.5, 5), image.shape), 0, 255).astype(np.uint8)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backdrops", type=Path, help="a folder of ordinary photos")
    parser.add_argument("dest", type=Path)
    parser.add_argument("--of", choices=KINDS, default="toys")
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, photos, images = np.random.default_rng(options.seed), sorted(options.backdrops.glob("*.jpg")), []
    kind = KINDS[options.of]
    pairs = [frame(rng) if options.of == "furniture" else (toy(rng),) * 2 for _ in range(kind.models)]
    toys = [real for real, _ in pairs]
    infos = {n: bop.write_model(options.dest, n, as_filed(mesh, rng), 1.0) for n, (_, mesh) in enumerate(pairs, 1)}
    bop.write_models_info(options.dest, infos)
    for number in range(options.photos):
        pixels, camera, instances = collage(toys, kind, photos, rng)
        path = bop.image_path(options.dest, "test", 1, number, ".jpg")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path, quality=int(rng.integers(75, 96)))
        images.append(bop.BopImage("test", 1, number, path, camera.matrix, tuple(instances)))
    bop.write_scene_tables(images)
