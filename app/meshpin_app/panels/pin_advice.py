"""What to say of the pins: what is amiss with them, and what the next one will do."""

import numpy as np

from meshpin.geometry.pins import DOUBTS, ENOUGH
from meshpin_app.model.pinning import LEAST_PIXELS, Pinning
from meshpin_app.model.selection import Selection

ROUGH = 0.02  # of the pins' extent: a residual that deserves a word
NEXT = (
    "Drag a point of the model to where it belongs, or click it here or in the 3D view and then click the photo.",
    "One pin moves the model. A second, far from the first, turns and scales it.",
    "A third pin, off the line of the others, tilts the model.",
    "A fourth pin settles the pose, and the focal length if that is unknown.",
    "More pins check the others. Drag one to move it; Del removes it. R refines with the pins held, Enter accepts.",
)


def warning(pinning: Pinning) -> str:
    """What is amiss with the pins, in plain words."""
    fit = pinning.fit
    if pinning.is_loose:
        return "The pose is off its pins. Refining brings it back to them."
    if fit and fit.wrong:
        *first, last = (str(index + 1) for index in fit.wrong)
        if first:
            return f"Pins {', '.join(first)} and {last} disagree with the others, and are left out. Check them."
        away = fit.residuals[fit.wrong[0]]
        return f"Pin {last} is {away:.0f} px from where the others put it, and is left out. Move it or remove it."
    if fit and fit.doubt:
        return DOUBTS[fit.doubt]
    extent = np.ptp([pin.pixel for pin in pinning.pins], axis=0).max() if fit else 0
    if fit and fit.residuals.max() > max(ROUGH * extent, LEAST_PIXELS):
        causes = "One may be on the wrong corner, or the model may differ from the object."
        return f"The pins fit only to within {fit.residuals.max():.0f} px. {causes}"
    return ""


def advice(selection: Selection, pinning: Pinning) -> str:
    """For the bottom line, in place of the usual hint."""
    if selection.tool != "pins" or not (selection.ready and selection.model):
        return ""
    if pinning.picked is not None:
        return "Now click the same point in the photo. Hold the button to aim with the loupe; Shift slows it."
    if selection.instance is None:
        return "Click a point of the model in the 3D view, then the same point in the photo."
    if selection.instance.is_accepted and not warning(pinning):
        return "Pins now change this accepted pose. To begin another instance, first click beside it."
    rival = " Tilted the wrong way? J tries another pose." if pinning.may_have_rival else ""
    return (warning(pinning) or NEXT[min(len(pinning.pins), ENOUGH)]) + rival
