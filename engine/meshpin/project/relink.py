"""Finding a project's photos and meshes again after they have moved."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from meshpin.errors import naming
from meshpin.files import content_hash
from meshpin.project.adding import files_under
from meshpin.project.glancing import missing
from meshpin.project.records import ModelRecord, PhotoRecord
from meshpin.project.store import Project, Report, refuse

Record = PhotoRecord | ModelRecord


def relink(project: Project, folder: Path, report: Report = refuse) -> Iterator[tuple[int, int]]:
    """Point each record whose file has gone to the file under `folder` with its content. Nothing is added.

    Yields how many have been found and how many were missing, at the start and after each file.
    """
    records: list[Record] = [*project.photos(report), *project.models().values()]
    lost: dict[str, list[Record]] = {}
    for record in (gone := missing(project, records)):
        lost.setdefault(record.sha256, []).append(record)
    found, taken, names = 0, {record.path for record in records}, {Path(record.path).name for record in gone}
    yield found, len(gone)
    with naming(folder, "cannot be searched"):
        files = list(files_under([folder], frozenset(Path(name).suffix.lower() for name in names)))
    for file in sorted(files, key=lambda file: file.name not in names):  # a renamed one is found too, but last
        if found == len(gone):
            return
        path, twins = project.relative(file), []
        with suppress(OSError):
            twins = [] if path in taken else lost.get(content_hash(file), [])
        if twins:
            record = max(twins, key=lambda record: _shared_ending(record.path, path))
            twins.remove(record)
            _save(project, record, path)
            found += 1
        yield found, len(gone)


def _shared_ending(one: str, other: str) -> int:
    """Tells apart copies of one photo."""
    return sum(takewhile(bool, map(str.__eq__, reversed(one), reversed(other))))


def _save(project: Project, record: Record, path: str) -> None:
    if isinstance(record, PhotoRecord):
        project.save_photo(replace(record, path=path), record)
    else:
        project.save_models([replace(record, path=path)], {record.id: record})
