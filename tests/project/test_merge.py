"""Two programs' changes to one photo."""

import numpy as np
from msgspec.structs import replace

from meshpin.geometry import Camera, Pose
from meshpin.project import Instance, PhotoRecord, Provenance
from meshpin.project.merge import merged

CAMERA = Camera.guess(64, 48)
A, B, C = (
    Instance(name, "cup", Pose(np.eye(3), np.ones(3)), CAMERA, Provenance.now("hand"), "accepted") for name in "abc"
)
BASE = PhotoRecord("p", "p.jpg", "", CAMERA, instances=(A, B))


def test_each_sides_changes_are_kept_and_ours_win_a_clash():
    ours = replace(BASE, scene="hall", instances=(replace(A, flags=("occluded",)), B))
    theirs = replace(BASE, scene="porch", split="val", instances=(replace(A, note="?"), C))
    assert merged(BASE, ours, theirs) == replace(ours, split="val", instances=(ours.instances[0], C))


def test_what_we_removed_stays_only_if_they_worked_on_it():
    theirs = replace(BASE, instances=(A, replace(B, state="approved")))
    assert merged(BASE, replace(BASE, instances=()), theirs).instances == theirs.instances[1:]


def test_their_draft_keeps_the_photo_from_being_complete():
    theirs = replace(BASE, instances=(A, B, replace(C, state="draft")))
    assert not merged(BASE, replace(BASE, complete=True), theirs).complete
