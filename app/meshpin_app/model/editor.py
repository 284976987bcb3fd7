"""Everything a user can do to a project, each as one undo step."""

from collections.abc import Iterable

from msgspec.structs import replace

from meshpin.geometry import Box, Camera, Pose
from meshpin.geometry.views import view_rotation
from meshpin.project import Instance, PhotoRecord, Provenance, review, team
from meshpin.project.adding import ModelSettings
from meshpin.project.records import Flag, new_id
from meshpin.words import some
from meshpin_app.model import moves
from meshpin_app.model.commands import EditMany, EditModel, EditPhoto, Place, RemovePhoto
from meshpin_app.model.sameness import is_sure, same_object
from meshpin_app.model.selection import Selection


class Editor:
    """Each method acts on the selection, and does nothing where it does not apply."""

    def __init__(self, selection: Selection) -> None:
        self.selection, self.document = selection, selection.document

    def put(self, text: str, instance: Instance, gesture: object = None) -> None:
        """Store an instance in the current photo."""
        if photo := self.selection.photo:
            self.edit(text, review.with_instance(photo, instance), instance.id, gesture)

    def choose(self, rank: int) -> None:
        """Make a draft of a proposal, in place of what stood for the same object.

        An accepted instance is only replaced if it is selected. Otherwise it is selected.
        """
        selection = self.selection
        proposals, selected = selection.proposals, selection.instance
        if not selection.ready or rank >= len(proposals):
            return
        proposal = proposals[rank]
        replaced = same_object(proposal, selection.instances, selection.footprint_of)
        if selected and selected.awaits_review:
            # Leafing through the proposals gives up one that the user has put no work into, unless it is a sure find.
            leafing = self.rank_of(selected) is not None and bool(proposal.box or not is_sure(selected))
            if (proposal.box and selection.is_on(proposal.box)) or (leafing and replaced is None):
                replaced = selected
        if replaced and replaced.is_accepted and replaced is not selected:
            selection.select_instance(replaced.id)
            return
        instance = review.draft(proposal, replaced)
        self.put("Choose proposal", instance)
        selection.select_instance(instance.id)

    def rank_of(self, instance: Instance) -> int | None:
        """Which of the proposals on offer this instance is, untouched."""
        poses = [proposal.camera_from_model for proposal in self.selection.proposals]
        return poses.index(instance.camera_from_model) if instance.camera_from_model in poses else None

    def place(self, view: Box) -> None:
        """Place the selected model by hand, turned as in its 3D view: in its box, or else in the middle of `view`."""
        selection = self.selection
        photo, model, selected, question = selection.photo, selection.model, selection.instance, selection.question
        if not (photo and model and selection.ready and (mesh := selection.assets.mesh(model.id))):
            return
        box, name = moves.middle_of(view), new_id()
        if selected and selected.awaits_review and self.rank_of(selected) is not None:
            name = selected.id  # in place of a proposal that is no good
            if isinstance(question, Box):
                box = selection.box_of(selected) if question.is_click else question
        camera = self.document.camera(photo)
        pose = moves.filling(box, mesh, camera, view_rotation(model.up, *selection.orbit))
        self.put("Place model", Instance(name, model.id, pose, camera, Provenance.now("hand")))
        selection.select_instance(name)
        selection.use_tool("move")

    def correct(self, pose: Pose, gesture: object = None) -> None:
        if instance := self.selection.instance:
            self.put("Correct pose", review.corrected(instance, pose), gesture)

    def advance(self) -> None:
        """Enter: accept the selected instance; with none left to review, complete the photo and go to the next."""
        selection = self.selection
        photo, instance = selection.photo, selection.instance
        if photo is None or not selection.ready:
            return
        if instance and instance.awaits_review:
            self.edit("Accept", review.accept(photo, instance), instance.id)
        elif photo.skipped and not selection.awaiting:
            selection.show_next_to_review()
            return
        elif not selection.awaiting and (photo.instances or photo.complete):  # never by one Enter too many
            self.set_complete(True)
            selection.show_next_to_review()
            return
        if selection.awaiting:
            selection.select_awaiting()

    def accept_sure(self) -> None:
        """Accept all that is confident. Unless a doubtful draft is left, complete the photo and go to the next."""
        selection, photo = self.selection, self.selection.photo
        if photo is None or not selection.ready:
            return
        awaiting = [each for each in selection.awaiting if is_sure(each) and each.state == "draft"]
        sure = [(each, mesh) for each in awaiting if (mesh := selection.assets.mesh(each.model))]
        photo = review.accept_together(photo, self.document.camera(photo), sure)
        left = [each for each in selection.awaiting if each.id not in {instance.id for instance, _ in sure}]
        done = any(each.is_accepted for each in photo.instances) and all(map(selection.is_suggestion, left))
        self.edit("Accept all confident", replace(photo, complete=True, skipped=False) if done else photo)
        if done:
            selection.show_next_to_review()
        else:
            selection.select_awaiting()

    def skip(self) -> None:
        """Set the photo aside and go to the next, or take a skipped one up again."""
        if photo := self.selection.photo:
            text = "Take up photo" if photo.skipped else "Skip photo"
            self.edit(text, replace(photo, skipped=not photo.skipped, complete=False))
            if not photo.skipped:
                self.selection.show_next_to_review()

    def toggle_flag(self, flag: Flag) -> None:
        if (instance := self.selection.instance) and self.selection.ready:
            raised = flag not in instance.flags
            self.put(f"{'Flag' if raised else 'Unflag'} {flag}", review.with_flag(instance, flag, raised))

    def reject(self) -> None:
        photo, instance = self.selection.photo, self.selection.instance
        if photo and instance and self.selection.ready:
            self.edit("Reject", review.reject(photo, instance), instance.id)
            self.selection.select_awaiting()

    @property
    def can_complete(self) -> bool:
        """Suggestions may be passed over, but drafts must be accepted or rejected."""
        return self.selection.ready and all(map(self.selection.is_suggestion, self.selection.awaiting))

    def set_complete(self, complete: bool) -> None:
        photo = self.selection.photo
        if photo and (self.can_complete or not complete):
            photo = replace(photo, complete=complete, skipped=photo.skipped and not complete)
            self.edit("Mark complete" if complete else "Mark incomplete", photo)

    @property
    def can_remove_photo(self) -> bool:
        """Only a photo without poses can go, so that no annotation is ever deleted with it."""
        photo = None if self.document.mode.second or self.selection.holder is not None else self.selection.photo
        return photo is not None and all(instance.state == "rejected" for instance in photo.instances)

    def remove_photo(self) -> None:
        if self.selection.photo and self.can_remove_photo:
            self.document.history.push(RemovePhoto(self.document, self.selection.photo))

    def set_model(self, settings: ModelSettings) -> None:
        model = self.selection.model
        if model and settings.applied(model) != model:
            self.document.history.push(EditModel(self.document, settings.applied(model)))

    def edit_many(self, text: str, photos: Iterable[PhotoRecord], cameras: dict[str, Camera] | None = None) -> None:
        """Change several photos, and shared cameras, as one undo step."""
        document, shown = self.document, self.selection.photo
        changed = self._unlocked([photo for photo in photos if photo != document.photos.get(photo.id, photo)])
        cameras = {name: new for name, new in (cameras or {}).items() if new != document.shared_cameras.get(name)}
        if changed or cameras:
            here = shown and (not changed or any(photo.id == shown.id for photo in changed))
            place = Place(shown.id if shown and here else changed[0].id if changed else None)
            document.history.push(EditMany(document, text, changed, cameras, place))

    def edit(self, text: str, photo: PhotoRecord, instance: str | None = None, gesture: object = None) -> None:
        document, known = self.document, self.document.photos[photo.id]
        if photo != known and self._unlocked([photo]):
            photo = team.with_blind_marks(known, photo, blind=document.mode.blind)
            document.history.push(EditPhoto(document, text, photo, instance, gesture))

    def _unlocked(self, photos: list[PhotoRecord]) -> list[PhotoRecord]:
        """Without those whose labels would change while somebody else has them in hand."""
        document = self.document
        held = [p for p in photos if p.id in document.holders and team.touches_labels(document.photos[p.id], p)]
        if held:
            document.news.emit(f"Left as it is, since somebody else has it open: {some([p.name for p in held])}.")
        return [photo for photo in photos if photo not in held]
