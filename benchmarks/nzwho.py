"""The experiments of Choy et al. 2015 on other photos: its tables and figures, MCMC, exemplars and rough boxes."""

import argparse
import time
from dataclasses import replace
from functools import cache, partial

import numpy as np

from harness import Figures, Run, data

from cars import Sample, car, crops, empty_photos, measured
from meshpin import DetectOptions, Engine, Model, Pose, Proposal, RefineOptions, read_mesh
from meshpin.compute import CPU, on_one_core
from meshpin.detect.bank import Bank, BankSpec, frame_views
from meshpin.detect.correlate import best_places, correlate, filters_of
from meshpin.detect.matches import Matches
from meshpin.detect.suppress import distinct_boxes
from meshpin.detect.templates import CELLS, rendered_hog, template_shape
from meshpin.detect.tiling import TILE, photo_tiles
from meshpin.features.background import shipped_background
from meshpin.features.components import centred_components, components, photo_features
from meshpin.geometry.views import view_rotation
from rough_boxes import rough_boxes
from who_variants import Rendering, by_cholesky, by_gradients, calibration, residual, variants

SPEC = BankSpec(CELLS, 15.0, 2.6)
VIEWS = np.array([view_rotation("+y", azimuth, up) for up in (0, 10, 20, 30) for azimuth in range(0, 360, 15)])
CALIBRATING = 8  # photos, none of which is tested on
KEPT = 20  # detections in a photo


def busy(work):
    """What `work` returns, and the milliseconds of processor time that it takes, which others' load changes little."""
    with on_one_core():
        began = time.thread_time()
        return work(), 1000 * (time.thread_time() - began)


def render(views: np.ndarray, spec: BankSpec) -> tuple[Bank, np.ndarray]:
    """A bank that has no templates yet, and its views' HOG."""
    framing, shape = frame_views(car().mesh, views, spec), template_shape(car().mesh, CPU)
    cells = rendered_hog(shape, views, framing.translations, framing.intrinsics, framing.cells)
    return Bank(spec, views, framing.focals, framing.centres, framing.outlines, cells), cells


@cache
def scanned(first: int, count: int, cars: bool) -> list:
    """Photos with their tiles and the tiles' features, which all the variants share."""
    bank, samples = render(VIEWS, SPEC)[0], crops() * cars + empty_photos(first, count)
    tiles = [photo_tiles(sample.photo.camera, bank, 0) for sample in samples]
    return [
        (sample, its, [photo_features(sample.photo, its[n : n + 8], CPU) for n in range(0, len(its), 8)])
        for sample, its in zip(samples, tiles, strict=True)
    ]


def table_1(name: str) -> Figures:
    """96 templates slide over every photo. Uncalibrated, a score is the paper's: a template times plain HOG."""
    render(VIEWS[:1], SPEC)
    ((bank, cells), rendering), make = busy(lambda: render(VIEWS, SPEC)), variants(components().offset)[name]
    renderings = [Rendering.of(each, centred_components(each), components().background) for each in cells]
    templates, whitening = busy(lambda: np.array([make(each) for each in renderings]))
    filters, ordinary = filters_of(templates, (TILE, TILE)), scanned(16, CALIBRATING, False)

    def windows(tiles: np.ndarray) -> np.ndarray:
        return np.concatenate(list(correlate(tiles, filters)), -1).reshape(-1, len(VIEWS))

    (factors, terms), calibrating = busy(
        lambda: calibration(np.concatenate([windows(tiles) for _, _, batches in ordinary for tiles in batches]))
    )
    tested = scanned(0, 16, True)
    peaks = [np.concatenate([best_places(tiles, filters) for tiles in batches], 1) for _, _, batches in tested]

    def detections(factors, terms) -> Figures:
        found = []
        for (sample, tiles, _), (x, y, scores) in zip(tested, peaks, strict=True):
            matches = Matches.best(bank, tiles, np.array([x, y, scores * factors + terms]), 2000)
            order, camera, mesh = np.argsort(-matches.scores), sample.photo.camera, car().mesh
            rotations, positions = matches.poses()
            kept = order[distinct_boxes(matches.boxes(camera)[order], KEPT)]
            poses = (Pose.placing(mesh.centre, positions[n] * mesh.diameter, rotations[n]) for n in kept)
            found.append([Proposal("audi", p, camera, s) for p, s in zip(poses, matches.scores[kept], strict=True)])
        return measured([sample for sample, _, _ in tested], found)

    plain = detections(1, 0 if "centred" in name else (templates * components().offset).sum((1, 2, 3)))
    calibrated = detections(factors, terms)
    return {
        "AP / MPPE": f"{plain['AP']} / {plain['MPPE']}",
        "ms to make": round((rendering + whitening) / len(VIEWS), 1),
        "calibrated": f"{calibrated['AP']} / {calibrated['MPPE']}",
        "ms to calibrate": round(calibrating / len(VIEWS)),
    }


