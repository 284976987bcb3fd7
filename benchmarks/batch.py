"""`meshpin detect` over many photos: two cores against one, and memory over 1,000. It needs Linux's `taskset`."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from PIL import Image

from harness import Figures, Run, data

from datasets import meshpin, spaced
from meshpin import Engine, Project
from meshpin.pipeline.jobs import model_files
from meshpin.pipeline.teaching import Teaching

UPRIGHT = "--up", "+z", "--views", "upright"


def detecting(project: Path, cores: int, *options: object) -> subprocess.Popen:
    """Afresh, but for the models' cached templates."""
    shutil.rmtree(project / "proposals", ignore_errors=True)
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    command = [
        "taskset",
        "-c",
        allowed,
        sys.executable,
        "-m",
        "meshpin",
        "detect",
        project,
        "--device",
        "cpu",
        *options,
    ]
    return subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finished(process: subprocess.Popen) -> None:
    errors = process.communicate()[1]
    if process.returncode:
        sys.exit(errors)


def speed(run: Run, boxes: bool) -> Figures:
    """Whole commands, start-up included, on `lmo_test`: all of it in boxes, or half of it."""
    count = 12 if run.options.quick else 50 if boxes else 25
    root, project = spaced(data("bop", "lmo_test"), run.folder / f"set-{count}", count), run.folder / f"p-{count}"
    meshpin("import", "bop", root, project, "--no-poses", *UPRIGHT)
    preparing = Engine("cpu", Project(project).cache).preparing
    list(preparing([each.load() for each in model_files(Project(project), Project(project).models())], Teaching()))
    options, seconds, results = ["--boxes", root / "boxes.json"] * boxes, {}, []
    for name, cores in {"one core": 1, "two cores": 2}.items():
        began = time.perf_counter()
        finished(detecting(project, cores, *options))
        seconds[name] = round(time.perf_counter() - began, 1)
        results.append([Project(project).proposals(photo.id).proposals for photo in Project(project).photos()])
    return {
        **{f"s {name}": value for name, value in seconds.items()},
        "times as fast (target 1.7)": round(seconds["one core"] / seconds["two cores"], 2),
        "same proposals": all(each == results[0] for each in results),
    }


def memory(run: Run) -> Figures:
    """One box in each of many different photos, cut from `lmo_test`'s at every size. All processes are counted."""
    count, root, folder = 100 if run.options.quick else 1000, data("bop", "lmo_test"), run.folder / "many"
    boxes = [box for box in json.loads((root / "boxes.json").read_text()) if box["category_id"] == 5]
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "photos").mkdir(parents=True)
    for index in range(count):
        box, width, height = boxes[index % len(boxes)], 640 - index // 50, 480 - index % 50
        photo = Image.open(next(root.glob(f"test/*/rgb/{box['image_id']:06d}.*")))
        photo.crop((0, 0, width, height)).save(folder / f"photos/{index}.jpg")
        x, y, wide, high = box["bbox"]
        shares = (x + wide / 2) / width, (y + high / 2) / height, wide / width, high / height
        (folder / f"photos/{index}.txt").write_text(" ".join(map(str, ("obj_000005", *shares))))
    meshpin("new", folder / "p", "--photos", folder / "photos", "--models", root / "models/obj_000005.ply", *UPRIGHT)
    process, used = detecting(folder / "p", 2, "--boxes", folder / "photos"), {}
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [parent := psutil.Process(process.pid), *parent.children()]
            done = len(list(folder.glob("p/proposals/[!.]*")))
            used[done] = max(used.get(done, 0), sum(each.memory_info().rss for each in family) // 10**6)
        time.sleep(0.5)
    finished(process)
    fifths = {
        end: [mb for done, mb in used.items() if end - count // 5 < done <= end]
        for end in range(0, count + 1, count // 5)
    }
    return {f"peak MB to photo {end}": max(sizes) for end, sizes in fifths.items() if end and sizes}


if __name__ == "__main__":
    run = Run("batch", argparse.ArgumentParser(description=__doc__))
    run.measure("speed, boxes", partial(speed, run, boxes=True))
    if not run.options.quick:
        run.measure("speed, whole photo", partial(speed, run, boxes=False))
    run.measure("memory", partial(memory, run))
