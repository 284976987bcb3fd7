"""Measures patch features on ordinary photos, and ships the mean and the matrix that whitens them."""

import argparse
from pathlib import Path

import numpy as np

from fit import RESOURCES
from meshpin import read_photo
from meshpin.compute import CPU
from meshpin.detect.interface import finish
from meshpin.features.dino import PATCH, WIDTH
from meshpin.features.patches import DIMENSIONS
from meshpin.features.pyramid import pyramid_of
from meshpin.features.weights import load_dino

SIDE = 16 * PATCH
RIDGE = 0.1  # of the mean variance

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of ordinary photos")
    dino, rng, tokens = finish(load_dino(CPU, None)), np.random.default_rng(0), []
    for path in sorted(parser.parse_args().photos.glob("*.jpg")):
        photo = read_photo(path)
        side = min(photo.camera.size) * rng.uniform(0.25, 1)
        left, top = rng.random(2) * (np.array(photo.camera.size) - side)
        photo_from_crop = np.array([[[side / SIDE, 0, left], [0, side / SIDE, top], [0, 0, 1]]])
        tokens.append(dino(pyramid_of(photo, CPU).crops(photo_from_crop, (SIDE, SIDE))).reshape(-1, WIDTH))
    variances, axes = np.linalg.eigh(np.cov(np.vstack(tokens).T))
    whitening = axes[:, -DIMENSIONS:] / np.sqrt(variances[-DIMENSIONS:] + RIDGE * variances.mean())
    np.savez(RESOURCES / "patch_space.npz", mean=np.vstack(tokens).mean(0), whitening=whitening.astype(np.float16))
