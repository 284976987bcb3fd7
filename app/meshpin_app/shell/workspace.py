"""An open project: its state, its engine, and the views of it."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QSplitter, QToolButton, QWidget

from meshpin.pipeline.events import DeviceName
from meshpin_app.jobs.carrying import Carrying
from meshpin_app.jobs.detection import Detection
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.jobs.focal import FocalSolving
from meshpin_app.jobs.lookahead import Lookahead
from meshpin_app.jobs.preparation import Preparation
from meshpin_app.jobs.refinement import Refinement
from meshpin_app.look.buttons import icon_button
from meshpin_app.look.sections import Section
from meshpin_app.look.widgets import column, row
from meshpin_app.model.assets import Assets
from meshpin_app.model.background import AFTER_FRAME_MS
from meshpin_app.model.document import Contents, Document
from meshpin_app.model.editor import Editor
from meshpin_app.model.first_photos import around
from meshpin_app.model.live import Live
from meshpin_app.model.pinning import Pinning
from meshpin_app.model.preferences import Preferences
from meshpin_app.model.selection import Selection
from meshpin_app.panels.camera import CameraPanel
from meshpin_app.panels.instances import InstancesPanel
from meshpin_app.panels.mode_banner import ModeBanner
from meshpin_app.panels.models import ModelsPanel
from meshpin_app.panels.photos import PhotosPanel
from meshpin_app.panels.pose import PosePanel
from meshpin_app.panels.proposals import ProposalsPanel
from meshpin_app.panels.score_plot import ScorePanel
from meshpin_app.panels.waiting import show_waiting
from meshpin_app.shell.action import fill
from meshpin_app.shell.camera_actions import CameraActions
from meshpin_app.shell.grid import Grid
from meshpin_app.shell.sidebar import Sidebar
from meshpin_app.viewport.display import Display
from meshpin_app.viewport.viewport import Viewport

TALL_SCREEN = 1100  # points: on a lower one the camera starts folded


class Workspace(QSplitter):
    mode_wanted = Signal(object)  # a Mode, in which to read the project again
    closing = Signal()

    def __init__(self, contents: Contents, device: DeviceName) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self.preferences = Preferences()
        self.document = Document(contents, self)
        self.document.rest.meanwhile = partial(show_waiting, self, self.document.rest)
        self.assets = Assets(self.document)
        self.selection = Selection(self.document, self.assets)
        self.editor = Editor(self.selection)
        self.pinning = Pinning(self.editor)
        self.live = Live(self.selection, lambda: not self.isEnabled() or QApplication.activeModalWidget() is not None)
        self.engine = EngineProcess(device, contents.project.cache, self, is_off=contents.mode.blind)
        self.detection = Detection(self.editor, self.engine)
        self.refinement = Refinement(self.editor, self.engine)
        self.carrying = Carrying(self.selection, self.engine)
        self.focal = FocalSolving(self.editor, self.engine)
        self.preparation = Preparation(self.selection, self.engine)
        self.lookahead = Lookahead(self.selection, self.engine, self.preferences.search_ahead)

        self.photos = PhotosPanel(self.selection)
        self.viewport = Viewport(self.editor, self.pinning, self.detection, self.refinement)
        self.proposals = ProposalsPanel(self.editor)
        self.scores = ScorePanel(self.refinement, self.detection)
        self.models = ModelsPanel(self.editor, self.pinning)
        self.instances = InstancesPanel(self.editor)
        self.pose = PosePanel(self.editor, self.pinning)
        self.camera = CameraPanel(self.editor)
        self.camera_actions = CameraActions(self.editor, self)
        self.grid = Grid(self.editor)
        self.sections: dict[str, Section] = {}
        self.selection.changed.connect(self._read_on)

        self.viewport.show_display(Display.from_text(self.preferences.text("display")))
        self.viewport.display_changed.connect(lambda: self.preferences.keep("display", self.viewport.display.text))
        for part in (self.photos, self._middle(), self._sidebar()):
            self.addWidget(part)
        self.setStretchFactor(1, 1)
        self.setSizes([228, 900, 310])
        self.restoreState(self.preferences.layout("columns"))
        self.splitterMoved.connect(lambda: self.preferences.keep("columns", self.saveState()))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a click on any panel ends typing, and gives the keys back
        self.setFocusProxy(self.viewport)

    def reload(self, contents: Contents) -> None:
        self.assets.retry(contents)
        self.document.load(contents)

    def settle(self) -> bool:
        """End whatever is under way, and say whether all is then on disk."""
        self.setFocus()  # commits a half-typed field
        self.viewport.cancel_drag()
        self.engine.stop()
        return self.document.saver.flush()

    def shut_down(self) -> None:
        self.closing.emit()
        if photo := self.selection.photo:
            ids = list(self.document.photos)
            self.preferences.keep_place(self.document.project.folder, around(ids, ids.index(photo.id)))
        self.document.rest.close()
        self.engine.close()
        self.proposals.shut_down()
        self.grid.shut_down()
        self.assets.close()
        self.document.saver.close()
        self.live.close()
        self.document.history.blockSignals(True)  # it signals even as it is destroyed
        self.deleteLater()

    def _read_on(self) -> None:
        """The rest of a large project is read once the first photo is there, so as not to hold that up."""
        if self.document.rest.is_due and self.selection.ready:
            QTimer.singleShot(AFTER_FRAME_MS, self.document.rest, self.document.rest.start)

    def _middle(self) -> QWidget:
        shelf = row(self.proposals, self.scores, spacing=16)
        shelf.setContentsMargins(12, 8, 12, 2)
        shelf.setStretch(0, 4)
        shelf.setStretch(1, 1)
        below, middle = QFrame(), QWidget()
        below.setObjectName("ruled")
        below.setLayout(shelf)
        layout = column(ModeBanner(self.document), self.viewport, below, spacing=0)
        layout.setStretch(1, 1)
        if self.document.mode.blind:
            below.hide()
        middle.setLayout(layout)
        return middle

    def _sidebar(self) -> QWidget:
        more = icon_button("dots-horizontal", "Calibration files, lens distortion and sharing")
        more.setMenu(fill(QMenu(more), self.camera_actions.menu))
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        sidebar, tall = Sidebar(self.preferences), self.screen().availableSize().height() >= TALL_SCREEN
        self.sections, pose = sidebar.sections, sidebar.section("Pose", self.pose)
        sidebar.arrange(
            sidebar.section("Models", self.models),
            [sidebar.section("Instances", self.instances), pose],
            sidebar.section("Camera", self.camera, more, is_open=tall),
        )
        pose.hide()
        self.selection.changed.connect(lambda: pose.setVisible(self.selection.instance is not None))
        self.selection.changed.connect(sidebar.refresh)
        return sidebar

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A low window has a shorter list of models."""
        super().resizeEvent(event)
        self.models.rows.limit_height(3 if self.height() < 700 else None)
