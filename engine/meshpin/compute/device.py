"""Where arrays live."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy.fft

Array = Any  # a NumPy or a CuPy array


@dataclass(frozen=True, eq=False)
class Device:
    name: Literal["cpu", "cuda"]
    xp: Any  # numpy or cupy
    fft: Any  # scipy.fft or cupyx.scipy.fft
    lanes: int = 1  # how many threads should share one long loop inside a kernel

    def put(self, array: Any, dtype: Any = np.float32) -> Array:
        """A host array as a contiguous array on this device."""
        return self.xp.asarray(np.ascontiguousarray(array, dtype))


CPU = Device("cpu", np, scipy.fft)


def choose_device(name: str) -> Device:
    return CPU


def device_of(array: Array) -> Device:
    return CPU


def to_host(array: Array) -> np.ndarray:
    return np.asarray(array) if isinstance(array, np.ndarray | np.generic) else array.get()
