"""Sparselets (Song et al. 2012): root templates as sparse sums of a few small filters, which all of them share."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from meshpin.compute import Array, Number, device_of, elementwise, launch

SIDE = 3  # cells across a sparselet
ATOMS = 192
TERMS = 128  # in one template's sum; a multiple of 4
LEARNED_FROM, ROUNDS = 300, 6  # templates, and turns of coding them and refitting the dictionary
BAND = 8  # rows of places that are summed together, so that their responses stay in a core's cache


@dataclass(frozen=True, eq=False)
class Sparselets:
    dictionary: np.ndarray  # (atoms, SIDE x SIDE x channels), each of unit length
    slots: np.ndarray  # (templates, terms): a block of the template, row by row, times the count of atoms, plus an atom
    coefficients: np.ndarray  # (templates, terms)


def learn_sparselets(templates: np.ndarray) -> Sparselets:
    """Code (templates, side, side, channels) by matching pursuit, on atoms from the method of optimal directions."""
    count, across, rng = len(templates), templates.shape[1] // SIDE, np.random.default_rng(0)
    blocks = templates.reshape(count, across, SIDE, across, -1).swapaxes(2, 3).reshape(count, across * across, -1)
    blocks = blocks.astype(np.float32)
    some = blocks[rng.permutation(count)[:LEARNED_FROM]]
    flat = some.reshape(-1, some.shape[-1])
    energies = (flat * flat).sum(1, dtype=float) + 1e-12
    dictionary = _unit(
        flat[rng.choice(len(flat), ATOMS, p=energies / energies.sum())] + rng.normal(0, 1e-3, (ATOMS, 1))
    )
    for _ in range(ROUNDS):
        slots, coefficients = _pursue(some, dictionary)
        rows = np.arange(len(some))[:, None] * across * across + slots // ATOMS
        codes = coo_array((coefficients.ravel(), (rows.ravel(), slots.ravel() % ATOMS)), (len(flat), ATOMS)).tocsr()
        # The ridge draws an atom that nothing uses to where it was.
        gram = (codes.T @ codes).toarray() + 1e-3 * np.eye(ATOMS)
        dictionary = _unit(np.linalg.solve(gram, codes.T @ flat + 1e-3 * dictionary))
    return Sparselets(dictionary, *_pursue(blocks, dictionary))


def sparse_scores(tiles: Array, side: int, dictionary: Array, slots: Array, coefficients: Array) -> Array:
    """Scores (tiles, templates, rows, columns) of templates `side` cells across, in (tiles, cells, cells, channels).

    The count of places across a tile must be a multiple of `BAND`. Columns past that count hold nothing.
    """
    device, (count, cells) = device_of(tiles), tiles.shape[:2]
    xp, width, places = device.xp, cells - SIDE + 1, cells - side + 1
    shifted = [tiles[:, y : y + width, x : x + width] for y in range(SIDE) for x in range(SIDE)]
    responses = dictionary @ xp.concatenate(shifted, -1).reshape(count, width * width, -1).transpose(0, 2, 1)
    blocks, across = slots // len(dictionary), side // SIDE
    offsets = slots % len(dictionary) * width * width + (blocks // across * width + blocks % across) * SIDE
    scores = xp.zeros((count, len(slots), places * width), np.float32)
    # A core sums a whole band, as vectors. On a GPU each thread takes one place.
    length, bands = (BAND - 1) * width + places, places // BAND
    run = length if device.lanes == 1 else 1
    arguments = bands, BAND * width, run, responses.reshape(count, -1), offsets, coefficients, scores
    launch(_sum_run, (count * bands, len(slots), length // run), *arguments)
    return scores.reshape(count, len(slots), places, width)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def _pursue(blocks: np.ndarray, dictionary: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each template takes, `TERMS` times over, the atom in the block that accounts for most of what is left."""
    each, gram, left = np.arange(len(blocks)), dictionary @ dictionary.T, blocks @ dictionary.T
    best = np.abs(left).max(-1)
    slots, coefficients = np.empty((len(blocks), TERMS), np.int64), np.empty((len(blocks), TERMS), np.float32)
    for term in range(TERMS):
        block = best.argmax(1)
        products = left[each, block]
        atom = np.abs(products).argmax(1)
        slots[:, term], coefficients[:, term] = block * ATOMS + atom, products[each, atom]
        products -= coefficients[:, term, None] * gram[atom]
        left[each, block], best[each, block] = products, np.abs(products).max(1)
    return slots, coefficients


@elementwise
def _sum_run(
    band: int,
    template: int,
    piece: int,
    bands: int,
    stride: int,
    run: int,
    responses: Array,
    offsets: Array,
    coefficients: Array,
    out: Array,
) -> None:
    tile, first = band // bands, np.uint64(band % bands * stride + piece * run)
    for term in range(0, offsets.shape[1], 4):
        a, b = np.uint64(offsets[template, term]), np.uint64(offsets[template, term + 1])
        c, d = np.uint64(offsets[template, term + 2]), np.uint64(offsets[template, term + 3])
        p, q = coefficients[template, term], coefficients[template, term + 1]
        r, s = coefficients[template, term + 2], coefficients[template, term + 3]
        for step in range(run):
            at: Number = first + np.uint64(step)
            pair = p * responses[tile, a + at] + q * responses[tile, b + at]
            out[tile, template, at] += pair + r * responses[tile, c + at] + s * responses[tile, d + at]
