"""Whether the display can draw the viewport, and if not, why."""

import os
import sys
from itertools import chain
from pathlib import Path

from meshpin.errors import MeshpinError
from meshpin_app.display.libraries import how_to_install, load_error
from meshpin_app.display.start import start_qt

OLDEST = (2, 1)
GL_RENDERER = 0x1F01
MESA = "libgl1-mesa-dri"
MESA_FILES = ("*/dri/swrast_dri.so", "dri/swrast_dri.so", "*/libgallium*.so", "libgallium*.so")


def check_opengl() -> str:
    start_qt()
    from PySide6.QtGui import QOffscreenSurface, QOpenGLContext

    context, surface = QOpenGLContext(), QOffscreenSurface()
    surface.create()
    if not (context.create() and context.makeCurrent(surface)):
        raise MeshpinError(f"the window needs OpenGL, {why_no_opengl()}")
    renderer, (major, minor) = context.functions().glGetString(GL_RENDERER), context.format().version()
    context.doneCurrent()
    if (major, minor) < OLDEST:
        raise MeshpinError(
            f"the window needs OpenGL {OLDEST[0]}.{OLDEST[1]}, and {renderer} gives {major}.{minor}: "
            "update the graphics driver" + (", or set LIBGL_ALWAYS_SOFTWARE=1" if sys.platform == "linux" else "")
        )
    return f"{major}.{minor}, on {renderer}"


def why_no_opengl() -> str:
    """Mesa draws on the CPU where there is no card, so with it any display that offers OpenGL at all will do."""
    if sys.platform != "linux":
        return "which this display lacks: update the graphics driver"
    if os.environ.get("LIBGL_ALWAYS_INDIRECT"):
        return "which LIBGL_ALWAYS_INDIRECT turns off here: unset it"
    found = (Path(folder).glob(pattern) for folder in ("/usr/lib", "/usr/lib64") for pattern in MESA_FILES)
    errors = [load_error(str(driver)) for driver in chain.from_iterable(found)]
    if not errors:
        return f"and no driver for it is installed: {how_to_install({'the Mesa drivers': MESA})}"
    if all(errors):
        clash = "GLIBCXX" in errors[0]  # an old conda's C++ library hides the system's, which the driver needs
        fix = "update libstdcxx-ng in conda, or use the system's Python" if clash else f"reinstall {MESA}"
        return f"whose driver cannot be loaded ({errors[0]}): {fix}"
    return "which this display does not offer: turn on GLX in its X or VNC server, or set LIBGL_ALWAYS_SOFTWARE=1"
