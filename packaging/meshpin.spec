# The stand-alone build for Linux. freeze.sh runs PyInstaller on this.
import re
from pathlib import Path

import meshpin
import meshpin_app
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata


def modules_of(package):
    """Found by their files, because some cannot be imported without an extra."""
    root = Path(package.__file__).parent
    names = (".".join(path.relative_to(root.parent).with_suffix("").parts) for path in root.rglob("*.py"))
    return [name.removesuffix(".__init__") for name in names]


analysis = Analysis(
    ["launcher.py"],
    hiddenimports=[
        *modules_of(meshpin),
        *modules_of(meshpin_app),
        *collect_submodules("meshpin_resources"),
        *collect_submodules("pyrender"),
        "OpenGL.platform.egl",
        "vispy.app.backends._pyside6",
    ],
    datas=[
        *collect_data_files("meshpin"),
        *collect_data_files("meshpin_resources"),
        *collect_data_files("pyrender"),
        *collect_data_files("vispy"),
        *copy_metadata("meshpin", recursive=True),  # entry points, and every package's licence
        *copy_metadata("cascadio"),
    ],
    excludes=["readline", "tkinter", "PyInstaller"],  # readline is under the GPL
    # As files: numba files its cache under a kernel's source, and the native readers are run by their paths.
    module_collection_mode={"meshpin": "py"},
)

# The graphics driver is the system's, so the libraries that it shares with Qt must be too. Python's own come along.
analysis.exclude_system_libraries(["libpython*", "libssl*", "libcrypto*", "libffi*", "libbz2*", "libsqlite3*"])

# Qt's wheel also holds modules that are under the GPL alone. Only these, all under the LGPL, may be in the build.
LGPL = "Core DBus Gui Network OpenGL OpenGLWidgets Svg SvgWidgets Test WaylandClient Widgets WlShellIntegration XcbQpa"
UNUSED = re.compile(r"(?i)eglfs|virtualkeyboard|pdf|gtk3|translations/")
analysis.binaries, analysis.datas = (
    [entry for entry in entries if not (re.search("Qt", entry[0]) and UNUSED.search(entry[0]))]
    for entries in (analysis.binaries, analysis.datas)
)
modules = {found[1] for name, *_ in analysis.binaries if (found := re.search(r"libQt6(\w+)\.so", name))}
if unknown := modules - set(LGPL.split()):
    raise SystemExit(f"Check the licence of Qt's {', '.join(sorted(unknown))}, then list it or leave it out.")

program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="meshpin", upx=False)
COLLECT(program, analysis.binaries, analysis.datas, name="meshpin", upx=False)
