"""Exporting photos with the outlines of their accepted poses."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from meshpin.formats.photo import read_photo
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Exported
from meshpin.pipeline.exporting.destination import write_file
from meshpin.pipeline.exporting.masks import scale_of
from meshpin.pipeline.exporting.outgoing import Labelled, Outgoing
from meshpin.pipeline.exporting.photos import Written, photo_bytes
from meshpin.project import Project
from meshpin.project.store import Report, refuse
from meshpin.render.edges import visible_edges
from meshpin.render.pictures import SUBPIXEL_BITS

# One for each model in turn; colour-blind readers can tell them apart.
COLOURS = ((0, 230, 255), (255, 176, 0), (255, 110, 199), (240, 228, 66), (0, 214, 150), (130, 150, 255))
IGNORED = (225, 225, 225)
SHADOW = (30, 30, 30)


def export_overlays(
    project: Project, dest: Path, *, incomplete: bool = False, skipped: bool = False, report: Report = refuse
) -> Iterator[Progress | Exported]:
    outgoing = Outgoing(project, dest, report)
    yield from outgoing.choose(incomplete, skipped)

    def write(photo: Labelled) -> Written:
        write_file(path := root / f"{photo.name}.jpg", photo_bytes(_drawn(outgoing, photo), ".jpg"))
        return Written(photo, path, photo.camera)

    with outgoing.destination.staged() as root:
        written = yield from outgoing.each(write)
        outgoing.note_hiding()
        outgoing.write_side_file(root, "overlays", (each.origin(root) for each in written))
    yield outgoing.finish()


def _drawn(outgoing: Outgoing, photo: Labelled) -> np.ndarray:
    pixels, order = np.array(read_photo(photo.path, photo.camera).pixels), list(outgoing.models)
    found = [
        (i.model, visible_edges(outgoing.mesh(i.model), i.camera_from_model, photo.camera)) for i in photo.instances
    ]
    strokes = [(np.array([[*polygon, polygon[0]]]), IGNORED) for polygon in photo.record.ignore if polygon]
    for model, edges in found:
        hidden, depths = np.zeros(len(edges.segments), bool), edges.depths * scale_of(outgoing, model)
        for other_model, other in found:
            if other is not edges:
                hidden |= other.hides(edges.middles, depths / scale_of(outgoing, other_model))
        strokes.append((edges.segments[~hidden], COLOURS[order.index(model) % len(COLOURS)]))
    width = max(1, max(photo.camera.size) // 1000)
    lines = [(list(np.rint(points * 2**SUBPIXEL_BITS).astype(np.int32)), colour) for points, colour in strokes]
    for each, _ in lines:  # a dark rim, so that the lines show on any background
        cv2.polylines(pixels, each, False, SHADOW, width + 1 + width // 2, cv2.LINE_AA, SUBPIXEL_BITS)
    for each, colour in lines:
        cv2.polylines(pixels, each, False, colour, width, cv2.LINE_AA, SUBPIXEL_BITS)
    return pixels
