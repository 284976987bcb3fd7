"""The engine's core on the CPU, each part beside its baseline in one run."""

import argparse
import itertools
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
from meshpin.detect.correlate import best_places, filters_of
from meshpin.detect.nzwho import BATCH
from meshpin.detect.tiling import TILE
from meshpin.features.background import shipped_background
from meshpin.features.components import centred_components, components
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


def bank_over_pyramid(count: int, channels: int, rounds: int) -> Figures:
    """Each template's best place in 7 levels, 4 to the octave, from their 31-channel HOG.

    The baseline correlates those 31 channels, or is lent our 12 components. Its scores are the same either way.
    """
    loading = load_bank(Model(read_mesh(data(*MODEL))), BankSpec(nzwho.CELLS, 6.2, 4), CPU, None)
    try:
        while True:
            next(loading)
    except StopIteration as done:
        templates = done.value.templates[:count]
    assert len(templates) == count
    pyramid, strides = pyramid_of(photo(), CPU), 2 ** (np.arange(7) / 4)
    levels = [pyramid.hog(np.diag([s, s, 1])[None], (int(480 / CELL / s), int(640 / CELL / s)))[0] for s in strides]
    their_levels = [
        centred_components(level) if channels < 31 else level - shipped_background().mean for level in levels
    ]
    their_templates = templates if channels < 31 else templates @ components().basis.T
    found = {}

    def baseline() -> None:
        found["baseline"] = []
        for template in their_templates:
            maps = [baselines.fft_scores(level, template)[1:-1, 1:-1] for level in their_levels]
            level = np.argmax([scores.max() for scores in maps])
            y, x = np.unravel_index(maps[level].argmax(), maps[level].shape)
            found["baseline"].append((maps[level].max(), level, x + 1, y + 1))

    def ours() -> None:
        filters, tiles, corners = filters_of(templates, (TILE, TILE)), [], []
        for index, level in enumerate(map(centred_components, levels)):
            starts = (
                np.linspace(0, side - TILE, 1 + -((TILE - side) // (places - 2))).astype(int) if side > TILE else [0]
                for side, places in zip(level.shape, filters.places, strict=False)
            )
            padded = np.pad(level, [(0, max(TILE - side, 0)) for side in level.shape[:2]] + [(0, 0)])
            corners += [(index, x, y) for y, x in itertools.product(*starts)]
            tiles += [padded[y : y + TILE, x : x + TILE] for _, x, y in corners[len(tiles) :]]
        parts = CPU.in_batches(lambda batch: best_places(np.array(tiles[batch]), filters), len(tiles), BATCH)
        found["ours"] = corners, np.concatenate(parts, 1)

    figures = compared(baseline, ours, rounds)
    corners, (xs, ys, _) = found["ours"]
    for template in np.argsort([-score for score, *_ in found["baseline"]])[:20]:
        places = corners + np.column_stack([np.zeros(len(corners)), xs[:, template], ys[:, template]])
        assert np.abs(places - found["baseline"][template][1:]).max(1).min() <= 0.5, "a top detection was missed"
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
    rounds, bank = (3, 250) if run.options.quick else (9, 1000)
    run.measure("Whiten 250 cells", partial(whitening, rounds))
    run.measure("HOG of 640 x 480", partial(hog_of_a_photo, rounds))
    run.measure("Render 5k triangles", partial(rendering, 5_000, rounds))
    run.measure("Render 100k triangles", partial(rendering, 100_000, rounds))
    run.measure(f"Bank of {bank} over a pyramid", partial(bank_over_pyramid, bank, 31, rounds // 3))
    run.measure(f"Bank of {bank}, baseline on our components", partial(bank_over_pyramid, bank, 12, rounds // 3))
    run.measure("MCMC step, one chain", partial(mcmc_step, 1, rounds))
    run.measure("MCMC step, each of four chains", partial(mcmc_step, 4, rounds))
