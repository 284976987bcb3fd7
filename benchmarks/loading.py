"""Reading small and large meshes and photos, against plain trimesh and Pillow. Times are this process's CPU seconds."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import trimesh
from PIL import Image, ImageOps

import harness  # noqa: F401

from meshpin.formats.mesh import read_mesh
from meshpin.formats.photo import read_photo
from meshpin.render.picking import prepare_drawing
from scenes import bracket

MESHES = {"a.ply": {}, "text.ply": {"encoding": "ascii"}, "a.stl": {}, "a.obj": {}, "a.off": {}, "a.glb": {}}


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def compare(name: str, path: Path, baseline: Callable[[Path], object], ours: Callable[[Path], object]) -> None:
    rounds = 1 if path.stat().st_size > 5e6 else 9
    turns = [(cpu_seconds(lambda: baseline(path)), cpu_seconds(lambda: ours(path))) for _ in range(rounds)]
    theirs, own = map(median, zip(*turns, strict=True))
    print(f"{name:28} plain {theirs:8.4f} s   Meshpin {own:8.4f} s   {theirs / own:5.2f} times as fast", flush=True)


def meshes(folder: Path) -> None:
    for label, side in (("2k", 32), ("2M", 1000)):
        ring = trimesh.creation.torus(100, 30, side, side, process=False)
        for name, options in MESHES.items():
            ring.export(path := folder / name, **options)
            compare(f"{label} triangles, {name}", path, lambda path: trimesh.load_mesh(path, process=False), read_mesh)
        for name in ("a.ply", "a.stl"):
            prepare_drawing(bracket())  # compiles
            seconds = cpu_seconds(lambda name=name: prepare_drawing(read_mesh(folder / name)))
            print(f"{label} triangles, {name}: read, simplified and ready to draw in {seconds:.1f} s", flush=True)


def photos(folder: Path) -> None:
    def plain(path: Path) -> np.ndarray:
        with Image.open(path) as image:
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))

    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8))
    turned = Image.Exif()
    turned[274] = 6
    for label, size in (("0.3", (640, 480)), ("48", (8000, 6000))):
        image = noise.resize(size)
        for name, options in {"a.jpg": {}, "turned.jpg": {"exif": turned}, "a.png": {"compress_level": 1}}.items():
            image.save(folder / name, **options)
            compare(f"{label} MP, {name}", folder / name, plain, read_photo)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ("photos", "meshes"):
            {"photos": photos, "meshes": meshes}[part](Path(scratch))
