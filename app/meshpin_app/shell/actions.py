"""The menus, keys and toolbar of an open project."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QToolBar

from meshpin_app.look.theme import icon
from meshpin_app.shell.action import Menus, action, gap, undo_and_redo
from meshpin_app.shell.fpm_actions import FpmActions
from meshpin_app.shell.nzwho_actions import NzWhoActions
from meshpin_app.shell.pose_actions import PoseActions
from meshpin_app.shell.review_actions import ReviewActions
from meshpin_app.shell.team_actions import TeamActions
from meshpin_app.shell.workspace import Workspace

NARROW = 1280


class ProjectActions(QToolBar):
    """The toolbar owns every action on the project, and enables those that apply."""

    def __init__(self, space: Workspace) -> None:
        super().__init__(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon, iconSize=QSize(18, 18))
        self._space = space
        selection, editor, viewport, history = space.selection, space.editor, space.viewport, space.document.history
        add = partial(action, self)
        self.undo, self.redo = undo_and_redo(self, history)
        self.move_tool = add("Move", lambda: selection.use_tool("move"), "M", icon="cursor-move")
        self.box_tool = add("Box", lambda: selection.use_tool("box"), "B", icon="selection-drag")
        self.place = add("Place by hand", lambda: editor.place(viewport.view.visible), "H", icon="cube-outline")
        self.detect = add("Detect", space.detection.whole_photo, "F", icon="magnify-scan")
        self.refine = add("Refine", space.refinement.start, "R", icon="auto-fix")
        carry = add("Carry poses from other views", space.carrying.start, "K")
        focal = add("Solve focal length from all instances", space.focal.start, "Shift+F")
        previous = add("Previous photo", lambda: selection.step_photo(-1), "A", icon="chevron-left", repeat=True)
        following = add("Next photo", lambda: selection.step_photo(1), "D", icon="chevron-right", repeat=True)
        fit = add("Fit photo", viewport.fit, "0", icon="fit-to-screen-outline")
        self.pose, self.review = PoseActions(space, self), ReviewActions(space, self)
        self.team = TeamActions(space, self)
        accept, reject = self.review.accept, self.review.reject
        self.menus: Menus = {
            "Edit": [
                *(self.undo, self.redo, None),
                *(self.move_tool, self.box_tool, *self.pose.tools, self.place, None),
                space.models.open_library,
            ],
            "Review": self.review.menu,
            "Pose": self.pose.menus["Pose"],
            "Camera": space.camera_actions.menu,
            "Team": self.team.menu,
            "View": [
                *(previous, following, add("Next photo to review", selection.show_next_to_review, "N"), None),
                add("Previous model", lambda: selection.step_model(-1), "W"),
                add("Next model", lambda: selection.step_model(1), "S"),
                None,
                add("Zoom in", lambda: viewport.zoom(2), "+", "=", repeat=True),
                add("Zoom out", lambda: viewport.zoom(-2), "-", repeat=True),
                *(fit, None, *self.pose.menus["View"]),
            ],
            "Engine": [self.detect, self.refine, carry, focal, None, self.review.ahead, self.review.everything, None],
        }
        self.nzwho = NzWhoActions(space, self)
        self.fpm = FpmActions(space, self)
        self.fpm.method_chosen.connect(self._name_method)
        self.menus["Engine"] += self.fpm.menu + self.nzwho.menu
        self.menus["Engine"] += [self.team.evaluate, None]
        space.addActions([add(f"Proposal {n + 1}", partial(editor.choose, n), str(n + 1)) for n in range(9)])
        for checkable in (self.move_tool, self.box_tool):
            checkable.setCheckable(True)
        self.place.setIconText("Place")
        self.box_tool.setToolTip("Click an object, or drag a box round it (B)")
        accept.setIcon(icon("check", "white"))

        self._add_buttons(
            previous, following, None, self.undo, self.redo, None, fit, self.review.grid, None, labelled=False
        )
        self._add_buttons(self.move_tool, self.box_tool, *self.pose.tools, self.place, None, self.detect, self.refine)
        for widget in self.pose.widgets:
            self.addWidget(widget)
        self.addWidget(gap())
        self._add_buttons(reject, accept)
        self.widgetForAction(accept).setObjectName("primary")
        for signal in (selection.changed, space.engine.changed):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        space = self._space
        selection = space.selection
        instance, ready = selection.instance, selection.ready
        has_mesh = selection.model is not None and space.assets.mesh(selection.model.id) is not None
        self.move_tool.setChecked(selection.tool == "move")
        self.box_tool.setChecked(selection.tool == "box")
        has_engine = not space.engine.is_off
        self.box_tool.setEnabled(has_engine)
        self.place.setEnabled(ready and has_mesh)
        self.detect.setEnabled(ready and has_engine and selection.model is not None)
        self.refine.setEnabled(ready and has_engine and has_mesh and instance is not None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A narrow window drops the tools' names, so that Accept stays in sight."""
        super().resizeEvent(event)
        priority = QAction.Priority.LowPriority if self.width() < NARROW else QAction.Priority.NormalPriority
        for each in (self.move_tool, self.box_tool, *self.pose.tools, self.place):
            each.setPriority(priority)

    def _name_method(self, name: str) -> None:
        self.detect.setIconText(name or "Detect")
        self.detect.setToolTip(f"Detect with {name} (F)" if name else "Detect (F)")

    def _add_buttons(self, *actions: QAction | None, labelled: bool = True) -> None:
        for each in actions:
            if each is None:
                self.addSeparator()
            else:
                each.setPriority(QAction.Priority.NormalPriority if labelled else QAction.Priority.LowPriority)
                self.addAction(each)
