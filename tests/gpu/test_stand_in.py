"""Choosing a device, running out of its memory, and the stand-in's own strictness."""

import sys
from importlib.util import find_spec

import numpy as np
import pytest

import meshpin
import strict_cupy
from meshpin.compute import CPU, choose_device
from scenes import CAMERA, box_of, bracket, photograph, pose_of

MESH = bracket()
PHOTO = meshpin.Photo(photograph(MESH, [pose_of(MESH)]), CAMERA)


def detect():
    model, options = meshpin.Model(MESH, views="upright"), meshpin.DetectOptions("nzwho", refine=False)
    return meshpin.Engine("cuda").detect(PHOTO, model, box_of(MESH, pose_of(MESH)), options)[0]


def test_running_out_of_memory_shrinks_the_batch_and_changes_no_result(stand_in):
    roomy, widening = detect(), choose_device("cuda").widening
    stand_in.largest_array = 12e6
    assert detect().score == pytest.approx(roomy.score, abs=0.01)
    assert choose_device("cuda").widening < widening / 8


def test_with_no_room_for_one_item_the_error_says_so(stand_in):
    choose_device("cuda")
    stand_in.largest_array = 3e5
    with pytest.raises(meshpin.MeshpinError, match="GPU is out of memory"):
        detect()


@pytest.mark.parametrize("cause", ["for the gpu extra, run", "needs an NVIDIA card", "libcublas"])
def test_without_a_working_card_auto_is_the_cpu_and_cuda_is_an_error(stand_in, monkeypatch, cause):
    def fail(*_):
        raise RuntimeError("libcublas" if cause == "libcublas" else "cudaErrorNoDevice")

    with monkeypatch.context() as patch:
        if "extra" in cause:
            patch.setitem(sys.modules, "cupy", None)
        elif "card" in cause:
            patch.setattr(sys.modules["cupy"].cuda.runtime, "getDeviceCount", fail)
        else:
            patch.setattr(strict_cupy.DeviceArray, "__matmul__", fail)
        assert choose_device("auto") is CPU
        with pytest.raises(meshpin.MeshpinError, match=cause):
            choose_device("cuda")


MISTAKES = {
    "conversion": lambda xp, array: np.asarray(array),
    "a host array on the right": lambda xp, array: array + np.ones(3),
    "a host array on the left": lambda xp, array: np.ones(3) @ array,
    "a list": lambda xp, array: array * [1, 2, 3],
    "a host array among several": lambda xp, array: xp.concatenate([array, np.ones(3)]),
    "a host array alone": lambda xp, array: xp.ascontiguousarray(np.ones(3)),
    "a function that CuPy lacks": lambda xp, array: xp.vecdot(array, array),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_what_cupy_refuses_the_stand_in_refuses(gpu, mistake):
    with pytest.raises((TypeError, AttributeError, ValueError)):
        MISTAKES[mistake](gpu.xp, gpu.put(np.ones(3)))


@pytest.mark.skipif(not find_spec("cupy"), reason="CuPy is not installed")
def test_the_stand_in_offers_only_what_cupy_has():
    import cupy

    assert not [
        name for name in strict_cupy.CREATORS + strict_cupy.FUNCTIONS + strict_cupy.UFUNCS if name not in dir(cupy)
    ]
    assert not [name for name in strict_cupy.METHODS if name not in dir(cupy.ndarray)]
