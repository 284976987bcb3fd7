"""A window that cannot open says why in one line, with the fix."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from meshpin_app.display import libraries, opengl

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@pytest.fixture
def refusal(tmp_path):
    """What the real command says, under these variables."""

    def run(**variables):
        bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name[:3] != "QT_"}
        homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"), str(tmp_path))
        command = [sys.executable, "-m", "meshpin"]
        done = subprocess.run(command, env=bare | homes | variables, capture_output=True, text=True, timeout=120)
        said = done.stderr.splitlines()[-1]  # Qt and libxcb may have their own say first
        assert done.returncode == 1 and said.startswith("error: ") and "Traceback" not in done.stderr, done.stderr
        return said

    return run


@contextmanager
def x_server(*options):
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({}, "there is no display"),
        ({"WAYLAND_DISPLAY": "gone"}, "does not answer, or turns this user away (WAYLAND_DISPLAY=gone)"),
        ({"QT_QPA_PLATFORM": "offscreen"}, "QT_QPA_PLATFORM=offscreen shows no window"),
        ({"QT_QPA_PLATFORM": "misspelt"}, "QT_QPA_PLATFORM=misspelt: unset it"),
    ],
)
def test_no_display(refusal, variables, words):
    assert words in refusal(**variables)


def test_a_display_that_turns_the_user_away(refusal, tmp_path):
    fields = b"", b"", b"MIT-MAGIC-COOKIE-1", bytes(range(16))
    (tmp_path / "key").write_bytes(b"\xff\xff" + b"".join(len(field).to_bytes(2) + field for field in fields))
    with x_server("-auth", tmp_path / "key") as display:
        assert f"turns this user away (DISPLAY={display})" in refusal(DISPLAY=display, XAUTHORITY=os.devnull)


def test_a_display_without_opengl_is_not_blamed_on_the_driver(refusal, tmp_path):
    with x_server("-extension", "GLX") as display:  # with EGL, the window opens without GLX
        assert "turn on GLX" in refusal(DISPLAY=display, __EGL_VENDOR_LIBRARY_DIRS=str(tmp_path))


def test_the_libraries_that_do_not_load_are_named_by_their_packages(refusal, tmp_path):
    with x_server() as display:
        for library in ("libxcb-icccm.so.4", "libxcb-shape.so.0"):
            (tmp_path / library).touch()  # an empty file hides the real one
        said = refusal(DISPLAY=display, LD_LIBRARY_PATH=str(tmp_path))
        assert "libxcb-icccm4 libxcb-shape0" in said and "cursor" not in said
        (tmp_path / "libEGL.so.1").touch()  # now even the import fails
        assert "libegl1 libxcb-icccm4 libxcb-shape0" in refusal(DISPLAY=display, LD_LIBRARY_PATH=str(tmp_path))


def test_other_systems_are_told_the_libraries_themselves(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert libraries.how_to_install({"libGL.so.1": "libgl1"}).startswith("install the packages that provide libGL.so.1")


def test_a_missing_driver_is_told_from_one_that_conda_breaks(monkeypatch):
    monkeypatch.delenv("LIBGL_ALWAYS_INDIRECT", raising=False)
    monkeypatch.setattr(opengl, "load_error", lambda _: "libstdc++.so.6: version `GLIBCXX_3.4.30' not found")
    assert "libstdcxx-ng" in opengl.why_no_opengl()
    monkeypatch.setattr(opengl, "MESA_FILES", ())
    assert "libgl1-mesa-dri" in opengl.why_no_opengl()
