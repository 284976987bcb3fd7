"""The ways of drawing the models, read back from the screen."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial import KDTree

from app.mouse import centroid, hover, open_staged, pull, shown_at
from meshpin.geometry import Camera, Pose
from meshpin.render.local_fit import Fit

CAMERA = Camera.centred(640, 480, 500)
CORNERS = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], float)
SQUARE = "".join(f"v {x} {y} 0\nvt {(x + 1) / 2} {(1 - y) / 2}\n" for x, y, _ in CORNERS) + "f 1/1 2/2 3/3 4/4\n"


def at(*position):
    return Pose(np.eye(3), position)


@pytest.fixture
def stage(puppet, newcomer, tmp_path):
    """Opens a black photo with squares on it, and returns the user."""
    (tmp_path / "square.obj").write_text(SQUARE)

    def stage(*poses, camera=CAMERA, file=tmp_path / "square.obj", pixels=None):
        open_staged(newcomer, tmp_path / "stage", [file], camera, [(file.stem, pose) for pose in poses], pixels)
        return newcomer

    return stage


def colour_at(user, pixel):
    x, y = user.spot(pixel).astype(int)
    return user.screen()[y, x]


def in_photo(user):
    """The screen, black outside the photo."""
    screen, kept = user.screen(), np.zeros_like(user.screen())
    (left, top), (right, bottom) = user.spot([(2, 2), user.space.viewport.view.photo - 3]).astype(int).clip(0)
    kept[top:bottom, left:right] = screen[top:bottom, left:right]
    return kept


def test_a_centred_square_is_drawn_about_the_projected_centre(stage):
    user = stage(at(0, 0, 5.03))
    user.press("V", "V")
    user.selection.select_instance(None)
    drawn = centroid(in_photo(user).sum(-1))
    assert np.abs(user.space.viewport.view.to_photo(drawn) - (319.5, 239.5)).max() < 0.05


def test_lines_and_surfaces_follow_the_lens_into_a_corner(stage):
    camera, pose = replace(CAMERA, distortion=(-0.25,)), at(1.9, 1.1, 5)
    user = stage(pose, camera=camera)
    points = np.linspace(CORNERS, np.roll(CORNERS, -1, 0), 2000, axis=1).reshape(-1, 3)
    truth = cv2.projectPoints(points, np.zeros(3), pose.translation, camera.matrix, np.array([-0.25, 0, 0, 0]))[0][:, 0]
    assert np.abs(truth - CAMERA.project(pose.apply(points))).max() > 20
    view = user.space.viewport.view
    user.scroll(user.spot(truth[3900]), 7)
    lit = view.to_photo(np.argwhere(in_photo(user)[:-40, :, 2] > 150)[:, ::-1] + 0.5)
    assert len(lit) > 200 and KDTree(truth).query(lit)[0].max() < 0.5
    user.press("0", "V", "V", "V")  # blink shows no lines
    covered = in_photo(user).max(-1) > 70
    wanted = cv2.moments(truth.astype(np.float32))
    assert covered.sum() / view.scale**2 == pytest.approx(wanted["m00"], rel=0.01)
    assert (
        np.abs(view.to_photo(centroid(covered)) - np.array([wanted["m10"], wanted["m01"]]) / wanted["m00"]).max() < 0.5
    )


def test_instances_hide_each_other_in_lines_and_surfaces_at_any_zoom(stage):
    user = stage(at(0, 0, 5), at(1.5, 0, 8))  # the far one's left side is at x = 350.75, behind the near one
    assert colour_at(user, (350.75, 240)).max() == 0 and colour_at(user, (475.75, 240)).max() > 50
    user.press("V")
    near, both, far = (colour_at(user, (x, 240)) for x in (300, 390, 450))
    assert np.abs(near - both).max() <= 1 and np.abs(near - far).max() > 20
    user.press("V", "V", "V")
    user.scroll(user.spot((350.75, 240)), 14)  # no line of the near one is left in view
    assert colour_at(user, (350.75, 240)).max() == 0
    user.selection.select_instance("i1")
    assert 0 < colour_at(user, (350.75, 240)).max() < 80


def test_a_model_in_another_unit_does_not_hide_one_that_may_be_in_front_of_it(puppet, newcomer, tmp_path):
    for name, size in (("metres", 1), ("millimetres", 1000)):
        trimesh.Trimesh(CORNERS * size, [[0, 1, 2], [0, 2, 3]]).export(tmp_path / f"{name}.ply")
    poses = [("metres", at(0, 0, 5)), ("millimetres", at(0, 0, 8000))]
    open_staged(newcomer, tmp_path / "mixed", list(tmp_path.glob("m*.ply")), CAMERA, poses)
    assert colour_at(newcomer, (382, 240)).max() > 50


@pytest.mark.parametrize("kind", ["texture", "missing texture", "uv ply", "vertex colours"])
def test_the_textured_overlay_shows_a_models_own_colours(stage, tmp_path, kind):
    texture = np.zeros((64, 64, 3), np.uint8)
    texture[:32, :32, 0] = texture[:32, 32:, 1] = texture[32:, :, 2] = 255
    if kind != "missing texture":
        Image.fromarray(texture).save(tmp_path / "paint.png")
    file = tmp_path / ("painted.obj" if "texture" in kind else "painted.ply")
    if "texture" in kind:
        (tmp_path / "painted.mtl").write_text("newmtl paint\nKd 1 1 1\nmap_Kd paint.png\n")
        file.write_text(f"mtllib painted.mtl\nusemtl paint\n{SQUARE}")
    else:
        names = (
            ["float texture_u", "float texture_v"] if kind == "uv ply" else ["uchar red", "uchar green", "uchar blue"]
        )
        rest = ["0 1", "1 1", "1 0", "0 0"] if kind == "uv ply" else ["255 0 0", "0 255 0", "0 0 255", "0 0 255"]
        header = [
            "ply",
            "format ascii 1.0",
            *["comment TextureFile paint.png"] * (kind == "uv ply"),
            "element vertex 4",
        ]
        header += [f"property {name}" for name in ("float x", "float y", "float z", *names)]
        header += ["element face 2", "property list uchar int vertex_indices", "end_header"]
        rows = [f"{x} {y} 0 {more}" for (x, y, _), more in zip(CORNERS, rest, strict=True)]
        file.write_text("\n".join([*header, *rows, "3 0 1 2", "3 0 2 3", ""]))
    user = stage(at(0, 0, 5), file=file)
    user.menu("View", "Textured")
    colours = np.array([colour_at(user, pixel) for pixel in ((240, 160), (400, 160), (320, 320))])
    if kind == "missing texture":
        assert np.ptp(colours) <= 2 and 80 < colours.mean() < 200
    else:
        assert (np.diag(colours) > 100).all() and (colours * (1 - np.eye(3)) < 40).all()


def test_blink_alternates_with_the_bare_photo_and_a_drag_thins_the_surface(stage):
    user = stage(at(0, 0, 5))
    user.menu("View", "Blink")
    solid, during = colour_at(user, (320, 240)).max(), []
    user.wait(lambda: in_photo(user).max() == 0, 5000)
    user.wait(lambda: colour_at(user, (320, 240)).max() == solid, 5000)
    user.drag_model((20, 0), meanwhile=lambda: during.append(colour_at(user, (320, 240)).max()))
    assert solid > 120 and 0 < min(during) <= max(during) < 0.4 * solid


def test_the_outline_is_coloured_by_how_the_photo_bears_it_out(stage):
    pixels = np.full((480, 640, 3), 60, np.uint8)
    pixels[140:, 220:424] = 120  # the square's top and left are right, its right is 4 px off, and it has no bottom
    user = stage(at(0, 0, 5), pixels=pixels)
    user.press("L")
    left, right, bottom = (colour_at(user, pixel) for pixel in ((219.5, 240), (419.5, 240), (320, 339.5)))
    assert left[2] > left[0] + 60 and right[0] > right[2] + 60 and np.ptp(bottom) < 5
    shares = user.space.viewport._overlay.fit_shares
    assert [shares[fit] for fit in Fit] == pytest.approx([0.5, 0.25, 0.25], abs=0.03)
    assert user.space.viewport.painter.tags[0].text.startswith("On an edge ")


def test_the_loupe_magnifies_what_is_under_the_cursor_and_keeps_clear_of_it(stage):
    pixels = np.zeros((480, 640, 3), np.uint8)
    pixels[25, 625, 0] = 255
    user = stage(pixels=pixels)
    user.press("Z")
    hover(user, cursor := user.spot((620, 20)))
    red = (user.screen() == (255, 0, 0)).all(-1)
    corner, close = user.space.viewport.painter.loupe
    assert close.scale >= 4 and corner[0] + close.screen[0] < cursor[0] and corner[1] > cursor[1]
    red[:, int(cursor[0]) :] = False
    assert np.abs(close.to_photo(centroid(red) - corner) - (625, 25)).max() < 0.2


def test_a_million_triangles_are_drawn_dragged_and_pinned_in_their_own_coordinates(stage, tmp_path):
    side = 708
    x, y = np.meshgrid(*[np.linspace(-1, 1, side + 1)] * 2)
    cell = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1, 1)
    faces = (cell + np.array([[0, 1, side + 2], [0, side + 2, side + 1]])).reshape(-1, 3)
    dome = np.stack([x + 100, y, -0.3 * (1 - x * x) * (1 - y * y)], -1).reshape(-1, 3)
    trimesh.Trimesh(dome, faces, process=False).export(tmp_path / "dome.ply")
    user = stage(at(-100, 0, 5), file=tmp_path / "dome.ply")
    assert len(user.space.assets.mesh("dome").faces) > 1e6
    assert all(colour_at(user, (x, 240)).max() > 50 for x in (219.5, 419.5))
    user.press("P")
    pull(user, shown_at(user, (101, 1, 0)) - 3, user.spot((500, 400)))
    assert user.selection.instance.pins[0].point == pytest.approx((101, 1, 0), abs=0.02)


def test_the_overlay_is_remembered(user, project):
    user.press("V", "L", "Shift+M")
    chosen = user.space.viewport.display
    assert (chosen.mode, chosen.fit, chosen.axes) == ("translucent", True, "model")
    user.press("Ctrl+W")
    user.drop(project.folder)
    user.wait_for_files()
    assert user.space.viewport.display == chosen and user.window.toolbar.pose.widgets[0].text() == "Translucent"
