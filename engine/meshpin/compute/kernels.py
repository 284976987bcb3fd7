"""Running per-element maths over a grid of indices."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numba
from numba.extending import overload, register_jitable

from meshpin.compute.device import Array

Number = Any  # a scalar in a kernel: numba works out its width
F = TypeVar("F", bound=Callable[..., Any])

# Without reference counting (`_nrt`) a kernel cannot allocate, as on a GPU, and its loops vectorise.
_OPTIONS: Any = {"fastmath": True, "error_model": "numpy", "_nrt": False}


def elementwise(function: F) -> F:
    """Mark scalar maths that kernels may call, or that is itself the body of one.

    Compiled code is cached until the body's file changes, so keep a body and its helpers in one file.
    """
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def keep_max(array: Array, index: tuple[Number, ...], value: Number) -> None:
    """In a kernel: raise `array[index]` to `value`, even if other elements write there too."""
    array[index] = max(array[index], value)


@overload(keep_max, target="cpu", jit_options={"forceinline": True, **_OPTIONS})
def _keep_max_on_cpu(array: Array, index: tuple[Number, ...], value: Number) -> Callable[..., None]:
    return keep_max


def launch(body: Callable[..., None], grid: tuple[int, ...], *arguments: Any) -> None:
    """Call `body(i, j, k, *arguments)` for every index of `grid`, in any order. Neighbours in k should be in memory."""
    _cpu_loop(body)(grid, arguments)


@cache
def _cpu_loop(body: Callable[..., None]) -> Callable[..., None]:
    def loop(grid: tuple[int, int, int], arguments: tuple[Any, ...]) -> None:
        for i in range(grid[0]):
            for j in range(grid[1]):
                for k in range(grid[2]):
                    body(i, j, k, *arguments)

    # numba files a cached function under its name and source file. Give it the body's, so each body has its own entry.
    loop.__qualname__ = f"{body.__name__}_loop"
    loop.__code__ = loop.__code__.replace(co_filename=body.__code__.co_filename)
    return numba.njit(cache=True, nogil=True, **_OPTIONS)(loop)
