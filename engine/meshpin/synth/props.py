"""The things that make a room look lived in. Each stands on the origin and faces -y."""

import numpy as np
from numpy.random import Generator

from meshpin.geometry import Mesh
from meshpin.synth import textures
from meshpin.synth.shapes import box, joined, lathe, moved, painted, placement, rounded_box, sheet, textured
from meshpin.synth.textures import ACCENTS, CHARCOAL, PALE, WHITE, pick

POTS = [WHITE, (186, 112, 80), (84, 88, 94), (206, 190, 164)]


def book(thickness: float, depth: float, height: float, rng: Generator) -> Mesh:
    """Upright, from x = 0 onwards, with its spine on y = 0."""
    cover = painted(box((0, thickness), (0, depth), (0, height)), pick(ACCENTS, rng))
    top = height * rng.uniform(0.7, 0.88)
    label = box((0.15 * thickness, 0.85 * thickness), (-0.001, 0), (top - height * rng.uniform(0.04, 0.3), top))
    return joined([cover, painted(label, pick(PALE, rng))]) if rng.random() < 0.6 else cover


def book_pile(rng: Generator) -> Mesh:
    parts, z = [], 0.0
    for _ in range(rng.integers(2, 5)):
        x, y, thickness = rng.uniform((0.085, 0.06, 0.018), (0.11, 0.08, 0.035))
        cover = painted(box((-x, x), (-y, y), (0, thickness)), pick(ACCENTS, rng))
        pages = painted(box((-x - 0.001, x + 0.001), (0.005 - y, y + 0.001), (0.003, thickness - 0.003)), WHITE)
        parts.append(moved(joined([cover, pages]), placement(z=z, turn=rng.normal(0, 6))))
        z += thickness
    return joined(parts)


def vase(rng: Generator) -> Mesh:
    along = np.linspace(0, 1, 14)
    radius = rng.uniform(0.032, 0.045) * (1 + 0.5 * np.sin(along * rng.uniform(4, 5.6)))
    return painted(lathe(np.c_[radius, along * rng.uniform(0.14, 0.24)]), pick(ACCENTS, rng))


def mug(rng: Generator) -> Mesh:
    cup = lathe([(0.034, 0), (0.04, 0.09), (0.035, 0.09), (0.03, 0.01), (0, 0.01)])
    ring = lathe([(0.02, -0.005), (0.028, -0.005), (0.028, 0.005), (0.02, 0.005), (0.02, -0.005)])
    return painted(joined([cup, moved(ring, placement(0.052, 0, 0.048, lean=90))]), pick(ACCENTS, rng))


def fruit_bowl(rng: Generator) -> Mesh:
    parts = [painted(lathe([(0.05, 0), (0.09, 0.02), (0.115, 0.045), (0.125, 0.07)]), pick(POTS, rng))]
    angle = np.linspace(0, np.pi, 9)
    ball = lathe(0.036 * np.c_[np.sin(angle), -np.cos(angle)])
    for x, y, z in [(0.05, 0, 0.055), (-0.03, 0.045, 0.055), (-0.03, -0.045, 0.055), (0, 0, 0.1)]:
        parts.append(painted(moved(ball, placement(x, y, z)), pick([(232, 142, 40), (160, 184, 70)], rng)))
    return joined(parts)


