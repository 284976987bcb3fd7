"""The system libraries that Qt's wheels leave out on Linux. Qt blames libxcb-cursor0 whichever one is missing."""

import ctypes
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from meshpin.errors import MeshpinError

# Each library, and its package on Debian and Ubuntu.
ALWAYS = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
FOR_X11 = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
}
FOR_WAYLAND = {"libwayland-client.so.0": "libwayland-client0", "libwayland-cursor.so.0": "libwayland-cursor0"}


def check_qt() -> str:
    """Load Qt, and on Linux its plugin for this kind of display."""
    version = import_qt()
    if sys.platform == "linux":
        from PySide6.QtCore import QLibraryInfo, QPluginLoader

        folder = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms")
        for plugin in sorted(folder.glob("libqwayland*.so" if _only_wayland() else "libqxcb.so")):
            if not (loader := QPluginLoader(str(plugin))).load():
                raise _cannot_load(loader.errorString())
    return f"Qt {version} and its libraries load"


def import_qt() -> str:
    """Returns its version."""
    try:
        from PySide6 import QtCore, QtOpenGLWidgets  # noqa: F401  (the latter brings all the rest)
    except ImportError as error:
        raise _cannot_load(str(error)) from error
    return QtCore.qVersion()


def how_to_install(libraries: Mapping[str, str]) -> str:
    if shutil.which("apt-get"):
        return f"run sudo apt-get install {' '.join(libraries.values())}"
    return f"install the packages that provide {', '.join(libraries)} (on Debian, {' '.join(libraries.values())})"


def load_error(library: str) -> str:
    """Why the system cannot load a library, or nothing if it can."""
    try:
        ctypes.CDLL(library)
    except OSError as error:
        return str(error)
    return ""


def _cannot_load(cause: str) -> MeshpinError:
    """The loader names only the first library that is missing, so all are tried."""
    needed = ALWAYS | (FOR_WAYLAND if _only_wayland() else FOR_X11) if sys.platform == "linux" else {}
    if missing := {library: package for library, package in needed.items() if load_error(library)}:
        what = f"the system library {next(iter(missing))}" if len(missing) == 1 else f"{len(missing)} system libraries"
        return MeshpinError(f"the window needs {what}: {how_to_install(missing)}")
    return MeshpinError(f"Qt cannot be loaded ({cause}): reinstall PySide6-Essentials, or Meshpin in a new environment")


def _only_wayland() -> bool:
    """Where X11 is there too, Qt falls back on it."""
    if named := os.environ.get("QT_QPA_PLATFORM"):
        return named.startswith("wayland") and "xcb" not in named
    return bool(os.environ.get("WAYLAND_DISPLAY")) and not os.environ.get("DISPLAY")
