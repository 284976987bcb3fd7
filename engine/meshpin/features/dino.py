"""Patch features: the first nine layers of DINOv2-small (Oquab et al. 2023), on our own arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from meshpin.compute import Array, Device, device_of, elementwise, launch

PATCH = 14  # pixels a side
WIDTH = 384
HEADS = 6
LAYERS = 9  # later ones know what a thing is better than which part of it a patch shows
MEAN, SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])  # of the pixels it was trained on
ERF = tuple(np.float32(a) for a in (0.0705230784, 0.0422820123, 0.0092705272, 0.0001520143, 0.0002765672, 0.0000430638))
ONE, HALF, ROOT_HALF, SATURATED = np.float32(1), np.float32(0.5), np.float32(0.5**0.5), np.float32(4)


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Array  # (inputs, outputs)
    bias: Array

    def __call__(self, values: Array) -> Array:
        product = values @ self.weights
        product += self.bias
        return product


class Dino:
    """The network, with every gain and offset folded into the matrix beside it.

    What is added to the tokens has its mean taken out beforehand, so a layer norm has only to scale them.
    """

    def __init__(self, tensors: Mapping[str, np.ndarray], device: Device) -> None:
        """`tensors` are named as in the published `model.safetensors`."""

        def read(name: str) -> tuple[np.ndarray, np.ndarray]:
            return tensors[f"{name}.weight"].astype(np.float32).T, tensors[f"{name}.bias"].astype(np.float32)

        def after_norm(norm: str, weights: np.ndarray, bias: np.ndarray) -> Linear:
            gain, offset = read(norm)
            return Linear(device.put(gain[:, None] * weights), device.put(offset @ weights + bias))

        def into_tokens(weights: np.ndarray, bias: np.ndarray, gain: np.ndarray | float = 1.0) -> Linear:
            return Linear(device.put(_centred(weights * gain)), device.put(_centred(bias * gain)))

        kernel, bias = read("embeddings.patch_embeddings.projection")
        kernel = kernel.T.reshape(WIDTH, 3, -1) / SPREAD[:, None]
        self._embed = into_tokens(kernel.reshape(WIDTH, -1).T, bias - kernel.sum(2) @ MEAN)
        positions = _centred(tensors["embeddings.position_embeddings"][0].astype(np.float32))
        self._first = device.put(_centred(tensors["embeddings.cls_token"][0].astype(np.float32)) + positions[:1])
        self._positions = positions[1:].reshape(round((len(positions) - 1) ** 0.5), -1, WIDTH)
        self._layers = []
        for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
            query, key, value = (read(f"{layer}.attention.attention.{part}") for part in ("query", "key", "value"))
            joined = (np.hstack([q / (WIDTH / HEADS) ** 0.5, k, v]) for q, k, v in zip(query, key, value, strict=True))
            self._layers.append(
                (
                    after_norm(f"{layer}.norm1", *joined),
                    into_tokens(*read(f"{layer}.attention.output.dense"), tensors[f"{layer}.layer_scale1.lambda1"]),
                    after_norm(f"{layer}.norm2", *read(f"{layer}.mlp.fc1")),
                    into_tokens(*read(f"{layer}.mlp.fc2"), tensors[f"{layer}.layer_scale2.lambda1"]),
                )
            )
        self._gain, self._offset = map(device.put, read("layernorm"))

    def __call__(self, images: Array) -> Array:
        """(images, RGB, height, width) from 0 to 1, to normalised tokens (images, rows, columns, 384)."""
        device, count, rows, columns = device_of(images), len(images), *(side // PATCH for side in images.shape[2:])
        patches = images.reshape(count, 3, rows, PATCH, columns, PATCH).transpose(0, 2, 4, 1, 3, 5)
        embedded = self._embed(patches.reshape(count * rows * columns, -1)).reshape(count, -1, WIDTH)
        first = device.xp.broadcast_to(self._first, (count, 1, WIDTH))
        tokens = device.xp.concatenate([first, embedded + _positions(self, rows, columns, device)], 1)
        tokens = tokens.reshape(-1, WIDTH)
        for project, merge, widen, narrow in self._layers:
            tokens += merge(_attend(project(_normalised(tokens)).reshape(count, -1, 3, HEADS, WIDTH // HEADS)))
            hidden = _normalised(tokens) @ widen.weights
            launch(_gelu, (1, *hidden.shape), widen.bias, hidden)
            tokens += narrow(hidden)
        tokens = _normalised(tokens) * self._gain + self._offset
        return tokens.reshape(count, -1, WIDTH)[:, 1:].reshape(count, rows, columns, WIDTH)


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(-1, keepdims=True)


@lru_cache(maxsize=64)
def _positions(network: Dino, rows: int, columns: int, device: Device) -> Array:
    parts = np.split(network._positions, WIDTH // 4, axis=-1)  # OpenCV resizes few channels at a time
    resized = np.dstack([cv2.resize(part, (columns, rows), interpolation=cv2.INTER_CUBIC) for part in parts])
    return device.put(resized.reshape(-1, WIDTH))


def _normalised(tokens: Array) -> Array:
    xp = device_of(tokens).xp
    return tokens * (1 / xp.sqrt(xp.einsum("ij,ij->i", tokens, tokens) / WIDTH + 1e-6))[:, None]


def _attend(projected: Array) -> Array:
    """(images, tokens, 3, heads, width of a head) queries, keys and values, to (images x tokens, 384)."""
    xp = device_of(projected).xp
    queries, keys, values = projected.transpose(2, 0, 3, 1, 4)
    weights = keys @ queries.transpose(0, 1, 3, 2)  # keys down the rows, where reductions are quickest
    weights -= weights.max(2, keepdims=True)
    xp.exp(xp.maximum(weights, -30, out=weights), out=weights)  # any smaller, and products slow to a crawl
    mixed = weights.transpose(0, 1, 3, 2) @ values / weights.sum(2)[..., None]
    return mixed.transpose(0, 2, 1, 3).reshape(-1, WIDTH)


@elementwise
def _gelu(_: int, token: int, unit: int, bias: Array, values: Array) -> None:
    """With the error function as a polynomial (Abramowitz and Stegun, 7.1.28), which vectorises."""
    x = values[token, unit] + bias[unit]
    z = min(abs(x) * ROOT_HALF, SATURATED)
    tail = ONE / (ONE + z * (ERF[0] + z * (ERF[1] + z * (ERF[2] + z * (ERF[3] + z * (ERF[4] + z * ERF[5]))))))
    for _ in range(4):
        tail *= tail
    values[token, unit] = HALF * (x + abs(x) * (ONE - tail))
