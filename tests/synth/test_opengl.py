import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import center_of_mass

from meshpin.errors import MeshpinError
from meshpin.geometry import Camera, Mesh, Pose
from meshpin.geometry.pose import rotation_from_vector
from meshpin.synth import opengl
from meshpin.synth.opengl import Light, Lighting, OpenGLRenderer
from meshpin.synth.photograph import photograph
from meshpin.synth.piece import Piece
from meshpin.synth.scene import Instance, Scene
from meshpin.synth.shapes import box, lathe, painted, placement, sheet, textured

CAMERA = Camera(161, 123, 200.0, 210.0, 77.3, 65.6)
DISC = lathe([(0, 0), (0.2, 0)])
SQUARE = sheet(np.array([[(x, y, 0.0) for x in (-0.2, 0.2)] for y in (-0.2, 0.2)]))

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="about EGL")
HEADLIGHT = Lighting((Light(np.array([0.0, 0.0, 1.0]), np.full(3, 0.7)),), ambient=0.3)


@pytest.fixture
def renderer():
    return OpenGLRenderer()


@pytest.mark.parametrize("lighting", [None, HEADLIGHT])
def test_a_mask_is_centred_on_the_projection(renderer, lighting):
    for position in np.random.default_rng(0).uniform((-0.1, -0.05, 0.9), (0.1, 0.05, 1.1), (3, 3)):
        colour, depth = renderer.render([(DISC, placement(*position))], CAMERA, lighting)
        assert center_of_mass(depth > 0)[::-1] == pytest.approx(CAMERA.project(position), abs=0.05)
        assert np.array_equal(colour.any(-1), depth > 0)


def test_a_supersampled_photo_is_centred_on_the_projection(renderer):
    position = np.array([0.31, -0.22, 3.0])
    disc = Instance(Piece(DISC), painted(DISC, 255), placement(z=0.5))
    scene = Scene([disc], disc, box((0, 1), (0, 1), (50, 51)), None)  # the box is behind the camera
    from_above = Pose.placing(np.array([0, 0, 0.5]), position, np.diag([1.0, -1.0, -1.0]))
    photo = photograph(scene, CAMERA, from_above, renderer, np.random.default_rng(0)).mean(-1)
    assert center_of_mass(photo * (photo > 10))[::-1] == pytest.approx(CAMERA.project(position), abs=0.1)


@pytest.mark.parametrize("unit", [0.001, 1.0, 1000.0])
def test_depth_is_taken_at_pixel_centres_in_any_unit_and_far_from_the_origin(renderer, unit):
    centre = np.array([3e5, -1e5, 2e5]) * unit
    rotation = rotation_from_vector([0.7, 0.5, 0.1])
    pose = Pose.placing(centre, np.array([0, 0, unit]), rotation)
    depth = renderer.render([(Mesh(SQUARE.vertices * unit + centre, SQUARE.faces), pose)], CAMERA).depth
    rays, normal = CAMERA.rays(np.argwhere(depth)[:, ::-1]), rotation[:, 2]
    assert len(rays) > 2000
    assert depth[depth > 0] == pytest.approx(unit * normal[2] / (rays @ normal), rel=1e-4)


@pytest.mark.parametrize("lighting", [None, HEADLIGHT])
def test_flipped_faces_look_the_same(renderer, lighting):
    mixed = replace(DISC, faces=np.where(np.arange(len(DISC.faces))[:, None] % 4 < 2, DISC.faces, DISC.faces[:, ::-1]))
    pose = placement(z=1, lean=30)
    one, other = (renderer.render([(mesh, pose)], CAMERA, lighting).colour.astype(int) for mesh in (DISC, mixed))
    assert one.max() > 120
    assert np.abs(one - other).max() <= 1


def test_the_near_plane_cuts_a_mesh(renderer):
    depth = renderer.render([(SQUARE, placement(z=1, lean=50))], CAMERA, near=1.0).depth
    assert depth[depth > 0].min() == pytest.approx(1.0, abs=0.01)


def test_flat_colour_is_the_albedo_with_v_upwards(renderer):
    texture = np.zeros((8, 8, 3), np.uint8)
    texture[:4], texture[4:] = (200, 10, 30), (20, 90, 160)
    placed = [(textured(SQUARE, texture, 0.4), placement(z=1, lean=180)), (painted(DISC, (1, 2, 3)), placement(z=0.99))]
    assert renderer.render(placed, CAMERA).colour[45, 77].tolist() == [1, 2, 3]
    assert renderer.render(placed[:1], CAMERA).colour[[45, 86], 77].tolist() == [[200, 10, 30], [20, 90, 160]]


def test_a_new_pose_uploads_nothing(renderer, monkeypatch):
    before = renderer.render([(DISC, placement(z=1))], CAMERA).depth
    monkeypatch.delattr("pyrender.Primitive._add_to_context")
    assert renderer.render([(DISC, placement(z=2))], CAMERA).depth.max() == pytest.approx(2 * before.max(), rel=1e-4)


DRAW_A_CUBE = """
from meshpin.geometry import Camera
from meshpin.synth.opengl import OpenGLRenderer
from meshpin.synth.shapes import box, placement

cube = box((-1, 1), (-1, 1), (-1, 1))
assert OpenGLRenderer().render([(cube, placement(z=5))], Camera.guess(32, 32)).depth[16, 16].round() == 4
"""


@linux_only
def test_needs_no_display():
    environment = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "PYOPENGL_PLATFORM")}
    subprocess.run([sys.executable, "-c", DRAW_A_CUBE], env=environment, check=True, timeout=100)


@linux_only
def test_failing_to_start_names_the_fix(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyrender", None)
    monkeypatch.setattr(opengl, "_offscreen", opengl._offscreen.__wrapped__)  # as if none had been started yet
    with pytest.raises(MeshpinError, match=r"OpenGL cannot be started .* install libegl1"):
        OpenGLRenderer()


def test_takes_turns_with_a_qt_canvas(renderer, qtbot):
    from vispy.scene import SceneCanvas

    canvas = SceneCanvas(app="pyside6", size=(40, 30), bgcolor="red", show=True)
    qtbot.addWidget(canvas.native)
    qtbot.waitExposed(canvas.native)
    for _ in range(2):
        assert canvas.render()[15, 20].tolist() == [255, 0, 0, 255]
        assert renderer.render([(DISC, placement(z=1))], CAMERA).depth.max() == pytest.approx(1, rel=1e-4)
