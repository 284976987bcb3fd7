"""The photo's instances, and how far the selected one can be trusted."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from meshpin.project import Instance, review
from meshpin.project.records import Flag, user_name
from meshpin_app.look import theme, words
from meshpin_app.look.buttons import chip
from meshpin_app.look.rows import Row, RowList
from meshpin_app.look.widgets import Label, column, row
from meshpin_app.model.editor import Editor

FLAGS: dict[Flag, tuple[str, str]] = {  # the key, and what it means
    "occluded": ("O", "Partly hidden behind something"),
    "truncated": ("T", "Cut off by the photo's edge"),
    "difficult": ("U", "Too unclear to be sure of the pose"),
}


class InstancesPanel(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._selection = selection = editor.selection
        self.summary = ""
        self.rows = RowList(self._describe, QSize(16, 16), two_lines=False)
        self.note, self.trust = Label(role="muted", wrap=True), Label(wrap=True)
        self.trust.setToolTip("The engine's estimates. Each margin is one standard deviation, if the pose is right.")
        self.flags = {flag: chip(flag.capitalize(), f"{meaning} ({key})") for flag, (key, meaning) in FLAGS.items()}
        for flag, button in self.flags.items():
            button.clicked.connect(partial(editor.toggle_flag, flag))
        self.setLayout(column(self.rows, self.trust, self.note, row(*self.flags.values(), None, spacing=6), spacing=6))
        self.rows.picked.connect(selection.select_instance)
        selection.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        selection, instance = self._selection, self._selection.instance
        instances = selection.instances
        self.summary = f"{sum(each.is_accepted for each in instances)} of {len(instances)} accepted" * bool(instances)
        self.rows.show_rows([each.id for each in instances], instance.id if instance else None)
        self.rows.fit_height(0, 5)
        self.trust.setText(self._trust(instance) if instance else "")
        self.note.setText(instance.note if instance else "" if instances else "None in this photo yet.")
        for label in (self.trust, self.note):
            label.setVisible(bool(label.text()))
        for flag, button in self.flags.items():
            button.setVisible(instance is not None)
            button.setEnabled(selection.ready)
            button.setChecked(instance is not None and flag in instance.flags)

    def _trust(self, instance: Instance) -> str:
        lines, photo = [], self._selection.photo
        if instance.state == "approved":
            lines.append(f"Accepted by {instance.provenance.who}, approved by {instance.approver or 'another'}")
        elif instance.is_accepted and instance.provenance.who != user_name():
            lines.append(f"Accepted by {instance.provenance.who or 'another'}")
        if instance.provenance.how == "carried" and instance.awaits_review:
            lines.append("Carried from another view")
        if instance.confidence is not None and instance.awaits_review:
            lines.append(f"{words.chance(instance.confidence)} likely to be right")
        if instance.uncertainty and photo:
            held = review.focal_is_held(photo, apart_from=instance.id)
            lines.append(words.uncertainty_in_words(instance.uncertainty, focal_held=held))
        return "\n".join(lines)

    def _describe(self, instance_id: str) -> Row:
        selection, models = self._selection, self._selection.document.models
        instance = next(each for each in selection.instances if each.id == instance_id)
        swatch = theme.badge(
            "square-rounded", theme.instance_colours(selection.instances, list(models))[instance_id], 2, 16
        )
        state, badge = standing(instance, selection.is_suggestion(instance))
        name = models[instance.model].name if instance.model in models else instance.model
        title = f"{name} ({', '.join(instance.flags)})" if instance.flags else name
        return Row(title, state, swatch, badge, instance.note)


def standing(instance: Instance, is_suggestion: bool) -> tuple[str, tuple[str, str]]:
    """An instance's state in words, and the name and colour of its icon."""
    colours = theme.current()
    state, badge = instance.state.capitalize(), ("circle-half-full", colours.accent)
    if is_suggestion:
        state, badge = "Proposed", ("circle-double", colours.muted)
    elif instance.is_accepted:
        badge = ("check-decagram" if instance.state == "approved" else "check-circle", colours.accent)
    elif instance.state == "returned":
        badge = ("alert-circle-outline", colours.danger)
    if instance.confidence is not None and instance.awaits_review:
        state += f" {words.chance(instance.confidence)}"
    return state, badge
