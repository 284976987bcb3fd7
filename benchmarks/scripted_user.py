"""A scripted user annotates `lmo_test` from nothing in the real window, and counts every click, drag and key.

It needs a display: `xvfb-run -s "-screen 0 1600x1000x24" python benchmarks/scripted_user.py`.
"""

import argparse
import json
import os
import shutil
from collections import Counter
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from harness import ROOT, Figures, Run

from datasets import dataset, meshpin
from meshpin import Box, Camera, Model, Pose, Project
from meshpin.evaluate import mspd
from meshpin.files import content_hash
from meshpin.formats import bop
from meshpin.geometry.box import holds
from meshpin.pipeline.jobs import model_files
from meshpin.render.rasterise import rasterise
from meshpin.render.shape import shape_of
from meshpin_app.main import application
from meshpin_app.model.sameness import Posed
from window_flow import Sitting, wait

RIGHT = 10.0  # pixels of MSPD
LEAST_VISIBLE = 0.1  # for an instance to be a target, as in BOP
BOX_NOISE, PIN_NOISE = 0.04, 1.0  # of each side of a box; pixels
MOST_PINS = 12


@dataclass(eq=False)
class Target:
    model: Model
    pose: Pose
    camera: Camera
    visible: Box
    points: np.ndarray  # of the model, that the photo shows

    def error(self, posed: Posed) -> float:
        if posed.model != self.model.id:
            return np.inf
        return mspd(self.model, posed.camera_from_model, self.pose, self.camera, posed.camera)

    @property
    def box(self) -> Box:
        return Box.around(self.camera.project(self.pose.apply(self.model.mesh.extremes)))


def targets_of(image: bop.BopImage, camera: Camera, models: dict[int, Model]) -> list[Target]:
    """A point is visible if no annotated instance hides it, and it is in the published box of the visible part."""
    poses = [each.camera_from_model for each in image.instances]
    shapes = [shape_of(models[each.object_id].mesh) for each in image.instances]
    depths = np.array(
        [
            rasterise(shape, pose.rotation[None], pose.translation[None], camera.matrix, camera.size).depth[0]
            for shape, pose in zip(shapes, poses, strict=True)
        ]
    )
    nearest, targets = np.where(depths > 0, depths, np.inf).min(0), []
    infos = json.loads((image.path.parent.parent / "scene_gt_info.json").read_text())[str(image.image_id)]
    for each, info, pose, depth in zip(image.instances, infos, poses, depths, strict=True):
        if info["visib_fract"] >= LEAST_VISIBLE:
            visible, pixels = Box(*info["bbox_visib"]), np.argwhere(depth == nearest)[:, ::-1]
            pixels = pixels[holds(np.array(visible), pixels[:, None])[:, 0]]
            points = pose.inverse().apply(camera.rays(pixels) * depth[pixels[:, 1], pixels[:, 0], None])
            targets.append(Target(models[each.object_id], pose, camera, visible, points))
    return targets


