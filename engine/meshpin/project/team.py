"""The rules for several people's work. Each returns new records and saves nothing."""

from collections.abc import Sequence

from msgspec.structs import replace

from meshpin.errors import MeshpinError
from meshpin.project.records import Instance, PhotoRecord
from meshpin.project.review import with_instance


def is_same_person(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()


def may_approve(instance: Instance, who: str) -> bool:
    return instance.state == "accepted" and not is_same_person(instance.provenance.who, who)


def approve(photo: PhotoRecord, instance: Instance, who: str) -> PhotoRecord:
    if not may_approve(instance, who):
        raise MeshpinError(f"{photo.name}: only a pose that someone else accepted can be approved")
    return with_instance(photo, replace(instance, state="approved", approver=who))


def send_back(photo: PhotoRecord, instance: Instance, who: str, note: str) -> PhotoRecord:
    """Return an instance for review. It is not exported, and its photo is not complete, until it is accepted again."""
    signed = f"{who}: {note}" if who else note
    return with_instance(photo, instance.returned(signed))


def touches_labels(before: PhotoRecord, after: PhotoRecord) -> bool:
    """Whether a change needs the photo's lock. Sorting photos into splits, scenes and people's shares does not."""
    names = "instances", "complete", "skipped", "ignore", "camera", "shared_camera"
    return any(getattr(before, name) != getattr(after, name) for name in names)


def with_blind_marks(before: PhotoRecord, after: PhotoRecord, *, blind: bool) -> PhotoRecord:
    """A label is blind if it was begun in the blind mode, and has not been moved outside it."""
    known = {instance.id: instance for instance in before.instances}

    def marked(instance: Instance) -> Instance:
        was = known.get(instance.id)
        if was and was.camera_from_model == instance.camera_from_model:
            return instance
        is_blind = blind and not instance.provenance.is_assisted and (was is None or was.provenance.blind)
        return replace(instance, provenance=replace(instance.provenance, blind=is_blind))

    return replace(after, instances=tuple(map(marked, after.instances)))


def names_in(text: str) -> list[str]:
    """Separated by commas, each once."""
    return list({name.casefold(): name for each in text.split(",") if (name := each.strip())}.values())


def divide(photos: Sequence[PhotoRecord], people: Sequence[str]) -> list[PhotoRecord]:
    """Even shares, in runs of the given order. A scene stays with one person, since its poses carry between its views.

    With no people, the photos become nobody's.
    """
    scenes: dict[tuple[str, str], list[PhotoRecord]] = {}
    for photo in photos:
        scenes.setdefault((photo.scene, "" if photo.scene else photo.id), []).append(photo)
    divided: list[PhotoRecord] = []
    for scene in scenes.values():
        who = people[int((len(divided) + len(scene) / 2) / len(photos) * len(people))] if people else ""
        divided += [replace(photo, assignee=who) for photo in scene]
    return divided
