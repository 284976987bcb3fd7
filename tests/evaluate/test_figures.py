"""Each figure, on cases small enough to work out by hand."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from meshpin.evaluate import Case, Truth, evaluate, is_correct, mspd, mssd, rotation_error
from meshpin.evaluate.errors import Motions, azimuths, gauge_of, mssd_of_many
from meshpin.geometry import Mesh, Model, Pose, Proposal
from meshpin.geometry.symmetry import Symmetries, SymmetryAxis
from meshpin.geometry.views import view_rotation
from scenes import CAMERA, box_of, bracket, pose_of

BRACKET = Model(bracket(), id="bracket")
LEFT, MIDDLE, RIGHT = (-1.6, 0, 6), (0, 0, 6), (1.6, 0, 6)
OFFSET = np.array([300.0, -20, 50])


def solid(shape, name, symmetries):
    return Model(
        Mesh(np.array(shape.vertices) + OFFSET, np.array(shape.faces, np.int32)), id=name, symmetries=symmetries
    )


def turn(vector):
    return Pose.placing(OFFSET, OFFSET, Rotation.from_rotvec(vector, degrees=True).as_matrix())


def about(*axes):
    return tuple(SymmetryAxis(axis, tuple(OFFSET)) for axis in axes)


BLOCK = solid(trimesh.creation.box((60, 60, 90)), "block", Symmetries(tuple(turn((0, 0, a)) for a in (90, 180, 270))))
CAN = solid(trimesh.creation.cylinder(30, 100), "can", Symmetries((turn((180, 0, 0)),), about((0, 0, 2))))
BALL = solid(trimesh.creation.icosphere(2, 40), "ball", Symmetries((), about((0, 0, 1), (1, 0, 0))))


def truth(position=MIDDLE, azimuth=10, model=BRACKET, difficult=False):
    return Truth(model.id, pose_of(model.mesh, azimuth, 20, position), CAMERA, difficult)


def proposal(score, position=MIDDLE, azimuth=10, model=BRACKET):
    return Proposal(model.id, pose_of(model.mesh, azimuth, 20, position), CAMERA, score)


def figures_of(*cases, **options):
    return evaluate(cases, [BRACKET, BLOCK, CAN, BALL], **options)


@pytest.mark.parametrize("model", [BRACKET, BLOCK, CAN], ids=lambda model: model.id)
def test_errors_equal_those_from_every_vertex_and_every_symmetry(model):
    rng, true, points = np.random.default_rng(0), pose_of(model.mesh), model.mesh.vertices
    poses = [true.turned(rng.normal(0, spread, 3), model.mesh.centre + rng.normal(0, 9, 3)) for spread in [0.1, 1] * 15]
    twins = true.apply(gauge_of(model).twins.apply(points))

    def in_full(pose, see):
        return np.linalg.norm(see(pose.apply(points)) - see(twins), axis=-1).max(1).min()

    expected = np.array([in_full(pose, np.asarray) for pose in poses]) / model.mesh.diameter
    assert [mssd(model, pose, true) for pose in poses] == pytest.approx(expected)
    assert 0 < (expected < 0.2).sum() < len(poses)
    assert mssd_of_many(model, Motions.of(poses), true, 0.2) == pytest.approx(
        np.where(expected < 0.2, expected, np.inf)
    )
    assert [mspd(model, pose, true, CAMERA) for pose in poses] == pytest.approx(
        [in_full(pose, CAMERA.project) for pose in poses]
    )


@pytest.mark.parametrize("scale", [0.001, 1, 1000])
def test_a_pose_is_correct_under_a_fifth_of_a_diameter(scale):
    model = Model(bracket(scale, offset=(900 * scale, 0, 0)))
    assert is_correct(model, pose_of(model.mesh, position=(0, 0, 4.19)), pose_of(model.mesh, position=(0, 0, 4)))
    assert not is_correct(model, pose_of(model.mesh, position=(0, 0, 4.21)), pose_of(model.mesh, position=(0, 0, 4)))


def test_a_flat_mesh_can_be_measured():
    sheet = Model(Mesh(np.array([[0.0, 0, 0], [3, 0, 0], [0, 4, 0]]), np.array([[0, 1, 2]], np.int32)))
    assert mssd(sheet, Pose(np.eye(3), [0, 0, 21]), Pose(np.eye(3), [0, 0, 20])) == pytest.approx(0.2)


@pytest.mark.parametrize(("model", "vector"), [(BLOCK, (0, 0, 90)), (CAN, (0, 0, 77)), (BALL, (40, 50, 60))])
def test_a_symmetric_twin_is_right_in_every_figure_only_if_the_symmetry_is_listed(model, vector):
    true = truth(model=model, azimuth=7.4)  # beside the edge of a view
    twin = Proposal(model.id, true.camera_from_model @ turn(vector), CAMERA)
    figures = evaluate([Case([true], [twin])], [model])
    assert (figures.pose_ap, figures.avp[24], figures.mppe, figures.ar) == (1, 1, 1, 1)
    assert rotation_error(model, twin.camera_from_model, true.camera_from_model) < 0.6
    plain = evaluate([Case([true], [twin])], [replace(model, symmetries=None)])
    assert (plain.pose_ap, plain.avp[24], plain.box_ap[0.5]) == (0, 0, 1)


@pytest.mark.parametrize("up", ["+z", "-x", "+y"])
def test_azimuth_goes_round_the_up_axis_wherever_the_object_is_in_the_photo(up):
    mesh = BRACKET.mesh
    pose = Pose.placing(mesh.centre, np.array([0, 0, 700]), view_rotation(up, 110, 25))
    looking_aside = Pose(Rotation.from_rotvec([0.1, 0.3, 0.5]).as_matrix(), np.zeros(3)) @ pose
    assert azimuths(Model(mesh, up), looking_aside, pose) == pytest.approx((110, 110))


def test_pose_ap_recall_and_the_causes_of_false_positives():
    first = Case([truth(LEFT), truth(RIGHT, model=BLOCK)], [proposal(9, LEFT), proposal(8, LEFT), proposal(3, RIGHT)])
    second = Case([truth(), truth(RIGHT)], [proposal(4), proposal(7, azimuth=190), proposal(6, LEFT)], name="second")
    figures = figures_of(first, second, tops=(1, 2))
    brackets = figures.by_model["bracket"]
    assert brackets.pose_ap == pytest.approx((1 + 2 / 5) / 3)
    assert brackets.recall == pytest.approx({1: 1 / 3, 2: 2 / 3})
    assert (figures.instances, figures.pose_ap) == (4, pytest.approx(brackets.pose_ap / 2))
    assert figures.ar == pytest.approx(1 / 4)
    assert [(false.case, false.proposal, false.cause) for false in figures.false_positives] == [
        ("", 1, "duplicate"),
        ("second", 1, "wrong pose"),
        ("second", 2, "nothing there"),
        ("", 2, "wrong model"),
    ]
    assert brackets.curves["pose"].precisions.mean() == pytest.approx(brackets.pose_ap, abs=0.005)


def test_equal_scores_give_the_same_ap_in_any_order():
    hit, miss = Case([truth()], [proposal(1)]), Case([truth()], [proposal(1, LEFT)])
    assert figures_of(hit, miss).pose_ap == figures_of(miss, hit).pose_ap == 0.25


def test_pose_accuracy_judges_the_best_proposal_in_the_right_box():
    right = Case([truth()], [proposal(9, LEFT), proposal(5)])
    wrong = Case([truth()], [proposal(9, azimuth=190), proposal(5)])
    figures = figures_of(right, wrong, Case([truth()], []))
    assert (figures.pose_accuracy, figures.right_box) == (0.5, pytest.approx(2 / 3))


def test_box_ap_follows_suppression_and_tightens_at_0_8():
    loose = Case([truth()], [proposal(5, (0, 0, 5))])
    twice = Case([truth()], [proposal(9), proposal(8)])
    assert figures_of(loose, twice).box_ap == {0.5: 1, 0.8: 0.5}


def test_avp_mppe_and_the_confusion_of_views():
    pairs = [(2, -3), (2, 30), (2, 5), (88, 93)]  # the first view is centred on 0
    cases = [Case([truth(azimuth=a)], [proposal(9 - n, azimuth=b)]) for n, (a, b) in enumerate(pairs)]
    figures = figures_of(*cases, Case([truth()], []))
    assert figures.box_ap[0.5] == figures.avp[4] == pytest.approx(0.8)
    assert figures.avp[8] == figures.avp[24] == pytest.approx((1 + 3 * 3 / 4) / 5)
    assert (figures.confusion[8][0, :2].tolist(), figures.confusion[8][2, 2]) == ([2, 1], 1)
    assert (figures.mppe, figures.right_view) == pytest.approx(((2 / 3 + 1) / 2, 3 / 5))


def test_an_outside_detector_keeps_its_boxes_and_scores_and_an_unknown_viewpoint_is_wrong():
    def enriched(box_score, score, position=MIDDLE, **changes):
        box = box_of(BRACKET.mesh, truth(position).camera_from_model)
        return replace(proposal(score, (0, 0, 4)), box=box, box_score=box_score, **changes)

    known = Case([truth()], [enriched(0.9, 1, viewpoint_unknown=True), enriched(0.9, 2), enriched(0.1, 9, LEFT)])
    figures = figures_of(known, Case([truth()], [enriched(0.8, 1, viewpoint_unknown=True)]))
    assert (figures.box_ap[0.8], figures.avp[8], figures.mppe, figures.confusion[8][0, 8]) == (1, 0.75, 0.5, 1)


def test_a_difficult_instance_is_neither_missed_nor_found():
    truths = [truth(), truth(LEFT, difficult=True), truth(RIGHT, difficult=True)]
    figures = figures_of(Case(truths, [proposal(9, LEFT), proposal(8, LEFT), proposal(1)]))
    assert (figures.instances, figures.pose_ap, figures.box_ap[0.8], figures.false_positives) == (1, 1, 1, [])


def test_proposals_in_a_region_to_ignore_count_only_when_they_are_on_an_instance():
    regions = [box_of(BRACKET.mesh, truth(position).camera_from_model).corners for position in (LEFT, MIDDLE)]
    case = Case([truth()], [proposal(9, LEFT), proposal(5), proposal(1, RIGHT)])
    assert (figures_of(case).pose_ap, figures_of(case).ar) == (0.5, 0)
    figures = figures_of(replace(case, ignore=regions))
    assert (figures.pose_ap, figures.ar, [false.proposal for false in figures.false_positives]) == (1, 1, [2])


def test_an_incomplete_photo_gives_recall_but_no_precision():
    unfinished = Case([truth()], [proposal(9, LEFT), proposal(8)], complete=False)
    alone = figures_of(unfinished)
    assert (alone.pose_ap, alone.recall[5], alone.false_positives) == (None, 1, [])
    assert figures_of(unfinished, Case([truth()], [proposal(2, LEFT), proposal(1)])).pose_ap == 0.5


def test_nothing_to_measure_and_a_pose_behind_the_camera():
    assert figures_of().ar is None
    assert figures_of(Case([], [proposal(1)])).pose_ap is None
    assert figures_of(Case([truth()], [proposal(2, (0, 0, -6)), proposal(1, (0, 0, 0))])).pose_ap == 0
