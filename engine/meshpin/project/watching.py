"""Noticing which of a project's files others have changed, at a cost that does not grow with the project.

File notifications do not cross a network, so it looks. What Meshpin writes is announced, and seen at the next look.
What git or an editor writes is found by going round all the files, a few hundred at each look.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from meshpin.errors import MeshpinError
from meshpin.project.sharing import Journal
from meshpin.project.store import PROJECT_FILE, record_names

AT_A_LOOK = 500  # files

Stamp = tuple[int, int, int] | None  # None for a file that is not there


class Watcher:
    """Make it before reading the files, so that no change falls in between. Files are named as `folder/id.json`."""

    def __init__(self, folder: Path, watched: Sequence[str]) -> None:
        self._folder, self._watched = folder, watched
        self._journal = Journal(folder)
        self._stamps: dict[str, Stamp] = {}
        self._stamps |= {name: self._stamp(name) for name in (PROJECT_FILE, *self._listed())}
        self._at_first = dict(self._stamps)
        self._round: list[str] = []
        self._going: set[str] = set()

    def changed(self, first: Iterable[str] = ()) -> list[str]:
        """The files that have changed, come or gone since they were last looked at. `first` are looked at for sure."""
        self._round = self._round or list({*self._stamps, *self._listed()})
        announced = [name for name in self._journal.news() if name.rpartition("/")[0] in self._watched]
        names = {PROJECT_FILE, *first, *announced, *self._going, *self._round[-AT_A_LOOK:]}
        del self._round[-AT_A_LOOK:]
        going, self._going, changed = self._going, set(), []
        for name in names:
            stamp = self._stamp(name)
            if stamp == self._stamps.get(name):
                continue
            if stamp is None and not (name in going and (self._folder / name).parent.is_dir()):
                self._going |= {name} - going  # git removes a file just before it writes it, and a share can drop out
                continue
            self._stamps[name] = stamp
            changed.append(name)
        return changed

    def differences(self, other: "Watcher") -> set[str]:
        """The files that changed, came or went between the making of the two."""
        return {name for name, _ in self._at_first.items() ^ other._at_first.items()}

    def _listed(self) -> list[str]:
        names = []
        for folder in self._watched:
            with suppress(MeshpinError):
                names += [f"{folder}/{name}.json" for name in record_names(self._folder / folder)]
        return names

    def _stamp(self, name: str) -> Stamp:
        try:
            status = os.stat(f"{self._folder}/{name}")  # noqa: PTH116 (a Path takes three times as long)
        except FileNotFoundError:
            return None
        except (OSError, ValueError):
            return self._stamps.get(name)
        return status.st_mtime_ns, status.st_size, status.st_ino
