"""Keeping a cache's folder within its size. Its files are `kind/<hash>.npz`, and those unused the longest go first.

It needs no lock. Files are written whole under another name, and one that has gone is simply made again.
"""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from meshpin.errors import MeshpinError

LIMIT_VARIABLE = "MESHPIN_CACHE_GB"
USUAL_LIMIT = 10  # gigabytes
SLACK = 0.05  # of the limit: the room that a trim leaves, and so what a program writes before it looks again
KINDS = ("banks", "fpm", "lessons", "samples", "windows")

_OURS = re.compile(r"(patches-)?[0-9a-f]{16,}\.npz|\.[0-9a-f]{32}\.tmp")  # the folder may hold a user's files too
_written: dict[Path, int] = {}  # bytes, by this program since it last trimmed each folder


def note_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def note_added(path: Path) -> None:
    folder, limit = path.parent.parent, _limit()
    with suppress(OSError):
        if folder in _written:
            _written[folder] += path.stat().st_size
    if _written.get(folder, math.inf) >= SLACK * limit:
        _written[folder] = 0
        _trim(folder, (1 - SLACK) * limit, path)


def _limit() -> float:
    text = os.environ.get(LIMIT_VARIABLE, "").strip()
    with suppress(ValueError):
        if (gigabytes := float(text or USUAL_LIMIT)) >= 0:
            return gigabytes * 1e9
    raise MeshpinError(f"{LIMIT_VARIABLE} is {text!r}, and should be a number of gigabytes, such as {USUAL_LIMIT}")


def _trim(folder: Path, room: float, newest: Path) -> None:
    files = sorted(_files(folder))
    total = sum(size for _, size, _ in files)
    for _, size, path in files:
        if total > room and path != newest:
            with suppress(OSError):  # Windows refuses while another program reads it
                path.unlink(missing_ok=True)
                total -= size


def _files(folder: Path) -> Iterator[tuple[int, int, Path]]:
    """When each was last used, and its size."""
    for kind in KINDS:
        with suppress(OSError), os.scandir(folder / kind) as entries:
            for entry in entries:
                with suppress(OSError):
                    if _OURS.fullmatch(entry.name):
                        yield entry.stat().st_mtime_ns, entry.stat().st_size, Path(entry.path)
