"""The column right of the photo."""

from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget

from meshpin_app.look.sections import Section
from meshpin_app.look.widgets import column
from meshpin_app.model.preferences import Preferences

WIDTH = 300
WORK_HEIGHT = 420  # that the instances and the pose may claim before the models have all they need
GIVEN_UP = 70  # the foot of the models, which is the first thing to scroll out of sight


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
        self.setLayout(column(_Fitting([top]), _Work(middle), bottom, spacing=0))

    def refresh(self) -> None:
        """Lay out from the inside now. Qt takes a turn for each level, and would draw a frame of squeezed panels."""
        for section in self.sections.values():
            section.refresh()
            widget: QWidget | None = section.panel
            while widget and (layout := widget.layout()):
                layout.activate()
                widget = widget.parentWidget()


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
        return QSize(WIDTH, min(self.inside.sizeHint().height(), WORK_HEIGHT))


class _Fitting(_Scroll):
    """As tall as what it holds, or on a small screen a little less."""

    def __init__(self, sections: list[Section]) -> None:
        super().__init__(sections)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def sizeHint(self) -> QSize:
        return QSize(WIDTH, self.inside.sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        height = self.sizeHint().height()
        return QSize(WIDTH, min(height - GIVEN_UP if height > 3 * GIVEN_UP else height, WORK_HEIGHT))
