"""Per-element maths, written once and compiled by numba for either device, inside that device's loop."""

import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import numba
from numba.extending import overload

Number = Any  # a scalar in a kernel: numba works out its width
Body = Callable[..., None]  # takes three indices, then its arguments
Loop = Callable[[tuple[int, ...], tuple[Any, ...]], None]  # takes the grid of indices, and the body's arguments
F = TypeVar("F", bound=Callable[..., Any])

# Without reference counting (`_nrt`) a kernel cannot allocate, as on a GPU, and its loops vectorise.
_CPU_OPTIONS: Any = {"fastmath": True, "error_model": "numpy", "_nrt": False}
NOT_YET_ON_CUDA: list[Callable[..., Any]] = []  # `cuda_loop` takes them from here, so only it imports CUDA
_uncompiled = threading.Lock()


def elementwise(function: F) -> F:
    """Mark scalar maths that kernels may call, or that is itself the body of one.

    Compiled code is cached until the body's file changes, so keep a body and its helpers in one file.
    """
    _on_cpu(function, function)
    NOT_YET_ON_CUDA.append(function)
    return function


def keep_max(array: Any, index: tuple[Number, ...], value: Number) -> None:
    """In a kernel: raise `array[index]` to `value`, even if other threads write there too."""
    with _uncompiled:  # only the CUDA simulator runs this as it stands
        _keep_max_alone(array, index, value)


def _keep_max_alone(array: Any, index: tuple[Number, ...], value: Number) -> None:
    array[index] = max(array[index], value)


def _on_cpu(function: Callable[..., Any], code: Callable[..., Any]) -> None:
    overload(function, target="cpu", strict=False, jit_options={"forceinline": True, **_CPU_OPTIONS})(lambda *_: code)


_on_cpu(keep_max, _keep_max_alone)


@cache
def cpu_loop(body: Body) -> Loop:
    def loop(grid: tuple[int, ...], arguments: tuple[Any, ...]) -> None:
        for i in range(grid[0]):
            for j in range(grid[1]):
                for k in range(grid[2]):
                    body(i, j, k, *arguments)

    return cached_if_possible(partial(numba.njit, nogil=True, **_CPU_OPTIONS), filed_under(body, loop, "cpu"))


def cached_if_possible(jit: Callable[..., Any], loop: Loop) -> Any:
    try:
        return jit(cache=True)(loop)
    except RuntimeError:  # no folder can be written to, so it is compiled at every start
        return jit()(loop)


def filed_under(body: Body, loop: Loop, device: str) -> Loop:
    """numba caches a function by its name and file. Giving a loop its body's keeps each entry apart, and fresh."""
    loop.__qualname__ = f"{body.__name__}_{device}"
    loop.__code__ = loop.__code__.replace(co_filename=body.__code__.co_filename)
    return loop
