"""The open project, held in memory and kept on disk."""

from collections.abc import Collection, Container, Iterable, Sequence

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoStack

from meshpin.geometry import Camera, Proposal
from meshpin.pipeline.teaching import Teaching, project_teaching
from meshpin.project import ModelRecord, PhotoRecord
from meshpin.project.merge import replayed
from meshpin.project.store import natural_order
from meshpin_app.model.contents import Arrivals, Contents, Models
from meshpin_app.model.outlook import Outlook
from meshpin_app.model.proposal_store import ProposalStore
from meshpin_app.model.rest import Rest
from meshpin_app.model.saver import Saver
from meshpin_app.model.writer import Writer


class Document(QObject):
    """Only undo commands call `put_photo` and `put_model`. Proposals are the engine's work, and are not undone.

    A large project opens with a few of its `photos`. Whatever concerns them all goes through `all_photos`.
    """

    edited = Signal()  # by a command, done or undone
    photo_changed = Signal(str)  # its record or its proposals
    photos_changed = Signal()  # some came or went
    many_changed = Signal(object)  # the ids of photos whose records or camera changed together
    models_changed = Signal()
    poses_changed = Signal()  # the accepted ones may have, or the models, scenes or splits that they go with
    revisited = Signal(object)  # the `Place` of an edit that was undone or redone
    holders_changed = Signal()
    outdated = Signal(str)  # the saver's key of a file to read again, as when a save met another's change
    completed = Signal(object)  # the rest of the photos have arrived, in these `Contents`
    problem = Signal(str)
    news = Signal(str)  # what an edit of many photos did, or anything else that is worth knowing

    def __init__(self, contents: Contents, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.mode = contents.mode
        self.holders: dict[str, str] = {}  # who else has which photo in hand, by its id
        self.history = QUndoStack(self)
        self.saver = Saver(self)
        self._writer = Writer(self.saver)
        self._writer.clashed.connect(self._on_clash)
        self._teaching: Teaching | None = None
        self._scenes: dict[str, list[str]] | None = None
        self.rest = Rest(self)
        self.rest.arrived.connect(self._take_rest)
        self.rest.problem.connect(self.problem)
        self.load(contents)

    def load(self, contents: Contents) -> None:
        """Take over what is on disk. Nothing may be waiting to be saved."""
        self.project, self.watcher = contents.project, contents.watcher
        self.models, self.photos = dict(contents.models), dict(contents.photos)
        self.shared_cameras = dict(contents.shared_cameras)
        self.proposed = ProposalStore(contents, self.saver, self._report)
        self._writer.load(contents)
        self._scenes = None
        self._outdate_poses()
        self.rest.expect(contents)
        self.models_changed.emit()
        self.photos_changed.emit()

    def all_photos(self) -> Collection[PhotoRecord]:
        """It waits for those that are still being read, so work that the user did not ask for checks `rest` first."""
        self.rest.wait()
        return self.photos.values()

    def in_scene(self, scene: str) -> list[PhotoRecord]:
        if self._scenes is None:
            photos, self._scenes = self.all_photos(), {}
            for photo in photos:
                self._scenes.setdefault(photo.scene, []).append(photo.id)
        return [self.photos[each] for each in self._scenes.get(scene, ()) if each in self.photos]

    def camera(self, photo: PhotoRecord) -> Camera:
        return photo.camera if photo.shared_camera is None else self.shared_cameras[photo.shared_camera]

    @property
    def outlooks(self) -> dict[str, Outlook]:
        return self.proposed.outlooks

    def proposals(self, photo_id: str) -> tuple[Proposal, ...]:
        return self.proposed.get(photo_id)

    def teaching(self) -> Teaching:
        """The accepted poses, for the engine to learn from."""
        if self._teaching is None:
            self.save_settings()
            self._teaching = project_teaching(self.project, self.all_photos())
        return self._teaching

    def teaching_at_hand(self) -> Teaching:
        """For work that should not wait. It is none until every photo has been read."""
        return Teaching() if self.rest.is_due else self.teaching()

    def forget_teaching(self) -> None:
        """After training, which writes a file of the project's."""
        self._teaching = None

    def save_settings(self) -> None:
        """The engine's jobs read the models and the shared cameras from disk."""
        self.saver.flush(first_only=True)

    def read_again(self, photo_id: str) -> None:
        """Take in at once what the command line, git or another window has written for a photo."""
        arrivals = Arrivals.read(self.project, [f"photo/{photo_id}"])
        self.proposed.forget(photo_id)
        if arrivals.problems or arrivals.photos[photo_id]:  # the caller is about to show it, so it must not go now
            self.take_in(arrivals, self.saver.pending)

    def take_in(self, arrivals: Arrivals, unsaved: Container[str]) -> list[str]:
        """Follow the disk, but for files that were `unsaved` since they were read. Returns the keys of those."""
        put_off: list[str] = []

        def is_free(key: str) -> bool:
            put_off.extend([key] * (key in unsaved))
            return key not in unsaved

        for problem in arrivals.problems:
            self._report(problem)
        if arrivals.models is not None and is_free("models") and arrivals.models != self._writer.base_models:
            self.models, self._writer.base_models = dict(arrivals.models), arrivals.models
            self._outdate_poses()
            self.models_changed.emit()
        cameras = {name: new for name, new in arrivals.cameras.items() if is_free(f"camera/{name}")}
        changed = self._sharing({name for name, new in cameras.items() if self.shared_cameras.get(name, new) != new})
        self.shared_cameras |= cameras
        self._writer.base_cameras |= cameras
        for photo_id, found in () if self.mode.blind else arrivals.outlooks.items():
            if is_free(f"proposals/{photo_id}"):
                self.proposed.forget(photo_id)
                self.proposed.set_outlook(photo_id, found)
                changed.add(photo_id)
        came_or_went = False
        for photo_id, photo in arrivals.photos.items():
            if is_free(f"photo/{photo_id}") and photo != (known := self.photos.get(photo_id)):
                came_or_went |= photo is None or known is None
                if photo is None:
                    del self.photos[photo_id]
                else:
                    self.photos[photo_id] = self._writer.base_photos[photo_id] = photo
                self._scenes = None
                self._outdate_poses()
                changed.add(photo_id)
        if came_or_went:
            self._sort()
        if changed := {photo_id for photo_id in changed if photo_id in self.photos}:
            self.many_changed.emit(changed)
        return put_off

    def show_holders(self, holders: dict[str, str]) -> None:
        if holders != self.holders:
            self.holders = holders
            self.holders_changed.emit()

    def put_proposals(self, photo_id: str, proposals: tuple[Proposal, ...]) -> None:
        self.proposed.put(photo_id, proposals)
        self.photo_changed.emit(photo_id)

    def put_photo(self, photo: PhotoRecord) -> None:
        known = self.photos.get(photo.id)
        self._store(photo)
        if known is None:
            self._sort()
        self.edited.emit()
        self.photo_changed.emit(photo.id)

    def replayed(self, before: PhotoRecord, after: PhotoRecord) -> PhotoRecord:
        """The photo as it is now, with this change."""
        return replayed(before, after, self.photos.get(before.id, before))

    def replay(
        self, before: Sequence[PhotoRecord], after: Sequence[PhotoRecord], cameras: dict[str, Camera] | None = None
    ) -> None:
        pairs = (pair for pair in zip(before, after, strict=True) if pair[0].id in self.photos)
        self.put_many([self.replayed(*pair) for pair in pairs], cameras or {})

    def put_many(self, photos: Iterable[PhotoRecord], cameras: dict[str, Camera]) -> None:
        """Change photos that are in the project, and shared cameras."""
        for name, camera in cameras.items():
            self.shared_cameras[name] = camera
            self._writer.save_camera(name, camera)
        changed = self._sharing(set(cameras))
        for photo in photos:
            self._store(photo)
            changed.add(photo.id)
        self.edited.emit()
        self.many_changed.emit(changed)

    def drop_photo(self, photo_id: str) -> None:
        self.photos.pop(photo_id, None)
        self._writer.remove_photo(photo_id)
        self.edited.emit()
        self.photos_changed.emit()

    def put_model(self, model: ModelRecord, index: int | None = None) -> None:
        """A model that is not in the project is put in at `index`, or last."""
        self._put_models(_with_model(self.models, model, index))

    def drop_model(self, model_id: str) -> None:
        self._put_models({name: each for name, each in self.models.items() if name != model_id})

    def _take_rest(self, whole: Contents) -> None:
        """What is in memory stands. It may be newer than `whole` or older, so its files are then read again."""
        known = {*self._writer.base_photos, *self.photos}
        keys = [f"{kind}/{each}" for each in known for kind in ("photo", "proposals")]
        keys += ["models", *(f"camera/{name}" for name in self.shared_cameras)]
        own, self.photos = self.photos, {k: self.photos.get(k, photo) for k, photo in whole.photos.items()}
        for photo_id in known - own.keys():
            self.photos.pop(photo_id, None)
        self._writer.base_photos |= {k: photo for k, photo in whole.photos.items() if k not in known}
        self.proposed.outlooks |= {k: found for k, found in whole.outlooks.items() if k not in known}
        cameras = {name: new for name, new in whole.shared_cameras.items() if name not in self.shared_cameras}
        self.shared_cameras |= cameras
        self._writer.base_cameras |= cameras
        self.watcher, is_in_order = whole.watcher, own.keys() <= self.photos.keys()
        self.photos |= own
        self.photos_changed.emit() if is_in_order else self._sort()
        for key in keys:
            self.outdated.emit(key)
        self.completed.emit(whole)

    def _sort(self) -> None:
        self._scenes = None
        self.photos = dict(sorted(self.photos.items(), key=lambda item: natural_order(item[1].path)))
        self.photos_changed.emit()

    def _sharing(self, cameras: set[str]) -> set[str]:
        return {photo.id for photo in self.photos.values() if photo.shared_camera in cameras} if cameras else set()

    def _put_models(self, models: Models) -> None:
        self.models = models
        self._writer.save_models(models)
        self._outdate_poses()
        self.edited.emit()
        self.models_changed.emit()

    def _store(self, photo: PhotoRecord) -> None:
        known, self.photos[photo.id] = self.photos.get(photo.id, photo), photo
        if known.scene != photo.scene:
            self._scenes = None
        regrouped = (known.scene, known.split) != (photo.scene, photo.split) or known.viewpoint is not photo.viewpoint
        if regrouped or any(each.is_accepted for each in (*known.instances, *photo.instances)):
            self._outdate_poses()
        self._writer.save_photo(photo)

    def _outdate_poses(self) -> None:
        self._teaching = None
        self.poses_changed.emit()

    def _on_clash(self, key: str, clash: str) -> None:
        self.outdated.emit(key)
        self.news.emit(clash)

    def _report(self, message: str) -> None:
        """A moment later, since files are also read while a list is painted, and before anyone listens."""
        QTimer.singleShot(0, self, lambda: self.problem.emit(message))


def _with_model(models: Models, model: ModelRecord, index: int | None) -> Models:
    items = list(models.items())
    if model.id not in models and index is not None:
        items.insert(index, (model.id, model))
    return dict(items) | {model.id: model}
