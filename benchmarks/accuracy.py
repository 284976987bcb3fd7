"""Accuracy through the command line, scored by the independent `tools/score_bop.py` that lies beside the data."""

import argparse
import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import Figures, Run, data, slug

from meshpin import Project

QUICK_PHOTOS = 8
UPRIGHT = ["--up", "+z", "--views", "upright"]


def meshpin(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "meshpin", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def subset(source: Path, dest: Path) -> Path:
    """A copy of a data set with a few evenly spaced photos."""
    if (dest / "done").exists():
        return dest
    shutil.copytree(source / "models", dest / "models", dirs_exist_ok=True, copy_function=shutil.copyfile)
    photos = sorted(source.glob("*/*/rgb/*"))
    photos = photos[:: max(1, len(photos) // QUICK_PHOTOS)][:QUICK_PHOTOS]
    kept = {int(photo.stem) for photo in photos}
    for photo in photos:
        (dest / photo.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(photo, dest / photo.relative_to(source))
    for table in source.glob("*/*/*.json"):
        rows = {image: row for image, row in json.loads(table.read_text()).items() if int(image) in kept}
        (dest / table.relative_to(source)).write_text(json.dumps(rows))
    boxes = [box for box in json.loads((source / "boxes.json").read_text()) if box["image_id"] in kept]
    (dest / "boxes.json").write_text(json.dumps(boxes))
    (dest / "done").touch()
    return dest


def synthetic(run: Run) -> Path:
    rooms = run.folder.parent / "rooms"
    if len(list(rooms.glob("*/*/rgb/*"))) < 20:
        shutil.rmtree(rooms, ignore_errors=True)
        meshpin("synth", rooms, "--photos", 20, "--seed", 100)
    return rooms


def score(run: Run, name: str, source: str, settings: list[str], given: str, *flags: str) -> Figures:
    """`given` is a boxes file, a CSV of starts, or nothing. An interrupted run goes on from its last photo."""
    dataset = synthetic(run) if source == "synthetic" else data("bop", source)
    scorer = data("..", "tools", "score_bop.py")
    dataset = subset(dataset, run.folder / source) if run.options.quick else dataset
    project, results = run.folder / slug(name), run.folder / f"{slug(name)}.csv"
    meshpin("import", "bop", dataset, project, "--no-poses", *settings)
    if given.endswith(".csv"):
        if not (project / "proposals").exists():
            meshpin("import", "bop-results", dataset / given, project)
        meshpin("refine", project, "--method", "mcmc", "--device", run.options.device)
    else:
        boxes = ["--boxes", dataset / given] if given else []
        meshpin("detect", project, "--method", "nzwho", "--device", run.options.device, *boxes, *flags)
    meshpin("export", "bop-results", project, results, *["--with-cameras"] * ("--no-cameras" in settings))
    figures = json.loads(subprocess.check_output([sys.executable, scorer, dataset, results]))
    seconds = sorted(Project(project).proposals(photo.id).seconds or 0 for photo in Project(project).photos())
    shown = ("targets", "ar_mspd", "focal_error") if "--no-cameras" in settings else ("targets", "ar")
    return {key: figures[key] for key in (*shown, "within_10px")} | {"median_s_a_photo": seconds[len(seconds) // 2]}


CASES = {
    "lmo_test, boxes, no refinement": ("lmo_test", UPRIGHT, "boxes.json", "--no-refine"),
    "lmo_test, boxes": ("lmo_test", UPRIGHT, "boxes.json"),
    "lmo_test, visible boxes": ("lmo_test", UPRIGHT, "boxes_visible.json"),
    "lmo_test, rough starts": ("lmo_test", UPRIGHT, "starts.csv"),
    "lmo_test, whole photo": ("lmo_test", UPRIGHT, ""),
    "hb, boxes": ("hb", [], "boxes.json"),
    "synthetic rooms, boxes, no cameras": ("synthetic", [*UPRIGHT, "--no-cameras"], "boxes.json"),
    "synthetic rooms, whole photo, no cameras": ("synthetic", [*UPRIGHT, "--no-cameras"], ""),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    run = Run("accuracy", parser)
    for name in list(CASES)[: 2 if run.options.quick else None]:
        run.measure(name, partial(score, run, name, *CASES[name]))
