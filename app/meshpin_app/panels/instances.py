"""The photo's instances, and the pose of the selected one."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame

from meshpin_app.look import theme, words
from meshpin_app.look.rows import Row, RowList
from meshpin_app.look.widgets import Label, column
from meshpin_app.model.selection import Selection


class InstancesPanel(QFrame):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self.setObjectName("ruled")
        self._selection = selection
        self.rows = RowList(self._describe, QSize(16, 16), two_lines=False)
        self.pose = Label(role="muted", wrap=True)
        self.setLayout(column(Label("INSTANCES", "heading"), self.rows, self.pose, margins=(12, 12)))
        self.rows.picked.connect(selection.select_instance)
        selection.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        selection, instance = self._selection, self._selection.instance
        self.rows.show_rows([each.id for each in selection.instances], instance.id if instance else None)
        self.rows.fit_height(0, 6)
        if instance and (mesh := selection.assets.mesh(instance.model)):
            pose = words.pose_in_words(instance, selection.document.models[instance.model], mesh)
            self.pose.setText(f"{pose}\n{instance.note}".strip())
        else:
            self.pose.setText("" if selection.instances else "None in this photo yet.")

    def _describe(self, instance_id: str) -> Row:
        selection, models, colours = self._selection, self._selection.document.models, theme.current()
        instance = next(each for each in selection.instances if each.id == instance_id)
        swatch = theme.icon("square-rounded", theme.instance_colours(selection.instances, list(models))[instance_id])
        state, badge = instance.state.capitalize(), ("circle-half-full", colours.accent)
        if selection.is_suggestion(instance):
            state, badge = "Proposed", ("circle-double", colours.muted)
        elif instance.is_accepted:
            badge = ("check-circle", colours.accent)
        name = models[instance.model].name if instance.model in models else instance.model
        return Row(name, state, swatch.pixmap(32, 32), badge, instance.note)
