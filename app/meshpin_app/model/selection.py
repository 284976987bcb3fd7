"""What the user is looking at."""

from itertools import chain
from typing import Literal

import numpy as np
from PySide6.QtCore import QObject, Signal

from meshpin.geometry import Box, Proposal
from meshpin.geometry.box import overlap
from meshpin.project import Instance, ModelRecord, PhotoRecord, review
from meshpin_app.model.assets import Assets
from meshpin_app.model.commands import Place
from meshpin_app.model.document import Document
from meshpin_app.model.moves import box_in_photo
from meshpin_app.model.photo_list import OPEN, PhotoList
from meshpin_app.model.preferences import Preferences
from meshpin_app.model.rankings import Question, Rankings, is_unlikely
from meshpin_app.model.sameness import LOOSE, Posed
from meshpin_app.model.showing import Showing
from meshpin_app.model.suggestions import Offers, suggestion_id

Tool = Literal["move", "box", "pins", "ignore"]


class Selection(QObject):
    """The photo, model, instance and tool in hand, and the photo's instances and proposals as they are shown."""

    changed = Signal()

    def __init__(self, document: Document, assets: Assets) -> None:
        super().__init__(document)
        self.document, self.assets = document, assets
        self.listed = PhotoList(document)
        self._showing = Showing(assets.mesh)
        self.photo: PhotoRecord | None = None
        self.instances: list[Instance] = []  # the stored ones that are not rejected, then the suggestions
        self.tool: Tool = "move"
        self.orbit = (-55.0, 20.0)  # the azimuth and elevation from which models are shown, and placed by hand
        self._model_id: str | None = None
        self._any_model = True
        self._instance_id: str | None = None
        self.automatic = True  # the user has picked no instance, so the first that awaits review is selected
        self._row = 0
        self._rankings: Rankings = {}
        self._offers: Offers = {}
        self.offered: dict[str, Offers] = {}  # all that each photo has offered, so that ids stay with their objects
        self._ranked_from: object = None
        self._lacked_meshes = False
        document.photo_changed.connect(self._on_photo_changed)
        document.many_changed.connect(self._refresh)
        document.photos_changed.connect(self._on_photos_changed)
        self.listed.rearranged.connect(self._hold_neighbours)
        document.models_changed.connect(self._refresh)
        document.holders_changed.connect(self.changed)
        document.revisited.connect(self._revisit)
        assets.meshes.arrived.connect(self._on_mesh)
        assets.photos.arrived.connect(self.changed)
        self._on_photos_changed()

    @property
    def any_model(self) -> bool:
        """Whether no model is chosen, so that a box or a click is searched for all the photo's candidates."""
        return self._any_model and len(self.document.models) > 1

    @property
    def model(self) -> ModelRecord | None:
        """The model on show: the selected instance's, or the last one chosen."""
        models = self.document.models
        return models.get(self._model_id or "") or next(iter(models.values()), None)

    @property
    def instance(self) -> Instance | None:
        return next((instance for instance in self.instances if instance.id == self._instance_id), None)

    @property
    def chosen_photos(self) -> list[PhotoRecord]:
        """The photos marked in the list, or else the one on show."""
        marked = sorted(self.listed.marked, key=self.listed.rows.__getitem__)
        return [self.document.photos[each] for each in marked] or ([self.photo] if self.photo else [])

    @property
    def awaiting(self) -> list[Instance]:
        return [instance for instance in self.instances if instance.awaits_review]

    @property
    def holder(self) -> str | None:
        """Who else has the photo in hand."""
        return self.document.holders.get(self.photo.id) if self.photo else None

    @property
    def ready(self) -> bool:
        """Whether the photo and all that belongs on it can be seen, and nobody else has it. If not, no edits."""
        if self.photo is None or self.holder is not None or self.assets.pyramid(self.photo) is None:
            return False
        posed: list[Posed] = [*self.photo.instances, *self.document.proposals(self.photo.id)]
        return not any(map(self.assets.is_loading, {each.model for each in posed}))

    @property
    def question(self) -> Question | None:
        """The search that the selected instance came from or lies in, or else the model's latest."""
        photo, model, instance = self.photo, self.model, self.instance
        if photo is None or model is None:
            return None

        def nearness(question: Question) -> float:
            ranked = self._rankings[question]
            if isinstance(question, Box) and suggestion_id(photo.id, question) == self._instance_id:
                return 3
            if all(proposal.model != model.id for proposal in ranked):
                return -1 if self.any_model and instance is None else -np.inf
            if instance is None:
                return 0
            if any(proposal.camera_from_model == instance.camera_from_model for proposal in ranked):
                return 2
            return LOOSE if isinstance(question, str) else float(overlap(self.box_of(ranked[0]), self.box_of(instance)))

        nearest = max(reversed(self._rankings), key=nearness, default=None)
        return nearest if nearest and nearness(nearest) > -np.inf else None

    @property
    def proposals(self) -> list[Proposal]:
        """The proposals to choose from, best first."""
        question = self.question
        return self._rankings[question] if question else []

    @property
    def not_found(self) -> list[str]:
        """The models that the whole photo was searched for, and that are most likely not in it."""
        present = {instance.model for instance in self.instances}
        searched = (model for model in self.document.models if model in self._rankings and model not in present)
        return [model for model in searched if is_unlikely(self._rankings[model][0])]

    def is_on(self, box: Box) -> bool:
        """Whether the suggestion for this box or click is selected, or would be if there were one."""
        return self.photo is not None and self._instance_id == suggestion_id(self.photo.id, box)

    def is_suggestion(self, instance: Instance) -> bool:
        return self.photo is not None and all(stored.id != instance.id for stored in self.photo.instances)

    def footprint_of(self, posed: Posed) -> np.ndarray:
        return self._showing.footprint_of(posed)

    def box_of(self, posed: Posed) -> Box:
        mesh = self.assets.mesh(posed.model)
        return box_in_photo(posed.camera_from_model, mesh, posed.camera) if mesh else Box(0, 0, 0, 0)

    def show_photo(self, photo_id: str) -> None:
        if self.photo is None or self.photo.id != photo_id:
            self.document.read_again(photo_id)
            self.photo = self.document.photos[photo_id]
            if photo_id not in self.listed.marked:
                self.listed.mark(())
            self._hold_neighbours()
            self.select_awaiting()
            self.listed.update([photo_id])  # its proposals have just been read

    def step_photo(self, step: int) -> None:
        if self.photo and (photo := self.listed.beside(self.photo.id, step)):
            self.show_photo(photo.id)

    def show_next_to_review(self) -> None:
        if upcoming := self._next_to_review():
            self.show_photo(upcoming.id)

    def select_model(self, model_id: str | None) -> None:
        """None is any model."""
        self._any_model = model_id is None
        if model_id is None:
            self.changed.emit()
        else:
            self._show_model(model_id)

    def step_model(self, step: int) -> None:
        if self.model:
            ids: list[str | None] = [None, *self.document.models] if len(self.document.models) > 1 else [self.model.id]
            self.select_model(ids[(ids.index(None if self.any_model else self.model.id) + step) % len(ids)])

    def select_instance(self, instance_id: str | None) -> None:
        """The id may be that of a suggestion still to come."""
        self._instance_id, self.automatic = instance_id, False
        self._refresh()

    def select_awaiting(self) -> None:
        self._instance_id, self.automatic = None, True
        self._refresh()

    def use_tool(self, tool: Tool) -> None:
        self.tool = tool
        self.changed.emit()

    def _show_model(self, model_id: str) -> None:
        self._model_id = model_id
        self.select_instance(next((each.id for each in self.awaiting if each.model == model_id), None))

    def _next_to_review(self) -> PhotoRecord | None:
        return next(self.listed.after(self.photo.id), None) if self.photo else None

    def _hold_neighbours(self) -> None:
        if self.photo:
            self._row = self.listed.rows.get(self.photo.id, self._row)
            near = self._next_to_review(), *(self.listed.beside(self.photo.id, step) for step in (1, -1))
            self.assets.hold_photos([self.photo, *filter(None, near)])

    def _on_mesh(self) -> None:
        """The surest suggestion may be of the model that arrives last."""
        if self.automatic and self._lacked_meshes:
            self._instance_id = None
        self._refresh()

    def _on_photo_changed(self, photo_id: str) -> None:
        if self.photo and self.photo.id == photo_id:
            self._refresh()

    def _on_photos_changed(self) -> None:
        ids = self.listed.ids or list(self.document.photos)
        if not ids:
            self.photo = None
        elif self.photo is None:
            last = (each for each in Preferences().place(self.document.project.folder)[:1] if each in ids)
            self.show_photo(next(chain(last, (each for each in ids if self.listed.states[each] in OPEN)), ids[0]))
        elif self.photo.id not in self.document.photos:
            self.show_photo(ids[min(self._row, len(ids) - 1)])
        self._hold_neighbours()
        self._refresh()

    def _revisit(self, place: Place) -> None:
        if place.model:
            self._show_model(place.model)
        elif place.photo in self.document.photos:
            self.show_photo(place.photo)
            if place.instance:
                self.select_instance(place.instance)

    def _refresh(self) -> None:
        self.photo = photo = self.document.photos.get(self.photo.id) if self.photo else None
        self.instances = []
        if photo is None:
            self._rankings, self._ranked_from = {}, None
        else:
            self._rank(photo)
            self.instances = self._showing.instances(photo, self.document.camera(photo), self._offers)
        if self.automatic and self.instance is None and self.awaiting:
            self._instance_id = self.awaiting[0].id
        if self.instance:
            self._model_id = self.instance.model
        self.changed.emit()

    def _rank(self, photo: PhotoRecord) -> None:
        """Refit and sort the proposals, unless nothing that they depend on has changed, as during a drag."""
        camera, stored = self.document.camera(photo), self.document.proposals(photo.id)
        meshes = {model: self.assets.mesh(model) for model in {proposal.model for proposal in stored}}
        inputs = (photo.id, stored, meshes, camera, review.focal_is_held(photo))
        if inputs == self._ranked_from:
            return
        self._ranked_from, self._lacked_meshes = inputs, any(map(self.assets.is_loading, meshes))
        earlier = self.offered.setdefault(photo.id, {})
        self._rankings, self._offers = self._showing.ranked(photo, camera, stored, earlier)
