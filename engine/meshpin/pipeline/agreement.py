"""Photos that were labelled twice: how far people disagree, and how far assisted labels are from blind ones."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np

from meshpin.errors import MeshpinError
from meshpin.evaluate import Truth
from meshpin.evaluate.agreement import Difference, Disagreement, paired
from meshpin.pipeline.compared import compared
from meshpin.pipeline.evaluation_sheets import Sheet
from meshpin.pipeline.events import Progress
from meshpin.pipeline.measured_models import MeasuredModels
from meshpin.pipeline.sources import load_mesh
from meshpin.project import Instance, PhotoRecord, Project
from meshpin.project.second import as_labelled, second_labels
from meshpin.project.store import Report, refuse
from meshpin.words import counted

WORST = 24

Kind = Literal["assisted", "blind", "manual"]  # manual: by hand with proposals in sight, or imported


@dataclass(frozen=True)
class Side:
    who: str
    kind: Kind
    instance: Instance | None  # None where this side has no label for the object


@dataclass(frozen=True)
class Comparison:
    """One object, as two labellings have it."""

    photo: PhotoRecord
    model: str
    sides: tuple[Side, Side]
    difference: Difference | None  # None if one side lacks it


@dataclass(frozen=True)
class Agreement:
    """The last event of `compare_labels`."""

    project: Project
    photos: int
    names: dict[str, str]  # of the models, by id
    comparisons: list[Comparison]
    notes: list[str]

    @property
    def overall(self) -> Disagreement:
        return Disagreement.of([each.difference for each in self.comparisons])

    @property
    def by_people(self) -> dict[tuple[str, ...], Disagreement]:
        return self._grouped(lambda side: side.who)

    @property
    def by_kinds(self) -> dict[tuple[str, ...], Disagreement]:
        return self._grouped(lambda side: side.kind)

    @property
    def worst(self) -> list[Comparison]:
        """The pairs that are furthest apart and the unpaired, up to half of each."""
        pairs = [(each.difference.pixels, each) for each in self.comparisons if each.difference]
        furthest = [each for _, each in sorted(pairs, key=lambda pair: -pair[0])]
        unpaired = [each for each in self.comparisons if not each.difference][: WORST // 2]
        return unpaired + furthest[: WORST - len(unpaired)]

    def numbers(self) -> dict[str, Any]:
        """As plain data."""

        def listed(groups: dict[tuple[str, ...], Disagreement]) -> list[dict[str, Any]]:
            return [{"between": list(names)} | dataclasses.asdict(each) for names, each in groups.items()]

        worst = [
            {"photo": each.photo.path, "model": each.model, "between": [side.who for side in each.sides]}
            | {"difference": each.difference and dataclasses.asdict(each.difference)}
            for each in self.worst
        ]
        groups = {"people": listed(self.by_people), "kinds": listed(self.by_kinds)}
        return {
            "photos": self.photos,
            "all": dataclasses.asdict(self.overall),
            **groups,
            "worst": worst,
            "notes": self.notes,
        }

    def headline(self) -> str:
        return f"{counted(self.overall.pairs, 'pair')} of labels, in {counted(self.photos, 'photo')}."

    def sheet(self) -> Sheet:
        rows = [["Between", "Pairs", "Unpaired", "Agree", "Median px", "90% px", "Degrees", "MSSD"]]
        groups = [(f"{a} and {b}", each) for (a, b), each in self.by_people.items()]
        groups += [(f"{a} and {b} labels", each) for (a, b), each in self.by_kinds.items()]
        for name, each in [*groups, ("all", self.overall)]:
            sizes = (each.agreeing, ".0%"), (each.pixels, ".1f"), (each.pixels_90, ".1f"), (each.degrees, ".1f")
            shown = ("-" if size is None else format(size, how) for size, how in (*sizes, (each.diameters, ".3f")))
            rows.append([name, str(each.pairs), str(each.unpaired), *shown])
        return rows

    def caption(self, of: Comparison) -> tuple[str, str]:
        """How they differ, and where."""
        one, other = (side.who for side in of.sides)
        lacking = one if of.sides[0].instance is None else other
        how = f"{of.difference.pixels:.1f} px, {of.difference.degrees:.0f}°" if of.difference else f"{lacking} has none"
        return f"{self.names[of.model]}: {how}", f"{of.photo.name}: {one}, {other}"

    def picture(self, of: Comparison, side: int) -> np.ndarray:
        """The first labelling in blue and the second in orange. A lone label is orange."""
        mesh = load_mesh(self.project.file(self.project.models()[of.model]))
        instances = filter(None, (each.instance for each in of.sides))
        *first, second = [(mesh, each.camera_from_model, each.camera) for each in instances]
        return compared(self.project.file(of.photo), first, second, side, close=True)

    def _grouped(self, name: Callable[[Side], str]) -> dict[tuple[str, ...], Disagreement]:
        groups = defaultdict(list)
        for each in self.comparisons:
            groups[tuple(sorted(map(name, each.sides)))].append(each.difference)
        return {names: Disagreement.of(groups[names]) for names in sorted(groups)}


def compare_labels(project: Project, *, report: Report = refuse) -> Iterator[Progress | Agreement]:
    """Compare the accepted poses of every two labellings of a photo: the project's own, and people's second ones."""
    seconds = defaultdict(list)
    for photo_id, labels in second_labels(project, report):
        seconds[photo_id].append(labels)
    models, comparisons, photos = MeasuredModels(project, report), list[Comparison](), 0
    for index, (photo_id, its) in enumerate(seconds.items()):
        yield Progress("Comparing labels", index / len(seconds))
        try:
            first = project.photo(photo_id) if project.has_photo(photo_id) else None
        except MeshpinError as error:
            report(error)
            continue
        labellings = [first, *(as_labelled(first, labels) for labels in its)] if first else []
        named = zip(labellings, ["", *(labels.who for labels in its)], strict=False)
        begun = [(photo, who) for photo, who in named if photo.complete or _accepted(photo)]
        photos += len(begun) > 1
        for one, other in combinations(begun, 2):
            comparisons += _compared(one, other, models)
    if not photos:
        raise MeshpinError(f"{project.folder}: no photo has been labelled twice; use Team > Label a second time")
    yield Agreement(project, photos, models.names, comparisons, list(models.cautions()))


def _compared(
    one: tuple[PhotoRecord, str], other: tuple[PhotoRecord, str], models: MeasuredModels
) -> Iterator[Comparison]:
    photos, absent = (one[0], other[0]), (_absent(*one), _absent(*other))
    for model_id in dict.fromkeys(each.model for photo in photos for each in _accepted(photo)):
        if model := models.get(model_id):
            ones, others = ([each for each in _accepted(photo) if each.model == model_id] for photo in photos)
            pairs = paired(model, _truths(ones), _truths(others))
            for (row, column), difference in pairs.items():
                yield Comparison(photos[0], model_id, (_side(ones[row]), _side(others[column])), difference)
            for place, instances in enumerate((ones, others)):
                lone = set(range(len(instances))) - {pair[place] for pair in pairs}
                for side in (_side(instances[index]) for index in sorted(lone) if photos[1 - place].complete):
                    yield Comparison(photos[0], model_id, (absent[0], side) if place else (side, absent[1]), None)


def _accepted(photo: PhotoRecord) -> list[Instance]:
    return [instance for instance in photo.instances if instance.is_accepted]


def _truths(instances: Sequence[Instance]) -> list[Truth]:
    return [Truth(each.model, each.camera_from_model, each.camera) for each in instances]


def _side(instance: Instance) -> Side:
    made = instance.provenance
    return Side(
        made.who or "unnamed", "assisted" if made.is_assisted else "blind" if made.blind else "manual", instance
    )


def _absent(photo: PhotoRecord, who: str) -> Side:
    """A label that a labelling lacks is put down to whoever made most of it, and how."""
    usual = Counter((side.who, side.kind) for side in map(_side, _accepted(photo))).most_common(1)
    return Side(*usual[0][0], None) if usual else Side(who or photo.assignee or "unnamed", "manual", None)
