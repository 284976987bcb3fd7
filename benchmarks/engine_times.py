"""How long the engine takes from Python, once warm, on a GPU or the CPU. It needs neither Qt nor OpenGL."""

import argparse
from contextlib import nullcontext
from functools import partial
from statistics import median

import numpy as np

from harness import Figures, Run, data

import strict_cupy
from meshpin import Camera, DetectOptions, Engine, Model, Photo, Search, read_mesh, read_photo
from meshpin.compute import choose_device, to_host
from meshpin.detect.templates import make_templates, template_shape
from meshpin.features.hog import CELL
from meshpin.formats import bop
from meshpin.formats.bop_detections import read_detections
from meshpin.geometry.views import view_rotations
from timing import seconds


class Bench:
    def __init__(self, run: Run, photos: int) -> None:
        root = data("bop", "lmo_test")
        self.device = choose_device(run.options.device)
        self.engine = Engine(run.options.device, run.folder)
        self.models = [Model(read_mesh(m.path), "+z", "upright", str(m.object_id)) for m in bop.read_models(root)]
        self.photos: list[tuple[Photo, list[Search]]] = []
        for image in bop.read_images(root, poses=False)[:photos]:
            boxes = [d for d in read_detections(root / "boxes.json") if d.image_id == image.image_id]
            photo = read_photo(image.path, Camera.from_matrix(image.intrinsics, 640, 480))
            self.photos.append((photo, [Search(str(box.category_id), box.bbox) for box in boxes]))

    def template(self, repeats: int) -> Figures:
        """Rendered, HOG taken and whitened, in a frame of 18 x 18 cells, with over a thousand to batch."""
        mesh = self.models[1].mesh
        shape, rotations = template_shape(mesh, self.device), view_rotations("+z", "any", 6)
        translations = np.array([0, 0, 4 * mesh.diameter]) - rotations @ mesh.centre
        intrinsics = Camera.centred(18 * CELL, 18 * CELL, 64 * CELL).matrix

        def make() -> np.ndarray:  # taking the sum to the host waits for the device
            return to_host(make_templates(shape, rotations, translations, intrinsics, (18, 18)).sum())

        times = [seconds(make) for _ in range(1 + repeats)]
        return {"ms": round(median(times[1:]) / len(rotations) * 1e3, 4)}

    def boxes(self, refine: bool) -> Figures:
        return self._median([(photo, [search]) for photo, searches in self.photos for search in searches], refine)

    def whole_photos(self) -> Figures:
        return self._median([(photo, [Search(model.id) for model in self.models]) for photo, _ in self.photos], True)

    def _median(self, requests: list[tuple[Photo, list[Search]]], refine: bool) -> Figures:
        """Of a second pass, the first having made the banks."""

        def detect(photo: Photo, searches: list[Search]) -> None:
            list(self.engine.detecting(photo, self.models, searches, DetectOptions(refine=refine)))

        times = [seconds(partial(detect, *request)) for request in requests * 2]
        return {"ms": round(median(times[len(requests) :]) * 1e3), "requests": len(requests)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--stand-in", action="store_true", help="rehearse --device cuda on the CPU; times mean nothing")
    run = Run("times", parser)
    with strict_cupy.installed() if run.options.stand_in else nullcontext():
        bench = Bench(run, photos=1 if run.options.quick else 6)
        print("A rehearsal on the CPU: these are not GPU times" if run.options.stand_in else f"On {bench.device.name}")
        run.measure("A template, batched", partial(bench.template, 1 if run.options.quick else 5))
        run.measure("Box to first proposals", partial(bench.boxes, refine=False))
        run.measure("Box to refined pose", partial(bench.boxes, refine=True))
        run.measure("Whole photo, five models", bench.whole_photos)
