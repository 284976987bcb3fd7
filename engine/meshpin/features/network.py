"""The small networks that ship with Meshpin. The scripts in `training/` make them."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from meshpin.compute import Array, Device, device_of


@dataclass(frozen=True, eq=False)
class Network:
    """Scores each item of a group from its own inputs and the group's, through two hidden layers."""

    own: Array  # (inputs of an item, units)
    shared: Array  # (inputs of a group, units)
    first_bias: Array
    second: Array
    second_bias: Array
    last: Array  # (units,)
    last_bias: Array

    def __call__(self, own: Array, shared: Array) -> Array:
        """(groups, items, inputs) and (groups, inputs) to (groups, items)."""
        return (self.hidden(own, shared)[1] @ self.last + self.last_bias).reshape(own.shape[:2])

    def hidden(self, own: Array, shared: Array) -> tuple[Array, Array]:
        xp, (groups, items, inputs) = device_of(own).xp, own.shape
        first = (own.reshape(-1, inputs) @ self.own).reshape(groups, items, -1)
        first += (shared @ self.shared + self.first_bias)[:, None]
        first = xp.maximum(first, 0, out=first).reshape(groups * items, -1)
        second = first @ self.second
        second += self.second_bias
        return first, xp.maximum(second, 0, out=second)


@cache
def shipped_network(name: str, device: Device) -> Network:
    with (files("meshpin_resources") / f"{name}.npz").open("rb") as file, np.load(file) as arrays:
        return Network(**{part: device.put(arrays[part]) for part in arrays})
