"""A file that is cut short or altered gives one clear line or a valid result, and nothing else."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from mesh_files import CONVERTED, WRITERS
from meshpin import MeshpinError, read_mesh, read_photo
from meshpin.formats.photo import read_camera, read_thumbnail

NUMBERS = b"0", b"-1", b"7", b"65535", b"4294967296", b"1e308", b"nan", b"9" * 30, b"", b"null"


def damaged(content, count, seed=0):
    rng = np.random.default_rng(seed)
    numbers = list(re.finditer(rb"\d+", content))
    for kind in np.arange(count) % 5:
        at, altered = int(rng.integers(len(content))), bytearray(content)
        if kind == 0:
            del altered[at:]
        elif kind == 1:
            del altered[at : at + rng.integers(1, 20)]
        elif kind == 2:
            altered[at % 300 : at % 300 + 4] = [b"\xff" * 4, bytes(4), b"\xff\xff\xff\x7f"][at % 3]
        elif kind == 3 and numbers:
            number = numbers[at % len(numbers)]
            altered[number.start() : number.end()] = NUMBERS[rng.integers(len(NUMBERS))]
        else:
            for place in rng.integers(len(content), size=3):
                altered[place] = rng.integers(256)
        yield bytes(altered)


def outcomes(path, contents, read):
    """The valid results. Some files must be refused, each in one line that names it."""
    results, refused = [], 0
    for content in contents:
        path.write_bytes(content)
        try:
            results.append(read(path))
        except MeshpinError as error:
            assert re.fullmatch(rf"{re.escape(str(path))}: cannot be read as a \w+ \(.+\)", str(error))
            refused += 1
    assert refused
    return results


def photo_content(suffix):
    if suffix == "heic":
        return Path(__file__).with_name("turned.heic").read_bytes()
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 27
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (8, 12, 3), np.uint8)).save(
        file, suffix, exif=exif.tobytes()
    )
    return file.getvalue()


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_mesh(tmp_path, capfd, name):
    for mesh in outcomes(tmp_path / name, damaged(WRITERS[name](), 5 if name in CONVERTED else 150), read_mesh):
        assert 0 < mesh.diameter < np.inf
        assert set(mesh.faces.ravel()) == set(range(len(mesh.vertices)))
    assert capfd.readouterr() == ("", "")


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("suffix", ["jpeg", "heic", "png", "tiff", "webp", "bmp"])
def test_a_damaged_photo(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("meshpin.formats.photo.MAX_PIXELS", 10**6)  # an altered size is often valid, and slow

    def read(path):
        return read_photo(path), read_camera(path), read_thumbnail(path, 4)

    contents = damaged(photo_content(suffix), 10 if suffix == "heic" else 100)
    for photo, camera, thumbnail in outcomes(tmp_path / f"a.{suffix}", contents, read):
        assert photo.camera == camera
        assert max(thumbnail.shape[:2]) == 4
