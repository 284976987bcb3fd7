"""What to do next, in one line."""

from meshpin.project import team
from meshpin.project.records import user_name
from meshpin.words import counted
from meshpin_app.jobs.detection import Detection
from meshpin_app.jobs.lookahead import Lookahead
from meshpin_app.jobs.refinement import Refinement
from meshpin_app.model import regions
from meshpin_app.model.rankings import is_unlikely
from meshpin_app.model.sameness import is_sure
from meshpin_app.model.selection import Selection

DRAGGING = "Drag to move; Shift turns, Ctrl rolls."


def hint(selection: Selection, detection: Detection, refinement: Refinement, lookahead: Lookahead) -> str:
    photo, model, instance = selection.photo, selection.model, selection.instance
    if photo is None and selection.document.rest.is_due:
        return "Loading…"
    if photo is None:
        return "Drop photos on the window, or use File > Add photos."
    if model is None:
        return "Drop a CAD model on the window, or use File > Add models."
    if selection.assets.error(photo):
        return "This photo cannot be read. If it has moved, use File > Find moved files. X skips it."
    if selection.holder is not None:
        return f"{selection.holder or 'Somebody'} has this photo open, so you can only look. N goes to a free one."
    if not selection.ready:
        return "Loading…"
    if refinement.running:
        return "Refining: the white outlines are the poses being tried. Esc stops and keeps the best so far."
    target = "an object" if selection.any_model else f"the {model.name}"
    if selection.tool == "box":
        return f"Click {target}, or drag a box round all of it, hidden parts too. W and S change the model."
    if selection.tool == "ignore":
        return regions.ADVICE
    if instance and team.may_approve(instance, user_name()) and selection.listed.filter.checking:
        return f"Accepted by {instance.provenance.who}. Shift+Enter approves and goes on; Shift+Del returns it."
    if selection.document.mode.blind and not (photo.complete or photo.skipped):
        if instance and instance.awaits_review:
            return f"Enter accepts, P pins it, Del rejects. {DRAGGING}"
        done = "Enter marks the photo complete." if photo.instances else "Nothing here? Press C."
        return f"H places the {model.name} by hand, and P by pins. W and S change the model. {done}"
    others = min(len(selection.proposals), 9)
    choices = f"1-{others} choose, " if others > 1 else ""
    if instance and instance.awaits_review:
        sure = sum(map(is_sure, selection.awaiting))
        together = f"Ctrl+Enter the {sure} confident, " if sure > 1 else ""
        keys = f"Enter accepts, {together}{choices}R refines, Del rejects, B finds another."
        doubtful = is_unlikely(instance) and not (instance.pins or detection.running_here)
        return f"This pose is probably wrong. {keys}" if doubtful else f"{keys} {DRAGGING}"
    if detection.is_awaited:
        return "Searching. Esc stops."
    if lookahead.running_here and not (photo.complete or photo.skipped or selection.awaiting):
        return f"Searching this photo in the background. There is no need to wait: press B and click {target}."
    missing = selection.not_found
    if not (instance or photo.complete or selection.any_model) and model.id in missing:
        empty = "" if selection.instances else " Nothing here? Press C."
        return f"Nothing sure was found for {target}. {_guesses(others)}, and B lets you point at it.{empty}"
    if selection.awaiting:
        return "Enter goes to the next instance to review."
    if photo.skipped:
        return "This photo is skipped, and left out of exports. X takes it up again, and N goes to the next to review."
    if photo.complete and selection.document.rest.is_due:
        return "This photo is complete. N goes to the next one to review."
    if photo.complete:
        if not selection.listed.has_open:
            return "Every photo is complete or skipped. G shows all poses at a glance, and Ctrl+E exports them."
        if next(selection.listed.after(photo.id), None) is None:
            return "Every listed photo is done. Change the filter above the list to see the others."
        return "This photo is complete. N goes to the next one to review."
    if photo.instances:
        names = [f"the {selection.document.models[each].name}" for each in missing]
        which = " or ".join(names) if len(names) <= 2 else counted(len(names), "model")
        note = f"Nothing sure was found for {which}. " if missing else ""
        if len(selection.instances) > 1 and photo.camera.source == "estimated" and not photo.shared_camera:
            note += "Shift+F fits the focal length to all of them. "
        return f"{note}Is that every object? Enter marks the photo complete and goes on. B finds another."
    if missing:
        return f"Nothing sure was found. {_guesses(others)}, and B lets you point at {target}. Nothing here? Press C."
    return f"Press F to search the whole photo, or B and click {target}. Nothing here? Press C."


def _guesses(count: int) -> str:
    return f"1-{count} try the best guesses" if count > 1 else "1 tries the best guess"
