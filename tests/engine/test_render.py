from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.ndimage import binary_erosion, distance_transform_edt

from meshpin.geometry import Camera, Mesh, Pose
from meshpin.geometry.simplify import simplified
from meshpin.render.edges import visible_edges
from meshpin.render.rasterise import NEAR, rasterise
from meshpin.render.shade import Lighting, shade
from meshpin.render.shape import shape_of
from meshpin.synth.opengl import OpenGLRenderer
from scenes import CAMERA, bracket, pose_of

UNLIT = Lighting(1.0)


def draw(mesh, pose, camera=CAMERA, lighting=UNLIT):
    raster = rasterise(shape_of(mesh), pose.rotation[None], pose.translation[None], camera.matrix, camera.size)
    return raster, shade(raster, pose.rotation[None], lighting)[0].transpose(1, 2, 0) * 255


def square(side=2.0, **appearance):
    vertices = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * side / 2
    return Mesh(vertices, np.array([[0, 1, 2], [0, 2, 3]], np.int32), **appearance)


def ball(subdivisions):
    sphere = trimesh.creation.icosphere(subdivisions)
    return Mesh(np.array(sphere.vertices), np.array(sphere.faces, np.int32))


def coloured(mesh):
    return replace(mesh, colours=np.random.default_rng(0).integers(0, 256, (len(mesh.faces), 3, 3), np.uint8))


def textured_square():
    y, x = np.mgrid[:16, :24]
    texture = np.dstack([x * 10, y * 15, (x + y) % 2 * 60]).astype(np.uint8)
    plain = square()
    uv = (plain.vertices[plain.faces][..., :2] * 0.7 + 0.6).astype(np.float32)  # it repeats at both ends
    white = np.full((2, 3, 3), 255, np.uint8)
    return square(colours=white, uv=uv, face_textures=np.zeros(2, np.int32), textures=(texture,))


@pytest.mark.parametrize(
    ("mesh", "elevation", "position"),
    [
        (coloured(bracket()), 30, (0.3, -0.1, 2.5)),
        (coloured(bracket(1e-3, offset=(40, 0, 0))), -50, (0.7, 0.4, 2)),
        (coloured(bracket()), 10, (0.03, -0.04, 0.12)),
        (coloured(ball(3)), 0, (0, 0, 2)),
        (textured_square(), 50, (0, 0, 1.3)),
        (textured_square(), 8, (0, 0.004, 0.02)),
    ],
    ids=["plain", "tiny, far from its origin, cut by the frame", "through the near plane", "fine", "texture", "floor"],
)
def test_depth_and_colour_agree_with_pyrender(mesh, elevation, position):
    pose = pose_of(mesh, 35, elevation, position)
    raster, colour = draw(mesh, pose)
    expected = OpenGLRenderer().render([(mesh, pose)], CAMERA, near=NEAR * mesh.diameter)
    depth, both = raster.depth[0], (raster.depth[0] > 0) & (expected.depth > 0)
    assert both.sum() > 5000
    assert ((depth > 0) != (expected.depth > 0)).sum() < 0.002 * both.sum()
    assert np.percentile(np.abs(depth - expected.depth)[both], 99.5) < 1e-3 * mesh.diameter
    assert np.percentile(np.abs(colour - expected.colour).max(-1)[both], 97) < 4


@pytest.mark.parametrize("fault", ["none", "inside out", "a hole", "one face flipped"])
@pytest.mark.parametrize("distance", [0.2, 2], ids=["from inside", "from outside"])
def test_skipping_the_backs_of_solids_hides_nothing(fault, distance):
    mesh = ball(1)
    pose = pose_of(mesh, position=(0, 0, distance))
    faces = mesh.faces[np.argsort(pose.apply(mesh.vertices)[mesh.faces, 2].sum(1))]  # the nearest first
    flipped = np.vstack([faces[:1, ::-1], faces[1:]])
    faces = {"none": faces, "inside out": faces[:, ::-1], "a hole": faces[1:], "one face flipped": flipped}[fault]
    mesh = replace(mesh, faces=faces)
    assert shape_of(mesh).solid.all() == (fault == "none")
    expected = OpenGLRenderer().render([(mesh, pose)], CAMERA, near=NEAR * mesh.diameter).depth
    assert (np.abs(draw(mesh, pose)[0].depth[0] - expected) > 0.01).mean() < 0.001


