"""The CUDA side of the kernels, without a card: compiled to PTX, and run in numba's simulator."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import meshpin
import tiny_kernels
from meshpin.compute import choose_device
from scenes import CAMERA, box_of, bracket, photograph, pose_of

pytest.importorskip("numba_cuda")


@pytest.fixture
def launches(stand_in):
    tiny_kernels.run_all(choose_device("cuda"))
    return dict(stand_in.launches)


def test_the_tiny_run_covers_every_kernel_that_a_detection_launches(stand_in, launches, dino):
    mesh = bracket()
    photo = meshpin.Photo(photograph(mesh, [pose_of(mesh)]), CAMERA)
    stand_in.launches.clear()
    meshpin.Engine("cuda").detect(photo, meshpin.Model(mesh, views="upright"), box_of(mesh, pose_of(mesh)).centre)
    assert stand_in.launches.keys() <= launches.keys()
    assert len(stand_in.launches) > 15


def test_every_kernel_compiles_to_ptx(launches, monkeypatch):
    from numba import cuda
    from numba.cuda.typing.typeof import typeof

    from meshpin.compute.cuda_loop import cuda_thread

    hopper = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    for body, (grid, arguments) in launches.items():
        ptx, _ = cuda.compile_ptx(cuda_thread(body), (typeof(grid), typeof(arguments)), cc=(9, 0))
        assert ".entry" in ptx
        assert ("atom.global.max.s64" in ptx or "red.global.max.s64" in ptx) == (body.__name__ == "_draw_face")


def test_every_kernel_gives_the_cpus_result_in_the_simulator(launches):
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    run = subprocess.run([sys.executable, tiny_kernels.__file__], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert set(run.stdout.split()) == {body.__name__ for body in launches}
