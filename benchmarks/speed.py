"""The engine's core on the CPU, each part beside its baseline in one run."""

import argparse
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import skimage.feature
import trimesh

from harness import Figures, Run, data

import baselines
from dense import dense_covariance
from meshpin import Camera, Mesh, Model, Photo, Proposal, read_mesh, read_photo
from meshpin.compute import CPU
from meshpin.detect import templates as nzwho
from meshpin.detect.bank import BankSpec, load_bank
from meshpin.detect.correlate import best_templates, filters_of
from meshpin.detect.nzwho import BATCH, SCAN_TILE
from meshpin.features.background import shipped_background
from meshpin.features.components import centred_components
from meshpin.features.hog import CELL, hog
from meshpin.features.pyramid import pyramid_of
from meshpin.features.whiten import RIDGE, TOLERANCE, whiten
from meshpin.geometry.simplify import simplified
from meshpin.refine.mcmc import Round, Sampler
from meshpin.render.rasterise import rasterise
from meshpin.render.shade import STUDIO, shade
from meshpin.render.shape import shape_of
from scenes import pose_of
from timing import side_by_side

MODEL = ("bop", "lmo_train", "models", "obj_000005.ply")


def photo() -> Photo:
    return read_photo(min(data("bop", "lmo_train", "train", "000001", "rgb").iterdir()), Camera.centred(640, 480, 572))


def planes(pixels: np.ndarray) -> np.ndarray:
    return np.divide(pixels.transpose(2, 0, 1)[None], np.float32(255), order="C")


def compared(baseline: Callable[[], object], ours: Callable[[], object], rounds: int, each: int = 1) -> Figures:
    """`ours` does the baseline's job `each` times."""
    ours()  # compiled and warm
    theirs, mine = side_by_side(baseline, ours, rounds)
    mine /= each
    return {"baseline_ms": round(theirs * 1e3, 1), "ours_ms": round(mine * 1e3, 2), "times": round(theirs / mine, 1)}


def whitening(rounds: int) -> Figures:
    """The 250 cells of a rendering that lie nearest its middle, in all 31 channels."""
    background, mesh = shipped_background(), read_mesh(data(*MODEL))
    pose, camera = pose_of(mesh, position=(0, 0, 3)), Camera.centred(18 * CELL, 18 * CELL, 70 * CELL)
    raster = rasterise(shape_of(mesh), pose.rotation[None], pose.translation[None], camera.matrix, camera.size)
    cells = hog(shade(raster, pose.rotation[None], STUDIO))
    mask = np.argsort(np.argsort(np.hypot(*np.mgrid[:18, :18] - 8.5), None)).reshape(1, 18, 18) < 250
    matrix, target = dense_covariance(background, mask[0], RIDGE, np.float32), (cells[mask] - background.mean).ravel()
    residual = np.linalg.norm(matrix @ whiten(cells, mask, background)[mask].ravel() - target) / np.linalg.norm(target)
    assert residual <= TOLERANCE
    return compared(
        lambda: baselines.dense_cg(matrix, target, TOLERANCE), lambda: whiten(cells, mask, background), rounds
    )


def hog_of_a_photo(rounds: int) -> Figures:
    """Both from the 8-bit pixels, with cells of 8 pixels and blocks of 2 x 2."""
    pixels = photo().pixels
    baseline = partial(skimage.feature.hog, pixels, cells_per_block=(2, 2), channel_axis=-1)
    return compared(baseline, lambda: hog(planes(pixels), cell=8), rounds)


def rendering(triangles: int, rounds: int) -> Figures:
    """One lit view at a time, which fills the image as a template's does."""
    mesh = read_mesh(data(*MODEL))
    while len(mesh.faces) < 2 * triangles:
        vertices, faces = trimesh.remesh.subdivide(mesh.vertices, mesh.faces)
        mesh = Mesh(vertices, faces.astype(np.int32))
    mesh = simplified(mesh, triangles)
    pose, camera = pose_of(mesh, position=(0, 0, 3)), Camera.centred(256, 256, 750)
    shape, peer = shape_of(mesh), baselines.Pyrender(mesh, camera)

    def ours() -> tuple[np.ndarray, np.ndarray]:
        raster = rasterise(shape, pose.rotation[None], pose.translation[None], camera.matrix, camera.size)
        return shade(raster, pose.rotation[None], STUDIO), raster.depth

    assert ((ours()[1][0] > 0) == (peer.render(pose)[1] > 0)).mean() > 0.99
    return compared(lambda: peer.render(pose), ours, rounds) | {"triangles": len(mesh.faces)}


