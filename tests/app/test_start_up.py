"""A window that cannot open says why, and one that can looks as it was left."""

import ctypes
import os
import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from app.user import LEFT
from meshpin.errors import MeshpinError
from meshpin_app.display import check_display
from meshpin_app.look import theme
from meshpin_app.shell.window import MainWindow

linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


def meshpin(*arguments, **variables):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"}
    command = [sys.executable, "-m", "meshpin", *map(str, arguments)]
    return subprocess.run(command, env=bare | variables, capture_output=True, text=True, timeout=40)


@linux
def test_no_display_is_one_plain_line_and_commands_still_work(project):
    result = meshpin("open", project.folder)
    assert result.returncode and "there is no display" in result.stderr and "Traceback" not in result.stderr
    assert meshpin("set", project.folder, "--unit", "mm").returncode == 0
    assert project.models()["chair"].unit == "mm"


@linux
@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
def test_a_display_without_opengl_names_the_driver(project, tmp_path):
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-extension", "GLX"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            display = f":{server.stdout.readline().strip()}"
            homes = {"XDG_CONFIG_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
            no_egl = {"__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path)}  # with EGL, the window opens without GLX
            result = meshpin("open", project.folder, DISPLAY=display, **no_egl, **homes)
        finally:
            server.terminate()
    assert result.returncode == 1 and "libgl1-mesa-dri" in result.stderr and "Traceback" not in result.stderr


@linux
def test_a_missing_library_is_named_with_the_fix(monkeypatch):
    def lacking(_name):
        raise OSError("libxcb-icccm.so.4: cannot open shared object file")

    for name in ("WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(ctypes, "CDLL", lacking)
    with pytest.raises(MeshpinError, match=r"libxcb-icccm.*run\.sh"):
        check_display()


def test_layout_and_theme_are_remembered(user, project):
    handle = user.space.handle(1)
    QTest.mousePress(handle, LEFT)
    QTest.mouseMove(handle, handle.rect().center() + QPoint(60, 0))
    QTest.mouseRelease(handle, LEFT)
    width = user.space.photos.width()
    assert width > 250
    QTest.mouseClick(user.space.sections["Models"].arrow, LEFT)
    user.menu("View", "Light theme")
    user.window.resize(1250, 730)
    assert user.window.close()
    theme.apply_theme("dark")

    user.window = again = MainWindow("cpu")
    again.show()
    user.drop(project.folder)
    user.wait_for_files()
    assert again.size().toTuple() == (1250, 730) and theme.current() is theme.THEMES["light"]
    assert user.space.photos.width() == width and not user.space.models.isVisible()
    assert again.close()
    again.deleteLater()
