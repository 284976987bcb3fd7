"""Trains the network that tells snap where an edge lies along a line, from true poses that are knocked off."""

import argparse
from pathlib import Path

import numpy as np
from numpy.random import Generator

from fit import Batch, fit, ship
from meshpin import Photo, Proposal
from meshpin.compute import CPU
from meshpin.geometry.crop import transform
from meshpin.geometry.placements import Placements
from meshpin.refine.colours import Colours
from meshpin.refine.evidence import REACH, SHIFTS, Evidence
from meshpin.refine.lines import Lines
from meshpin.refine.renderings import GREATEST_ZOOM, Renderings, apparent_sizes
from scenes import Truth, scenes

SIDES = np.array([50, 50, 70, 100, 100, 140, 200, 300])
LINES = 48
UNITS = 48, 24
STEPS, BATCH = 30_000, 256


def examples(photo: Photo, truth: Truth, side: float, rng: Generator) -> list[np.ndarray]:
    """The evidence of lines, how far each is from its edge, and how far such lines are on the whole."""
    mesh, camera = truth.model.mesh, photo.camera
    true = Placements.of([Proposal("", truth.pose, camera)], mesh, camera, hold_focal=False)
    side = min(side * rng.uniform(0.9, 1.2), GREATEST_ZOOM * apparent_sizes(camera, mesh, true)[0])
    spreads = np.exp(rng.uniform(np.log(0.8), np.log(4.5), 2))
    steps = rng.normal(size=(2, 7)) * [2.2, 2.2, 1.2, 0.45, 0.45, 1.0, 0] * spreads[:, None] / side
    placements = true[[0, 0]].moved(steps)
    seen = Renderings.of(photo, mesh, placements, side, CPU)
    lines = Lines.across(seen, placements, camera, LINES)
    evidence = Evidence.of(photo, seen, Colours.of(seen), lines, CPU)
    shifts = ((transform(true.projections(camera), lines.points) - lines.pixels) * lines.normals).sum(-1)
    shifts = (shifts * seen.zooms[:, None]).ravel()
    kept = lines.valid.ravel() & (np.abs(shifts) < REACH)
    return [part[kept].astype(np.float16) for part in (*vars(evidence).values(), shifts, np.repeat(spreads, LINES))]


def batch(parts: list[np.ndarray], rng: Generator) -> Batch:
    chosen = rng.integers(len(parts[0]), size=BATCH)
    traces, matches, context, shifts, spreads = (part[chosen].astype(np.float32) for part in parts)
    wanted = np.maximum(1 - np.abs(SHIFTS - shifts[:, None]), 0)  # shared between two, so that their mean is exact

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The spread is given to the loss, not to the network, which so learns a likelihood and no prior."""
        scores = scores - 3 * np.log1p((SHIFTS / spreads[:, None]) ** 2 / 4)
        chances = np.exp(scores - scores.max(1, keepdims=True))
        chances /= chances.sum(1, keepdims=True)
        return -(wanted * np.log(chances + 1e-12)).sum() / BATCH, (chances - wanted) / BATCH

    return Evidence(traces, matches, context).windows(), context, loss


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+", help="BOP sets with known poses")
    rng = np.random.default_rng(0)
    found = [
        examples(scene.photo, truth, side, rng)
        for root in parser.parse_args().sets
        for scene in scenes(root)
        for truth in scene.truths
        for side in SIDES
    ]
    parts = [np.concatenate(part) for part in zip(*found, strict=True)]
    print(f"{len(parts[0])} lines", flush=True)
    ship(fit(lambda: batch(parts, rng), UNITS, STEPS, 0.01, rng), "edges")
