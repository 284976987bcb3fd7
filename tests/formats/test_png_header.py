"""A PNG's size and tags are read without decoding it, wherever the tags lie."""

import zlib

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from meshpin.errors import MeshpinError
from meshpin.formats.photo import read_camera, read_orientation, read_photo

TURNED = Image.Exif()
TURNED[0x0112] = 6
RAW = b"Raw profile type exif\0\nexif\n 1\n" + TURNED.tobytes().hex().encode()


def png(path, kind=b"", content=b""):
    """With a chunk after the pixels."""
    Image.effect_noise((40, 30), 50).save(path)
    whole, chunk = path.read_bytes(), len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)
    path.write_bytes(whole[:-12] + chunk * bool(kind) + whole[-12:])
    return path


@pytest.mark.parametrize(
    ("kind", "content", "orientation", "is_decoded"),
    [
        (b"", b"", 1, False),
        (b"tEXt", b"date:create\0today", 1, False),
        (b"eXIf", TURNED.tobytes()[6:], 6, False),
        (b"tEXt", RAW, 6, True),
    ],
)
def test_late_tags_count(tmp_path, monkeypatch, kind, content, orientation, is_decoded):
    path, size = png(tmp_path / "a.png", kind, content), (30, 40) if orientation == 6 else (40, 30)
    assert read_photo(path).pixels.shape[1::-1] == size
    if not is_decoded:
        monkeypatch.setattr(PngImageFile, "load", lambda _: pytest.fail("it was decoded"))
    assert (read_orientation(path), read_camera(path).size) == (orientation, size)


def test_a_png_that_was_cut_short_is_named(tmp_path):
    path = png(tmp_path / "a.png")
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(MeshpinError, match=r"a\.png.*truncated"):
        read_camera(path)