def whitening(count: int) -> Figures:
    """Figures 4 and 5, in all 31 channels. Cholesky's time includes building its matrix."""
    view, spec = view_rotation("+y", 40, 20)[None], replace(SPEC, cells=count)
    render(view, spec)
    (_, [cells]), features = busy(lambda: render(view, spec))
    rendering = Rendering.of(cells, cells, shipped_background())
    figures: Figures = {"cells": int(rendering.window.sum()), "non-zero": int(rendering.non_zero.sum())}
    figures["HOG"] = f"{features:.1f} ms"
    for name, mask in (("WHO", rendering.window), ("WHO-CG", rendering.window), ("NZ-WHO", rendering.non_zero)):
        solve = partial(by_cholesky, rendering) if name == "WHO" else partial(by_gradients, rendering, mask, 1e-6)
        weights, took = min((busy(solve) for _ in range(1 if name == "WHO" else 4)), key=lambda run: run[1])
        figures[name] = f"{took:.1f} ms to {residual(rendering, mask, weights):.0e}"
    return figures


def detector(engine: Engine, options: DetectOptions, boxed: bool) -> Figures:
    samples = crops() if boxed else crops() + empty_photos(0)
    return measured(samples, lambda sample: engine.detect(sample.photo, car(), sample.box if boxed else None, options))


def exemplars(engine: Engine) -> Figures:
    """The car's own mesh among two of other cars, which have another up axis and another front."""
    others = [
        Model(read_mesh(path), "+z", "upright", path.stem) for path in sorted(data("vehicles").glob("cars/*.off"))
    ]
    models = [*(replace(model, category="car") for model in others), car()]

    def from_a_box(sample: Sample, refine: bool) -> str:
        return engine.detect(sample.photo, models, sample.box, DetectOptions("nzwho", refine=refine))[0].model

    def from_another(sample: Sample) -> str:
        starts = engine.detect(sample.photo, models[0], sample.box, DetectOptions("nzwho", 1))
        *_, found = engine.refining(sample.photo, models, starts, RefineOptions("mcmc"))
        return found.proposals[0].model

    ways = {
        "from a box, templates": partial(from_a_box, refine=False),
        "with MCMC": partial(from_a_box, refine=True),
        "by MCMC from another model": from_another,
    }
    return {"photos": len(crops())} | {name: [*map(way, crops())].count("audi") for name, way in ways.items()}


METHODS = {
    "templates": DetectOptions("nzwho", refine=False),
    "templates, MCMC": DetectOptions("nzwho"),
    "auto": DetectOptions(),
}

if __name__ == "__main__":
    run = Run("nzwho", argparse.ArgumentParser(description=__doc__))
    engine, quick = Engine("cpu", run.folder.parent / "nzwho-cache"), run.options.quick
    for name, options in METHODS.items():
        run.measure(f"cars, boxes: {name}", partial(detector, engine, options, boxed=True))
    for count in (50, 100) if quick else (50, 100, 150, 200, 250, 300):
        run.measure(f"figures 4 and 5: about {count} cells", partial(whitening, count))
    for name in ["NZ-WHO"] if quick else variants(components().offset):
        run.measure(f"table 1: {name}", partial(table_1, name))
    if not quick:
        for name in ("templates", "templates, MCMC"):
            run.measure(f"table 2: {name}", partial(detector, engine, METHODS[name], boxed=False))
        run.measure("exemplars: the right one of three", partial(exemplars, engine))
        for method, kind in ((method, kind) for method in ("nzwho", "auto") for kind in ("tight", "cut", "loose")):
            run.measure(f"rough boxes: {method}, {kind}", partial(rough_boxes, engine, method, kind))
