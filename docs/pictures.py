"""Makes the pictures in `images/`, by using the real window on the demo.

xvfb-run -s "-screen 0 1600x1000x24" python docs/pictures.py
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from meshpin import Box
from meshpin.pipeline.importing import copy_demo
from meshpin.render.picking import point_under
from meshpin_app.main import application
from meshpin_app.shell.window import MainWindow

IMAGES = Path(__file__).parent / "images"
SIZE, FILM_WIDTH = (1360, 860), 900


def wait(condition: Callable[[], object] = lambda: True, ms: int = 300) -> None:
    while True:
        loop = QEventLoop()
        QTimer.singleShot(ms, loop.quit)
        loop.exec()
        if condition():
            return


class Studio:
    def __init__(self, folder: Path) -> None:
        self.window = MainWindow("cpu")
        self.window.show()
        self.window.resize(*SIZE)
        self.window.activateWindow()
        self.window.projects.open(copy_demo(folder).folder)
        wait(lambda: self.window.projects.workspace and self.window.projects.workspace.selection.ready)
        self.space = self.window.projects.workspace
        self.selection = self.space.selection
        self.frames: list[tuple[Image.Image, int]] = []

    def picture(self) -> Image.Image:
        return ImageQt.fromqpixmap(self.window.grab()).convert("RGB")

    def save(self, name: str) -> None:
        wait(ms=1500)
        self.picture().quantize(256, dither=Image.Dither.NONE).save(IMAGES / name, optimize=True)

    def frame(self, ms: int) -> None:
        self.frames.append((self.picture(), ms))

    def press(self, *keys: str) -> None:
        for key in keys:
            QTest.keySequence(self.window, QKeySequence(key))
            wait()

    def spot(self, pixel: np.ndarray) -> QPoint:
        return QPoint(*self.space.viewport.view.to_screen(pixel).round().astype(int).tolist())

    def drag(self, start: np.ndarray, end: np.ndarray, button: Qt.MouseButton, *, release: bool = True) -> None:
        QTest.mousePress(self.space.viewport, button, pos=self.spot(start))
        for pixel in np.linspace(start, end, 6)[1:]:
            QTest.mouseMove(self.space.viewport, self.spot(pixel))
            wait(ms=60)
            self.frame(90)
        if release:
            QTest.mouseRelease(self.space.viewport, button, pos=self.spot(end))

    def follow_engine(self, most: int) -> None:
        """Keep up to `most` frames of what the engine shows as it works."""
        before = len(self.frames)
        wait(lambda: self.frame(160) or self.space.engine.listener is None, 80)
        shown = self.frames[before:]
        self.frames[before:] = shown[:: 1 + len(shown) // most]
        wait(ms=600)
        self.frame(1200)


def film(studio: Studio, box: Box) -> None:
    """A box, its proposals, a pose pushed off and refined, and Enter."""
    studio.frames = []
    studio.frame(700)
    studio.drag(*box.corners[::2], Qt.MouseButton.RightButton)
    studio.follow_engine(4)
    studio.drag(box.centre, box.centre + 0.12 * np.array(box[2:]), Qt.MouseButton.LeftButton)
    QTest.keySequence(studio.window, QKeySequence("R"))
    studio.follow_engine(14)
    studio.press("Return")
    studio.frame(2000)
    size = FILM_WIDTH, FILM_WIDTH * SIZE[1] // SIZE[0]
    small = [picture.resize(size, Image.Resampling.LANCZOS) for picture, _ in studio.frames]
    palette = small[-2].quantize(255)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in small)
    first.save(IMAGES / "demo.gif", save_all=True, append_images=rest, duration=[ms for _, ms in studio.frames], loop=0)


def pins(studio: Studio) -> None:
    """Three corners of the selected instance are dragged, each a little."""
    instance = studio.selection.instance
    mesh, pose, camera = studio.space.assets.mesh(instance.model), instance.camera_from_model, instance.camera
    outline = camera.project(pose.apply(mesh.extremes))
    studio.press("P", "Shift+Z")
    for count, direction in enumerate(([-1, -1], [1, 1], [-1, 1]), 1):
        corner = camera.project(pose.apply(point_under(mesh, pose, camera, outline[(outline @ direction).argmax()], 4)))
        QTest.mouseClick(studio.space.viewport, Qt.MouseButton.LeftButton, pos=studio.spot(corner))
        studio.drag(corner + 6, corner, Qt.MouseButton.LeftButton, release=count < 3)
    studio.save("pins.png")
    QTest.mouseRelease(studio.space.viewport, Qt.MouseButton.LeftButton, pos=studio.spot(corner))
    studio.press("M", "0")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        _app = application()
        studio = Studio(Path(scratch) / "demo")
        space, selection = studio.space, studio.selection
        space.lookahead.switch(True, everything=True)
        wait(lambda: all(map(space.document.proposals, space.document.photos)))
        space.lookahead.switch(False, everything=False)
        studio.save("window.png")

        chair = next(each for each in selection.instances if space.document.models[each.model].name == "chair")
        selection.select_instance(chair.id)
        box = selection.box_of(chair)
        pins(studio)
        studio.press("G")
        wait(ms=4000)
        studio.save("grid.png")
        studio.press("G")
        while space.document.history.canUndo():
            space.document.history.undo()
        space.document.put_proposals(selection.photo.id, ())
        selection.select_model(chair.model)
        wait(ms=1000)
        film(studio, box)
        studio.window.close()


if __name__ == "__main__":
    main()
