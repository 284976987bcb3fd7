"""Starting Qt, or saying what this machine lacks. `meshpin doctor` takes the same steps, and says the same."""

from meshpin_app.display.libraries import check_qt
from meshpin_app.display.opengl import check_opengl
from meshpin_app.display.start import check_display, start_qt

CHECKS = {"Qt": check_qt, "Display": check_display, "OpenGL": check_opengl}

__all__ = ["CHECKS", "check_opengl", "start_qt"]
