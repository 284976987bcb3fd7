"""The sheet of shortcuts."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QScrollArea, QWidget

from meshpin_app.look.widgets import Label, column, row
from meshpin_app.panels.dialogs import open_dialog

COLUMNS = 3


def show_keys(parent: QWidget, sections: dict[str, list[tuple[str, str]]]) -> None:
    """Sections of (keys, what they do). The longest are placed first, which evens out the columns."""
    grids = [QGridLayout() for _ in range(min(COLUMNS, len(sections)))]
    for grid in grids:
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(3)
    for title, entries in sorted(sections.items(), key=lambda section: -len(section[1])):
        grid = min(grids, key=QGridLayout.rowCount)
        heading = Label(title.upper(), "heading")
        heading.setContentsMargins(0, 12, 0, 2)
        grid.addWidget(heading, grid.rowCount(), 0, 1, 2)
        for keys, meaning in entries:
            line = grid.rowCount()
            grid.addWidget(Label(keys, "key"), line, 0, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(Label(meaning), line, 1)
    sheet, scroll, dialog = QWidget(), QScrollArea(widgetResizable=True), QDialog(parent)
    sheet.setLayout(row(*(column(grid, None) for grid in grids), margins=(24, 10), spacing=32))
    scroll.setWidget(sheet)
    dialog.setLayout(column(scroll))
    sheet.ensurePolished()
    dialog.resize((sheet.sizeHint() + QSize(16, 16)).boundedTo(parent.screen().availableSize() - QSize(40, 80)))
    open_dialog(dialog, "Keys")
