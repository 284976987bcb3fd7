"""Fitting a `Network` by Adam."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from meshpin.features.network import Network

RESOURCES = Path(__file__).resolve().parent.parent / "resources" / "meshpin_resources"

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # from scores to the loss and its gradient
Batch = tuple[np.ndarray, np.ndarray, Loss]  # the items' inputs, the groups' inputs, and their loss


def fit(draw: Callable[[], Batch], units: tuple[int, int], steps: int, decay: float, rng: Generator) -> Network:
    own, shared, _ = draw()
    inputs = own.shape[-1] + shared.shape[-1]

    def weights(fan_in: int, *shape: int) -> np.ndarray:
        return rng.normal(0, fan_in**-0.5 if fan_in else 0, shape).astype(np.float32)

    network = Network(
        weights(inputs, own.shape[-1], units[0]),
        weights(inputs, shared.shape[-1], units[0]),
        weights(0, units[0]),
        weights(units[0], *units),
        weights(0, units[1]),
        weights(units[1], units[1]),
        weights(0, 1),
    )
    parts = list(vars(network).values())
    means, squares, losses = [0 * part for part in parts], [0 * part for part in parts], []
    for step in range(1, steps + 1):
        loss, slopes = _gradients(network, *draw())
        rate = 5e-3 * min(step / 100, 1) * (1 - step / steps)
        for part, slope, mean, square in zip(parts, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            part -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + decay * part * (part.ndim > 1))
        losses.append(loss)
        if step % (steps // 5) == 0:
            print(f"step {step}: loss {np.mean(losses[-steps // 10 :]):.4f}", flush=True)
    return network


def ship(network: Network, name: str) -> None:
    np.savez(RESOURCES / f"{name}.npz", **vars(network))


def _gradients(network: Network, own: np.ndarray, shared: np.ndarray, loss: Loss) -> tuple[float, list[np.ndarray]]:
    first, second = network.hidden(own, shared)
    value, by_score = loss((second @ network.last + network.last_bias).reshape(own.shape[:2]))
    by_score = by_score.astype(np.float32).reshape(-1)
    by_second = np.outer(by_score, network.last) * (second > 0)
    by_first = by_second @ network.second.T * (first > 0)
    by_group = by_first.reshape(*own.shape[:2], -1).sum(1)
    into_first = [own.reshape(len(first), -1).T @ by_first, shared.T @ by_group, by_group.sum(0)]
    return value, [*into_first, first.T @ by_second, by_second.sum(0), by_score @ second, by_score.sum(keepdims=True)]
