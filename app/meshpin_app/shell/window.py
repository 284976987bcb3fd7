"""The main window. It shows the start screen or the open project, and holds no logic of either."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QWidget

from meshpin.formats.mesh import MESH_SUFFIXES
from meshpin.pipeline.events import DeviceName, Progress
from meshpin.project.adding import PHOTO_AND_VIDEO_SUFFIXES
from meshpin.project.records import NAME_VARIABLE
from meshpin.words import counted
from meshpin_app.look import theme
from meshpin_app.look.widgets import column
from meshpin_app.look.words import with_model_names
from meshpin_app.model.preferences import Preferences
from meshpin_app.panels import pin_advice
from meshpin_app.panels.hints import hint
from meshpin_app.panels.keys import show_keys
from meshpin_app.panels.notices import Notices
from meshpin_app.panels.start import StartScreen
from meshpin_app.panels.status import StatusBar
from meshpin_app.shell import grid
from meshpin_app.shell.action import Menus, action, fill, key_list
from meshpin_app.shell.actions import ProjectActions
from meshpin_app.shell.pose_actions import MOUSE_AND_MORE
from meshpin_app.shell.projects import Projects
from meshpin_app.shell.workspace import Workspace

FIRST_SIZE = QSize(1440, 900)
FRAME = QSize(20, 60)  # room for the title bar and borders
WARMING_UP = Progress("Waiting for the engine", 0)


class MainWindow(QMainWindow):
    def __init__(self, device: DeviceName = "auto") -> None:
        super().__init__()
        self.preferences = Preferences()
        theme.apply_theme(self.preferences.theme)
        os.environ.setdefault(NAME_VARIABLE, self.preferences.name)
        self.projects = Projects(self, device)
        self.toolbar: ProjectActions | None = None
        self.notices, self.status = Notices(), StatusBar()
        self._save_notice = ""
        self._make_actions()
        self.start = StartScreen(self._starters)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start)
        self._pages.addWidget(QOpenGLWidget())  # with none from the start, Qt reopens the window for the first
        self._layout = column(self._pages, self.notices, self.status, spacing=0)
        centre = QWidget()
        centre.setLayout(self._layout)
        self.setCentralWidget(centre)
        self.setAcceptDrops(True)
        self.resize((self.screen().availableSize() - FRAME).boundedTo(FIRST_SIZE))
        if not self.restoreGeometry(self.preferences.layout("window")) and self.size() != FIRST_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)

        self.start.recent.picked.connect(lambda folder: self.projects.open(Path(folder)))
        self.status.stop.clicked.connect(self._stop)
        self.projects.problem.connect(self.notices.add)
        self.projects.news.connect(self.notices.tell)
        self.projects.files_missing.connect(self._offer_relinking)
        self.projects.switched.connect(self._show_project)
        self.projects.task.started.connect(self.notices.clear)
        self.projects.task.changed.connect(self._show_task)
        self._show_project()

    def _make_actions(self) -> None:
        add, projects = partial(action, self), self.projects
        demo = add("Open the demo", projects.open_demo)
        new, open_ = add("New project…", projects.new, "Ctrl+N"), add("Open project…", projects.open, "Ctrl+O")
        import_ = add("Import…", projects.ask_import, "Ctrl+I")
        self._starters = [demo, new, open_, import_]
        self._find_moved = add("Find moved files…", projects.find_moved)
        self._recent = QMenu("Open recent", self)
        self._opening = [new, open_, self._recent.menuAction(), demo, None]
        self._adding = [
            add("Add photos…", partial(projects.add, "Add photos or videos", PHOTO_AND_VIDEO_SUFFIXES)),
            add("Add models…", partial(projects.add, "Add models", MESH_SUFFIXES)),
            *(add("Add a folder…", projects.add_folder), import_, None),
        ]
        self._leaving = [
            add("Export…", projects.ask_export, "Ctrl+E"),
            add("Save a copy…", projects.save_copy),
            self._find_moved,
            None,
            add("Close project", projects.close, "Ctrl+W"),
        ]
        self._quit = add("Quit", self.close, "Ctrl+Q")
        self._stopper = add("Stop", self._stop, "Esc")
        self._keys = add("Keys", self._show_keys, "?", "F1")
        self.light = add("Light theme", self._switch_theme)
        self.light.setCheckable(True)
        self.light.setChecked(self.preferences.theme == "light")
        self.addAction(self._stopper)

    def _menus(self, project: Menus) -> Menus:
        menus: Menus = {
            "File": [*self._opening, *self._adding, *(self._leaving if project else ()), self._quit],
            **{title: project.get(title, []) for title in ("Edit", "Review", "Pose", "Camera", "Team")},
            "View": [*project.get("View", []), self.light],
            "Engine": [*project["Engine"], self._stopper] if "Engine" in project else [],
            "Help": [self._keys],
        }
        return {title: actions for title, actions in menus.items() if actions}

    def _show_project(self) -> None:
        space = self.projects.workspace
        if self.toolbar:
            self.toolbar.hide()
            self.toolbar.deleteLater()
        self.toolbar = ProjectActions(space) if space else None
        if space and self.toolbar:
            self.preferences.remember(space.document.project.folder)
            self._layout.insertWidget(0, self.toolbar)
            self._pages.addWidget(space)
            self._pages.addWidget(space.grid)
            for problem in (space.document.problem, space.engine.problem):
                problem.connect(self.notices.add)
            space.document.news.connect(self.notices.tell)
            space.engine.notice.connect(self.notices.tell)
            for remark in (space.carrying.remarked, space.focal.remarked):
                remark.connect(self.notices.remark)
            for part in (space.selection, space.pinning, space.engine, space.document.saver):
                part.changed.connect(self._show_status)
            space.document.photos_changed.connect(self._hold_engine)
            space.grid.toggled.connect(self._show_page)
        self.setWindowTitle(f"{space.document.project.folder.name} - Meshpin" if space else "Meshpin")
        self._show_page()

    def _show_page(self) -> None:
        space = self.projects.workspace
        page = (space.grid if space.grid.is_open else space) if space else self.start
        if self.toolbar:
            self.toolbar.setVisible(page is space)
        self._pages.setCurrentWidget(page)
        self.setFocusProxy(page)
        self._fill_menus((self.toolbar.menus if page is space else space.grid.menus) if space and self.toolbar else {})
        self._show_task()

    def _fill_menus(self, project: Menus) -> None:
        for old in self.menuBar().actions():
            old.menu().deleteLater()
        self.menuBar().clear()
        for title, actions in self._menus(project).items():
            fill(self.menuBar().addMenu(f"&{title}"), actions)
        recent = self.preferences.recent()
        self.start.show_recent(recent)
        self._recent.clear()
        self._recent.setEnabled(bool(recent))
        for folder in recent:
            name = str(folder).replace("&", "&&")
            self._recent.addAction(action(self._recent, name, partial(self.projects.open, folder)))

    def _show_task(self) -> None:
        """While a task works on the project's files, nothing can edit them."""
        idle = self.projects.task.progress is None
        for part in (self._pages, self.toolbar, self.menuBar()):
            if part:
                part.setEnabled(idle)
        if idle:
            self.setFocus()
        self._hold_engine()

    def _hold_engine(self) -> None:
        """Its unasked work learns from the whole project, so it also waits for that to be read."""
        if space := self.projects.workspace:
            space.engine.hold(self.projects.task.progress is not None or space.document.rest.is_due)
        self._show_status()

    def _show_status(self) -> None:
        space, progress = self.projects.workspace, self.projects.task.progress
        if space and (working := space.engine.progress):
            text = with_model_names(working.text, space.document.models)
            progress = Progress(text, working.fraction) if space.engine.device else WARMING_UP
        self.status.show_chore(_chore(space) if space else "")
        self.status.show_progress(progress)
        self.status.show_engine(space.engine if space else None)
        self.status.show_saver(space.document.saver if space else None)
        self.status.hint.setText(_advice(space) if space else "")
        self._stopper.setEnabled(self.projects.task.progress is not None or not (space and space.grid.is_open))
        error = space.document.saver.error if space else ""
        notice = error and f"{error}. Your edits are kept in memory, and saving is being retried."
        if notice != self._save_notice:
            self.notices.withdraw(self._save_notice)
            self._save_notice = notice
            if notice:
                self.notices.add(notice)

    def _offer_relinking(self, missing: int) -> None:
        text = f"{counted(missing, 'file')} of this project cannot be found. The annotations are safe."
        self.notices.offer(text, self._find_moved)

    def _stop(self) -> None:
        self.projects.task.stop()
        if space := self.projects.workspace:
            space.engine.stop()
            space.viewport.cancel_drag()
            space.selection.use_tool("move")

    def _switch_theme(self) -> None:
        self.preferences.theme = "light" if self.light.isChecked() else "dark"
        theme.apply_theme(self.preferences.theme)
        if self.projects.workspace:
            self.projects.workspace.viewport.refresh()

    def _show_keys(self) -> None:
        menus = self._menus(self.toolbar.menus if self.toolbar else {})
        sections = {title: keys for title, actions in menus.items() if title != "Help" and (keys := key_list(actions))}
        show_keys(self, sections | ({"In the photo": MOUSE_AND_MORE, "In the grid": grid.KEYS} if self.toolbar else {}))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.projects.task.progress is None and any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # never a move: the file manager must keep the files
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        QTimer.singleShot(0, self, lambda: self.projects.drop(paths))  # a dialog now would hold up the file manager

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.projects.close())
        if event.isAccepted():
            self.preferences.keep("window", self.saveGeometry())
            self.projects.task.close()


def _advice(space: Workspace) -> str:
    if space.grid.is_open:
        return grid.HINT
    pinning = pin_advice.advice(space.selection, space.pinning)
    return pinning or hint(space.selection, space.detection, space.refinement, space.lookahead)


def _chore(space: Workspace) -> str:
    text, photo = with_model_names(space.engine.chore_text, space.document.models), space.lookahead.photo
    return f"{photo.name}: {text or 'Searching'}" if photo and not space.lookahead.running_here else text