def test_face_ids_are_those_that_rays_meet_first():
    mesh, camera = bracket(), Camera.centred(48, 36, 90)
    pose = pose_of(mesh)
    raster, _ = draw(mesh, pose, camera)
    y, x = np.nonzero(raster.face_ids[0] >= 0)
    points = pose.inverse().apply(camera.rays(np.column_stack([x, y])) * raster.depth[0][y, x, None])
    nearest = trimesh.triangles.closest_point(mesh.vertices[mesh.faces[raster.face_ids[0][y, x]]], points)
    assert len(points) > 100
    assert np.linalg.norm(nearest - points, axis=1).max() < 1e-2


def test_a_centred_squares_mask_is_centred_and_has_no_cracks():
    camera = Camera.centred(101, 80, 100)
    raster, _ = draw(square(), Pose(np.eye(3), [0, 0, 4.1]), camera)
    y, x = np.nonzero(raster.face_ids[0] >= 0)
    assert (x.mean(), y.mean()) == pytest.approx((camera.cx, camera.cy), abs=0.05)
    assert len(x) == (np.ptp(x) + 1) * (np.ptp(y) + 1)


def test_nothing_behind_the_camera_is_drawn():
    pose = pose_of(bracket(), position=(0, 0, -3))
    assert not draw(bracket(), pose)[0].depth.any()
    assert not len(visible_edges(bracket(), pose, CAMERA).segments)


def test_light_follows_the_surface_whichever_way_faces_are_wound():
    mesh, lamp = ball(3), Lighting(0.5, ((0, -0.5, 0),) * 3)
    flipped = replace(mesh, faces=np.where(np.arange(len(mesh.faces))[:, None] % 2, mesh.faces[:, ::-1], mesh.faces))
    pose = pose_of(mesh, position=(0, 0, 3))
    raster, colour = draw(mesh, pose, lighting=lamp)
    y, x = np.nonzero(binary_erosion(raster.depth[0] > 0, iterations=2))
    normals = CAMERA.rays(np.column_stack([x, y])) * raster.depth[0][y, x, None] - pose.translation
    np.testing.assert_allclose(colour[y, x, 0], 180 * (0.5 - 0.5 * normals[:, 1]), atol=2.5)
    np.testing.assert_allclose(draw(flipped, pose, lighting=lamp)[1][y, x], colour[y, x], atol=0.5)


def test_of_two_coincident_faces_the_one_turned_to_the_camera_shows():
    one = square()
    colours = np.repeat(np.array([[255, 0, 0], [0, 0, 255]], np.uint8), 6, 0).reshape(4, 3, 3)
    both = Mesh(one.vertices, np.concatenate([one.faces, one.faces[:, ::-1]]), colours)
    for elevation, channel in ((60, 0), (-60, 2)):
        raster, colour = draw(both, pose_of(both, elevation=elevation))
        assert colour[raster.depth[0] > 0][:, channel].min() > 250


def test_hidden_lines_are_removed():
    cube = trimesh.creation.box()
    soup = Mesh(np.array(cube.triangles).reshape(-1, 3), np.arange(36, dtype=np.int32).reshape(12, 3))
    pose = pose_of(soup, position=(0, 0, 3))
    edges = visible_edges(soup, pose, CAMERA)
    corners = pose.apply(cube.vertices)
    hidden = np.linalg.norm(corners, axis=1).argmax()
    sides = [(a, b) for a, b in cube.edges_unique if np.linalg.norm(cube.vertices[a] - cube.vertices[b]) < 1.1]
    seen = CAMERA.project(corners[[side for side in sides if hidden not in side]])
    length = np.linalg.norm(np.diff(edges.segments, axis=1), axis=2).sum()
    assert length == pytest.approx(np.linalg.norm(np.diff(seen, axis=1), axis=2).sum(), rel=0.02)
    x, y = np.rint(edges.segments[edges.is_outline].reshape(-1, 2)).astype(int).T
    assert distance_transform_edt(draw(soup, pose)[0].depth[0] > 0)[y, x].max() < 2


def test_a_simplified_mesh_keeps_its_frame_and_colours():
    fine = ball(5)
    fine = replace(fine, vertices=fine.vertices * 30 + 500)
    fine = replace(fine, colours=np.where(fine.vertices[fine.faces][..., :1] > 500, np.uint8([255, 0, 0]), np.uint8(9)))
    light, pose = simplified(fine, 1000), pose_of(fine)
    assert len(light.faces) <= 1100
    assert (np.abs(draw(light, pose)[1] - draw(fine, pose)[1]).max(-1) > 8).mean() < 0.012
