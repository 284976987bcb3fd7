"""A video becomes one scene of sharp, distinct frames."""

import struct

import cv2
import numpy as np
import pytest
from PIL import Image

from meshpin import MeshpinError
from meshpin.formats.video import read_frames
from meshpin.project import Project
from meshpin.project.adding import add_photos

RATE = 10
WALL = cv2.resize(np.random.default_rng(0).integers(0, 256, (12, 90, 3), np.uint8), (900, 120), interpolation=0)


def film(path, places, sharp):
    """A camera at each place along a wall, shaken but for the `sharp` frames."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), RATE, (160, 120))
    for number, x in enumerate(places):
        writer.write(cv2.blur(WALL[:, x : x + 160], (1 if number in sharp else 11, 1)))
    writer.release()
    return path


@pytest.fixture
def video(tmp_path):
    """It pans, is shaken for all of its third second, rests for three, and goes back to where it began."""
    places = [*range(0, 400, 10), *[400] * 30, *[30] * 10]
    return film(tmp_path / "散步 é.mp4", places, sharp={3, 17, 35, *range(40, 80)})


def test_only_sharp_and_distinct_frames_are_kept(video):
    *panning, resting = (frame.number for frame in read_frames(video))
    assert panning == [3, 17, 35]
    assert 40 <= resting < 50


def test_a_video_is_one_scene_and_is_not_added_twice(tmp_path, video):
    project = Project.create(tmp_path / "project")
    first = next(add_photos(project, [video]))  # and the user stops it
    assert len(list(add_photos(project, [video]))) == 3
    assert list(add_photos(project, [tmp_path])) == []
    assert {photo.scene for photo in project.photos()} == {first.scene}
    assert first.scene.startswith("散步 é")
    assert np.abs(np.array(Image.open(project.file(first)))[..., ::-1] - WALL[:, 30:190].astype(int)).mean() < 20


def test_a_video_held_upright_gives_upright_frames(video):
    content, level = video.read_bytes(), next(read_frames(video)).bgr
    at = content.index(b"tkhd") + 44  # its matrix
    video.write_bytes(content[:at] + struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0) + content[at + 20 :])
    np.testing.assert_array_equal(next(read_frames(video)).bgr, np.rot90(level, -1))


def test_the_clip_of_a_live_photo_is_passed_over(tmp_path, video):
    Image.new("RGB", (4, 4)).save(video.with_suffix(".JPG"))
    assert [photo.name for photo in add_photos(Project.create(tmp_path / "project"), [tmp_path])] == ["散步 é.JPG"]


def test_a_playlist_is_not_followed(tmp_path, video):
    video.rename(tmp_path / "other.mp4")
    video.write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(MeshpinError, match="it is not MP4"):
        next(read_frames(video))


def test_a_damaged_video_gives_frames_or_one_line(tmp_path, capfd):
    path, rng = film(tmp_path / "a.mp4", range(0, 150, 10), sharp={3, 12}), np.random.default_rng(0)
    whole, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
    for attempt in range(20):
        altered = whole.copy()
        altered[rng.integers(len(whole), size=20)] = rng.integers(256, size=20)
        path.write_bytes(altered[: rng.integers(len(whole))] if attempt % 2 else altered)
        try:
            assert all(frame.jpeg() for frame in read_frames(path))
        except MeshpinError as error:
            refused += str(error).startswith(f"{path}: cannot be read as a video")
    assert 10 <= refused < 20
    assert capfd.readouterr().err == ""
