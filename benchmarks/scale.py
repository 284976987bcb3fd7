"""How long each thing takes as a project grows, in the window, on the command line and from Python.

It needs a display: `xvfb-run -s "-screen 0 1600x1000x24" python benchmarks/scale.py`. Times are in seconds: on the
clock, and in brackets of processor time. `docs/scale.md` says what each covers.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import ROOT, Figures, Run

from meshpin.files import content_hash
from scale_projects import Size, project_of

Times = dict[str, list[float]]

SIZES = {
    "500 photos": Size(),
    "20,000 photos": Size(photos=20_000, labelled=2000),
    "50 models": Size(models=50),
    "2M triangles": Size(labelled=5, triangles=2_000_000),
    "48 MP": Size(labelled=5, width=8000),
}


def sitting(kind: str, folder: Path, scratch: Path) -> Times:
    """In a process of its own, so that nothing is in memory from before."""
    command = [sys.executable, ROOT / "benchmarks" / "scale_steps.py", kind, folder, scratch]
    settings = os.environ | {"BEGAN": str(time.time()), "XDG_CONFIG_HOME": str(scratch)}
    return json.loads(subprocess.run(command, env=settings, stdout=subprocess.PIPE, check=True).stdout)


def opening(folder: Path, scratch: Path) -> Times:
    return {name: sitting("opening", folder, scratch)["opening"] for name in ("the first time", "again")}


def command_line(folder: Path, scratch: Path) -> Times:
    commands = {
        "start-up": ["--help"],
        "saving an edit": ["set", folder, "--photo", "60.jpg", "--split", "val"],
        "exporting": ["export", "bop", folder, scratch / "set"],
        "importing": ["import", "bop", scratch / "set", scratch / "again"],
        "evaluating": ["evaluate", folder],
        "training": ["train", folder, "--output", scratch / "t.npz", "--no-fpm", "--device", "cpu"],
    }
    times, edited = {}, folder / "annotations" / "p60.json"
    before = edited.read_bytes()
    for name, arguments in commands.items():
        wall, processor = time.perf_counter(), sum(os.times()[2:4])
        ended = subprocess.run([sys.executable, "-m", "meshpin", *arguments], capture_output=True, text=True)
        if ended.returncode:
            print(f"{name} is left out: {ended.stderr.strip()}", file=sys.stderr)
        else:
            times[name] = [time.perf_counter() - wall, sum(os.times()[2:4]) - processor]
    edited.write_bytes(before)
    return times


WAYS: dict[str, Callable[[Path, Path], Times]] = {
    "window": partial(sitting, "window"),
    "command line": command_line,
    "Python": partial(sitting, "python"),
}


def measured(way: Callable[[Path, Path], Times], size: Size) -> Times:
    with TemporaryDirectory() as scratch:
        return way(project_of(size), Path(scratch))


def told(way: Callable[[Path, Path], Times], size: Size) -> Figures:
    return {name: f"{wall:.3g} ({processor:.3g})" for name, (wall, processor) in measured(way, size).items()}


def opening_ratio(rounds: int) -> Figures:
    """The two sizes take turns, and each keeps its best."""
    turns = [[measured(opening, SIZES[name]) for name in ("500 photos", "20,000 photos")] for _ in range(rounds)]
    figures: Figures = {}
    for name in turns[0][0]:
        few, many = ([min(turn[size][name][clock] for turn in turns) for clock in (0, 1)] for size in (0, 1))
        figures[name] = (
            f"{many[0]:.2f} ({many[1]:.2f}) against {few[0]:.2f} ({few[1]:.2f}): "
            f"{many[0] / few[0]:.2f} ({many[1] / few[1]:.2f}) times"
        )
    return figures | {"target": "<= 2 times"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.set_defaults(code=[content_hash(path) for path in sorted(ROOT.glob("app/**/*.py"))])  # results depend on it
    run = Run("scale", parser)
    run.measure("opening 20,000 photos against 500", partial(opening_ratio, 1 if run.options.quick else 3))
    for label, size in SIZES.items():
        for name, way in WAYS.items():
            if not run.options.quick or label == "500 photos":
                run.measure(f"{label}, {name}", partial(told, way, size))


if __name__ == "__main__":
    main()
