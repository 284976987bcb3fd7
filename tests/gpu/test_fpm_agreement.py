"""FPM on the GPU against the CPU: on the strict stand-in, and on a card if there is one."""

import numpy as np
import pytest

from fpm_scenes import made_up_experience, made_up_windows, small_search
from meshpin.compute import CPU, to_host
from meshpin.detect.fpm.roots import scan
from meshpin.detect.fpm.search import Effort
from meshpin.detect.fpm.sparselets import sparse_scores
from meshpin.detect.interface import finish


def test_sparselets_with_a_thread_for_each_place(gpu):
    rng = np.random.default_rng(0)
    tables = (
        rng.normal(size=(2, 21, 21, 12)),
        rng.normal(size=(5, 108)),
        rng.integers(0, 20, (3, 8)),
        rng.random((3, 8)),
    )

    def scores(device):
        arrays = [device.put(table, np.int64 if table.dtype.kind == "i" else np.float32) for table in tables]
        return to_host(sparse_scores(arrays[0], 6, *arrays[1:]))[..., :16]

    np.testing.assert_allclose(scores(gpu), scores(CPU), atol=1e-3)


def test_a_search_finds_the_same_poses_with_the_same_terms(gpu):
    results = []
    for device in (gpu, CPU):
        search, tiles = small_search(device, made_up_windows(), made_up_experience)
        found = finish(search.run(tiles, finish(scan(search.context.bank, tiles, "")), 20, Effort(300, 60, 4)))
        results.append((search, found))
    (ours, found), (theirs, expected) = results
    assert found.scores[0] == pytest.approx(expected.scores[0], abs=0.05)
    np.testing.assert_allclose(found.rotations[0], expected.rotations[0], atol=0.12)
    np.testing.assert_allclose(found.positions[0], expected.positions[0], atol=0.1)
    terms = [search.measure(expected.rotations, expected.positions).terms for search in (ours, theirs)]
    assert np.isclose(*terms, atol=0.1).mean() > 0.98 and np.abs(terms[1]).max(0).all()
