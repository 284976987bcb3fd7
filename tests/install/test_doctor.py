"""`meshpin doctor` tells what is absent from what is broken, and names a fix."""

import importlib.util
import os
import socket
import subprocess
import sys
import time
from functools import partial

import pytest
import typer
from huggingface_hub import constants

from meshpin.cli import doctor_checks, doctor_command
from meshpin.cli.doctor_command import ABSENT, BROKEN, WORKS, Finding, examine
from meshpin.errors import MeshpinError
from meshpin.features.weights import FILE, FOLDER_VARIABLE, REPOSITORY, REVISION
from meshpin.installation import Absent, how_to_add


def complaint(check):
    """Whether it is only absent, and the text."""
    with pytest.raises(MeshpinError) as raised:
        check()
    return isinstance(raised.value, Absent), str(raised.value)


def pretend(monkeypatch, **installed):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: installed[name] if name in installed else find(name))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache of the model hub, and no network."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(socket, "socket", lambda *_, **__: pytest.fail("it used the network"))
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    return tmp_path


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_server_with_no_display_and_no_weights_is_healthy_and_downloads_nothing(tmp_path):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", FOLDER_VARIABLE)
    variables = {name: value for name, value in os.environ.items() if name not in unset}
    done = subprocess.run(
        [sys.executable, "-m", "meshpin", "doctor"],
        env=variables | {"HF_HUB_CACHE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    rows = {name: (state, text) for state, name, text in (row.split(None, 2) for row in done.stdout.splitlines()[2:])}
    assert [rows[name][0] for name in ("Qt", "Engine", "Synth")] == [WORKS] * 3
    assert [rows[name][0] for name in ("Display", "OpenGL", "Weights")] == [ABSENT] * 3
    assert "DISPLAY is not set" in rows["Display"][1] and rows["OpenGL"][1] == "see Display"
    assert done.returncode == (rows["GPU"][0] == BROKEN) and not done.stderr
    assert not list(tmp_path.iterdir())


def test_a_check_that_crashes_or_fails_spoils_no_other():
    dying = "import os; os.write(2, b'first\\n%s\\n'); os._exit(3)"
    checks = {
        "crash": partial(exec, dying % "no such driver"),
        "Qt": partial(exec, dying % "error: no display"),
        "import": partial(importlib.import_module, "no_such_package"),
        "fine": partial(str, "fine"),
    }
    found = dict(examine(checks))
    assert found["crash"] == (BROKEN, "it crashed, with status 3 (no such driver)")
    assert found["Qt"] == (BROKEN, "no display")
    assert found["import"].state == BROKEN and "no_such_package" in found["import"].text
    assert found["fine"] == (WORKS, "fine")


def test_a_check_that_hangs_is_given_up():
    assert dict(examine({"slow": partial(time.sleep, 600)}, patience=1))["slow"].text.startswith("gave no answer")


def test_anything_broken_is_a_failure(monkeypatch, capsys):
    monkeypatch.setattr(doctor_command, "examine", lambda _: [("GPU", Finding(BROKEN, "why"))])
    with pytest.raises(typer.Exit) as stopped:
        doctor_command.doctor()
    assert stopped.value.exit_code == 1 and capsys.readouterr().out.endswith("BROKEN  GPU      why\n")


def test_weights_that_are_not_yet_fetched_are_only_absent(hub):
    absent, text = complaint(doctor_checks.weights)
    assert absent and FOLDER_VARIABLE in text and REPOSITORY in text


def test_a_damaged_download_names_the_folder_to_delete(hub):
    model = hub / f"models--{REPOSITORY.replace('/', '--')}"
    (model / "snapshots" / REVISION).mkdir(parents=True)
    (model / "snapshots" / REVISION / FILE).write_bytes(b"cut short")
    absent, text = complaint(doctor_checks.weights)
    assert not absent and f"delete {model}," in text


def test_a_wrong_folder_of_weights_names_the_variable(hub, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(hub))
    absent, text = complaint(doctor_checks.weights)
    assert not absent and str(hub / FILE) in text and FOLDER_VARIABLE in text


def test_the_real_weights_pass(dino):
    assert doctor_checks.weights().startswith(REPOSITORY)


@pytest.mark.parametrize(
    ("driver", "cupy", "only_absent", "words"),
    [
        (0, False, True, "no NVIDIA driver"),
        (0, True, False, "CuPy is here but NVIDIA's driver"),
        (12, True, False, "driver is for CUDA 12"),
        (12, False, True, "driver is for CUDA 12"),
        (13, False, True, "but CuPy is not"),
    ],
)
def test_a_missing_driver_is_told_from_an_old_one_and_from_no_cupy(monkeypatch, driver, cupy, only_absent, words):
    monkeypatch.setattr(doctor_checks, "_cuda_version", lambda: driver)
    pretend(monkeypatch, cupy=cupy or None)
    absent, text = complaint(doctor_checks.gpu)
    assert absent == only_absent and words in text


def test_a_second_opencv_is_named(monkeypatch):
    monkeypatch.setattr(
        doctor_checks, "packages_distributions", lambda: {"cv2": [doctor_checks.OPENCV, "opencv-python"]}
    )
    absent, text = complaint(doctor_checks.engine)
    assert not absent and "uninstall" in text and "opencv-python and" in text


def test_the_command_for_an_extra_suits_the_installation(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / ".venv"))
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setattr(sys, "platform", "linux")
    pretend(monkeypatch, pip=True, cascadio=None)
    absent, text = complaint(doctor_checks.CHECKS["STEP"])
    assert absent and 'run "/my env/python" -m pip install "cascadio>=' in text and "dask" not in text
    pretend(monkeypatch, pip=None)
    assert how_to_add("cluster").startswith('run uv pip install --python "/my env/python" "dask[distributed]>=')
    (tmp_path / "packaging").mkdir()
    (tmp_path / "packaging" / "install.sh").touch()
    assert how_to_add("gpu").endswith('install.sh" --extra gpu')
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert "stand-alone" in how_to_add("gpu")
