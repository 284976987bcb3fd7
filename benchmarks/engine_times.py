"""How long the engine takes from Python, once warm, on a GPU or the CPU. It needs neither Qt nor OpenGL."""

import argparse
import resource
import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

from harness import Figures, Run, data

import strict_cupy
from line2d import line2d_seconds
from meshpin import Camera, DetectOptions, Engine, Found, Model, Photo, Search, read_mesh, read_photo
from meshpin.choices import DetectMethod
from meshpin.compute import CPU, choose_device, to_host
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
        self.cache = run.folder.parent / "line2d"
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

    def boxes(self, *, first: bool = False, method: DetectMethod = "auto") -> Figures:
        requests = [(photo, [search]) for photo, searches in self.photos for search in searches]
        return self._median(requests, method, first=first)

    def whole_photos(self) -> Figures:
        return self._median([(photo, [Search(model.id) for model in self.models]) for photo, _ in self.photos], "auto")

    def new_model(self) -> Figures:
        """To the first proposal from a box, and to the last, with nothing prepared but the compiled code."""
        photo, [search, *_] = self.photos[0]
        fresh = [replace(model, mesh=replace(model.mesh)) for model in self.models]
        began, events = time.perf_counter(), Engine(self.device.name).detecting(photo, fresh, [search], DetectOptions())
        times = [time.perf_counter() - began for event in events if isinstance(event, Found)]
        return {
            f"{when} {key}": value
            for when, index in (("first", 0), ("last", -1))
            for key, value in self._timed(times[index]).items()
        }

    def _median(
        self, requests: list[tuple[Photo, list[Search]]], method: DetectMethod, *, first: bool = False
    ) -> Figures:
        """Of a second pass, the first having made the banks. Nothing is remembered of a photo."""

        def detect(photo: Photo, searches: list[Search]) -> None:
            events = self.engine.detecting(replace(photo), self.models, searches, DetectOptions(method))
            found = (event for event in events if isinstance(event, Found))
            next(found) if first else list(found)

        times = [seconds(partial(detect, *request)) for request in requests * 2]
        return self._timed(median(times[len(requests) :])) | {"requests": len(requests)}

    def _timed(self, taken: float) -> Figures:
        """On the CPU, also in units of LINE-2D's time, which is measured afresh beside each figure."""
        if self.device is not CPU:
            return {"ms": round(taken * 1e3)}
        unit = line2d_seconds(data("bop", "lmo_test"), self.cache, photos=3)
        return {"ms": round(taken * 1e3), "T_ms": round(unit * 1e3), "T": round(taken / unit, 2)}


def peak_memory() -> Figures:
    return {"mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--stand-in", action="store_true", help="rehearse --device cuda on the CPU; times mean nothing")
    run = Run("times", parser)
    with strict_cupy.installed() if run.options.stand_in else nullcontext():
        bench = Bench(run, photos=1 if run.options.quick else 4)
        print("A rehearsal on the CPU: these are not GPU times" if run.options.stand_in else f"On {bench.device.name}")
        run.measure("A template, batched", partial(bench.template, 1 if run.options.quick else 5))
        run.measure("Box to first proposals", partial(bench.boxes, first=True))
        run.measure("Box to refined pose", bench.boxes)
        run.measure("Box to refined pose by NZ-WHO and MCMC", partial(bench.boxes, method="nzwho"))
        run.measure("Whole photo, five models", bench.whole_photos)
        run.measure("A new model, from a box", bench.new_model)
        run.measure("Peak memory of all that", peak_memory)
