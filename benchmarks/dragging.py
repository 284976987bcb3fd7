"""Dragging a model of 100,000 triangles over a 12 MP photo: the whole window, beside stock vispy visuals.

Needs a display: `xvfb-run -s "-screen 0 2400x1000x24" python benchmarks/dragging.py`.
A frame lasts from one move of the mouse until the picture is on the screen. The window's includes storing the pose and
bringing its panels up to date. The baseline is a canvas of the viewport's size, with nothing round it.
"""

import argparse
import itertools
import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import trimesh
from msgspec import structs
from PIL import Image
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget
from vispy import gloo, scene

from meshpin.geometry import Mesh, Pose
from meshpin.geometry.views import view_rotation
from meshpin.project import Instance, Project, Provenance
from meshpin.project.adding import add_models, add_photos
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.shell.window import MainWindow
from meshpin_app.viewport.display import Display, Mode
from timing import side_by_side

WIDTH, HEIGHT = 4000, 3000
LEFT, NONE, NO_KEYS = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


def knot(triangles: int) -> trimesh.Trimesh:
    """A ribbed tube in a trefoil knot, which hides parts of itself and has a long outline."""
    around = round(np.sqrt(triangles / 20))
    along = triangles // (2 * around)
    t, u = np.meshgrid(*(np.linspace(0, 2 * np.pi, n, endpoint=False) for n in (along, around)), indexing="ij")
    middle = np.stack([np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)], -1)
    tangent = np.roll(middle, -1, 0) - np.roll(middle, 1, 0)
    side = trimesh.unitize(np.cross(tangent, (0, 0, 1)).reshape(-1, 3))
    top = trimesh.unitize(np.cross(side, tangent.reshape(-1, 3)))
    radius, u = (0.5 + 0.06 * np.sin(30 * t)).reshape(-1, 1), u.reshape(-1, 1)
    a = np.arange(along * around).reshape(along, around)
    b, c, d = np.roll(a, -1, 1), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 0)
    faces = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    return trimesh.Trimesh(middle.reshape(-1, 3) + radius * (np.cos(u) * side + np.sin(u) * top), faces)


def staged(folder: Path, pixels: np.ndarray, model: trimesh.Trimesh) -> Project:
    """The model spans about half of the photo's height."""
    Image.fromarray(pixels).save(folder / "photo.bmp")
    model.export(folder / "knot.ply")
    project = Project.create(folder / "project")
    list(add_models(project, [folder / "knot.ply"]))
    [photo] = add_photos(project, [folder / "photo.bmp"])
    pose = Pose(view_rotation("+z", 30, 60), (0, 0, 18))
    draft = Instance("knot", "knot", pose, photo.camera, Provenance.now("hand"))
    project.save_photo(structs.replace(photo, instances=(draft,)))
    return project


def shown(canvas: QWidget) -> None:
    QApplication.processEvents()
    canvas.makeCurrent()
    gloo.finish()


def wander() -> itertools.cycle:
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    return itertools.cycle(60 * np.column_stack([np.cos(angles), np.sin(angles)]))


def stock_frames(pixels: np.ndarray, mesh: Mesh, instance: Instance, size: tuple[int, int]) -> Callable[[], None]:
    """An Image, and a translucent smooth-shaded Mesh of which only the transform changes."""
    canvas = scene.SceneCanvas(app="pyside6", size=size, position=(1450, 0), show=True)  # beside the window
    view = canvas.central_widget.add_view(camera=scene.PanZoomCamera(aspect=1))
    scene.visuals.Image(pixels, interpolation="linear", parent=view.scene).set_gl_state("opaque", depth_test=False)
    points = instance.camera_from_model.apply(mesh.vertices)
    vertices = np.column_stack([instance.camera.project(points), (points[:, 2].mean() - points[:, 2]) * 200])
    visual = scene.visuals.Mesh(vertices, mesh.faces, color=(0.3, 0.7, 0.9, 0.5), shading="smooth", parent=view.scene)
    visual.transform, shifts = scene.STTransform(), wander()
    view.camera.set_range((0, WIDTH), (0, HEIGHT), (-2000, 2000), margin=0)

    def frame() -> None:
        visual.transform.translate = next(shifts) * WIDTH / size[0]
        canvas.update()
        shown(canvas.native)

    return frame


def our_frames(viewport: QWidget) -> Callable[[], None]:
    centre, shifts = viewport.view.screen / 2, wander()
    QApplication.sendEvent(
        viewport, QMouseEvent(QEvent.Type.MouseButtonPress, QPointF(*centre), QPointF(), LEFT, LEFT, NO_KEYS)
    )

    def frame() -> None:
        point = QPointF(*(centre + next(shifts)))
        QApplication.sendEvent(viewport, QMouseEvent(QEvent.Type.MouseMove, point, QPointF(), NONE, LEFT, NO_KEYS))
        shown(viewport.canvas.native)

    return frame


def counted(frame: Callable[[], None], canvas_draws: list[int]) -> Callable[[], None]:
    """Refuse to time a frame that was not drawn."""

    def checked() -> None:
        before = len(canvas_draws)
        frame()
        assert len(canvas_draws) > before

    return checked


def main(folder: Path, options: argparse.Namespace) -> None:
    os.environ["XDG_CONFIG_HOME"] = str(folder)  # not the user's own layout and recent projects
    EngineProcess._spawn = lambda _: None  # an engine that is warming up would slow both sides, and unevenly
    coarse = np.random.default_rng(0).integers(0, 255, (HEIGHT // 20, WIDTH // 20, 3), np.uint8)
    pixels = np.array(Image.fromarray(coarse).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    app, window = QApplication([]), MainWindow("cpu")
    window.resize(1440, 900)
    window.show()
    window.projects.open(staged(folder, pixels, knot(options.triangles)).folder)
    while not ((space := window.projects.workspace) and space.selection.ready):
        QTest.qWait(20)
    QTest.qWait(200)
    viewport, mesh, draws = space.viewport, space.assets.mesh("knot"), []
    size = viewport.width(), viewport.height()
    stock = stock_frames(pixels, mesh, space.selection.instance, size)
    viewport.canvas.events.draw.connect(lambda _: draws.append(1))
    ours = counted(our_frames(viewport), draws)
    QTest.qWait(200)
    viewport.canvas.native.makeCurrent()
    print(f"{len(mesh.faces)} triangles, {size[0]} x {size[1]}, {gloo.gl.glGetParameter(gloo.gl.GL_RENDERER)}")
    displays = {mode: Display(mode) for mode in get_args(Mode)} | {"outline by fit": replace(Display(), fit=True)}
    for name, display in displays.items():
        viewport.show_display(display)
        stock(), ours()
        theirs, mine = side_by_side(stock, ours, options.rounds)
        print(f"{name}: stock {1 / theirs:.1f} frames/s, ours {1 / mine:.1f} frames/s, {theirs / mine:.1f} times")
    assert space.document.history.count() == 1  # the model was dragged, and not the photo
    window.close()
    app.closeAllWindows()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triangles", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), parser.parse_args())
