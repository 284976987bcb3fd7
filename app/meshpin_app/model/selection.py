"""What the user is looking at."""

from typing import Literal

from PySide6.QtCore import QObject, Signal

from meshpin.geometry import Box, Proposal
from meshpin.geometry.box import overlap
from meshpin.pipeline.events import Search
from meshpin.project import Instance, ModelRecord, PhotoRecord, review
from meshpin_app.model.assets import Assets
from meshpin_app.model.commands import Place
from meshpin_app.model.document import Document
from meshpin_app.model.moves import box_in_photo
from meshpin_app.model.suggestions import SEPARATE, Rankings, rankings, suggestion_id, suggestions

Tool = Literal["move", "box"]


class Selection(QObject):
    """The photo, model, instance and tool in hand, and the photo's instances and proposals as they are shown."""

    changed = Signal()

    def __init__(self, document: Document, assets: Assets) -> None:
        super().__init__(document)
        self.document, self.assets = document, assets
        self.photo: PhotoRecord | None = None
        self.instances: list[Instance] = []  # the stored ones that are not rejected, then the suggestions
        self.tool: Tool = "move"
        self.orbit = (-55.0, 20.0)  # the azimuth and elevation from which models are shown, and placed by hand
        self._model_id: str | None = None
        self._instance_id: str | None = None
        self.automatic = True  # the user has picked no instance, so the first that awaits review is selected
        self._row = 0
        self._rankings: Rankings = {}
        self._ranked_from: object = None
        document.photo_changed.connect(self._on_photo_changed)
        document.photos_changed.connect(self._on_photos_changed)
        document.models_changed.connect(self._refresh)
        document.revisited.connect(self._revisit)
        assets.meshes.arrived.connect(self._refresh)
        assets.photos.arrived.connect(self.changed)
        self._on_photos_changed()

    @property
    def model(self) -> ModelRecord | None:
        models = self.document.models
        return models.get(self._model_id or "") or next(iter(models.values()), None)

    @property
    def instance(self) -> Instance | None:
        return next((instance for instance in self.instances if instance.id == self._instance_id), None)

    @property
    def awaiting(self) -> list[Instance]:
        return [instance for instance in self.instances if instance.awaits_review]

    @property
    def ready(self) -> bool:
        """Whether the photo and all that belongs on it can be seen. Until then, nothing on it can be edited."""
        if self.photo is None or self.assets.pyramid(self.photo) is None:
            return False
        posed: list[Instance | Proposal] = [*self.photo.instances, *self.document.proposals(self.photo.id)]
        return not any(map(self.assets.is_loading, {each.model for each in posed}))

    @property
    def search(self) -> Search | None:
        """The search that the selected instance came from or lies in, or else the selected model's latest."""
        model, instance = self.model, self.instance
        searches = [search for search in reversed(self._rankings) if model and search.model == model.id]

        def nearness(search: Search) -> float:
            if instance is None or self.photo is None:
                return 0
            if suggestion_id(self.photo.id, search) == instance.id:
                return 2
            return float(overlap(search.box, self.box_of(instance))) if search.box else SEPARATE

        return max(searches, key=nearness, default=None)

    @property
    def proposals(self) -> list[Proposal]:
        """The proposals to choose from, best first."""
        search = self.search
        return self._rankings[search] if search else []

    def is_suggestion(self, instance: Instance) -> bool:
        return self.photo is not None and all(stored.id != instance.id for stored in self.photo.instances)

    def box_of(self, posed: Instance | Proposal) -> Box:
        mesh = self.assets.mesh(posed.model)
        return box_in_photo(posed.camera_from_model, mesh, posed.camera) if mesh else Box(0, 0, 0, 0)

    def show_photo(self, photo_id: str) -> None:
        if self.photo is None or self.photo.id != photo_id:
            self.document.read_again(photo_id)
            self.photo = self.document.photos[photo_id]
            self._hold_neighbours()
            self.select_awaiting()

    def step_photo(self, step: int) -> None:
        ids = list(self.document.photos)
        if 0 <= self._row + step < len(ids):
            self.show_photo(ids[self._row + step])

    def show_next_to_review(self) -> None:
        if upcoming := self._next_to_review():
            self.show_photo(upcoming.id)

    def select_model(self, model_id: str) -> None:
        self._model_id = model_id
        self.select_instance(next((each.id for each in self.awaiting if each.model == model_id), None))

    def step_model(self, step: int) -> None:
        if self.model:
            ids = list(self.document.models)
            self.select_model(ids[(ids.index(self.model.id) + step) % len(ids)])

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

    def _next_to_review(self) -> PhotoRecord | None:
        photos = list(self.document.photos.values())
        return next((p for p in photos[self._row + 1 :] + photos[: self._row] if not p.complete), None)

    def _hold_neighbours(self) -> None:
        if self.photo:
            photos = list(self.document.photos.values())
            self._row = list(self.document.photos).index(self.photo.id)
            upcoming, beside = self._next_to_review(), photos[max(self._row - 1, 0) : self._row + 2]
            self.assets.hold_photos([self.photo, upcoming or self.photo, *beside])

    def _on_photo_changed(self, photo_id: str) -> None:
        if self.photo and self.photo.id == photo_id:
            self._refresh()

    def _on_photos_changed(self) -> None:
        photos = list(self.document.photos.values())
        if not photos:
            self.photo = None
        elif self.photo is None:
            self.show_photo(next((photo for photo in photos if not photo.complete), photos[0]).id)
        elif self.photo.id not in self.document.photos:
            self.show_photo(photos[min(self._row, len(photos) - 1)].id)
        self._hold_neighbours()
        self._refresh()

    def _revisit(self, place: Place) -> None:
        if place.model:
            self.select_model(place.model)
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
            camera = self.document.camera(photo)
            for instance in photo.instances:
                mesh = self.assets.mesh(instance.model)
                if instance.state != "rejected":
                    self.instances.append(review.instance_as_shown(instance, photo, camera, mesh) if mesh else instance)
            self.instances += suggestions(photo, self._rankings, self.box_of)
        if self.automatic and self.instance is None and self.awaiting:
            self._instance_id = self.awaiting[0].id
        if self.instance:
            self._model_id = self.instance.model
        self.changed.emit()

    def _rank(self, photo: PhotoRecord) -> None:
        """Refit and sort the proposals, unless nothing that they depend on has changed, as during a drag."""
        camera, stored = self.document.camera(photo), self.document.proposals(photo.id)
        meshes = {model: self.assets.mesh(model) for model in {proposal.model for proposal in stored}}
        inputs = (stored, meshes, camera, review.focal_is_held(photo))
        if inputs != self._ranked_from:
            self._ranked_from = inputs
            self._rankings = rankings(
                review.proposal_as_shown(proposal, photo, camera, mesh)
                for proposal in stored
                if (mesh := meshes[proposal.model])
            )
