"""Two programs' changes to one photo."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from meshpin.geometry import Camera, Pose
from meshpin.project import Instance, ModelRecord, PhotoRecord, Provenance
from meshpin.project.merge import merged, merged_models, replayed

CAMERA = Camera.guess(64, 48)
A, B, C = (
    Instance(name, "cup", Pose(np.eye(3), np.ones(3)), CAMERA, Provenance.now("hand"), "accepted") for name in "abc"
)
BASE = PhotoRecord("p", "p.jpg", "", CAMERA, instances=(A, B))


def at(x, instance=A, **fields):
    return replace(instance, camera_from_model=Pose(np.eye(3), [x, 1, 1]), **fields)


def merge(ours, theirs, base=BASE):
    clashes = []
    return merged(base, ours, theirs, clashes.append), clashes


def both_change_a(ours, theirs):
    base = replace(BASE, complete=True)
    photo, clashes = merge(replace(base, instances=(ours, B)), replace(base, instances=(theirs, B)), base)
    assert photo.complete == (not clashes)
    return [each for each in photo.instances if each != B]


def test_each_sides_changes_are_kept():
    square, corner = ((0.0, 0.0), (5.0, 5.0), (0.0, 5.0)), ((9.0, 9.0), (5.0, 5.0), (0.0, 5.0))
    ours = replace(BASE, scene="hall", ignore=(square,), instances=(at(2), B))
    theirs = replace(BASE, split="val", ignore=(corner,), instances=(A, C))
    assert merge(ours, theirs) == (replace(ours, split="val", ignore=(square, corner), instances=(at(2), C)), [])


def test_a_setting_that_both_changed_is_ours_and_theirs_is_named():
    photo, clashes = merge(replace(BASE, scene="hall"), replace(BASE, scene="porch"))
    assert (photo.scene, clashes) == ("hall", ["p.jpg: its scene was also changed elsewhere, to porch. Yours stands."])


def test_what_one_side_removed_stays_only_if_the_other_worked_on_it():
    emptied, worked = replace(BASE, instances=()), replace(BASE, instances=(A, at(2, B)))
    assert merge(emptied, worked)[0].instances == merge(worked, emptied)[0].instances == (at(2, B),)


def test_their_draft_keeps_the_photo_from_being_complete():
    theirs = replace(BASE, instances=(A, B, replace(C, state="draft")))
    assert not merge(replace(BASE, complete=True), theirs)[0].complete


def test_two_new_poses_of_one_instance_are_both_kept_for_review():
    ours, theirs = both_change_a(at(2), at(3))
    assert ours == at(2)
    assert (theirs.camera_from_model, theirs.state) == (at(3).camera_from_model, "returned")


def test_a_flag_and_a_move_go_together():
    assert both_change_a(replace(A, flags=("occluded",)), at(3, flags=("truncated",))) == [
        at(3, flags=("occluded", "truncated"))
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_an_approval_does_not_pass_to_a_pose_that_has_moved_but_an_objection_does(order):
    approved, returned = replace(A, state="approved", approver="x"), replace(A, state="returned", note="Too low")
    assert both_change_a(*[at(2), approved][::order]) == [at(2)]
    for other in (at(2), approved):
        [kept] = merge(*[replace(BASE, instances=(each,)) for each in (other, returned)][::order])[0].instances
        assert (kept.camera_from_model, kept.state, kept.note) == (other.camera_from_model, "returned", "Too low")
    for other in (at(2), approved):
        [kept] = both_change_a(*[other, replace(A, state="rejected")][::order])
        assert (kept.camera_from_model, kept.state) == (other.camera_from_model, "returned")


def test_two_people_who_accept_the_same_proposal_do_not_clash():
    theirs = replace(C, provenance=replace(C.provenance, who="another"))
    ours = replace(BASE, instances=(A, B, C))
    assert merge(ours, replace(BASE, instances=(A, B, theirs))) == (ours, [])


def sides(x):
    states = st.sampled_from(["accepted", "approved", "rejected", "returned", "draft"])
    versions = [st.none() | st.builds(at, st.sampled_from([1, x]), st.just(each), state=states) for each in (A, B, C)]
    return st.tuples(*versions).map(lambda instances: replace(BASE, instances=tuple(filter(None, instances))))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(sides(2), sides(3))
def test_no_new_pose_of_either_side_is_ever_lost(ours, theirs):
    kept = merge(ours, theirs)[0].instances
    new = [each.camera_from_model for each in (*ours.instances, *theirs.instances)]
    for x in (2, 3):
        assert [each.camera_from_model for each in kept].count(at(x).camera_from_model) == new.count(
            at(x).camera_from_model
        )
    assert len({each.id for each in kept}) == len(kept)


def test_undo_takes_back_only_what_is_still_as_we_left_it():
    done = replace(BASE, scene="hall", split="val", instances=(at(2), at(2, B)))
    now = replace(done, split="test", instances=(at(2), at(3, B), C))
    assert replayed(done, BASE, now) == replace(BASE, split="test", instances=(A, at(3, B), C))


def test_models_merge_by_model_and_by_setting():
    cup, jug, pot = (ModelRecord(name, name, "", "") for name in ("cup", "jug", "pot"))
    ours, theirs = {"cup": replace(cup, up="+y")}, {"cup": replace(cup, unit="mm"), "jug": jug, "pot": pot}
    expected = {"cup": replace(cup, up="+y", unit="mm"), "pot": pot}
    assert merged_models({"cup": cup, "jug": jug}, ours, theirs, pytest.fail) == expected
