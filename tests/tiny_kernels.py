"""Every kernel that runs on the GPU, on inputs small enough for the CUDA simulator.

Run as a script under NUMBA_ENABLE_CUDASIM=1, it checks each simulated launch against the same launch on the CPU.
"""

from copy import deepcopy
from dataclasses import replace

import numpy as np

import strict_cupy
from meshpin.compute import choose_device, device_of, launch
from meshpin.compute.kernels import cpu_loop
from meshpin.detect.fpm import fine, placing, responses
from meshpin.detect.fpm.objectness import _best_window
from meshpin.detect.fpm.roots import _block_peak
from meshpin.detect.fpm.sparselets import _sum_run
from meshpin.detect.patch_match import _attract
from meshpin.detect.patch_scan import _slide_row
from meshpin.features.dino import _gelu
from meshpin.features.pyramid import pyramid_of
from meshpin.formats.photo import Photo
from meshpin.geometry import Camera, Proposal
from meshpin.geometry.placements import Placements
from meshpin.refine.colours import Colours
from meshpin.refine.evidence import Evidence
from meshpin.refine.lines import Lines
from meshpin.refine.renderings import Renderings
from meshpin.refine.scorer import _row_product
from meshpin.render.rasterise import rasterise
from meshpin.render.shade import STUDIO, shade
from meshpin.render.shape import shape_of
from scenes import bracket, pose_of


def run_all(device):
    rng, block = np.random.default_rng(0), bracket()
    mesh = replace(
        block,
        faces=block.faces[:20],
        uv=rng.uniform(-1, 2, (20, 3, 2)).astype(np.float32),
        face_textures=(np.arange(20) % 2 - 1).astype(np.int32),
        textures=(rng.integers(0, 256, (3, 4, 3), np.uint8),),
    )
    poses = [
        pose_of(mesh, position=position) for position in ((0, 0, 1.5), (0.02, -0.15, 0.1))
    ]  # the second is clipped
    rotations, translations = np.array([p.rotation for p in poses]), np.array([p.translation for p in poses])
    raster = rasterise(shape_of(mesh, device), rotations, translations, Camera.centred(12, 20, 25).matrix, (12, 20))
    assert raster.depth[0].any() and raster.depth[1].any()
    shade(raster, rotations, STUDIO, samples=2)
    photo = Photo(rng.integers(0, 256, (20, 24, 3), np.uint8), Camera.guess(24, 20))
    features = pyramid_of(photo, device).hog(np.array([[[1.125, 0.25, -2], [-0.25, 1.125, 3], [0, 0, 1]]]), (3, 3))
    template, out = device.put(rng.random((1, 1, 31))), device_of(features).xp.empty((1, 1, 3, 3, 1), np.float32)
    launch(_row_product, (1, 9, 1), 31, features.reshape(1, 1, 3, -1), device.put([0], np.int64), template, out)
    snap_kernels(mesh, photo, device)
    patch_kernels(rng, device)
    fpm_kernels(rng, device)


def snap_kernels(mesh, photo, device):
    placements = Placements.of([Proposal("", pose_of(mesh), photo.camera)], mesh, photo.camera, hold_focal=True)
    seen = Renderings.of(photo, mesh, placements, 6, device)
    lines = Lines.across(seen, placements, photo.camera, 3)
    assert lines.valid.all()
    Evidence.of(photo, seen, Colours.of(seen), lines, device).windows()


def patch_kernels(rng, device):
    launch(_gelu, (1, 2, 9), device.put(rng.normal(size=9)), device.put(rng.normal(0, 3, (2, 9))))
    tables = device.put([[0, 1, 1]], np.int64), device.put([[[3.2, 7.7], [-0.5, 11.2], [20, 3]]])
    launch(
        _attract,
        (1, 1, 3),
        *tables,
        np.float32(1.2),
        device.put(rng.random((2, 12, 12))),
        device.put(np.zeros((1, 3, 3))),
    )
    tables = device.put([0, 2, 3], np.int64), device.put(rng.integers(-2, 3, (2, 3, 2)), np.int64)
    launch(_slide_row, (2, 2, 4), *tables, device.put(rng.random((3, 4, 5))), device.put(np.zeros((2, 2, 4, 5))))


def fpm_kernels(rng, device):
    def some(*shape):
        return device.put(rng.normal(size=shape))

    def indices(rows):
        return device.put(rows, np.int32)

    tables = device.put(rng.integers(0, 9, (2, 4)), np.int64), some(2, 4)
    launch(_sum_run, (2, 2, 3), 2, 4, 1, some(1, 16), *tables, some(1, 2, 8))
    launch(_block_peak, (1, 2, 4), some(1, 2, 8, 9), device.put(np.zeros((1, 2, 2, 2)), np.uint8), some(1, 2, 2, 2))
    tables = indices([0]), indices([[1, -1]]), indices([[[-1, 0], [0, 0]]])
    launch(responses._product, (1, 2, 4), some(1, 4, 48), some(2, 3, 36), *tables, some(1, 2, 2, 2))
    launch(placing._best_move, (1, 1, 2), some(1, 2, 3, 3), some(1, 2, 2), np.float32(0.5), some(1, 2))
    weights = device.put([[0.5, 0]])
    launch(fine._spread_row, (1, 2, 5), weights, some(1, 2, 5, 5), np.float32(0.3), some(1, 2, 5, 5))
    poses = some(2, 3, 3), device.put([1, 1.1]), some(1, 2, 3) / 4, device.put([[0.1, 0, 3, 4]]), some(1, 2, 2) + 3
    launch(fine._add_parts, (1, 2, 2), *poses, weights, some(1, 2, 7, 7), some(1, 2, 2, 3, 3))
    launch(
        _best_window,
        (1, 1, 3),
        device.put(rng.uniform(2, 9, (4, 5))),
        device.put(rng.uniform(2, 9, (3, 4))),
        some(3, 2),
    )


def simulate():
    from meshpin.compute.cuda_loop import BLOCK, cuda, cuda_thread

    def checked(_device, body):
        def run(grid, arguments):
            simulated = strict_cupy.unwrapped(arguments)
            expected = deepcopy(simulated)
            cpu_loop(body)(grid, expected)
            cuda.jit(cuda_thread(body))[-(-int(np.prod(grid)) // BLOCK), BLOCK](grid, simulated)
            for ours, theirs in zip(simulated, expected, strict=True):
                if body.__name__ == "_draw_face" and ours is simulated[-1]:  # keys: the same faces, at the same depths
                    np.testing.assert_array_equal(ours.view(np.int32)[..., ::2], theirs.view(np.int32)[..., ::2])
                    ours, theirs = ours.view(np.float32)[..., 1::2], theirs.view(np.float32)[..., 1::2]
                np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4, err_msg=body.__name__)
            print(body.__name__)

        return run

    strict_cupy.loop = checked
    with strict_cupy.installed():
        run_all(choose_device("cuda"))


if __name__ == "__main__":
    simulate()
