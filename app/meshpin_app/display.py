"""Finding out that there is no way to show a window, before Qt does: it would abort the process."""

import ctypes
import os
import sys
from pathlib import Path

import PySide6

from meshpin.errors import MeshpinError


def check_display() -> None:
    if (
        sys.platform != "linux"
        or os.environ.get("WAYLAND_DISPLAY")
        or os.environ.get("QT_QPA_PLATFORM", "xcb") != "xcb"
    ):
        return
    display = os.environ.get("DISPLAY")
    if not display:
        raise MeshpinError("there is no display to open the window on (DISPLAY is not set); other commands need none")
    plugin = Path(PySide6.__file__).parent / "Qt/plugins/platforms/libqxcb.so"
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError as error:
        raise missing_library(error) from error
    xcb.xcb_connect.restype = ctypes.c_void_p
    # The connection stays open, because an X server whose last client leaves resets, and turns Qt away meanwhile.
    if xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None))):
        raise MeshpinError(
            f"the display {display} does not answer, so the window cannot open; other commands need none"
        )


def missing_library(error: Exception) -> MeshpinError:
    return MeshpinError(f"the window needs a system library ({error}); packaging/run.sh installs them all")