def plant(height: float, rng: Generator) -> Mesh:
    """Leaves on a spiral round a stem, in a pot."""
    pot = lathe([(0.09, 0), (0.125, 0.26), (0.11, 0.26), (0.108, 0.23)])
    stem = lathe([(0.11, 0.23), (0.008, 0.24), (0.004, 0.82)])
    parts = [painted(pot, pick(POTS, rng)), painted(stem, (74, 58, 42))]
    green, width = pick([(70, 118, 62), (58, 104, 70), (96, 134, 66)], rng), rng.uniform(0.02, 0.05)
    along, across = np.mgrid[0:1:8j, -1:1:3j]
    spread = width * np.sin(np.pi * along**1.3)
    leaf = np.stack([across * spread, 0.3 * along**2 - 0.3 * np.abs(across) * spread, 0.9 * along], -1)
    for index, z in enumerate(np.linspace(0.36, 0.82, 34)):
        length = rng.uniform(0.18, 0.26)
        pose = placement(z=z, turn=137.5 * index, lean=rng.uniform(-12, 12) + 85 - 80 * z)
        parts.append(painted(moved(sheet(leaf * (1, length, length)), pose), green * rng.uniform(0.8, 1.3)))
    whole = joined(parts)
    return Mesh(whole.vertices * height, whole.faces, whole.colours)


def small_plant(rng: Generator) -> Mesh:
    return plant(rng.uniform(0.24, 0.36), rng)


def tall_plant(rng: Generator) -> Mesh:
    return plant(rng.uniform(0.9, 1.5), rng)


def floor_lamp(rng: Generator) -> Mesh:
    top = rng.uniform(1.45, 1.7)
    stand = lathe([(0.14, 0), (0.14, 0.018), (0.011, 0.028), (0.011, top - 0.1)])
    shade = lathe([(0.2, top - 0.28), (rng.uniform(0.11, 0.19), top)])
    return joined([painted(stand, pick([CHARCOAL, (176, 142, 80)], rng)), painted(shade, (255, 244, 220))])


def carton(rng: Generator) -> Mesh:
    """A taped cardboard box with a label."""
    x, y, z = rng.uniform((0.16, 0.13, 0.22), (0.25, 0.19, 0.4))
    brown = pick([(190, 152, 108)], rng)
    tape = box((-x - 0.001, x + 0.001), (-0.025, 0.025), (z - 0.07, z + 0.001))
    label = box((0.1 * x, 0.7 * x), (-y - 0.001, y + 0.001), (0.45 * z, 0.75 * z))
    return joined([painted(box((-x, x), (-y, y), (0, z)), brown), painted(tape, brown * 0.82), painted(label, WHITE)])


def storage_box(rng: Generator) -> Mesh:
    colour, height = pick(ACCENTS, rng), rng.uniform(0.11, 0.18)
    body = painted(box((-0.1, 0.1), (-0.1, 0.1), (0, height)), colour)
    lid = painted(box((-0.104, 0.104), (-0.104, 0.104), (height - 0.03, height + 0.003)), colour * 0.85)
    return joined([body, lid, painted(box((-0.03, 0.03), (-0.102, -0.1), (0.035, 0.065)), WHITE)])


def pouf(rng: Generator) -> Mesh:
    angle = np.linspace(-np.pi / 2, np.pi / 2, 13)
    profile = np.c_[rng.uniform(0.2, 0.27) * np.abs(np.cos(angle)) ** 0.45, 0.17 * (1 + np.sin(angle))]
    return textured(lathe(profile), textures.fabric(pick(ACCENTS, rng), rng), 0.8)


def cushion(rng: Generator) -> Mesh:
    u, v = np.sin(np.mgrid[-1:1:13j, -1:1:13j] * np.pi / 2)
    half = rng.uniform(0.16, 0.19)
    plump = 0.065 * ((1 - u * u) * (1 - v * v)) ** 0.4
    front = np.stack([half * u * (0.92 + 0.08 * v * v), -plump, half * (1 + v * (0.92 + 0.08 * u * u))], -1)
    shape = joined([sheet(front), sheet(front * (1, -1, 1))])
    return textured(shape, textures.fabric(pick(ACCENTS, rng), rng), 0.6)


def rug(rng: Generator) -> Mesh:
    """Its top is just above z = 0, so that furniture on it and off it stands at one height."""
    x, y = rng.uniform((1.0, 0.75), (1.4, 1.0))
    return textured(rounded_box((-x, x), (-y, y), (-0.01, 0.002), 0.002, 1), textures.rug(rng), (2 * x, 2 * y))
