"""The photo's instances, and the pose of the selected one."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame

from meshpin.project import Instance, review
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
        self.trust = Label(wrap=True)
        self.trust.setToolTip("The engine's estimates. Each margin is one standard deviation, if the pose is right.")
        self.setLayout(column(Label("INSTANCES", "heading"), self.rows, self.trust, self.pose, margins=(12, 12)))
        self.rows.picked.connect(selection.select_instance)
        selection.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        selection, instance = self._selection, self._selection.instance
        self.rows.show_rows([each.id for each in selection.instances], instance.id if instance else None)
        self.rows.fit_height(0, 6)
        self.trust.setText(self._trust(instance) if instance else "")
        self.trust.setVisible(bool(self.trust.text()))
        if instance and (mesh := selection.assets.mesh(instance.model)):
            pose = words.pose_in_words(instance, selection.document.models[instance.model], mesh)
            self.pose.setText(f"{pose}\n{instance.note}".strip())
        else:
            self.pose.setText("" if selection.instances else "None in this photo yet.")

    def _trust(self, instance: Instance) -> str:
        lines, photo = [], self._selection.photo
        if instance.confidence is not None and instance.awaits_review:
            lines.append(f"{words.chance(instance.confidence)} likely to be right")
        if instance.uncertainty and photo:
            held = review.focal_is_held(photo, apart_from=instance.id)
            lines.append(words.uncertainty_in_words(instance.uncertainty, focal_held=held))
        return "\n".join(lines)

    def _describe(self, instance_id: str) -> Row:
        selection, models, colours = self._selection, self._selection.document.models, theme.current()
        instance = next(each for each in selection.instances if each.id == instance_id)
        swatch = theme.icon("square-rounded", theme.instance_colours(selection.instances, list(models))[instance_id])
        state, badge = instance.state.capitalize(), ("circle-half-full", colours.accent)
        if selection.is_suggestion(instance):
            state, badge = "Proposed", ("circle-double", colours.muted)
        elif instance.is_accepted:
            badge = ("check-circle", colours.accent)
        if instance.confidence is not None and instance.awaits_review:
            state += f" {words.chance(instance.confidence)}"
        name = models[instance.model].name if instance.model in models else instance.model
        return Row(name, state, swatch.pixmap(32, 32), badge, instance.note)
