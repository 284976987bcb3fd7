"""Accuracy through the command line, with one set of defaults."""

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from harness import Figures, Run, data, slug

from datasets import dataset, meshpin, spaced
from meshpin import Camera, Pose, read_mesh
from meshpin.formats import bop
from meshpin.formats.bop_results import Result, results_bytes
from scoring import confident, overall, scorer, within

SETTINGS = {
    "lmo_test": ["--up", "+z", "--views", "upright"],
    "ikea rooms": ["--up", "+y", "--views", "upright"],
    "pix3d_beds": ["--up", "+y", "--views", "upright"],
}
Scoring = Callable[[Path, Path], Figures]


def ar(root: Path, results: Path) -> Figures:
    return overall(root, results, "ar", "within_10px")


def uncalibrated(root: Path, results: Path) -> Figures:
    return overall(root, results, "ar_mspd", "focal_error")


@dataclass(frozen=True)
class Case:
    source: str
    command: str  # `detect` or `refine` with options; {set} is the data set's folder, and {trained} a file from `train`
    scorings: tuple[Scoring, ...] = (ar,)
    starts: float | None = None  # for `refine`: pixels from the true poses, or None for the set's rough starts
    cameras: bool = True
    patches: bool = True


def measure(run: Run, name: str, case: Case) -> Figures:
    """An interrupted run goes on from its last photo."""
    root, project, results = dataset(run, case.source), run.folder / slug(name), run.folder / f"{slug(name)}.csv"
    meshpin(
        "import",
        "bop",
        root,
        project,
        "--no-poses",
        *SETTINGS.get(case.source, []),
        *["--no-cameras"] * (not case.cameras),
    )
    if not (project / "cache").exists():
        (run.folder / "cache").mkdir(exist_ok=True)
        (project / "cache").symlink_to(run.folder / "cache")
    command, *options = case.command.split()
    if command == "refine" and not (project / "proposals").exists():
        starts = (
            root / "starts.csv" if case.starts is None else near_starts(root, case.starts, run.folder / "starts.csv")
        )
        meshpin("import", "bop-results", starts, project)
    options = [option.format(set=root, trained=trained(run) if "trained}" in option else "") for option in options]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(run.folder / "nothing"), "MESHPIN_WEIGHTS": ""}
    meshpin(
        command,
        project,
        *options,
        "--device",
        run.options.device,
        environment=None if case.patches else os.environ | offline,
    )
    results.unlink(missing_ok=True)
    meshpin("export", "bop-results", project, results, *["--with-cameras"] * (not case.cameras))
    return {key: value for scoring in case.scorings for key, value in scoring(root, results).items()}


def trained(run: Run) -> Path:
    """From ten evenly spaced photos of lmo_train."""
    if not (path := run.folder / "trained.npz").exists():
        meshpin("import", "bop", spaced(data("bop", "lmo_train"), run.folder / "ten", 10), run.folder / "ten-project")
        meshpin("train", run.folder / "ten-project", "--output", path, "--no-fpm", "--device", run.options.device)
    return path


def near_starts(root: Path, pixels: float, path: Path) -> Path:
    """Each true pose, moved in a random one of its six directions until its MSPD is `pixels`."""
    (targets, widths), rng, starts = scorer()["read_targets"](root), np.random.default_rng(0), []
    meshes = {model.object_id: read_mesh(model.path) for model in bop.read_models(root)}
    for key, views in targets.items():
        for matrix, intrinsics in views:
            mesh, camera, true = (
                meshes[key[2]],
                Camera.from_matrix(intrinsics, 1, 1),
                Pose(matrix[:3, :3], matrix[:3, 3]),
            )
            step = rng.normal(size=6) * [2, 2, 2, 1, 1, 3] * 1e-3
            for _ in range(4):
                pose = Pose(np.eye(3), step[3:] * mesh.diameter) @ true.turned(step[:3], mesh.centre)
                moved = camera.project(pose.apply(mesh.extremes)) - camera.project(true.apply(mesh.extremes))
                step *= pixels * widths[key] / 640 / max(np.linalg.norm(moved, axis=1).max(), 1e-9)
            starts.append(Result(*key, 1.0, pose))
    path.write_bytes(results_bytes(starts, with_cameras=False))
    return path


BOXES, HALF_VISIBLE = "detect --boxes {set}/boxes.json", partial(within, pixels=10, visible=0.5)
CASES = {
    "lmo_test, boxes": Case("lmo_test", BOXES, (ar, confident)),
    "lmo_test, whole photo": Case("lmo_test", "detect", (ar, confident)),
    "lmo_test, visible boxes": Case("lmo_test", "detect --boxes {set}/boxes_visible.json"),
    "lmo_test, whole photo, trained": Case("lmo_test", "detect --trained {trained}", (ar, confident)),
    "lmo_test, rough starts": Case("lmo_test", "refine"),
    "lmo_test, published poses": Case("lmo_test", "refine", (partial(within, pixels=10, visible=0.7),), starts=0),
    "hb, boxes": Case("hb", BOXES),
    "pix3d_beds, boxes, no cameras": Case("pix3d_beds", BOXES, (uncalibrated,), cameras=False),
    "synthetic IKEA rooms, boxes, no cameras": Case("ikea rooms", BOXES, (uncalibrated, HALF_VISIBLE), cameras=False),
    "synthetic IKEA rooms, starts 5 px off": Case(
        "ikea rooms", "refine", (partial(within, pixels=1, visible=0.1),), starts=5
    ),
    "synthetic bins, whole photo": Case("bins", "detect", (HALF_VISIBLE, confident)),
    "stages: templates": Case("lmo_test", f"{BOXES} --method nzwho --no-refine"),
    "stages: templates, MCMC": Case("lmo_test", f"{BOXES} --method nzwho"),
    "stages: templates and patches": Case("lmo_test", f"{BOXES} --no-refine"),
    "stages: templates, snap": Case("lmo_test", BOXES, patches=False),
    "stages: patches, snap": Case("lmo_test", f"{BOXES} --method patches"),
    "stages: rough starts, MCMC": Case("lmo_test", "refine --method mcmc"),
    "stages: rough starts, snap": Case("lmo_test", "refine --method snap"),
    "stages: whole photo, templates, MCMC": Case("lmo_test", "detect --method nzwho"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    run = Run("accuracy", parser)
    for name in list(CASES)[: 2 if run.options.quick else None]:
        run.measure(name, partial(measure, run, name, CASES[name]))
