"""How programs that share a project's folder take turns at a file, and tell each other what they wrote.

Nothing in `locks/` is part of the project.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from meshpin.errors import MeshpinError, naming

LOCKS = "locks"
LANES = 16  # lock files for all of a project's files
PATIENCE = 10  # seconds
JOURNAL_BYTES = 2**20


@contextmanager
def turn_at(folder: Path, path: Path) -> Iterator[None]:
    """No other Meshpin has a turn at `path` meanwhile. The system ends the turn of a program that dies."""
    locks = folder / LOCKS
    with naming(path, "cannot be written"):
        if not (locks / ".gitignore").exists():
            make_folder(locks)
            (locks / "journal").touch()
            _permit(locks / "journal", locks.stat().st_mode & 0o666)
            (locks / ".gitignore").write_text("*\n")
        lock = FileLock(locks / f"{zlib.crc32(path.name.encode()) % LANES}.lock", mode=0o666)
        try:
            lock.acquire(PATIENCE, poll_interval=0.005)
        except Timeout:
            raise MeshpinError(f"{path}: cannot be written (another program has held its lock too long)") from None
    try:
        yield
    finally:
        lock.release()


def make_folder(folder: Path) -> None:
    """With the permissions of the one that it is in, so that whoever shares the project can write there too."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _permit(folder, folder.parent.stat().st_mode)


def _permit(path: Path, mode: int) -> None:
    with suppress(OSError):  # some shares keep no permissions
        path.chmod(mode & 0o7777)


def announce(folder: Path, path: Path) -> None:
    """Only a hint, which may be lost: a watcher finds every change in the end."""
    with suppress(OSError), (folder / LOCKS / "journal").open("ab") as journal:
        if journal.tell() > JOURNAL_BYTES:
            journal.truncate(0)
        journal.write(f"{path.relative_to(folder).as_posix()}\n".encode())


class Journal:
    """Reads what is announced from now on."""

    def __init__(self, folder: Path) -> None:
        self._path, self._read = folder / LOCKS / "journal", 0
        self.news()

    def news(self) -> list[str]:
        """Paths within the project's folder."""
        try:
            with self._path.open("rb") as journal:
                start = self._read if journal.seek(0, 2) >= self._read else 0
                journal.seek(start)
                lines, newline, _unfinished = journal.read().rpartition(b"\n")
        except OSError:
            return []
        self._read = start + len(lines) + len(newline)
        return lines.decode(errors="replace").splitlines()
