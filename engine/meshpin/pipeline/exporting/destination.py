"""Where an export goes. It appears whole or not at all, and destroys nothing."""

import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from meshpin.errors import MeshpinError, naming
from meshpin.pipeline.side_file import SIDE_FILE
from meshpin.project import ModelRecord, PhotoRecord, Project
from meshpin.project.store import Report

LONGEST_NAME = 120  # bytes
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")  # names that Windows keeps for itself


class Destination:
    def __init__(self, path: Path, report: Report) -> None:
        self.path = path
        self.notes: list[str] = []
        self._report, self._partial = report, False

    def report(self, error: MeshpinError) -> None:
        """Pass over a file. The export then lacks something, and takes no earlier one's place."""
        self._partial = True
        self._report(error)

    def check(self, project: Project, records: Iterable[ModelRecord | PhotoRecord], *, is_folder: bool) -> None:
        with naming(self.path, "cannot be written"):
            target = self.path.resolve()
            if not is_folder and target.is_dir():
                raise MeshpinError(f"{self.path}: is a folder; name the CSV file to write")
            own = [project.folder / name for name in ("meshpin.json", "annotations", "proposals", "cameras")]
            inputs = own + [project.file(record).resolve() for record in records] if target.exists() else own
            if any(path.is_relative_to(target) for path in inputs) or any(map(target.is_relative_to, own)):
                raise MeshpinError(f"{self.path}: holds files of this project; export somewhere else")
            if target.is_dir() and not _is_empty(target) and not (target / SIDE_FILE).exists():
                raise MeshpinError(f"{self.path}: is not empty; export to a new folder")
            if target.exists() and not (target.is_dir() or target.is_file()):
                raise MeshpinError(f"{self.path}: is neither a file nor a folder")

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """A path to write to, which moves into place once all is written. What was there is kept beside it."""
        dest = self.path.resolve()
        stage = (dest if _is_empty(dest) else dest.parent) / f".{uuid.uuid4().hex}.tmp"  # an empty one may be a drive
        try:
            stage.mkdir(parents=True)
            yield stage / dest.name
            self._place(stage / dest.name, dest)
        except OSError as error:
            raise MeshpinError(f"{self.path}: cannot be written ({error.strerror or error})") from error
        finally:
            shutil.rmtree(stage, ignore_errors=True)

    def _place(self, written: Path, dest: Path) -> None:
        if _is_empty(dest):  # it may be a shell's working folder, so it stays
            for entry in sorted(written.iterdir(), key=lambda entry: entry.name == SIDE_FILE):
                entry.rename(dest / entry.name)
            return
        if dest.exists() and self._partial:
            self.path = written.rename(_beside(dest, "partial"))
            self.notes.append(f"Some files could not be read, so {dest.name} is left as it was.")
            return
        if dest.exists():
            self.notes.append(f"What was at {dest.name} is kept as {dest.rename(_beside(dest, 'old')).name}.")
        written.rename(dest)


class Names:
    """Makes file names from users' text: no two alike in any case, and none that leads out of its folder."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._numbers: dict[str, Iterator[int]] = {}

    def take(self, text: str) -> str:
        name = re.sub(r'[\x00-\x1f\x7f\ud800-\udfff<>:"/\\|?*]', "_", unicodedata.normalize("NFC", text))
        name = name.encode()[:LONGEST_NAME].decode(errors="ignore").strip(". ") or "_"
        name = f"_{name}" if _DEVICE.match(name) else name
        numbered = (f"{name}-{n}" if n > 1 else name for n in self._numbers.setdefault(name.casefold(), count(1)))
        free = next(each for each in numbered if each.casefold() not in self._taken)
        self._taken.add(free.casefold())
        return free


def write_file(path: Path, content: bytes) -> None:
    """Inside a staged export, which needs no further care."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _is_empty(folder: Path) -> bool:
    """But for hidden files."""
    return folder.is_dir() and not any(folder.glob("[!.]*"))


def _beside(path: Path, word: str) -> Path:
    return next(other for n in count(1) if not (other := path.with_name(f"{path.name}.{word}{n}")).exists())
