"""How to add to this installation of Meshpin, however it was made."""

import importlib.util
import sys
from importlib.metadata import requires
from pathlib import Path

from meshpin.errors import MeshpinError


class Absent(MeshpinError):
    """Something that this machine may well do without, as opposed to something broken."""


def how_to_add(extra: str) -> str:
    """The command that installs an extra. It names the extra's own packages, as Meshpin is on no package index."""
    if getattr(sys, "frozen", False):
        return f"this stand-alone build cannot take it, so install Meshpin with pip and the extra {extra}"
    script = Path(sys.prefix).parent / "packaging" / "install.sh"
    if script.exists() and Path(sys.prefix).name == ".venv" and sys.platform != "win32":
        return f'run "{script}" --extra {extra}'
    listed = (requirement.partition("; extra == ") for requirement in requires("meshpin") or ())
    packages = " ".join(f'"{package}"' for package, _, its in listed if its.strip("'\"") == extra)
    return f"run {pip('install')} {packages}"


def pip(verb: str) -> str:
    """The start of a command that changes this environment and no other. Those that uv makes have no pip."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip {verb}" if importlib.util.find_spec("pip") else f"uv pip {verb} --python {python}"
