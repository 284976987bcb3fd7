"""Uses an installed Meshpin as a person would, on a display of its own, and fails unless all of it works.

    .venv/bin/python packaging/try_out.py FOLDER COMMAND...

COMMAND starts the Meshpin on trial, of which nothing is imported here. FOLDER is new: it takes that Meshpin's user
data and caches, and a screenshot.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from huggingface_hub.constants import HF_HUB_CACHE
from PIL import ImageGrab
from pyvirtualdisplay import Display

ROOT = Path(__file__).resolve().parent.parent
DEMO = ROOT / "resources" / "meshpin_resources" / "demo"
PATIENCE = 900  # seconds for each step: a new installation compiles its kernels, and may fetch the patch network


class Trial:
    def __init__(self, folder: Path, command: list[str]) -> None:
        folder.mkdir(parents=True)
        self.folder, self.command = folder, command
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("QT_", "PYTHON"))}
        homes = {f"XDG_{kind}_HOME": str(folder / kind.lower()) for kind in ("DATA", "CONFIG", "CACHE")}
        self.variables = inherited | homes | {"HF_HUB_CACHE": HF_HUB_CACHE}
        for name in ("DISPLAY", "WAYLAND_DISPLAY"):
            self.variables.pop(name, None)

    def run(self, *arguments: object, **variables: str) -> str:
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.variables | variables, capture_output=True, text=True, timeout=PATIENCE
        )
        demand(done.returncode == 0, f"meshpin {arguments[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def demo(self, display: str) -> str:
        """The first photo is drawn large, the engine's process proposes poses, and the window then closes cleanly."""
        log, demos = self.folder / "demo.log", self.folder / "data" / "meshpin" / "demos"
        variables = self.variables | {"DISPLAY": display}
        with log.open("w") as file:
            window = subprocess.Popen([*self.command, "demo"], cwd=self.folder, env=variables, stdout=file, stderr=file)

        def screen() -> np.ndarray:
            shot = ImageGrab.grab(xdisplay=display)
            shot.save(self.folder / "window.png")
            return np.asarray(shot.convert("L"))

        def until(what: str, measure: Callable[[], int]) -> int:
            deadline = time.monotonic() + PATIENCE
            while not (found := measure()):
                complaint = f"{what} never came (exit status {window.poll()}):\n{log.read_text()}"
                demand(window.returncode is None and time.monotonic() < deadline, complaint)
                time.sleep(2)
            return found

        def proposals() -> int:
            return sum(len(json.loads(path.read_bytes())["proposals"]) for path in demos.glob("*/proposals/[!.]*.json"))

        try:
            width = until("the photo", lambda: width_drawn(min(DEMO.rglob("*.jpg")), screen()))
            count = until("a proposal", proposals)
            time.sleep(2)
            screen()
            window.terminate()
            status = window.wait(60)
        finally:
            window.kill()
        demand(status == 0 and "Traceback" not in log.read_text(), f"the demo ended with {status}:\n{log.read_text()}")
        return f"the photo is drawn {width} px wide, and the engine sent {count} proposals"

    def detection(self) -> str:
        """Two of the demo's photos, on two worker processes, against their true poses."""
        source = shutil.copytree(DEMO, self.folder / "set")
        for photo in sorted(source.rglob("*.jpg"))[2:]:
            photo.unlink()
        for table in source.rglob("scene_*.json"):
            table.write_text(json.dumps(dict(list(json.loads(table.read_bytes()).items())[:2])))
        project = self.folder / "project"
        self.run("import", "bop", source, project, "--up", "+z", "--views", "upright")
        self.run("detect", project, "--workers", 2)
        figures = json.loads(self.run("evaluate", project, "--json"))["all"]
        demand(figures["ar"] > 0.5, f"the poses found are wrong: {figures}")
        return f"average recall {figures['ar']:.2f} on {figures['instances']} synthetic instances"

    def native_code(self) -> str:
        """What a build most easily leaves out: a reader that has a process of its own, and pyrender."""
        photo = shutil.copy(ROOT / "tests" / "formats" / "turned.heic", self.folder)
        self.run("new", self.folder / "heic", "--photos", photo, "--models", self.folder / "set/models/obj_000001.ply")
        self.run("synth", self.folder / "scene", "--photos", 1, "--width", 320, "--height", 240)
        demand(any((self.folder / "scene").rglob("rgb/*")), "synth wrote no photo")
        return "a HEIC photo is read, and a scene rendered"


def width_drawn(photo: Path, screen: np.ndarray) -> int:
    """How wide the photo is on the screen, or 0 if it is absent, or only a thumbnail."""
    picture, orb = cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE), cv2.ORB.create(3000)
    (points, features), (screen_points, screen_features) = (
        orb.detectAndCompute(each, None) for each in (picture, screen)
    )
    if screen_features is None:
        return 0
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(features, screen_features)
    if len(pairs) < 100:
        return 0
    matched = np.float32([(points[pair.queryIdx].pt, screen_points[pair.trainIdx].pt) for pair in pairs])
    matrix, agreeing = cv2.estimateAffinePartial2D(matched[:, 0].copy(), matched[:, 1].copy())
    width = 0 if matrix is None or agreeing.sum() < 100 else round(matrix[0, 0] * picture.shape[1])
    return width if width > 400 else 0


def demand(holds: object, complaint: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {complaint}")


if __name__ == "__main__":
    demand(len(sys.argv) > 2, __doc__)
    trial = Trial(Path(sys.argv[1]).resolve(), sys.argv[2:])
    with Display(size=(1440, 900), manage_global_env=False, extra_args=["-noreset"]) as server:
        print("  demo:", trial.demo(server.new_display_var), flush=True)
        report = trial.run("doctor", DISPLAY=server.new_display_var)
    print("  doctor:", ", ".join(line.split()[1] for line in report.splitlines() if line.startswith("ok")), "work")
    print("  no display:", trial.detection(), flush=True)
    print("  no display:", trial.native_code(), flush=True)
