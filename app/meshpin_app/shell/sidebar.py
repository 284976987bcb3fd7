"""The column right of the photo."""

from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget

from meshpin_app.look.sections import Section
from meshpin_app.look.widgets import column
from meshpin_app.model.preferences import Preferences

WIDTH = 300
WORK_HEIGHT = 420  # that the instances and the pose may claim before the models give up their foot
LEAST_WORK_HEIGHT = 150  # that they keep before any of the 3D view goes too
GIVEN_UP = 70  # the foot of the models: their settings


class Sidebar(QWidget):
    """The models are at the top and the camera at the bottom, and the photo's instances and pose between them."""

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.sections: dict[str, Section] = {}

    def section(self, title: str, panel: QWidget, *buttons: QWidget, is_open: bool = True) -> Section:
        name = f"open/{title}"
        made = self.sections[title] = Section(title, panel, self._preferences.switch(name, is_open), *buttons)
        made.toggled.connect(partial(self._preferences.keep, name))
        return made

    def arrange(self, top: Section, middle: list[Section], bottom: Section) -> None:
        top.setObjectName("")  # the toolbar's rule is above it
        self._top, self._work, self._bottom = _Fitting([top]), _Work(middle), bottom
        self.setLayout(column(self._top, self._work, bottom, spacing=0))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize) and self.layout():
            self._share_height()
        return super().event(event)

    def _share_height(self) -> None:
        """The foot goes whole or not at all, and only when all of its room is needed."""
        work = min(self._work.inside.sizeHint().height(), WORK_HEIGHT)
        lacking = self._top.whole_height + work + self._bottom.sizeHint().height() - self.height()
        self._top.give_up_foot(lacking >= GIVEN_UP)

    def refresh(self) -> None:
        """Lay out from the inside now. Qt takes a turn for each level, and would draw a frame of squeezed panels."""
        for section in self.sections.values():
            section.refresh()
            widget: QWidget | None = section.panel
            while widget and (layout := widget.layout()):
                layout.activate()
                widget = widget.parentWidget()
        self._share_height()


class _Scroll(QScrollArea):
    def __init__(self, sections: list[Section]) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.inside = QWidget()
        layout = column(*sections, None, spacing=0)
        layout.setSizeConstraint(layout.SizeConstraint.SetMinimumSize)
        self.inside.setLayout(layout)
        self.setWidget(self.inside)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().event(event)


class _Work(_Scroll):
    def sizeHint(self) -> QSize:
        return QSize(WIDTH, min(self.inside.sizeHint().height(), LEAST_WORK_HEIGHT))


class _Fitting(_Scroll):
    """As tall as what it holds, or on a small screen a little less."""

    def __init__(self, sections: list[Section]) -> None:
        super().__init__(sections)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._is_short = False

    @property
    def whole_height(self) -> int:
        return self.inside.sizeHint().height()

    def give_up_foot(self, is_short: bool) -> None:
        if is_short != self._is_short:
            self._is_short = is_short
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(WIDTH, self._short_height() if self._is_short else self.whole_height)

    def minimumSizeHint(self) -> QSize:
        return QSize(WIDTH, min(self._short_height(), WORK_HEIGHT))

    def _short_height(self) -> int:
        height = self.whole_height
        return height - GIVEN_UP if height > 3 * GIVEN_UP else height
