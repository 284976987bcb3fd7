"""Photos and meshes as people have them."""

import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from meshpin import Camera, MeshpinError, read_mesh, read_photo
from meshpin.formats.photo import plain_copy, read_camera, read_thumbnail
from meshpin.project import Project
from meshpin.project.adding import add_photos
from scenes import bracket, save_mesh

UPRIGHT = np.kron(np.random.default_rng(0).integers(0, 256, (2, 3, 3)), np.ones((16, 16, 1))).astype(np.uint8)
STORED_AS = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE", 6: "ROTATE_90"}
STORED_AS |= {7: "TRANSVERSE", 8: "ROTATE_270"}


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_exif_orientation_gives_the_upright_photo(tmp_path, orientation, suffix):
    exif, path = Image.Exif(), tmp_path / f"椅子 é{suffix}"
    exif[ExifTags.Base.Orientation] = orientation
    stored = Image.fromarray(UPRIGHT).transpose(Image.Transpose[STORED_AS[orientation]])
    stored.save(path, exif=exif, subsampling=0, lossless=True)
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


def test_a_heic_photo_is_upright_and_has_its_focal_length():
    path = Path(__file__).parents[1] / "formats" / "turned.heic"  # six squares, stored on their side
    photo = read_photo(path)
    assert np.abs(photo.pixels[16, 16::32] - (30 + 170 * np.eye(3))).max() < 8
    assert photo.camera == read_camera(path)
    assert (photo.camera.size, photo.camera.fx) == ((96, 64), pytest.approx(27 / 36 * 96))


@pytest.mark.parametrize(
    "name",
    ["L.jpg", "CMYK.jpg", "L.png", "LA.png", "P.png", "RGBA.webp", "RGB.bmp", "P.bmp", "CMYK.tif", "F.tif", "I.tif"],
)
def test_every_kind_of_pixel_gives_rgb(tmp_path, name):
    Image.new("L", (5, 4), 100).convert(name.partition(".")[0]).save(tmp_path / name)
    np.testing.assert_allclose(read_photo(tmp_path / name).pixels, np.full((4, 5, 3), 100), atol=2)


@pytest.mark.parametrize("values", [np.uint16([0, 1600, 4095]), np.uint16([0, 400, 1023]), np.float32([0, 0.392, 1])])
def test_a_photo_that_fills_only_some_of_its_range_is_not_black(tmp_path, values):
    Image.fromarray(values[None]).save(tmp_path / "a.tif")
    assert read_photo(tmp_path / "a.tif").pixels[0, :, 0].tolist() == [0, 100, 255]


def test_the_focal_length_of_a_resized_photo_comes_from_its_lens_and_sensor(tmp_path):
    exif, tag = Image.Exif(), ExifTags.Base
    tags = {tag.FocalLength: 50.0, tag.FocalPlaneXResolution: 6000 / 36 * 25.4, tag.ExifImageWidth: 6000}
    exif.get_ifd(ExifTags.IFD.Exif).update(tags)
    Image.fromarray(UPRIGHT).save(tmp_path / "a.jpg", exif=exif)
    assert read_camera(tmp_path / "a.jpg").fx == pytest.approx(50 / 36 * 48)


@pytest.mark.parametrize("exif", [b"", b"Exif\0\0", b"Exif\0\0II*\0\xff\xff\xff\xff", b"Exif\0\0nonsense"])
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
@pytest.mark.filterwarnings("ignore:::PIL")
def test_an_empty_or_broken_exif_block_is_passed_over(tmp_path, exif, suffix):
    Image.fromarray(UPRIGHT).save(tmp_path / f"a{suffix}", exif=exif)
    assert read_photo(tmp_path / f"a{suffix}").camera == Camera.guess(48, 32)


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize(("side", "is_refused"), [(14_000, False), (14_200, True), (60_000, True)])
def test_a_photo_past_the_limit_is_refused_by_its_header(tmp_path, side, is_refused):
    Image.fromarray(UPRIGHT).save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes().replace(struct.pack(">BHH", 8, 32, 48), struct.pack(">BHH", 8, side, side), 1))
    if is_refused:
        with pytest.raises(MeshpinError, match="200 megapixels"):
            read_photo(path)
    else:
        assert read_camera(path).size == (side, side)


def test_nested_folders_give_every_photo_once_but_no_texture(tmp_path):
    wanted = ["数据/椅子 é.JPG", "数据/more/椅子 é.JPG", "b.webp"]
    for name in (*wanted, ".hidden/a.jpg", "数据/._a.jpg", "part/Maps/wood.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(UPRIGHT).save(tmp_path / name)
    (tmp_path / "part" / "a.mtl").write_text("newmtl a\nmap_Kd -bm 1 maps\\wood.png\n")
    project = Project.create(tmp_path / "project")
    list(add_photos(project, [tmp_path, tmp_path / "数据"]))
    assert sorted(photo.path for photo in Project(project.folder).photos()) == sorted(f"../{name}" for name in wanted)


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
