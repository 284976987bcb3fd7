"""The one place that knows NumPy from CuPy.

Array code asks `device_of(array).xp` for its functions. Loops over pixels and faces are written once, for one
element, and run with `launch`.
"""

from meshpin.compute.device import (
    CPU,
    Array,
    Device,
    choose_device,
    cores,
    device_of,
    launch,
    on_one_core,
    repeatably,
    to_host,
)
from meshpin.compute.kernels import Number, elementwise, keep_max

__all__ = [
    "CPU",
    "Array",
    "Device",
    "Number",
    "choose_device",
    "cores",
    "device_of",
    "elementwise",
    "keep_max",
    "launch",
    "on_one_core",
    "repeatably",
    "to_host",
]
