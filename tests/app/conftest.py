import logging
import multiprocessing
import re
import threading
from unittest.mock import Mock

import platformdirs
import pytest
import trimesh
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtWidgets import QApplication

from app.scene import Scene
from app.user import User
from meshpin.features.weights import FOLDER_VARIABLE
from meshpin.pipeline.jobs import PrepareJob
from meshpin.project import Project, StoredProposals
from meshpin.project.adding import add_models, add_photos
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.jobs.worker import START_UP, Ready
from meshpin_app.model.preferences import Preferences
from meshpin_app.shell.window import MainWindow


@pytest.fixture(autouse=True)
def own_user_folders(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_config_path", lambda *_, **__: tmp_path / "config")
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: tmp_path / "data")
    for kind in (QSettings.Format.NativeFormat, QSettings.Format.IniFormat):  # where Qt's file dialogs keep history
        QSettings.setPath(kind, QSettings.Scope.UserScope, str(tmp_path / "config"))
    Preferences().search_ahead = False  # so that the engine is asked only for what a test does
    Preferences().keep("open/Camera", True)


@pytest.fixture(autouse=True)
def no_patch_network(tmp_path, monkeypatch):
    """For the engine's process, which then runs on templates alone, and reaches for no network."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)


@pytest.fixture(autouse=True)
def no_vispy_errors():
    """vispy logs what goes wrong in drawing, and carries on."""
    records = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = records.append
    logging.getLogger("vispy").addHandler(handler)
    yield
    logging.getLogger("vispy").removeHandler(handler)
    assert not [record.getMessage() for record in records]


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path / "files")


@pytest.fixture
def project(tmp_path, scene):
    """Three photos, of which the first has proposals: two of the chair, and one of the wall beside it."""
    project = Project.create(tmp_path / "project")
    list(add_models(project, [scene.mesh_file]))
    first, *_ = add_photos(project, scene.photos)
    proposals = scene.proposal(9), scene.proposal(6, azimuth=60), scene.proposal(5, x=800)
    project.save_proposals(first.id, StoredProposals(proposals))
    return project


@pytest.fixture
def newcomer(qtbot):
    """A user at the start screen. Closing the window must leave no process or thread behind."""
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    window = MainWindow("cpu")
    window.resize(1200, 800)
    with qtbot.waitExposed(window):
        window.show()
    user = User(qtbot, window)
    yield user
    user.answers = ["Discard the edits"]
    assert window.close()
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not multiprocessing.active_children()
    # The engine's pool is the process's, and is there if an engine test ran here first.
    assert not [thread for thread in threading.enumerate() if re.match("meshpin(?!-batch)", thread.name)]


class Puppet:
    """The engine's end of the pipe, so that a test decides what arrives and when."""

    def __init__(self, qtbot):
        self.qtbot = qtbot

    def attach(self, engine):
        engine._pipe, self.pipe = multiprocessing.Pipe()
        engine.process = Mock()
        engine._timer.start()
        self.engine = engine
        self.pipe.send((START_UP, Ready("cpu")))

    def request(self):
        """The number and the job of the next request that the user made."""
        assert self.pipe.poll(), "the engine was asked for nothing"
        number, job = self.pipe.recv()
        return (number, job) if job and not isinstance(job, PrepareJob) else self.request()

    def chore(self):
        """The number and the job of the next request, once it comes, which must be background work."""
        self.qtbot.waitUntil(self.pipe.poll)
        number, job = self.pipe.recv()
        assert job is None or isinstance(job, PrepareJob)
        return (number, job) if job else self.chore()

    def reply(self, number, *events):
        for event in events:
            self.pipe.send((number, event))
        self.qtbot.waitUntil(lambda: not self.engine._pipe.poll())


@pytest.fixture
def puppet(qtbot, monkeypatch):
    puppet = Puppet(qtbot)
    monkeypatch.setattr(EngineProcess, "_spawn", lambda engine: puppet.attach(engine))
    return puppet


@pytest.fixture
def user(puppet, newcomer, project):
    """A user with `project` open, and a puppet for an engine."""
    newcomer.drop(project.folder)
    newcomer.wait_for_files()
    return newcomer


@pytest.fixture
def crate(user, tmp_path):
    """A second model, of about the chair's size, in the user's project."""
    trimesh.creation.box(bounds=((0, 0, 0), (450, 450, 900))).export(tmp_path / "crate.ply")
    user.drop(tmp_path / "crate.ply")
    user.wait_for_files()
