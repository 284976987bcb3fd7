"""Saving a photo's record without losing what another program wrote to its file meanwhile."""

from msgspec.structs import replace

from meshpin.project.records import PhotoRecord
from meshpin.project.store import Project


def save_changes(project: Project, base: PhotoRecord | None, ours: PhotoRecord) -> None:
    """Write what changed from `base` to `ours`. A file that has become unreadable is an error, and is kept."""
    if base is not None and (project.folder / "annotations" / f"{ours.id}.json").exists():
        ours = merged(base, ours, project.photo(ours.id))
    project.save_photo(ours)


def merged(base: PhotoRecord, ours: PhotoRecord, theirs: PhotoRecord) -> PhotoRecord:
    """Both sides' changes, field by field and instance by instance. Where both changed one, ours stands."""
    if theirs == base:
        return ours
    changes = {name: getattr(ours, name) for name in ours.__struct_fields__}
    photo = replace(theirs, **{name: value for name, value in changes.items() if value != getattr(base, name)})
    before, after, instances = ({each.id: each for each in side.instances} for side in (base, ours, theirs))
    instances |= {name: each for name, each in after.items() if each != before.get(name)}
    kept = tuple(each for name, each in instances.items() if name in after or each != before.get(name))
    return replace(photo, instances=kept, complete=photo.complete and not any(each.awaits_review for each in kept))
