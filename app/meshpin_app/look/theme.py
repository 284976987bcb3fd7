"""The dark and light themes, icons, and the colours of instances."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from string import Template

import qtawesome
from PySide6.QtCore import QSize
from PySide6.QtGui import QAction, QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QAbstractButton, QApplication

from meshpin.project import Instance

# Okabe and Ito's colours, which stay distinct under colour blindness, without those too dark to see on a photo.
INSTANCE_COLOURS = ("#56b4e9", "#f0e442", "#e69f00", "#00c08d", "#e58fbf", "#f0701a")
BEHIND_ARROWS = "#d0d3d9"  # those of Qt's own file dialog, which are black in any theme


@dataclass(frozen=True)
class Theme:
    canvas: str  # behind the photo
    panel: str
    field: str
    line: str
    text: str
    muted: str
    accent: str
    chosen: str  # a wash of the accent, behind what is selected
    danger: str


THEMES = {
    "dark": Theme("#141517", "#1f2023", "#2a2c30", "#36383d", "#e6e7ea", "#989ca5", "#3d7ff0", "#27364f", "#ff8578"),
    "light": Theme("#dcdee2", "#f6f7f8", "#ffffff", "#d0d3d9", "#1d1f23", "#646a75", "#2468dc", "#dbe7fb", "#bd2c1e"),
}

_STYLE = Template("""
QMenuBar { background: $panel; padding: 2px 4px; }
QMenuBar::item { padding: 4px 10px; border-radius: 4px; }
QMenuBar::item:selected, QMenu::item:selected { background: $chosen; color: $text; }
QMenu { background: $panel; border: 1px solid $line; padding: 4px; }
QMenu::item { padding: 5px 20px 5px 10px; border-radius: 4px; }
QMenu::separator { height: 1px; background: $line; margin: 4px 6px; }
QToolBar { border: none; border-bottom: 1px solid $line; padding: 4px 8px; spacing: 4px; }
QToolBar::separator { width: 1px; background: $line; margin: 5px 6px; }
QToolButton { border: none; border-radius: 6px; padding: 5px 8px; }
QToolButton:hover { background: $line; }
QToolButton:checked, QToolButton:pressed { background: $chosen; }
QToolButton#small { padding: 0; border-radius: 4px; }
QToolButton#small::menu-indicator { image: none; }
QToolButton#chip { border: 1px solid $line; border-radius: 10px; padding: 2px 3px; color: $muted; font-size: 11px; }
QToolButton#chip:checked { border-color: $accent; color: $text; }
QPushButton { background: $field; border: 1px solid $line; border-radius: 6px; padding: 6px 14px; }
QPushButton:hover, QPushButton:default { border-color: $accent; }
QPushButton#primary, QToolButton#primary { background: $accent; border: none; color: white; }
QPushButton:disabled, QPushButton#primary:disabled, QToolButton#primary:disabled { background: $field; color: $muted; }
QLineEdit, QComboBox { background: $field; border: 1px solid $line; border-radius: 4px; padding: 3px 4px; }
QLineEdit:focus, QComboBox:hover { border-color: $accent; }
QComboBox { padding-left: 6px; combobox-popup: 0; }
QComboBox::drop-down { border: none; }
QComboBox QAbstractItemView { background: $field; border: 1px solid $muted; outline: none; }
QComboBox QAbstractItemView::item { padding: 4px; }
QComboBox QAbstractItemView::item:selected { background: $chosen; color: $text; }
QFileDialog QToolButton { padding: 3px; }
#backButton:enabled, #forwardButton:enabled, #toParentButton:enabled { background: $arrows; }
QCheckBox::indicator, QListWidget::indicator {
    width: 12px; height: 12px; border: 1px solid $muted; border-radius: 3px;
}
QListWidget::item { height: 22px; padding-left: 4px; }
QCheckBox::indicator:checked, QListWidget::indicator:checked { background: $accent; border-color: $accent; }
QListView#cells { background: $canvas; border: none; outline: none; padding: 8px; }
QListWidget, QPlainTextEdit { background: $field; border: 1px solid $line; border-radius: 4px; }
QScrollArea, QListView#rows { background: $panel; border: none; outline: none; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $line; border-radius: 3px; margin: 2px; min-width: 6px; min-height: 6px; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QSplitter::handle { background: $line; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QToolTip { background: $field; color: $text; border: 1px solid $line; padding: 4px; }
#ruled { border-top: 1px solid $line; }
#notice { background: $field; border-left: 3px solid $danger; border-top: 1px solid $line; }
#notice[calm="true"] { border-left-color: $accent; }
#dropzone { border: 2px dashed $line; border-radius: 12px; }
#key { background: $field; border: 1px solid $line; border-radius: 4px; padding: 0 5px; }
#heading { color: $muted; font-size: 11px; font-weight: bold; }
#title { font-size: 26px; font-weight: bold; }
#lead { font-size: 16px; }
#muted { color: $muted; }
#danger { color: $danger; font-weight: bold; }
""")

_current = THEMES["dark"]


def current() -> Theme:
    return _current


def apply_theme(name: str) -> None:
    global _current
    _current = theme = THEMES.get(name, _current)
    app, role = QApplication.instance(), QPalette.ColorRole
    assert isinstance(app, QApplication)
    palette = QPalette(QColor(theme.field), QColor(theme.panel))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText), theme.text),
        ((role.Base,), theme.field),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight, role.Accent), theme.accent),
        ((role.HighlightedText,), "white"),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, _faded(theme.muted))
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(_STYLE.substitute(asdict(theme), arrows=BEHIND_ARROWS))
    for window in app.topLevelWidgets():
        targets: list[QAction | QAbstractButton] = [
            *window.findChildren(QAction),
            *window.findChildren(QAbstractButton),
        ]
        for target in targets:
            if icon_name := target.property("icon_name"):
                set_icon(target, icon_name)


def icon(name: str, colour: str | None = None) -> QIcon:
    """A Material Design icon, by default in the colour of text."""
    return qtawesome.icon(f"mdi6.{name}", color=colour or _current.text, color_disabled=_faded(_current.muted))


@lru_cache(maxsize=128)
def badge(name: str, colour: str, ratio: float, side: int = 14) -> QPixmap:
    """An icon that is drawn once, for lists that show it in every row."""
    return icon(name, colour).pixmap(QSize(side, side), ratio)


def set_icon(target: QAction | QAbstractButton, name: str) -> None:
    """Give an icon that follows the theme."""
    target.setProperty("icon_name", name)
    target.setIcon(icon(name))


def model_colour(model_id: str, model_ids: Sequence[str], copy: int = 0) -> str:
    """A model's first instance has the same colour in every photo. Its other copies take other colours."""
    first = model_ids.index(model_id) if model_id in model_ids else 0
    return INSTANCE_COLOURS[(first + copy * (len(model_ids) % len(INSTANCE_COLOURS) or 1)) % len(INSTANCE_COLOURS)]


def instance_colours(instances: Sequence[Instance], model_ids: Sequence[str]) -> dict[str, str]:
    """Colours by instance id."""
    models = [instance.model for instance in instances]
    return {
        instance.id: model_colour(instance.model, model_ids, models[:index].count(instance.model))
        for index, instance in enumerate(instances)
    }


def _faded(colour: str) -> QColor:
    faded = QColor(colour)
    faded.setAlpha(130)
    return faded
