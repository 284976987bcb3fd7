"""An evaluation as people read it: the tables, plots and pictures that the command, the page and the window share."""

import numpy as np

from meshpin.evaluate import Figures, Truth
from meshpin.evaluate.figures import BOX_OVERLAPS, MPPE_VIEWS, TOPS, VIEWS, FalsePositive
from meshpin.evaluate.plots import Inks, confusion_svg, curves_svg
from meshpin.geometry import Proposal
from meshpin.pipeline.compared import compared
from meshpin.pipeline.evaluating import Evaluation, Labels
from meshpin.pipeline.sources import load_mesh
from meshpin.words import counted

Sheet = list[list[str]]  # rows of cells; the first row and the first column are headings

LABELS: dict[Labels, str] = {"all": "All labels", "independent": "Independent", "assisted": "Began as proposals"}
SPLITS = {"test": "The test split", "val": "The val split", "train": "The train split"}
SPLITS |= {"none": "Photos of no split", "all": "Every split"}


def headline(evaluation: Evaluation) -> str:
    photos, instances = counted(evaluation.photos, "photo"), counted(evaluation.figures["all"].instances, "instance")
    return f"{SPLITS[evaluation.split]}: {instances} in {photos}, {evaluation.complete} of them complete."


def kinds(evaluation: Evaluation) -> dict[Labels, Figures]:
    """Where all the labels are of one kind, that kind alone."""
    figures = evaluation.figures
    return {kind: its for kind, its in figures.items() if kind != "all" or len(figures) != 2}


def summary(evaluation: Evaluation, model: str | None = None) -> Sheet:
    """Every figure, with a column for each kind of label."""
    columns = {
        LABELS[kind]: _named(its.by_model[model] if model else its)
        for kind, its in kinds(evaluation).items()
        if not model or model in its.by_model
    }
    names = next(iter(columns.values()), {})
    return [["", *columns], *([name, *(column[name] for column in columns.values())] for name in names)]


def by_model(evaluation: Evaluation, kind: Labels = "all") -> Sheet:
    columns = {"Instances": "Instances", "Pose AP": "Pose AP", "Box AP": "Box AP at 0.5", "AVP 8": "AVP, 8 views"}
    columns |= {"Top 5": "Recall in the top 5", "MSSD": "MSSD recall", "MSPD": "MSPD recall"}
    models = evaluation.figures[kind].by_model
    rows = [(name, _named(models[model])) for model, name in evaluation.names.items() if model in models]
    return [["Model", *columns], *([name, *(its[each] for each in columns.values())] for name, its in rows)]


def plots(figures: Figures, inks: Inks, views: int = MPPE_VIEWS) -> dict[str, str]:
    """SVG by title. Without a complete photo there are no curves."""
    curves, drawn = figures.curves, {}
    if curves:
        boxes = {f"Box at {least}": curves[f"box {least}"] for least in BOX_OVERLAPS}
        drawn["Poses and boxes"] = curves_svg({"Pose": curves["pose"], **boxes}, inks)
        drawn["Viewpoints (AVP)"] = curves_svg({f"{n} views": curves[f"view {n}"] for n in VIEWS}, inks)
    return drawn | {f"Confusion of {views} viewpoints": confusion_svg(figures.confusion[views], inks)}


def about_false_positives(worst: list[FalsePositive]) -> str:
    key = "Orange is the proposal, and blue the accepted poses. Click one to open its photo."
    return key if worst else "There are none in the complete photos."


def caption(evaluation: Evaluation, false: FalsePositive) -> tuple[str, str]:
    """What is wrong, and where."""
    where = f"{evaluation.mistakes[false].photo.name}, score {false.score:.3g}"
    is_near = false.cause == "wrong pose" and np.isfinite(false.mssd)  # so it may look right, and be off in depth
    return f"{evaluation.names[false.model]}: {f'MSSD {false.mssd:.2f}' if is_near else false.cause}", where


def picture(evaluation: Evaluation, false: FalsePositive, side: int, *, close: bool) -> np.ndarray:
    project, mistake, models = evaluation.project, evaluation.mistakes[false], evaluation.project.models()
    shown: list[Truth | Proposal] = [
        *(truth for truth in mistake.truths if truth.model == false.model or false.cause == "wrong model"),
        mistake.proposal,
    ]
    *truths, proposal = [
        (load_mesh(project.file(models[each.model])), each.camera_from_model, each.camera) for each in shown
    ]
    return compared(project.file(mistake.photo), truths, proposal, side, close=close)


def _named(figures: Figures) -> dict[str, str]:
    shares = {
        "Pose AP": figures.pose_ap,
        "Found with the right box": figures.right_box,
        "Pose accuracy, given that box": figures.pose_accuracy,
        **{f"Recall in the top {top:,}": figures.recall[top] for top in TOPS},
        **{f"Box AP at {least}": value for least, value in figures.box_ap.items()},
        **{f"AVP, {views} views": value for views, value in figures.avp.items()},
        f"MPPE, {MPPE_VIEWS} views": figures.mppe,
        f"Found in the right one of {MPPE_VIEWS} views": figures.right_view,
        "MSSD recall": figures.ar_mssd,
        "MSPD recall": figures.ar_mspd,
        "Their mean, ar": figures.ar,
    }
    return {"Instances": str(figures.instances)} | {
        name: "-" if share is None else f"{share:.3f}" for name, share in shares.items()
    }
