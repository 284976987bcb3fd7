"""The sets that accuracy is measured on: real ones, synthetic ones made once, and their quick subsets."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from harness import Run, data

QUICK_PHOTOS = 4


def meshpin(*arguments: object, environment: dict[str, str] | None = None) -> None:
    command = [sys.executable, "-m", "meshpin", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        sys.exit(done.stderr)


def dataset(run: Run, name: str) -> Path:
    """Synthetic sets have seeds that no shipped network learned from."""
    if name == "ikea rooms":
        root = synthetic(
            run, name, "--photos", 24, "--seed", 100, "--models", *sorted(data("ikea_crops").glob("*/*.obj"))
        )
    elif name == "bins":
        root = synthetic(run, name, "--photos", 12, "--seed", 100, "--scene", "bins", "--width", 640, "--height", 480)
    else:
        root = data("bop", name)
    return spaced(root, run.folder / name, QUICK_PHOTOS) if run.options.quick else root


def spaced(source: Path, dest: Path, count: int) -> Path:
    """A copy of a set with a few evenly spaced photos."""
    if (dest / "done").exists():
        return dest
    shutil.copytree(source / "models", dest / "models", dirs_exist_ok=True, copy_function=shutil.copyfile)
    photos = sorted(source.glob("*/*/rgb/*"))
    photos = photos[:: max(1, len(photos) // count)][:count]
    kept = {int(photo.stem) for photo in photos}
    for photo in photos:
        (dest / photo.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(photo, dest / photo.relative_to(source))
    for table in source.glob("*/*/*.json"):
        rows = {image: row for image, row in json.loads(table.read_text()).items() if int(image) in kept}
        (dest / table.relative_to(source)).write_text(json.dumps(rows))
    for boxes in source.glob("boxes*.json"):
        (dest / boxes.name).write_text(
            json.dumps([box for box in json.loads(boxes.read_text()) if box["image_id"] in kept])
        )
    header, *starts = (source / "starts.csv").read_text().splitlines()
    (dest / "starts.csv").write_text("\n".join([header, *(row for row in starts if int(row.split(",")[1]) in kept)]))
    (dest / "done").touch()
    return dest


def synthetic(run: Run, name: str, *options: object) -> Path:
    root = run.folder.parent / name.replace(" ", "-")
    if not (root / "done").exists():
        shutil.rmtree(root, ignore_errors=True)
        meshpin("synth", root, *options)
        (root / "done").touch()
    return root
