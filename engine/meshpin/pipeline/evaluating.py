"""A project's proposals against its accepted poses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from meshpin.choices import EvaluatedSplit, check_choice
from meshpin.errors import MeshpinError
from meshpin.evaluate import Case, Figures, Table, Truth, summarise, tables_of
from meshpin.evaluate.figures import FalsePositive
from meshpin.geometry import Proposal
from meshpin.pipeline.events import Progress
from meshpin.pipeline.measured_models import MeasuredModels
from meshpin.project import Instance, PhotoRecord, Project, review
from meshpin.project.store import Report, refuse
from meshpin.words import counted

Labels = Literal["all", "independent", "assisted"]
SPLITS: tuple[EvaluatedSplit, ...] = ("test", "val", "none", "train")  # the default is the first that has labels


@dataclass(frozen=True)
class Mistake:
    """What a false positive is made of."""

    photo: PhotoRecord
    proposal: Proposal
    truths: Sequence[Truth]


@dataclass(frozen=True)
class Evaluation:
    """The last event of `evaluate_project`."""

    project: Project
    split: EvaluatedSplit
    photos: int
    complete: int  # of those photos
    names: dict[str, str]  # of the models, by id
    figures: dict[Labels, Figures]  # "assisted" labels began as the engine's proposals; a kind with none is absent
    mistakes: dict[FalsePositive, Mistake]
    notes: list[str]

    def numbers(self) -> dict[str, Any]:
        """As plain data."""
        labels: dict[str, Any] = {
            kind: figures.numbers()
            | {
                "by_model": {model: its.numbers() for model, its in figures.by_model.items()},
                "confusion": {views: counts.tolist() for views, counts in figures.confusion.items()},
                "false_positives": [
                    {"photo": self.mistakes[false].photo.path, "model": false.model}
                    | {"score": false.score, "cause": false.cause}
                    for false in self.false_positives(figures)
                ],
            }
            for kind, figures in self.figures.items()
        }
        return {"split": self.split, "photos": self.photos, "complete": self.complete, **labels, "notes": self.notes}

    def false_positives(self, figures: Figures) -> list[FalsePositive]:
        return [false for false in figures.false_positives if false in self.mistakes]


def evaluate_project(
    project: Project, split: EvaluatedSplit | None = None, *, report: Report = refuse
) -> Iterator[Progress | Evaluation]:
    """Measure the stored proposals of one split: by default the first of test, val, none and train that has labels."""
    yield Progress("Reading the annotations", 0)
    labelled = [photo for photo in project.photos(report) if _is_labelled(photo)]
    split, photos = _in_split(project, labelled, split)
    models, reasons = MeasuredModels(project, report), Counter[str]()
    reasons["Labelled photos of other splits, left out"] = len(labelled) - len(photos)
    tables: dict[Labels, list[Table]] = {"all": [], "independent": [], "assisted": []}
    measured = complete = proposals = 0
    for index, photo in enumerate(photos):
        yield Progress(photo.name, index / len(photos))
        try:
            case, assisted = _case(project, photo, models, reasons)
        except MeshpinError as error:
            report(error)
            continue
        measured, complete, proposals = measured + 1, complete + case.complete, proposals + len(case.proposals)
        its = tables_of(case, models.loaded.values())
        tables["all"] += its
        kinds: dict[Labels, list[bool]] = {"independent": [not each for each in assisted], "assisted": assisted}
        for kind, wanted in kinds.items():
            if any(wanted) or not wanted:  # a photo of nothing tests either kind
                tables[kind] += [table.counting(wanted) for table in its]
    if not proposals:
        raise MeshpinError(f"{project.folder}: none of the labelled photos has proposals; run detect first")

    figures = {kind: each for kind, its in tables.items() if (each := summarise(its)).instances or kind == "all"}
    reasons["Photos not complete, which count towards recall but not towards AP or AVP"] = measured - complete
    notes = [f"{reason}: {count}." for reason, count in reasons.items() if count]
    notes += _cautions(split, figures, models)
    mistakes = _mistakes(project, photos, figures, models)
    yield Evaluation(project, split, measured, complete, models.names, figures, mistakes, notes)


def _is_labelled(photo: PhotoRecord) -> bool:
    return not photo.skipped and (photo.complete or any(instance.is_accepted for instance in photo.instances))


def _in_split(
    project: Project, labelled: list[PhotoRecord], split: EvaluatedSplit | None
) -> tuple[EvaluatedSplit, list[PhotoRecord]]:
    present = {photo.split or "none" for photo in labelled}
    if not present:
        raise MeshpinError(f"{project.folder}: has no accepted poses to evaluate against")
    split = split or next(each for each in SPLITS if each in present)
    check_choice("the split", split, EvaluatedSplit)
    if split != "all" and split not in present:
        raise MeshpinError(
            f"{project.folder}: has no labels in the split {split}, only in {', '.join(sorted(present))}"
        )
    return split, [photo for photo in labelled if split in ("all", photo.split or "none")]


def _case(
    project: Project, photo: PhotoRecord, models: MeasuredModels, reasons: Counter[str]
) -> tuple[Case, list[bool]]:
    """Everything under the photo's camera, as in the window; and whether each truth began as a proposal."""
    camera, stored = project.camera(photo), project.proposals(photo.id).proposals
    instances: list[Instance] = [
        review.instance_as_shown(instance, photo, camera, model.mesh)
        for instance in photo.instances
        if instance.is_accepted and (model := models.get(instance.model))
    ]
    truths = [
        Truth(each.model, each.camera_from_model, camera, "difficult" in each.flags or not each.is_accepted)
        for each in instances
    ]
    found = [each for each in stored if not review.is_carried(each)]
    proposals = [
        each if each.camera == camera else review.proposal_under(each, camera, model.mesh)
        for each in found
        if (model := models.get(each.model))
    ]
    reasons["Instances that are difficult or await review, so are neither missed nor found"] += sum(
        truth.difficult for truth in truths
    )
    reasons["Proposals carried from accepted poses in other views, left out"] += len(stored) - len(found)
    reasons["Photos with no proposals, whose instances count as missed"] += bool(truths and not found)
    complete = photo.complete and not any(each.awaits_review for each in photo.instances)
    case = Case(truths, proposals, complete, photo.ignore, photo.id)
    return case, [each.provenance.is_assisted for each in instances]


def _cautions(split: EvaluatedSplit, figures: dict[Labels, Figures], models: MeasuredModels) -> Iterator[str]:
    if "assisted" in figures:
        yield (
            f"{counted(figures['assisted'].instances, 'label')} began as the engine's own proposals, which flatters "
            "it. Judge it by independent labels: placed by hand or by pins, or imported."
        )
    if split in ("train", "all"):
        yield "Weights trained on these photos do better here than they will on others."
    yield from models.cautions()


def _mistakes(
    project: Project, photos: list[PhotoRecord], figures: dict[Labels, Figures], models: MeasuredModels
) -> dict[FalsePositive, Mistake]:
    """Proposals are too many to keep, so those of the worst false positives are read again."""
    worst: dict[str, set[FalsePositive]] = {}
    for each in (its for kind in figures.values() for its in kind.by_model.values()):
        for false in each.false_positives:
            worst.setdefault(false.case, set()).add(false)
    mistakes = {}
    for photo in (photo for photo in photos if photo.id in worst):
        case, _ = _case(project, photo, models, Counter())
        for false in worst[photo.id]:
            for proposal in case.proposals[false.proposal : false.proposal + 1]:
                if proposal.score == false.score:  # a batch run may have replaced them since
                    mistakes[false] = Mistake(photo, proposal, case.truths)
    return mistakes
