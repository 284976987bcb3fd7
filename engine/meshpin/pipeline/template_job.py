"""Looking into NZ-WHO at one pose: its template's weights (Choy et al. 2015, figure 3), and how it scores nearby."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from meshpin.geometry import Proposal
from meshpin.pipeline.checks import check_start
from meshpin.pipeline.events import Event, TemplateSeen
from meshpin.pipeline.sources import ModelFile, PhotoFile

if TYPE_CHECKING:
    from meshpin.compute import Device
    from meshpin.formats.photo import Photo
    from meshpin.geometry import Mesh
    from meshpin.pipeline.engine import Engine

REACH = 14  # cells either way: nearly the side of a template
DETAIL = 3  # pixels of a picture to one of a template


@dataclass(frozen=True)
class TemplateJob:
    photo: PhotoFile
    model: ModelFile
    pose: Proposal

    def run(self, engine: "Engine") -> Iterator[Event]:
        yield template_seen(self.photo.load(), self.model.load().mesh, self.pose, engine.device)


def template_seen(photo: "Photo", mesh: "Mesh", pose: Proposal, device: "Device") -> TemplateSeen:
    # The window imports this module for the job, and should not wait for the engine to load.
    from meshpin.compute import to_host
    from meshpin.features.components import orientation_weights
    from meshpin.features.hog import CELL
    from meshpin.features.pyramid import pyramid_of
    from meshpin.features.straighten import straightened
    from meshpin.geometry.crop import Crops
    from meshpin.geometry.placements import Placements
    from meshpin.pipeline.lens import straight_start
    from meshpin.refine.scorer import Scorer

    check_start(pose, mesh)
    pose, photo, first = straight_start(pose, photo.camera), straightened(photo), np.zeros(1, int)
    placement = Placements.of([pose], mesh, photo.camera, hold_focal=False)
    scorer = Scorer(photo, mesh, placement, device, shifts=REACH, scales=0)
    templates = scorer.templates(placement, first, mesh)
    (rows, columns), weights, pyramid = scorer.cells, to_host(templates)[0], pyramid_of(photo, device)
    features = to_host(scorer.features).reshape(rows + 2 * REACH, columns + 2 * REACH, -1)[REACH:-REACH, REACH:-REACH]

    def picture(rows: int, columns: int) -> np.ndarray:
        size = columns * CELL * DETAIL, rows * CELL * DETAIL
        photo_from_crop = Crops(scorer.crops.camera_from_crop, scorer.crops.focals * DETAIL, size).photo_from_crop(
            photo.camera
        )
        pixels = to_host(pyramid.crops(photo_from_crop, size))[0].transpose(1, 2, 0)
        return (255 * pixels * pyramid.inside(photo_from_crop, size[::-1], 1)[0]).round().astype(np.uint8)

    return TemplateSeen(
        orientation_weights(weights),
        (weights * features).sum(-1),
        picture(rows, columns),
        scorer.slide(templates, first)[0, 0],
        picture(2 * REACH + 1, 2 * REACH + 1),
    )
