"""Where arrays live."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import scipy.fft
from threadpoolctl import ThreadpoolController

from meshpin.choices import DeviceName, check_choice
from meshpin.compute.kernels import Body, Loop, cpu_loop, elementwise
from meshpin.errors import MeshpinError
from meshpin.installation import how_to_add

Array = Any  # a NumPy or a CuPy array
T = TypeVar("T")

_this_thread = threading.local()  # `is_alone` where the other cores are taken: in a batch, or by other processes


class Device:
    """The CPU. `Gpu` is the other device."""

    name = "cpu"
    xp: Any = np
    fft: Any = scipy.fft
    lanes = 1  # how many threads share one long loop inside a kernel
    widening = 1.0  # how many times larger a batch can be here than on the CPU

    def put(self, array: Any, dtype: Any = np.float32) -> Array:
        """A host array as a contiguous array on this device."""
        return self.xp.asarray(np.ascontiguousarray(array, dtype))

    def in_batches(self, work: Callable[[slice], T], count: int, size: int) -> list[T]:
        """Call `work` on slices that cover `count` items, in order. `size` is a batch that suits one CPU core.

        The batches share the cores. They are cut the same way on any machine, so that its cores change no result.
        """
        batches = [slice(first, min(first + size, count)) for first in range(0, count, size)]
        if getattr(_this_thread, "is_alone", False):
            return list(map(work, batches))
        with _blas().limit(limits=1):
            return list(_threads().map(work, batches) if len(batches) > 1 else map(work, batches))

    def loop(self, body: Body) -> Loop:
        return cpu_loop(body)


class Gpu(Device):
    name = "cuda"
    lanes = 16

    def __init__(self) -> None:
        try:
            import cupy
            import cupyx.scipy.fft
        except ImportError as error:
            raise MeshpinError(f"CUDA cannot be used ({error}): for the gpu extra, {how_to_add('gpu')}") from error
        self.xp, self.fft, self.widening = cupy, cupyx.scipy.fft, 128.0
        try:
            cupy.cuda.runtime.getDeviceCount()
        except RuntimeError as error:
            raise MeshpinError(f"CUDA cannot be used ({error}): it needs an NVIDIA card and its driver") from error
        try:
            self._try_out()
        except Exception as error:  # each of CUDA's libraries fails in its own way
            cause = str(error).strip().partition("\n")[0]
            raise MeshpinError(f"CUDA cannot be used ({cause}): reinstall Meshpin's gpu extra") from error

    def _try_out(self) -> None:
        """Use each library once, so that `auto` never picks a GPU that fails halfway through a job."""
        square = self.xp.zeros((1, 4, 4), np.float32)
        self.loop(_number)(square.shape, (square,))
        if self.fft.rfft2(square @ square).get()[0, 0, 0] != 504:
            raise RuntimeError("a trial calculation came out wrong")

    def in_batches(self, work: Callable[[slice], T], count: int, size: int) -> list[T]:
        """One batch after another, each as wide as fits. Running out of memory halves the width, for good."""
        results, first = [], 0
        while first < count:
            batch = slice(first, min(first + max(1, int(size * self.widening)), count))
            try:
                results.append(work(batch))
                first = batch.stop
            except MemoryError:
                if batch.stop - first == 1:
                    raise MeshpinError(
                        "the GPU is out of memory: close what else uses it, or use --device cpu"
                    ) from None
                self.widening = (batch.stop - first) // 2 / size
        return results

    def loop(self, body: Body) -> Loop:
        from meshpin.compute.cuda_loop import cuda_loop

        return cuda_loop(body)


@elementwise
def _number(_: int, row: int, column: int, out: Array) -> None:
    out[0, row, column] = row * column


CPU = Device()


def choose_device(name: DeviceName) -> Device:
    """`auto` is the GPU if there is one that works."""
    check_choice("the device", name, DeviceName)
    try:
        return CPU if name == "cpu" else _gpu()
    except MeshpinError:
        if name == "cuda":
            raise
        return CPU


def device_of(array: Array) -> Device:
    return CPU if isinstance(array, np.ndarray | np.generic) else _gpu()


def to_host(array: Array) -> np.ndarray:
    return np.asarray(array) if device_of(array) is CPU else array.get()


def launch(body: Body, grid: tuple[int, ...], *arguments: Any) -> None:
    """Call `body(i, j, k, *arguments)` for every index of `grid`, in any order, on the device of the last argument.

    It is fastest when neighbours in k are neighbours in memory.
    """
    device_of(arguments[-1]).loop(body)(grid, arguments)


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def on_one_core() -> Iterator[None]:
    """Inside, this thread does its own batches. The results are the same."""
    before, _this_thread.is_alone = getattr(_this_thread, "is_alone", False), True
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _this_thread.is_alone = before


def repeatably(steps: Iterable[T]) -> Iterator[T]:
    """Take each step with BLAS on one thread. With more it rounds otherwise, and a search makes much of that."""
    waiting = iter(steps)
    while True:
        with _blas().limit(limits=1):
            taken = list(islice(waiting, 1))
        if not taken:
            return
        yield taken[0]


@cache
def _gpu() -> Gpu:
    return Gpu()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), "meshpin-batch", lambda: setattr(_this_thread, "is_alone", True))
