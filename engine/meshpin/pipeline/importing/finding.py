"""Finding the photos and meshes that an imported file refers to by name."""

import filecmp
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from meshpin.errors import MeshpinError
from meshpin.formats.mesh import MESH_SUFFIXES
from meshpin.formats.photo import PHOTO_SUFFIXES
from meshpin.pipeline.importing.intake import Intake
from meshpin.project.adding import files_under
from meshpin.words import some


class Finder:
    """Takes a name for a path, the end of one, or a file's name with or without its suffix, in any case.

    It looks in the folder that the user chose; or else in the project, and then near the imported file. But a file that
    lies just where the name leads is never taken for another of the same name, unless one is a copy of the other.
    """

    def __init__(
        self, source: Path, kind: str, known: Iterable[tuple[str, Path]], near: Sequence[Path], chosen: Path | None
    ) -> None:
        if chosen and not Path(chosen).is_dir():
            raise MeshpinError(f"{chosen}: is not a folder")
        self._source, self._kind, self._near, self._chosen = source, kind, near, chosen and Path(chosen)
        self._suffixes = PHOTO_SUFFIXES if kind == "photo" else MESH_SUFFIXES
        self._known = _index(known)

    @classmethod
    def of_photos(cls, intake: Intake, source: Path, near: Sequence[Path], chosen: Path | None) -> "Finder":
        known = [(photo.name, intake.project.file(photo)) for photo in intake.photos.values()]
        return cls(source, "photo", known, near, chosen)

    @classmethod
    def of_models(cls, intake: Intake, source: Path, near: Sequence[Path], chosen: Path | None) -> "Finder":
        known = [(name, intake.project.file(m)) for m in intake.models.values() for name in (m.name, m.id)]
        return cls(source, "model", known, near, chosen)

    def find(self, name: str) -> Path:
        given = PurePosixPath(name.strip().replace("\\", "/"))
        for found in self._candidates(given):
            if len(found) == 1:
                return found[0]
            if found:
                paths = some([f"{path.parent.name}/{path.name}" for path in found])
                raise MeshpinError(
                    f"{self._source}: {name} could be any of {paths}; "
                    f"name its folder too, or choose one (--{self._kind}-folder)"
                )
        where = f"in {self._chosen}" if self._chosen else "in the project or nearby; say where it is"
        raise MeshpinError(f"{self._source}: the {self._kind} {name} is not {where} (--{self._kind}-folder)")

    def _candidates(self, given: PurePosixPath) -> Iterator[list[Path]]:
        folders = [self._chosen] if self._chosen else self._near
        exact = [path.parent.resolve() / path.name for folder in folders if _is_file(path := folder / given)][:1]
        if not self._chosen:
            known = _matching(self._known, given)
            yield [path for path in known if path in exact]
            yield [path for path in known if not exact or (_is_file(path) and filecmp.cmp(path, exact[0], False))]
        yield exact
        yield _matching(self._on_disk, given)

    @cached_property
    def _on_disk(self) -> dict[str, set[Path]]:
        if self._chosen:
            files = list(files_under([self._chosen], self._suffixes))
        else:
            files = [path for folder in self._near for pattern in ("*", "*/*") for path in folder.glob(pattern)]
        return _index((f.name, f.parent.resolve() / f.name) for f in files if f.suffix.lower() in self._suffixes)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name that is too long
        return False


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _index(named: Iterable[tuple[str, Path]]) -> dict[str, set[Path]]:
    index = defaultdict(set)
    for name, path in named:
        for key in (name, path.name, path.stem):
            index[_key(key)].add(path)
    return index


def _matching(index: dict[str, set[Path]], given: PurePosixPath) -> list[Path]:
    """Of the files of this name, those whose folders agree with the given ones for longest.

    Folders that differ rule a file out, unless the path is a whole one from another machine.
    """

    def agreement(path: Path) -> tuple[int, bool]:
        pairs = zip(reversed(path.parent.parts), reversed(given.parent.parts), strict=False)
        return [*(_key(a) == _key(b) for a, b in pairs), False].index(False), given.name in (path.name, path.stem)

    paths = sorted(index.get(_key(given.name), ()))
    best = max(map(agreement, paths), default=(0, False))
    foreign = given.is_absolute() or ":" in str(given)
    if len(given.parts) > 1 and not (best[0] or foreign):
        return []
    return [path for path in paths if agreement(path) == best]
