"""A photo's instances and proposals as they are shown: under its camera, and with the engine's suggestions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from meshpin.geometry import Camera, Mesh, Proposal
from meshpin.project import Instance, PhotoRecord, review
from meshpin_app.model.moves import footprint
from meshpin_app.model.rankings import Rankings, rankings
from meshpin_app.model.sameness import Posed
from meshpin_app.model.suggestions import Offers, offers, suggestions


@dataclass(frozen=True)
class Showing:
    mesh_of: Callable[[str], Mesh | None]  # None for a model that cannot be seen yet

    def footprint_of(self, posed: Posed) -> np.ndarray:
        mesh = self.mesh_of(posed.model)
        return footprint(posed.camera_from_model, mesh, posed.camera) if mesh else np.empty((0, 2))

    def ranked(
        self, photo: PhotoRecord, camera: Camera, stored: Sequence[Proposal], earlier: Offers
    ) -> tuple[Rankings, Offers]:
        """The refitted proposals, and those to offer. `earlier` is all that the photo has offered, and is added to."""
        shown = {
            id(proposal): review.proposal_as_shown(proposal, photo, camera, mesh)
            for proposal in stored
            if (mesh := self.mesh_of(proposal.model))
        }
        found = rankings(proposal for proposal in stored if id(proposal) in shown)
        offered = offers(photo.id, found, earlier, self.footprint_of)  # as stored, so that no camera changes an id
        earlier.update(offered)
        return (
            {question: [shown[id(proposal)] for proposal in ranked] for question, ranked in found.items()},
            {name: shown[id(proposal)] for name, proposal in offered.items()},
        )

    def instances(self, photo: PhotoRecord, camera: Camera, offered: Offers) -> list[Instance]:
        """The stored ones that are not rejected, then the suggestions."""
        stored = [
            review.instance_as_shown(each, photo, camera, mesh) if (mesh := self.mesh_of(each.model)) else each
            for each in photo.instances
            if each.state != "rejected"
        ]
        return stored + suggestions(photo, offered, self.footprint_of)
