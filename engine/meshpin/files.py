"""Finding, writing and identifying files."""

import hashlib
import os
import time
import uuid
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` so that, whenever the process or the machine stops, it holds the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        move_over(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def move_over(source: Path, path: Path) -> None:
    """Windows refuses for as long as another program is reading `path`, which is seldom long."""
    for pause in (0.01, 0.03, 0.1, 0.3):
        with suppress(PermissionError):
            source.replace(path)
            return
        time.sleep(pause)
    source.replace(path)


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def visible_under(folder: Path) -> list[Path]:
    """The files at any depth, in no order, but for hidden ones and those in hidden folders.

    Links to folders are followed, after the folders that are no links, and each folder is listed once.
    """
    files, seen, tops = list[Path](), set[str](), [folder]
    while tops:
        for place, folders, names in os.walk(tops.pop(0)):
            if (real := os.path.realpath(place)) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if name[0] != ".")
            links = (path for name in folders if (path := Path(place, name)).is_symlink())
            tops += (link for link in links if not Path(real).is_relative_to(link.resolve()))  # not those that lead up
            files += (Path(place, name) for name in names if name[0] != ".")
    return files
