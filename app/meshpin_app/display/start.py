"""Connecting to the display. Where Qt cannot, it aborts the process, so its last message is answered with ours."""

import os
import sys
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from meshpin.errors import MeshpinError
from meshpin.installation import Absent
from meshpin_app.display.libraries import check_qt, import_qt

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

DISPLAY_VARIABLES = ("WAYLAND_DISPLAY", "DISPLAY")
PLATFORM_VARIABLE = "QT_QPA_PLATFORM"
HEADLESS = "other commands need no display"


@cache
def start_qt() -> "QApplication":
    if sys.platform == "linux" and not _displays() and os.environ.get(PLATFORM_VARIABLE, "") in ("", "xcb"):
        raise Absent(
            f"there is no display to open the window on (DISPLAY is not set): use a desktop, or ssh -X; {HEADLESS}"
        )
    import_qt()
    from PySide6.QtCore import QStandardPaths, Qt, QtMsgType, qInstallMessageHandler
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    said: list[str] = []

    def listen(kind: QtMsgType, _context: object, text: str) -> None:
        said.append(text)
        if kind == QtMsgType.QtFatalMsg:
            print(f"error: {_why_not(said)}", file=sys.stderr, flush=True)
            os._exit(1)

    QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    qInstallMessageHandler(listen)
    app = QApplication(["meshpin"])
    qInstallMessageHandler(None)
    if app.platformName() in ("offscreen", "minimal"):
        raise Absent(f"{PLATFORM_VARIABLE}={app.platformName()} shows no window: unset it; {HEADLESS}")
    app.setWindowIcon(QIcon(str(files("meshpin_resources") / "icon.svg")))
    if QStandardPaths.locate(QStandardPaths.StandardLocation.ApplicationsLocation, "meshpin.desktop"):
        app.setDesktopFileName("meshpin")  # Wayland takes the icon from there
    return app


def check_display() -> str:
    app = start_qt()
    size = app.primaryScreen().size()
    return f"{size.width()} x {size.height()}, through {app.platformName()}"


def _displays() -> list[str]:
    return [f"{name}={os.environ[name]}" for name in DISPLAY_VARIABLES if os.environ.get(name)]


def _why_not(said: list[str]) -> MeshpinError:
    named = os.environ.get(PLATFORM_VARIABLE, "")
    if named and not named.startswith(("xcb", "wayland")):
        return MeshpinError(f"Qt cannot start with {PLATFORM_VARIABLE}={named}: unset it")
    try:
        check_qt()
    except MeshpinError as error:
        return error
    if any("could not connect" in text or "wl_display" in text for text in said):
        settings = ", ".join(_displays() + [f"{PLATFORM_VARIABLE}={named}"] * bool(named))
        return MeshpinError(
            f"the display does not answer, or turns this user away ({settings}): "
            f"start from a terminal on the desktop, or connect again with ssh -X; {HEADLESS}"
        )
    return MeshpinError(f"Qt cannot start ({said[0]}): unset any variable whose name starts with QT_")
