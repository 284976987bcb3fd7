"""The selected instance's pins with their residuals, what is amiss with them, and the ways to mend it."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QPushButton, QWidget

from meshpin_app.look import theme
from meshpin_app.look.rows import Row, RowList
from meshpin_app.look.widgets import Label, column, row
from meshpin_app.model.editor import Editor
from meshpin_app.model.pinning import Pinning
from meshpin_app.panels import pin_advice

MOST_ROWS = 5


class PinsPanel(QWidget):
    def __init__(self, editor: Editor, pinning: Pinning) -> None:
        super().__init__()
        self._selection, self._pinning = editor.selection, pinning
        self.rows = RowList(self._describe, QSize(0, 10), two_lines=False)
        self.warning = Label(wrap=True)
        self.remove = _button("Remove", "Remove the chosen or wrong pin (Del, or right-click it)", self._remove)
        self.rival = _button("Other pose", "Try another pose that fits these pins (J)", pinning.try_rival)
        self.refit = _button("Fit to pins", "Bring the model back onto its pins", pinning.return_to_pins)
        self.clear = _button("Clear pins", "Remove every pin, and keep the pose", pinning.clear)
        buttons = row(self.refit, self.rival, self.remove, self.clear, None, spacing=4)
        self.setLayout(column(self.warning, self.rows, buttons, spacing=4))
        self.rows.picked.connect(self._choose)
        for part in (self._selection, pinning):
            part.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        pinning = self._pinning
        self.setVisible(bool(pinning.pins))
        current = self._current()
        self.rows.show_rows([str(n) for n in range(len(pinning.pins))], None if current is None else str(current))
        self.rows.fit_height(0, MOST_ROWS)
        self.warning.setText(pin_advice.warning(pinning))
        self.warning.setVisible(bool(self.warning.text()))
        self.refit.setVisible(loose := pinning.is_loose)
        self.rival.setVisible(pinning.may_have_rival and not loose)
        self.remove.setVisible(current is not None)
        self.remove.setText(f"Remove {(current or 0) + 1}")

    def _current(self) -> int | None:
        return next(iter(self._pinning.wrong), None) if self._pinning.chosen is None else self._pinning.chosen

    def _choose(self, key: str) -> None:
        self._selection.use_tool("pins")
        self._pinning.choose(int(key))

    def _remove(self) -> None:
        if (index := self._current()) is not None:
            self._pinning.remove(index)

    def _describe(self, key: str) -> Row:
        index = int(key)
        pin, wrong = self._pinning.pins[index], index in self._pinning.wrong
        tip = "At pixel {:.2f}, {:.2f}. On the model: {:.5g}, {:.5g}, {:.5g}".format(*pin.pixel, *pin.point)
        badge = ("alert", theme.current().danger) if wrong else None
        return Row(f"Pin {index + 1}", f"{self._pinning.residuals[index]:.1f} px off", None, badge, tip)


def _button(text: str, tip: str, run: Callable[[], None]) -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tip)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setStyleSheet("padding: 3px 8px")
    button.clicked.connect(lambda: run())
    return button
