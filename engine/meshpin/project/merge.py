"""Putting together two sides' changes to one record. `base` is what both began from; nothing here touches the disk."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from meshpin.project.records import Instance, ModelRecord, PhotoRecord

R = TypeVar("R", PhotoRecord, ModelRecord)
T = TypeVar("T")
Models = Mapping[str, ModelRecord]
Tell = Callable[[str], object]  # told of each clash, in a sentence

FIELD_WORDS = {"candidate_models": "candidate models", "shared_camera": "shared camera", "sha256": "content"}


def merged(base: PhotoRecord, ours: PhotoRecord, theirs: PhotoRecord, tell: Tell) -> PhotoRecord:
    """Field by field, and instance by instance. No pose and no objection of either side is lost."""

    def settle(was: Instance | None, our: Instance, their: Instance) -> list[Instance]:
        settled = _settled(was, our, their)
        if settled[-1].state == "returned" and settled[-1].note not in (our.note, their.note):
            tell(f"{ours.name}: an instance was also changed elsewhere, and is returned for review.")
        return settled

    return _photo(base, ours, theirs, settle, tell)


def merged_models(base: Models, ours: Models, theirs: Models, tell: Tell) -> dict[str, ModelRecord]:
    return _by_id(base, ours, theirs, lambda was, our, their: [_fields(was or their, our, their, tell)])


def replayed(before: R, after: R, current: R) -> R:
    """`current`, with the change from `before` to `after` wherever nothing else has changed it since: for undo."""
    if current == before:
        return after
    if isinstance(before, ModelRecord):
        return _fields(before, current, after, _unheard)
    return _photo(before, current, after, lambda _was, standing, _wanted: [standing], _unheard)


def _photo(
    base: PhotoRecord,
    ours: PhotoRecord,
    theirs: PhotoRecord,
    settle: Callable[[Instance | None, Instance, Instance], list[Instance]],
    tell: Tell,
) -> PhotoRecord:
    if theirs in (base, ours):
        return ours
    sides = base, ours, theirs
    was, our, their = ({each.id: each for each in side.instances} for side in sides)
    instances = tuple(_by_id(was, our, their, settle).values())
    joined: dict[str, Any] = {"instances": instances, "ignore": _members(base.ignore, ours.ignore, theirs.ignore)}
    photo = _fields(replace(base, **joined), replace(ours, **joined), replace(theirs, **joined), tell)
    complete = photo.complete and not any(each.awaits_review for each in instances)
    return replace(photo, complete=complete, skipped=photo.skipped and not complete)


def _fields(base: R, ours: R, theirs: R, tell: Tell) -> R:
    """Where both changed a setting, ours is the later, and stands."""
    changes = {
        name: getattr(ours, name) for name in ours.__struct_fields__ if getattr(ours, name) != getattr(base, name)
    }
    for name, value in changes.items():
        if (lost := getattr(theirs, name)) not in (value, getattr(base, name)):
            to = f", to {lost}" if lost and isinstance(lost, str) else ""
            tell(f"{ours.name}: its {FIELD_WORDS.get(name, name)} was also changed elsewhere{to}. Yours stands.")
    return replace(theirs, **changes)


def _by_id(
    base: Mapping[str, T], ours: Mapping[str, T], theirs: Mapping[str, T], settle: Callable[[T | None, T, T], list[Any]]
) -> dict[str, T]:
    """What one side removed stays only if the other worked on it."""
    kept: dict[str, T] = {}
    for name in {**ours, **theirs} if ours.keys() - base.keys() else {**theirs, **ours}:  # the order of who added
        was, our, their = base.get(name), ours.get(name), theirs.get(name)
        if our is not None and their is not None and was != our != their != was:
            kept |= {each.id: each for each in settle(was, our, their)}
        elif (side := their if our == was or (our is None and their != was) else our) is not None:
            kept[name] = side
    return kept


def _settled(base: Instance | None, ours: Instance, theirs: Instance) -> list[Instance]:
    """An instance that both sides changed."""
    flags = tuple(sorted(_members(base.flags if base else (), ours.flags, theirs.flags)))
    base, ours, theirs = base and replace(base, flags=flags), replace(ours, flags=flags), replace(theirs, flags=flags)
    if base in (ours, theirs):
        return [theirs if ours == base else ours]
    was, our, their = (
        each and (each.model, each.camera_from_model, each.camera, each.pins) for each in (base, ours, theirs)
    )
    if was != our != their != was:
        name = hashlib.sha256(repr((theirs.id, theirs.camera_from_model.matrix.tolist())).encode()).hexdigest()[:12]
        note = f"{theirs.provenance.who or 'Someone'} placed this while the same instance was changed here. Keep one."
        return [ours, replace(theirs, id=name).returned(note)]

    theirs_stands = (our != their and our == was) or (our == their and theirs.state in ("approved", "returned"))
    stands, other = (theirs, ours) if theirs_stands else (ours, theirs)
    objects = other.state in ("rejected", "returned") or (our == their and stands.state == "rejected")
    if not objects or (other.state, other.note) in {(each.state, each.note) for each in (base, stands) if each}:
        return [stands]
    notes = dict.fromkeys(filter(None, (stands.note, other.note))) or ["Two people judged this differently at once."]
    return [stands.returned(" ".join(notes))]


def _members(base: Iterable[T], ours: Iterable[T], theirs: Iterable[T]) -> tuple[T, ...]:
    """What either added, without what either removed."""
    gone = set(base) - (set(ours) & set(theirs))
    return tuple(each for each in dict.fromkeys([*ours, *theirs]) if each not in gone)


def _unheard(_clash: str) -> None:
    pass
