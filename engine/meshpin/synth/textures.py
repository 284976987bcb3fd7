"""Palettes and procedural textures. Every texture is (rows, columns, RGB) uint8."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

WHITE = (238, 236, 230)
CHARCOAL = (52, 52, 56)
WOODS = [(206, 168, 120), (184, 134, 86), (150, 100, 62), (112, 76, 52), (220, 192, 152), (168, 112, 70)]
PAINTS = [WHITE, WHITE, (72, 76, 84), (104, 132, 128), (70, 94, 124)]
FABRICS = [
    (70, 100, 134),
    (66, 116, 112),
    (196, 148, 66),
    (170, 92, 70),
    (132, 134, 140),
    (112, 130, 98),
    (88, 92, 104),
]
WALLS = [(232, 226, 214), (214, 220, 216), (196, 208, 196), (196, 210, 220), (230, 212, 192), (222, 218, 212)]
PALE = [(226, 218, 202), (206, 198, 184), (200, 204, 206), (222, 204, 184)]
ACCENTS = [*FABRICS, WHITE, (226, 208, 170), (214, 128, 92), (44, 62, 92), (150, 58, 56), (168, 192, 190)]


def pick(palette: ArrayLike, rng: Generator) -> np.ndarray:
    """One colour of a palette, varied a little."""
    return rng.choice(np.asarray(palette)) * rng.uniform(0.94, 1.04) + rng.normal(0, 1.5, 3)


def wood(colour: np.ndarray, rng: Generator) -> np.ndarray:
    return _image(colour * _grain(256, rng)[..., None])


def fabric(colour: np.ndarray, rng: Generator) -> np.ndarray:
    weave = 0.025 * (_noise(256, (0.5, 2), rng) + _noise(256, (2, 0.5), rng)) + 0.008 * _noise(256, 14, rng)
    return _image(colour * (1 + weave[..., None]))


def plaster(colour: np.ndarray, rng: Generator) -> np.ndarray:
    return _image(colour * (1 + 0.003 * _noise(256, 16, rng) + 0.005 * _noise(256, 0.8, rng))[..., None])


def wallpaper(colour: np.ndarray, rng: Generator) -> np.ndarray:
    stripes = np.arange(256) % 32 < rng.choice([4, 16])
    return _image(plaster(colour, rng) * (1 - 0.06 * stripes[:, None]))


def planks(rng: Generator) -> np.ndarray:
    """16 rows of staggered boards."""
    size, width = 768, 48
    shade = _grain(size, rng)
    for top in range(0, size, width):
        row = shade[top : top + width]
        row *= np.repeat(rng.normal(1, 0.05, 2), size // 2)
        row[0] *= 0.68
        row[:, :: size // 2] *= 0.68
        row[:] = np.roll(row, rng.integers(size), 1)
    return _image(pick(WOODS, rng) * 0.8 * shade[..., None] + 28)


def tiles(rng: Generator) -> np.ndarray:
    """6 by 6 stone tiles, plain or chequered."""
    size, side = 768, 128
    tones = rng.normal(1, 0.02, (6, 6)) - rng.choice([0, 0.16]) * (np.indices((6, 6)).sum(0) % 2)
    shade = np.kron(tones, np.ones((side, side))) + 0.012 * (_noise(size, 9, rng) + _noise(size, 1.5, rng))
    grout = np.arange(size) % side < 2
    shade[grout] = shade[:, grout] = 0.68
    return _image(pick(PALE, rng) * 0.9 * shade[..., None])


def rug(rng: Generator) -> np.ndarray:
    """Diamonds, stripes or a lattice inside a border."""
    y, x = np.abs(np.mgrid[-1:1:512j, -1:1:512j])
    repeats = rng.integers(3, 7)
    diamonds = np.abs(x * repeats % 1 - 0.5) + np.abs(y * (repeats - 1) % 1 - 0.5)
    pattern = [diamonds * 3 % 1 < 0.3, x * repeats * 2 % 1 < 0.35, np.abs(diamonds - 0.5) < 0.06][rng.integers(3)]
    edge = np.maximum(x, y)
    pattern = np.where(edge > 0.86, (edge > 0.89) & (edge < 0.96), pattern)
    pale = pick(PALE, rng)
    colours = rng.permutation([pale, 0.65 * pick(FABRICS, rng) + 0.35 * pale])
    return _image(colours[pattern.astype(int)] * (1 + 0.035 * _noise(512, 0.7, rng)[..., None]))


def artwork(rng: Generator) -> np.ndarray:
    """Hills under a sun, or overlapping discs, in a white mount."""
    image = np.full((256, 256, 3), pick(PALE, rng))
    y, x = np.mgrid[0:1:256j, 0:1:256j]
    landscape = rng.random() < 0.6
    for _ in range(1 if landscape else 5):
        u, v = rng.uniform(0.2, (0.8, 0.35 if landscape else 0.8))
        disc = np.hypot(x - u, y - v) < (0.11 if landscape else rng.uniform(0.12, 0.28))
        image[disc] = 0.2 * image[disc] + 0.8 * pick(ACCENTS, rng)
    tint = pick(FABRICS, rng)
    for level in (0.45, 0.6, 0.75) if landscape else ():
        hill = y > level + 0.07 * np.sin(rng.uniform(4, 9) * x + rng.uniform(0, 6))
        image[hill] = 0.55 * image[hill] + 0.4 * tint
    return _image(cv2.copyMakeBorder(image, 36, 36, 36, 36, cv2.BORDER_CONSTANT, value=WHITE))


def garden(rng: Generator) -> np.ndarray:
    """Hazy trees under a bright sky, as seen through a window."""
    height = np.linspace(1, 0, 256)[:, None, None]
    sky = height * (206, 226, 248) + (1 - height) * 255
    leaves = (0.07 * _noise(256, 14, rng) + 0.025 * _noise(256, 2.5, rng))[..., None]
    trees = np.clip((0.42 + leaves - height) * 18, 0, 1)
    return _image(sky * (1 - trees) + trees * (176, 202, 160) * (1 + 0.06 * _noise(256, 3, rng)[..., None]))


def _grain(size: int, rng: Generator) -> np.ndarray:
    rings = np.sin(5 * _noise(size, (9, 70), rng))
    return 1 + 0.025 * rings + 0.025 * _noise(size, (0.7, 20), rng) + 0.015 * _noise(size, (6, 50), rng)


def _noise(size: int, blur: ArrayLike, rng: Generator) -> np.ndarray:
    """Smooth noise of unit deviation that tiles without a seam."""
    noise = gaussian_filter(rng.standard_normal((size, size), np.float32), blur, mode="wrap")
    return (noise - noise.mean()) / noise.std()


def _image(values: np.ndarray) -> np.ndarray:
    return np.clip(values, 0, 255).astype(np.uint8)