class ScriptedUser:
    def __init__(self, sitting: Sitting) -> None:
        self.sitting, self.space, self.selection = sitting, sitting.space, sitting.space.selection
        self.actions: Counter[str] = Counter()
        self.routes: Counter[str] = Counter()
        self.rng = np.random.default_rng(0)

    def annotate(self, targets: list[Target]) -> None:
        """Deal with each suggestion as it comes, then with what none was for, and complete the photo."""
        selection, left = self.selection, list(targets)
        wait(lambda: selection.ready and self.space.document.proposals(selection.photo.id))
        wait(lambda: not self.space.lookahead.running_here)
        while left or selection.awaiting:
            self.settle()
            shown = selection.instance if selection.instance in selection.awaiting else None
            if shown is None and selection.awaiting:
                self.actions["select"] += 1
                selection.select_awaiting()
            elif shown and all(target.model.id != shown.model for target in left):
                self.press("Del", "reject")
            else:
                target = min(left, key=lambda target: target.error(shown)) if shown else left[0]
                self.routes[self.bring_home(target)] += 1
                self.press("Return", "accept")
                left.remove(target)
        self.press("Return", "complete")

    def bring_home(self, target: Target) -> str:
        """Leave a right pose of the target selected, and say what that took."""
        selection = self.selection
        if self.is_right(target):
            return "the first proposal"
        if selection.instance in selection.awaiting and self.choose(target):
            return "another proposal"
        corners = target.box.corners[::2] + self.rng.normal(0, BOX_NOISE, (2, 2)) * target.box[2:]
        self.actions["box"] += 1  # a drag with the right button
        self.space.detection.in_box(Box.around(corners.clip(0, np.array(target.camera.size) - 1)))
        self.settle()
        if self.is_right(target) or self.choose(target):
            return "a box"
        if not self.is_near(target):
            self.start_from_nearest(target)
        self.pin(target)
        return "pins"

    def is_right(self, target: Target) -> bool:
        shown = self.selection.instance
        return bool(shown and shown.awaits_review and target.error(shown) <= RIGHT)

    def is_near(self, target: Target) -> bool:
        shown = self.selection.instance
        return bool(shown and shown.awaits_review and shown.model == target.model.id)

    def choose(self, target: Target) -> bool:
        errors = [target.error(each) for each in self.selection.proposals[:9]]
        if min(errors, default=np.inf) <= RIGHT:
            self.press(str(np.argmin(errors) + 1), "choose")
        return self.is_right(target)

    def start_from_nearest(self, target: Target) -> None:
        """The box showed another model: take a proposal of the right one, or else choose the model and start afresh."""
        errors = [target.error(each) for each in self.selection.proposals[:9]]
        if np.isfinite(min(errors, default=np.inf)):
            self.press(str(np.argmin(errors) + 1), "choose")
        if not self.is_near(target):
            self.actions["select"] += 1
            self.selection.select_model(target.model.id)

    def pin(self, target: Target) -> None:
        """The first pin moves the model as a whole, by a typical point. Each further one takes the worst point."""
        pinning, true = self.space.pinning, target.camera.project(target.pose.apply(target.points))
        used = np.full(len(true), np.inf)
        while not self.is_right(target) and len(pinning.pins) < MOST_PINS:
            shown = self.selection.instance
            at = shown.camera.project(shown.camera_from_model.apply(target.points)) if shown else true.mean(0)
            moves, spacing = true - at, np.minimum(used / max(target.visible[2:]), 0.5)
            worst = np.argmax(np.linalg.norm(moves, axis=1) * spacing)
            typical = np.argmin(np.linalg.norm(moves - (moves.min(0) + moves.max(0)) / 2, axis=1))
            index = typical if shown and not pinning.pins else worst
            self.actions["pins"] += 2  # a click in the 3D view, which takes up the tool, and one in the photo
            pinning.pick(tuple(target.points[index]))
            pinning.put(pinning.take(pinning.picked), true[index] + self.rng.normal(0, PIN_NOISE, 2))
            used = np.minimum(used, np.linalg.norm(true - true[index], axis=1))

    def press(self, key: str, kind: str) -> None:
        self.actions[kind] += 1
        self.sitting.press(key)

    def settle(self) -> None:
        """Until the engine has done what was asked of it. It may go on with the next photos."""
        wait(lambda: self.space.engine.listener is None, 250)


def measure(run: Run) -> Figures:
    root, folder = dataset(run, "lmo_test"), run.folder / "project"
    shutil.rmtree(folder, ignore_errors=True)
    meshpin("import", "bop", root, folder, "--no-poses", "--up", "+z", "--views", "upright")
    project = Project(folder)
    (run.folder.parent / "lmo-cache").mkdir(exist_ok=True)
    project.cache.symlink_to(run.folder.parent / "lmo-cache")
    for photo in project.photos():
        project.save_photo(replace(photo, split=None))
    records = project.models()
    models = {records[each.id].object_id: each.load() for each in model_files(project, records)}
    images = {image.image_id: image for image in bop.read_images(root, poses=True)}
    targets = {p.id: targets_of(images[p.imported.image_id], p.camera, models) for p in project.photos()}

    user = ScriptedUser(Sitting(folder))
    for photo_id, wanted in targets.items():
        assert user.selection.photo.id == photo_id
        user.annotate(wanted)
        print(dict(user.routes), dict(user.actions), flush=True) if run.options.verbose else None
    user.sitting.window.close()

    errors = [
        min((target.error(each) for each in photo.instances if each.is_accepted), default=np.inf)
        for photo in project.photos()
        for target in targets[photo.id]
    ]
    return {
        "instances": len(errors),
        "within 10 px": sum(error <= RIGHT for error in errors),
        "complete photos": sum(photo.complete for photo in project.photos()),
        "actions an instance": round(user.actions.total() / len(errors), 2),
        "actions": dict(user.actions),
        "instances by what they took": dict(user.routes),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verbose", action="store_true", help="print the counts after each photo")
    parser.set_defaults(code=[content_hash(path) for path in sorted(ROOT.glob("app/**/*.py"))])
    run = Run("user", parser)
    os.environ["XDG_CONFIG_HOME"] = str(run.folder / "config")  # so that the defaults are measured
    app = application()
    run.measure("A scripted user on lmo_test", lambda: measure(run))
