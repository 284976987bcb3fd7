"""A stand-in for CuPy that computes with NumPy and refuses what CuPy refuses, so the GPU path runs without a card.

It also offers less than CuPy. Before adding a name to the lists below, check that CuPy has it, with those arguments;
`test_stand_in.py` checks the names wherever CuPy is installed.
"""

import sys
from contextlib import contextmanager
from types import ModuleType, SimpleNamespace
from unittest import mock

import numpy as np
import scipy.fft

from meshpin.compute import device
from meshpin.compute.kernels import cpu_loop

CREATORS = ["arange", "empty", "zeros"]
FUNCTIONS = ["ascontiguousarray", "bincount", "broadcast_to", "concatenate", "cumsum", "ones_like", "stack"]
FUNCTIONS += ["searchsorted", "zeros_like"]
UFUNCS = ["clip", "einsum", "exp", "maximum", "minimum", "sqrt"]
METHODS = ["any", "argmax", "astype", "conj", "max", "mean", "ravel", "reshape", "sum", "transpose"]
OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or"]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne", "neg", "invert", "abs"]


class OutOfMemoryError(MemoryError):
    pass


class Card:
    """What a test can set and see of the pretend card."""

    def __init__(self):
        self.largest_array = np.inf  # bytes
        self.launches = {}  # the last grid and arguments of each kernel body


card = Card()


class DeviceArray:
    __array_ufunc__ = None  # so that NumPy's operators and ufuncs refuse it, or hand over to ours

    def __init__(self, values):
        self._values = np.asarray(values)  # where NumPy gives a scalar, CuPy gives an array of no dimensions
        if self._values.flags.owndata and self._values.nbytes > card.largest_array:
            raise OutOfMemoryError

    shape = property(lambda self: self._values.shape)
    dtype = property(lambda self: self._values.dtype)
    real = property(lambda self: DeviceArray(self._values.real))

    T = property(lambda self: DeviceArray(self._values.T))

    def __array__(self, *args, **kwargs):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __len__(self):
        return len(self._values)

    def __bool__(self):
        return bool(self._values)

    def __iter__(self):
        return map(DeviceArray, self._values)

    def __getitem__(self, index):
        return DeviceArray(self._values[unwrapped(index)])

    def __setitem__(self, index, value):
        self._values[unwrapped(index)] = operand(value)

    def get(self):
        return self._values.copy()

    def view(self, dtype):
        if not self._values.flags.c_contiguous:
            raise ValueError("To change to a dtype of a different size, the last axis must be contiguous")
        return DeviceArray(self._values.view(dtype))


def unwrapped(value):
    if isinstance(value, np.ndarray):
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    if isinstance(value, list | tuple):
        return type(value)(map(unwrapped, value))
    return value._values if isinstance(value, DeviceArray) else value


def operand(value):
    if isinstance(value, list | tuple):
        raise TypeError(f"Unsupported type {type(value)}")
    return unwrapped(value)


def wrapped(function, unwrap=unwrapped):
    def call(*args, **kwargs):
        return DeviceArray(function(*map(unwrap, args), **{name: unwrap(value) for name, value in kwargs.items()}))

    return call


def on_arrays(function):
    def call(first, *args, **kwargs):
        if not all(isinstance(item, DeviceArray) for item in (first if isinstance(first, list | tuple) else [first])):
            raise TypeError(f"{function.__name__} takes device arrays")
        return wrapped(function)(first, *args, **kwargs)

    return call


def empty(shape, dtype=float):
    """Full of rubbish, as memory from CuPy's pool is."""
    return np.full(shape, np.nan if np.issubdtype(dtype, np.inexact) else 2**30, dtype)


for name in METHODS:
    setattr(DeviceArray, name, wrapped(getattr(np.ndarray, name)))
for name in [prefix + operator for operator in OPERATORS for prefix in ("", "r", "i")] + COMPARISONS:
    setattr(DeviceArray, f"__{name}__", wrapped(getattr(np.ndarray, f"__{name}__"), operand))


def loop(_device, body):
    """Run a kernel as the CPU does. A host array is refused: numba would copy it over and back at every launch."""

    def run(grid, arguments):
        assert all(type(side) is int for side in grid)
        card.launches[body] = grid, unwrapped(arguments)
        cpu_loop(body)(*card.launches[body])

    return run


@contextmanager
def installed():
    """Inside, the device `cuda` is the stand-in."""
    global card
    card = Card()
    cupy, cupyx = ModuleType("cupy"), ModuleType("cupyx")
    vars(cupy).update({name: wrapped(empty if name == "empty" else getattr(np, name)) for name in CREATORS})
    vars(cupy).update({name: on_arrays(getattr(np, name)) for name in FUNCTIONS})
    vars(cupy).update({name: wrapped(getattr(np, name), operand) for name in UFUNCS})
    cupy.asarray = lambda values: DeviceArray(np.array(values))
    cupy.linalg = SimpleNamespace(solve=on_arrays(np.linalg.solve))
    cupy.cuda = SimpleNamespace(runtime=SimpleNamespace(getDeviceCount=lambda: 1))
    cupyx.scipy = SimpleNamespace(fft=SimpleNamespace(rfft2=on_arrays(scipy.fft.rfft2)))
    modules = {"cupy": cupy, "cupyx": cupyx, "cupyx.scipy": cupyx.scipy, "cupyx.scipy.fft": cupyx.scipy.fft}
    real = {name: sys.modules.get(name) for name in modules}
    sys.modules.update(modules)
    device._gpu.cache_clear()
    try:
        with mock.patch.object(device.Gpu, "loop", loop):
            yield card
    finally:
        device._gpu.cache_clear()
        for name, module in real.items():
            sys.modules.pop(name) if module is None else sys.modules.update({name: module})
