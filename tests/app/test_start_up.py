"""The window looks as it was left."""

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from app.user import LEFT
from meshpin_app.look import theme
from meshpin_app.shell.window import MainWindow


def test_layout_and_theme_are_remembered(user, project):
    handle = user.space.handle(1)
    QTest.mousePress(handle, LEFT)
    QTest.mouseMove(handle, handle.rect().center() + QPoint(60, 0))
    QTest.mouseRelease(handle, LEFT)
    width = user.space.photos.width()
    assert width > 250
    QTest.mouseClick(user.space.sections["Models"].arrow, LEFT)
    user.menu("View", "Light theme")
    user.window.resize(1250, 730)
    assert user.window.close()
    theme.apply_theme("dark")

    user.window = again = MainWindow("cpu")
    again.show()
    user.drop(project.folder)
    user.wait_for_files()
    assert again.size().toTuple() == (1250, 730) and theme.current() is theme.THEMES["light"]
    assert user.space.photos.width() == width and not user.space.models.isVisible()
    assert again.close()
    again.deleteLater()