def bank_over_pyramid(count: int, rounds: int) -> Figures:
    """The best template at each place of 7 levels, 4 to the octave. Both get the same templates and features."""
    loading = load_bank(Model(read_mesh(data(*MODEL))), BankSpec(nzwho.CELLS, 6.2, 4), CPU, None)
    try:
        while True:
            next(loading)
    except StopIteration as done:
        templates = done.value.templates[:count]
    assert len(templates) == count
    pyramid, levels = pyramid_of(photo(), CPU), []
    for stride in 2 ** (np.arange(7) / 4):
        cells = int(480 / CELL / stride), int(640 / CELL / stride)
        levels.append(centred_components(pyramid.hog(np.diag([stride, stride, 1])[None], cells))[0])
    found = {}

    def baseline() -> None:
        scores = (np.array([baselines.fft_scores(level, template) for template in templates]) for level in levels)
        found["baseline"] = [(maps.max(0), maps.argmax(0)) for maps in scores]

    def ours() -> None:
        filters = filters_of(templates, (SCAN_TILE, SCAN_TILE))
        (down, across), tiles, corners = filters.places, [], []
        sizes = [np.subtract(level.shape[:2], templates.shape[1:3]) + 1 for level in levels]
        for index, (level, size) in enumerate(zip(levels, sizes, strict=True)):
            padded = np.pad(level, ((0, SCAN_TILE), (0, SCAN_TILE), (0, 0)))
            corners += [(index, y, x) for y in range(0, size[0], down) for x in range(0, size[1], across)]
            tiles += [padded[y : y + SCAN_TILE, x : x + SCAN_TILE] for _, y, x in corners[len(tiles) :]]
        parts = CPU.in_batches(lambda batch: best_templates(np.array(tiles[batch]), filters), len(tiles), BATCH)
        maps = [np.zeros((2, *(size + filters.places))) for size in sizes]
        for (index, y, x), part in zip(corners, np.moveaxis(np.concatenate(parts, -1), -1, 0), strict=True):
            maps[index][:, y : y + down, x : x + across] = part
        found["ours"] = [both[:, : size[0], : size[1]] for both, size in zip(maps, sizes, strict=True)]

    def top_detections(who: str) -> list[tuple[int, int]]:
        scores, whose = (np.concatenate([level[part].ravel() for level in found[who]]) for part in (0, 1))
        return sorted((int(place), int(whose[place])) for place in np.argsort(-scores)[:100])

    figures = compared(baseline, ours, rounds)
    assert top_detections("ours") == top_detections("baseline")
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return figures | {"peak_mb": round(peak / 1e6)}


def mcmc_step(chains: int, rounds: int) -> Figures:
    """The baseline is the paper's step at our sizes and tolerance. It is lent our HOG, and its matrix is prebuilt."""
    mesh, picture, background = read_mesh(data(*MODEL)), photo(), shipped_background()
    pose = pose_of(mesh, position=(0, 0, 4))
    sampler = Sampler(picture, mesh, [Proposal("", pose, picture.camera)], CPU, seed=0, hold_focal=True)
    steps = sampler.run((Round(1, chains, 10**6),))
    next(steps)

    focal = nzwho.template_scale(np.ptp(Camera.centred(1, 1, 1).project(pose.apply(mesh.extremes)), axis=0))
    peer = baselines.Pyrender(simplified(mesh, nzwho.FACES), Camera.centred(20 * CELL, 20 * CELL, focal))
    mask = hog(planes(peer.render(pose)[0]))[0].sum(-1) > nzwho.NON_ZERO
    matrix = dense_covariance(background, mask, RIDGE, np.float32)
    levels = pyramid_of(picture, CPU).hog(np.array([np.diag([s, s, 1]) for s in (1.05, 1.1, 1.15)]), (22, 22))

    def baseline() -> float:
        cells = hog(planes(peer.render(pose)[0]))[0]
        template = np.zeros_like(cells)
        weights = baselines.dense_cg(matrix, (cells[mask] - background.mean).ravel(), nzwho.TOLERANCE)
        template[mask] = weights.reshape(-1, 31)
        return max(baselines.fft_scores(level, template).max() for level in levels)

    return compared(baseline, lambda: next(steps), rounds, chains) | {"non_zero_cells": int(mask.sum())}


if __name__ == "__main__":
    run = Run("speed", argparse.ArgumentParser(description=__doc__))
    rounds, bank = (3, 100) if run.options.quick else (9, 1000)
    run.measure("Whiten 250 cells", partial(whitening, rounds))
    run.measure("HOG of 640 x 480", partial(hog_of_a_photo, rounds))
    run.measure("Render 5k triangles", partial(rendering, 5_000, rounds))
    run.measure("Render 100k triangles", partial(rendering, 100_000, rounds))
    run.measure(f"Bank of {bank} over a pyramid", partial(bank_over_pyramid, bank, rounds // 3))
    run.measure("MCMC step, one chain", partial(mcmc_step, 1, rounds))
    run.measure("MCMC step, each of four chains", partial(mcmc_step, 4, rounds))
