"""A mouse that points between the screen's pixels, as a real one does, and ways to set up what it works on."""

import numpy as np
from msgspec.structs import replace
from PIL import Image
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from app.user import LEFT, NO_KEYS
from meshpin.project import Instance, Project, Provenance
from meshpin.project.adding import add_models, add_photos

RIGHT, NONE = Qt.MouseButton.RightButton, Qt.MouseButton.NoButton


def send(user, kind, point, button=LEFT, keys=NO_KEYS):
    held = NONE if kind == QEvent.Type.MouseButtonRelease else button
    pressed = NONE if kind == QEvent.Type.MouseMove else button
    QApplication.sendEvent(user.space.viewport, QMouseEvent(kind, QPointF(*point), QPointF(), pressed, held, keys))


def hover(user, point):
    send(user, QEvent.Type.MouseMove, point, NONE)


def put(user, point, button=LEFT, keys=NO_KEYS):
    """Click at a point of the screen."""
    pull(user, point, point, button, keys)


def pull(user, start, end, button=LEFT, keys=NO_KEYS, by=(), meanwhile=lambda: None):
    send(user, QEvent.Type.MouseButtonPress, start, button, keys)
    for point in (*by, np.add(start, end) / 2, end):
        send(user, QEvent.Type.MouseMove, point, button, keys)
        meanwhile()
    send(user, QEvent.Type.MouseButtonRelease, end, button, keys)


def shown_at(user, point):
    """Where a point of the selected instance's model is on the screen."""
    instance = user.selection.instance
    return user.spot(instance.camera.project(instance.camera_from_model.apply(point)))


def centroid(weights):
    """In the display's pixels, of which the first spans 0 to 1."""
    rows, columns = np.indices(weights.shape) + 0.5
    return np.array([(columns * weights).sum(), (rows * weights).sum()]) / weights.sum()


def open_staged(user, folder, mesh_files, camera, poses=(), pixels=None):
    """Open a project of one photo, black unless `pixels` are given, with a draft for each (model id, pose)."""
    folder.mkdir()
    photo = Image.new("RGB", camera.size) if pixels is None else Image.fromarray(pixels)
    photo.save(folder / "photo.bmp")
    project = Project.create(folder / "project")
    list(add_models(project, mesh_files))
    [record] = add_photos(project, [folder / "photo.bmp"])
    drafts = [Instance(f"i{n}", *posed, camera, Provenance.now("hand")) for n, posed in enumerate(poses)]
    project.save_photo(replace(record, camera=camera, instances=tuple(drafts)))
    user.window.projects.open(project.folder)
    user.wait(lambda: user.space and user.space.document.project.folder == project.folder)
    user.wait_for_files()
    user.qtbot.wait(20)  # for the layout to settle
