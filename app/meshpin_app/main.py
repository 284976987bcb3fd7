"""Opening the window."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from meshpin.pipeline.events import DeviceName
from meshpin.project import Project
from meshpin_app.display import check_opengl, start_qt

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

THREAD_TURN = 0.0005  # seconds that a busy thread may keep the window waiting, after each of its calls into Qt


def run(project: Path | None, device: DeviceName = "auto") -> int:
    """Show the window, with `project` open or at the start screen, until it is closed. Returns the exit status."""
    if project is not None:
        Project(project)  # a wrong path is better said in the terminal where it was typed
    app = application()

    from PySide6.QtCore import QTimer

    from meshpin_app.shell.window import MainWindow

    window = MainWindow(device)
    window.show()
    if project is not None:
        window.projects.open(project)
    for number in (signal.SIGINT, signal.SIGTERM):  # close as the user would, saving first
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    heartbeat = QTimer(interval=200)  # Python handles signals only while it runs
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    return app.exec()


def application() -> "QApplication":
    """Start Qt, or say what this machine lacks."""
    app = start_qt()
    check_opengl()
    sys.setswitchinterval(THREAD_TURN)
    return app
