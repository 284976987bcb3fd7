"""The GPU's loop round a kernel's body: one thread for each index. Importing this needs the gpu extra."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from meshpin.compute.kernels import NOT_YET_ON_CUDA, Body, Loop, Number, cached_if_possible, filed_under, keep_max

# numba-cuda takes the place of `numba.cuda` at run time, so the types that a checker would find there are wrong.
cuda: Any = import_module("numba.cuda")
overload = import_module("numba.cuda.extending").overload

BLOCK = 128  # threads

cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False  # some of our kernels are small, and that is as it should be


@cache
def cuda_loop(body: Body) -> Loop:
    kernel = cached_if_possible(cuda.jit, cuda_thread(body))

    def loop(grid: tuple[int, ...], arguments: tuple[Any, ...]) -> None:
        if min(grid) > 0:
            kernel[-(-grid[0] * grid[1] * grid[2] // BLOCK), BLOCK](grid, arguments)

    return loop


def cuda_thread(body: Body) -> Loop:
    """What one thread runs, ready to compile."""
    while NOT_YET_ON_CUDA:
        function = NOT_YET_ON_CUDA.pop()
        _on_cuda(function, function)

    def thread(grid: tuple[int, ...], arguments: tuple[Any, ...]) -> None:
        index = cuda.grid(1)
        row = index // grid[2]
        if row < grid[0] * grid[1]:
            i = row // grid[1]
            body(i, row - i * grid[1], index - row * grid[2], *arguments)

    return filed_under(body, thread, "cuda")


def _keep_max_atomically(array: Any, index: tuple[Number, ...], value: Number) -> None:
    cuda.atomic.max(array, index, value)


def _on_cuda(function: Callable[..., Any], code: Callable[..., Any]) -> None:
    overload(function, target="cuda", strict=False)(lambda *_: code)


_on_cuda(keep_max, _keep_max_atomically)
