"""What `meshpin doctor` asks of the engine. The window brings its own checks. None of them uses the network."""

import ctypes
import importlib.util
import os
import sys
from functools import partial
from importlib.metadata import packages_distributions
from pathlib import Path

from meshpin.errors import MeshpinError
from meshpin.installation import Absent, how_to_add, pip
from meshpin.words import counted

OPENCV = "opencv-contrib-python-headless"
CUDA_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
CUDA_NEEDED = 13


def engine() -> str:
    _one_opencv()
    import numba
    import numpy

    from meshpin.compute import cores
    from meshpin.pipeline.engine import Engine

    Engine(device="cpu").warm_up()
    return f"runs on {counted(cores(), 'CPU core')}, with NumPy {numpy.__version__} and numba {numba.__version__}"


def _one_opencv() -> None:
    """OpenCV's four packages overwrite each other's files, and pip lets them."""
    if others := sorted(set(packages_distributions().get("cv2", ())) - {OPENCV}):
        raise MeshpinError(
            f"{' and '.join(others)} and {OPENCV} overwrite each other's files: "
            f"run {pip('uninstall')} {' '.join(others)} {OPENCV}, then {pip('install')} {OPENCV}"
        )


def weights() -> str:
    from huggingface_hub import constants, try_to_load_from_cache

    from meshpin.compute import CPU
    from meshpin.detect.interface import finish
    from meshpin.features.weights import FILE, FOLDER_VARIABLE, REPOSITORY, REVISION, load_dino

    by_hand = f"put {FILE} of {REPOSITORY} in a folder and set {FOLDER_VARIABLE} to it"
    if named := os.environ.get(FOLDER_VARIABLE):
        folder, fix = Path(named), f"{FOLDER_VARIABLE} names that folder; unset it, or {by_hand}"
    elif isinstance(cached := try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION), str):
        folder = Path(cached).parent
        fix = f"delete {folder.parents[1]}, and the next search fetches it again"
    else:
        fetching = "unset HF_HUB_OFFLINE" if constants.HF_HUB_OFFLINE else "the first search fetches it (88 MB)"
        raise Absent(f"the patch network is not here, and searches find less without it: {fetching}, or {by_hand}")
    try:
        finish(load_dino(CPU, folder))
    except MeshpinError as error:
        raise MeshpinError(f"{error}: {fix}") from error
    return f"{REPOSITORY}, in {folder}"


def gpu() -> str:
    driver, has_cupy = _cuda_version(), importlib.util.find_spec("cupy")
    install = f"install NVIDIA's driver for CUDA {CUDA_NEEDED} (release 580 or later)"
    if not driver and has_cupy:
        raise MeshpinError(f"CuPy is here but NVIDIA's driver ({CUDA_DRIVER}) is not, so the CPU is used: {install}")
    if not driver:
        raise Absent("there is no NVIDIA driver, so the CPU is used")
    if driver < CUDA_NEEDED:
        old = f"NVIDIA's driver is for CUDA {driver}, so the CPU is used: {install}"
        raise MeshpinError(old) if has_cupy else Absent(f"{old}, then {how_to_add('gpu')}")
    if not has_cupy:
        raise Absent(f"NVIDIA's driver is here but CuPy is not, so the CPU is used: {how_to_add('gpu')}")
    from meshpin.compute import choose_device

    cuda = choose_device("cuda").xp.cuda
    return f"{cuda.runtime.getDeviceProperties(cuda.Device().id)['name'].decode()} passed a trial calculation"


def _cuda_version() -> int:
    """The major version of CUDA that NVIDIA's driver serves, or 0 if there is no driver."""
    version = ctypes.c_int()
    try:
        ctypes.CDLL(CUDA_DRIVER).cuDriverGetVersion(ctypes.byref(version))
    except OSError:
        return 0
    return version.value // 1000


def synth() -> str:
    from meshpin.synth.opengl import OpenGLRenderer

    OpenGLRenderer()
    return "OpenGL starts without a window, for `meshpin synth`"


def extra(name: str, module: str, purpose: str) -> str:
    if importlib.util.find_spec(module) is None:
        raise Absent(f"for {purpose}, {how_to_add(name)}")
    importlib.import_module(module)
    return f"{module} is here, for {purpose}"


CHECKS = {
    "Engine": engine,
    "Weights": weights,
    "GPU": gpu,
    "Synth": synth,
    "STEP": partial(extra, "step", "cascadio", "STEP models"),
    "Cluster": partial(extra, "cluster", "distributed", "--scheduler"),
}
