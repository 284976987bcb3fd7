"""The lock on a photo: who has it in hand.

Each window keeps one small file that names its photo, and writes it afresh every few seconds. So a lock needs nobody
to clear it: it lapses when its file grows old, by the folder's own clock and not by any one computer's.
"""

import os
import socket
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from meshpin.errors import naming
from meshpin.files import move_over
from meshpin.project.records import new_id
from meshpin.project.sharing import LOCKS, turn_at

RENEW, STALE = 4.0, 30.0  # seconds


class Hold(msgspec.Struct, frozen=True):
    who: str
    photo: str  # its id, or empty
    computer: str
    process: int


class Holds:
    """One window's view of them. Call `update` every second or so, from one thread."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / LOCKS / f"{new_id()}.hold"
        self._own: Hold | None = None
        self._renewed = 0.0

    def update(self, who: str, wanted: str) -> dict[str, str]:
        """Hold the `wanted` photo, or none, unless another does. Returns who else holds which photo, by its id."""
        own = Hold(who, wanted, socket.gethostname(), os.getpid())
        with naming(self._folder, "cannot be written"):
            if own == self._own and abs(time.time() - self._renewed) < RENEW and self._path.exists():
                return self._others(own, self._path.stat().st_mtime)
            with turn_at(self._folder, self._folder / LOCKS):
                staged = self._path.with_suffix(".staged")  # so that those who read without a turn see it whole
                staged.write_bytes(msgspec.json.encode(own))
                others = self._others(own, now=staged.stat().st_mtime)
                if wanted in others:
                    staged.write_bytes(msgspec.json.encode(own := msgspec.structs.replace(own, photo="")))
                move_over(staged, self._path)
            self._own, self._renewed = own, time.time()
            return others

    def release(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _others(self, own: Hold, now: float) -> dict[str, str]:
        others = {}
        for path in set(self._path.parent.glob("*.hold")) - {self._path}:
            with suppress(OSError, msgspec.DecodeError):
                is_stale = now - path.stat().st_mtime > STALE
                hold = None if is_stale else msgspec.json.decode(path.read_bytes(), type=Hold)
                if hold is None or (hold.computer == own.computer and not psutil.pid_exists(hold.process)):
                    path.unlink()
                elif hold.photo:
                    others[hold.photo] = hold.who
        return others
