"""What to do next, in one line."""

from meshpin_app.jobs.detection import Detection
from meshpin_app.jobs.refinement import Refinement
from meshpin_app.model.selection import Selection

DRAGGING = "Drag to move; Shift turns, Ctrl rolls, both set distance."


def hint(selection: Selection, detection: Detection, refinement: Refinement) -> str:
    photo, model, instance = selection.photo, selection.model, selection.instance
    if photo is None:
        return "Drop photos on the window, or use File > Add photos."
    if model is None:
        return "Drop a CAD model on the window, or use File > Add models."
    if selection.assets.error(photo):
        return "This photo cannot be read. If it has moved, drop it on the window again. D goes to the next."
    if not selection.ready:
        return "Loading…"
    if refinement.running:
        return "Refining: the white outline is the pose being tried. Esc stops and keeps the best so far."
    if selection.tool == "box":
        return f"Drag a box round the whole {model.name}, hidden parts too. W and S change the model."
    if instance and instance.awaits_review:
        others = min(len(selection.proposals), 9)
        choices = f"1-{others} choose, " if others > 1 else ""
        return f"Enter accepts, {choices}R refines, Del rejects, B draws a box. {DRAGGING}"
    if detection.running_here:
        return "Searching. Esc stops."
    if selection.awaiting:
        return "Enter goes to the next instance to review."
    if photo.complete:
        if all(each.complete for each in selection.document.photos.values()):
            return "Every photo is complete. File > Export BOP writes the poses."
        return "This photo is complete. N goes to the next one to review."
    if photo.instances:
        return "Is that every object? Enter marks the photo complete and goes on. B draws a box round another."
    return f"Press B and drag a box round the {model.name}, or F to search the whole photo. Nothing here? Press C."
