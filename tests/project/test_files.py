"""Photos and meshes as people have them."""

import numpy as np
import pytest
import trimesh
from PIL import ExifTags, Image

from meshpin import Camera, MeshpinError, read_mesh, read_photo
from meshpin.formats.photo import plain_copy, read_camera, read_thumbnail
from scenes import bracket, save_mesh

UPRIGHT = np.kron(np.random.default_rng(0).integers(0, 256, (2, 3, 3)), np.ones((16, 16, 1))).astype(np.uint8)
STORED_AS = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE", 6: "ROTATE_90"}
STORED_AS |= {7: "TRANSVERSE", 8: "ROTATE_270"}


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_exif_orientation_gives_the_upright_photo(tmp_path, orientation, suffix):
    exif, path = Image.Exif(), tmp_path / f"椅子 é{suffix}"
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(UPRIGHT).transpose(Image.Transpose[STORED_AS[orientation]]).save(path, exif=exif, subsampling=0)
    assert np.abs(read_photo(path).pixels - UPRIGHT.astype(int)).max() < 6
    assert read_camera(path).size == (48, 32)
    assert read_thumbnail(path, 12).shape == (8, 12, 3)
    content, plain_suffix = plain_copy(path)
    (copy := tmp_path / f"copy{plain_suffix}").write_bytes(content)
    with Image.open(copy) as image:
        np.testing.assert_array_equal(image, read_photo(path).pixels)
        assert image.getexif().get(ExifTags.Base.Orientation, 1) == 1


def test_the_focal_length_comes_from_exif_or_is_marked_as_a_guess(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 27
    Image.fromarray(UPRIGHT).save(tmp_path / "phone.jpg", exif=exif)
    Image.fromarray(UPRIGHT).save(tmp_path / "broken.jpg", exif=b"Exif\0\0nonsense")
    camera = read_camera(tmp_path / "phone.jpg")
    assert (camera.source, camera.fx, camera.cx) == ("exif", pytest.approx(27 / 36 * 48), 23.5)
    assert read_photo(tmp_path / "broken.jpg").camera == Camera.guess(48, 32)


def test_sixteen_bit_and_transparent_photos_keep_their_look(tmp_path):
    Image.fromarray(np.full((4, 4), 100 * 257, np.uint16)).save(tmp_path / "deep.png")
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    assert (read_photo(tmp_path / "deep.png").pixels == 100).all()
    assert (read_photo(tmp_path / "clear.png").pixels == 255).all()


def test_a_camera_for_another_size_is_refused(tmp_path):
    Image.fromarray(UPRIGHT).save(tmp_path / "a.png")
    with pytest.raises(MeshpinError, match=r"a\.png: the photo is 48 x 32, but its camera is for 32 x 48"):
        read_photo(tmp_path / "a.png", Camera.guess(32, 48))


@pytest.mark.parametrize("suffix", [".obj", ".ply", ".stl", ".off", ".glb"])
def test_a_mesh_keeps_its_origin_axes_and_unit(tmp_path, suffix):
    mesh = bracket(offset=(500, -20, 3))
    read = read_mesh(save_mesh(mesh, tmp_path / f"part{suffix}"))
    np.testing.assert_allclose(read.vertices[read.faces], mesh.vertices[mesh.faces], atol=1e-4)
    assert read.colours is None


def test_a_scenes_parts_are_read_in_place(tmp_path):
    scene = trimesh.Scene()
    for x in (0, 10):
        scene.add_geometry(trimesh.creation.box(), transform=trimesh.transformations.translation_matrix([x, 0, 0]))
    scene.export(tmp_path / "two.glb")
    np.testing.assert_allclose(np.ptp(read_mesh(tmp_path / "two.glb").vertices, axis=0), [11, 1, 1])


@pytest.mark.parametrize("texture_exists", [True, False])
def test_materials_are_read_and_a_missing_texture_is_not_fatal(tmp_path, texture_exists):
    (tmp_path / "a.mtl").write_text("newmtl red\nKd 1 0 0\nnewmtl wood\nKd 0.6 0.6 0.6\nmap_Kd wood.png\n")
    lines = ["mtllib a.mtl", "v 0 0 0", "v 1 0 0", "v 0 1 0", "v 0 0 1", "vt 0 0", "vt 1 0", "vt 0 1"]
    (tmp_path / "a.obj").write_text("\n".join([*lines, "usemtl red", "f 1 2 3", "usemtl wood", "f 1/1 2/2 4/3"]))
    if texture_exists:
        Image.new("RGB", (4, 4), (10, 200, 30)).save(tmp_path / "wood.png")
    colours = {tuple(colour) for colour in read_mesh(tmp_path / "a.obj").painted_corners().reshape(-1, 3)}
    assert colours == {(255, 0, 0), (10, 200, 30) if texture_exists else (180, 180, 180)}


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.ply", "a.stl", "a.glb", "a.off"])
@pytest.mark.parametrize("damage", ["missing", "empty", "text", "cut short"])
def test_an_unreadable_file_is_named_in_one_line(tmp_path, name, damage):
    path, is_photo = tmp_path / name, name in ("a.jpg", "a.png")
    if damage != "missing":
        Image.fromarray(UPRIGHT).save(path) if is_photo else save_mesh(bracket(), path)
        whole = path.read_bytes()
        path.write_bytes({"empty": b"", "text": b"not this\n", "cut short": whole[: len(whole) * 7 // 10]}[damage])
    with pytest.raises(MeshpinError) as raised:
        (read_photo if is_photo else read_mesh)(path)
    assert str(raised.value).startswith(f"{path}: cannot be read as a")
    assert "\n" not in str(raised.value)
