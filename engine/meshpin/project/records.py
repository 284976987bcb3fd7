"""What a project stores: format version 1. Records never change; `msgspec.structs.replace` makes an edited copy."""

import getpass
import os
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

import msgspec

from meshpin.choices import Split, Unit
from meshpin.geometry import Camera, Pin, Pose, Proposal, Uncertainty, UpAxis, ViewRange
from meshpin.geometry.pin_fitting import Pixel
from meshpin.geometry.symmetry import Point, Symmetries

FORMAT_VERSION = 1
NAME_VARIABLE = "MESHPIN_USER"

Id = Annotated[str, msgspec.Meta(pattern=r"^[\w-]+\Z")]  # safe as a file name
Flag = Literal["occluded", "truncated", "difficult"]
State = Literal["draft", "accepted", "rejected", "approved", "returned"]
How = Literal["hand", "pins", "import", "carried", "engine"]

MILLIMETRES: dict[Unit, float | None] = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "ft": 304.8, "unknown": None}


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def user_name() -> str:
    """Who is at work: the name in `NAME_VARIABLE`, or else the account's."""
    try:
        return os.environ.get(NAME_VARIABLE, "").strip() or getpass.getuser()
    except (KeyError, OSError):  # an account with no name, as in containers
        return ""


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A field we do not know is an error, since saving the record again would drop it."""


class Keypoint(Record, frozen=True):
    name: str
    point: Point


class ModelRecord(Record, frozen=True):
    id: Id
    name: str
    path: str  # relative to the project's folder
    sha256: str
    object_id: int | None = None  # in an imported set
    category: str = ""
    unit: Unit = "unknown"
    scale: float | None = None  # millimetres in one unit of the file, from a known dimension; it overrides `unit`
    up: UpAxis = "+z"
    views: ViewRange = "any"
    symmetries: Symmetries = Symmetries()
    symmetries_confirmed: bool = False  # by a person or a data set, even if there are none
    keypoints: tuple[Keypoint, ...] = ()

    @property
    def millimetres(self) -> float | None:
        """In one unit of the mesh file, if that is known."""
        return self.scale or MILLIMETRES[self.unit]


class ProjectRecord(Record, frozen=True):
    format_version: int = FORMAT_VERSION
    models: tuple[ModelRecord, ...] = ()


class Provenance(Record, frozen=True):
    """Who last settled a pose and when, and how it began."""

    who: str
    when: datetime
    how: How
    method: str = ""  # the engine's method, or the imported format
    version: str = ""  # of the engine
    corrected: bool = False  # moved by hand since it began
    bulk: bool = False  # accepted together with others
    blind: bool = False  # made with no proposal in sight, and without Refine

    @property
    def is_assisted(self) -> bool:
        """Whether it began as one of the engine's proposals."""
        return self.how in ("engine", "carried")

    @classmethod
    def now(cls, how: How, method: str = "", version: str = "") -> Self:
        return cls(user_name(), datetime.now(UTC).replace(microsecond=0), how, method, version)


class Instance(Record, frozen=True):
    id: Id
    model: Id
    camera_from_model: Pose
    camera: Camera  # the intrinsics that the pose was fitted under
    provenance: Provenance
    state: State = "draft"
    note: str = ""  # why it was returned
    flags: tuple[Flag, ...] = ()
    pins: tuple[Pin, ...] = ()
    confidence: float | None = None  # the engine's, for as long as the pose is as it proposed
    uncertainty: Uncertainty | None = None
    approver: str = ""  # the second person, while it is approved

    @property
    def is_accepted(self) -> bool:
        return self.state in ("accepted", "approved")

    @property
    def awaits_review(self) -> bool:
        return self.state in ("draft", "returned")

    def returned(self, note: str) -> Self:
        return msgspec.structs.replace(self, state="returned", note=note, approver="")


def has_poses(instances: Iterable[Instance]) -> bool:
    """Whether there is work that would be lost with them."""
    return any(instance.state != "rejected" for instance in instances)


class ImportedIds(Record, frozen=True):
    split_folder: str
    scene_id: int
    image_id: int


class Viewpoint(Record, frozen=True):
    """Where a photo was taken from, in the frame that all the photos of its scene share."""

    camera_from_scene: Pose
    metric: bool  # in millimetres; or else at a scale that accepted poses must give


class PhotoRecord(Record, frozen=True):
    """All the human work on one photo."""

    id: Id
    path: str  # relative to the project's folder
    sha256: str
    camera: Camera  # its own; `Project.camera` gives the one in force
    shared_camera: Id | None = None
    imported: ImportedIds | None = None
    scene: str = ""
    viewpoint: Viewpoint | None = None
    split: Split | None = None
    candidate_models: tuple[Id, ...] = ()  # none: every model
    ignore: tuple[tuple[Pixel, ...], ...] = ()  # polygons
    complete: bool = False
    skipped: bool = False  # set aside as not worth annotating
    instances: tuple[Instance, ...] = ()
    assignee: str = ""  # who is to label it

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class SecondLabels(Record, frozen=True):
    """One person's own labelling of a photo, kept apart from the project's so that the two can be compared."""

    who: str
    camera: Camera | None = None  # if they settled or changed it
    complete: bool = False
    skipped: bool = False
    instances: tuple[Instance, ...] = ()


class StoredProposals(Record, frozen=True):
    """The engine's work on one photo."""

    proposals: tuple[Proposal, ...] = ()
    inputs: str = ""  # a hash of the inputs and options of the batch run that made them
    seconds: float | None = None
