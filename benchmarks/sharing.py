"""Work in a project's folder: kills during edits, and what saving and following others cost as the project grows."""

import argparse
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from harness import Figures, Run

from app import killed
from meshpin.formats.json_file import json_bytes
from meshpin.project.holds import Holds
from meshpin.project.watching import Watcher

SIZES = (500, 20_000)


def kills(count: int) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        return killed.main(Path(folder) / "project", count)


def costs(photos: int) -> Figures:
    """A look is what a window does every 0.7 s, on a thread. Each here finds one photo that a colleague has saved."""
    with tempfile.TemporaryDirectory() as folder:
        project, rng = killed.small_project(Path(folder), photos=1), np.random.default_rng(0)
        first = replace(project.photo("p0"), instances=tuple(killed.new_instance(rng) for _ in range(5)))
        for number in range(photos):
            (project.folder / "annotations" / f"p{number}.json").write_bytes(
                json_bytes(replace(first, id=f"p{number}"))
            )
        watcher, holds, saves, looks = Watcher(project.folder, ["annotations"]), Holds(project.folder), [], []
        for number in range(80):
            photo = project.photo(f"p{number}")
            began = time.process_time()
            project.save_photo(replace(photo, scene="changed"), photo)
            saved = time.process_time()
            holds.update("", "p0")
            assert watcher.changed() == [f"annotations/p{number}.json"]
            saves.append(saved - began)
            looks.append(time.process_time() - saved)
    return {
        "save, CPU ms": round(1000 * statistics.mean(saves), 1),
        "look, CPU ms": round(1000 * statistics.mean(looks), 1),
    }


if __name__ == "__main__":
    run = Run("sharing", argparse.ArgumentParser(description=__doc__))
    run.measure("kills", partial(kills, 20 if run.options.quick else 200))
    for size in SIZES:
        run.measure(f"{size} photos", partial(costs, size))
