"""An open project: its state, its engine, and the views of it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QSplitter, QWidget

from meshpin.pipeline.events import DeviceName
from meshpin_app.jobs.detection import Detection
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.jobs.preparation import Preparation
from meshpin_app.jobs.refinement import Refinement
from meshpin_app.look.widgets import column, row
from meshpin_app.model.assets import Assets
from meshpin_app.model.document import Contents, Document
from meshpin_app.model.editor import Editor
from meshpin_app.model.pinning import Pinning
from meshpin_app.model.selection import Selection
from meshpin_app.panels.camera import CameraPanel
from meshpin_app.panels.instances import InstancesPanel
from meshpin_app.panels.models import ModelsPanel
from meshpin_app.panels.photos import PhotosPanel
from meshpin_app.panels.pose import PosePanel
from meshpin_app.panels.proposals import ProposalsPanel
from meshpin_app.panels.score_plot import ScorePanel
from meshpin_app.viewport.viewport import Viewport


class Workspace(QSplitter):
    def __init__(self, contents: Contents, device: DeviceName) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self.document = Document(contents, self)
        self.assets = Assets(self.document)
        self.selection = Selection(self.document, self.assets)
        self.editor = Editor(self.selection)
        self.pinning = Pinning(self.editor)
        self.engine = EngineProcess(device, contents.project.cache, self)
        self.detection = Detection(self.editor, self.engine)
        self.refinement = Refinement(self.editor, self.engine)
        self.preparation = Preparation(self.selection, self.engine)

        self.photos = PhotosPanel(self.selection)
        self.viewport = Viewport(self.editor, self.pinning, self.detection, self.refinement)
        self.proposals = ProposalsPanel(self.editor)
        self.scores = ScorePanel(self.refinement)
        self.models = ModelsPanel(self.editor, self.pinning)
        self.instances = InstancesPanel(self.selection)
        self.pose = PosePanel(self.editor, self.pinning)
        self.camera = CameraPanel(self.editor)
        self.detection.changed.connect(self.viewport.refresh)

        for part in (self.photos, self._middle(), self._sidebar()):
            self.addWidget(part)
        self.setStretchFactor(1, 1)
        self.setSizes([216, 900, 310])
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a click on any panel ends typing, and gives the keys back
        self.setFocusProxy(self.viewport)

    def reload(self, contents: Contents) -> None:
        self.assets.retry()
        self.document.load(contents)

    def settle(self) -> bool:
        """End whatever is under way, and say whether all is then on disk."""
        self.setFocus()  # commits a half-typed field
        self.viewport.cancel_drag()
        self.engine.stop()
        return self.document.saver.flush()

    def shut_down(self) -> None:
        self.engine.close()
        self.proposals.background.close()
        self.assets.close()
        self.document.history.blockSignals(True)  # it signals even as it is destroyed
        self.deleteLater()

    def _middle(self) -> QWidget:
        shelf = row(self.proposals, self.scores, spacing=16)
        shelf.setContentsMargins(12, 10, 12, 4)
        shelf.setStretch(0, 4)
        shelf.setStretch(1, 1)
        below, middle = QFrame(), QWidget()
        below.setObjectName("ruled")
        below.setLayout(shelf)
        layout = column(self.viewport, below, spacing=0)
        layout.setStretch(0, 1)
        middle.setLayout(layout)
        return middle

    def _sidebar(self) -> QWidget:
        """The instances and the camera stay in sight when a small screen makes the models scroll."""
        scroll, sidebar = QScrollArea(widgetResizable=True), QWidget()
        scroll.setWidget(self.models)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setMinimumWidth(300)
        layout = column(scroll, self.instances, self.pose, None, self.camera, spacing=0)
        layout.setStretch(0, 1000)
        sidebar.setLayout(layout)
        self.selection.changed.connect(lambda: scroll.setMaximumHeight(self.models.sizeHint().height()))
        scroll.setMaximumHeight(self.models.sizeHint().height())
        return sidebar
