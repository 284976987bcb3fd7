import csv

import numpy as np
import pytest

from exchanging import CENTRED, LENS, MESH, POSE, annotate, bring, drawn_error, new_project, pin_rows, save_photo
from meshpin import MeshpinError, Project
from meshpin.formats.pins_table import read_pins
from meshpin.formats.text_file import read_text
from meshpin.geometry import Pin
from meshpin.project import review
from scenes import pose_of, save_mesh

HEADER = ["photo", "model", "u", "v", "x", "y", "z"]
PIXELS = CENTRED.project(POSE.apply(MESH.vertices))


@pytest.fixture
def pins(tmp_path):
    """Imports rows that lie beside a photo and a mesh."""
    save_photo(tmp_path / "photos" / "a.jpg", CENTRED, orientation=6)
    save_mesh(MESH, tmp_path / "part.ply")

    def run(rows, header=HEADER, folder=tmp_path / "project", **options):
        with (tmp_path / "pins.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return bring("pins", tmp_path / "pins.csv", folder, **options)

    return run


def test_pins_give_an_accepted_pose_and_the_focal_length(pins):
    project, notes = pins(pin_rows())
    [photo] = project.photos()
    [instance] = photo.instances
    assert drawn_error(project, photo, PIXELS) < 0.02
    assert (photo.camera.fx, photo.camera.source) == (pytest.approx(300, rel=0.01), "estimated")
    assert (instance.state, len(instance.pins), instance.provenance.how, notes) == ("accepted", 8, "pins", "")
    assert not photo.complete


def test_instances_share_one_focal_length(pins):
    other = pose_of(MESH, 140, position=(-0.2, 0.5, 3))
    rows = [[*row, n] for n, pose in enumerate([POSE, other]) for row in pin_rows(pose=pose, model="PART")]
    project, _ = pins(rows, [*HEADER, "instance"])
    [photo] = project.photos()
    assert {instance.camera for instance in photo.instances} == {photo.camera}
    assert drawn_error(project, photo, CENTRED.project(other.apply(MESH.vertices)), 1) < 0.1


def test_a_known_camera_is_kept_and_a_name_must_mean_one_photo(pins, tmp_path):
    project = new_project(tmp_path)
    for name in ("one/b.jpg", "two/b.jpg"):
        annotate(project, name, LENS, [])
    with pytest.raises(MeshpinError, match=r"b\.jpg could be any of one/b\.jpg, two/b\.jpg"):
        pins(pin_rows("b.jpg", camera=LENS))
    with pytest.raises(MeshpinError, match=r"three/b\.jpg is not in the project"):
        pins(pin_rows("three/b.jpg", camera=LENS))
    pins(pin_rows("C:\\shoot\\two\\B.JPG", camera=LENS))
    one, two = project.photos()
    assert (one.instances, two.camera) == ((), LENS)
    assert drawn_error(project, two, LENS.project(POSE.apply(MESH.vertices))) < 0.01


def test_a_wrong_pin_is_named_and_a_mended_file_replaces_only_what_nobody_has_touched(pins):
    rows = pin_rows()
    rows[2][2] += 30
    project, notes = pins(rows)
    assert "a.jpg, part: the pin on line 4 is 30.0 px from" in notes
    assert drawn_error(project, project.photos()[0], PIXELS) < 0.05
    assert pins(pin_rows())[1] == ""
    assert "had already: 1" in pins(pin_rows())[1]
    [photo] = project.photos()
    [instance] = photo.instances
    project.save_photo(moved := review.with_instance(photo, review.corrected(instance, POSE)))
    assert "left as it is" in pins(rows)[1]
    assert project.photos() == [moved]


def test_flat_front_on_pins_are_said_to_be_ambiguous(pins):
    pose, points = pose_of(MESH, 0, 90, (0, 0, 3)), MESH.vertices[:8:2]
    rows = [["a.jpg", "part", *row] for row in np.hstack([CENTRED.project(pose.apply(points)), points]).tolist()]
    assert "Focal length and distance cannot be told apart" in pins(rows)[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[:3], "needs pins on 4 different points, and has 3"),
        (lambda rows: [[*row[:4], *np.divide(row[4:], 1000)] for row in rows], "not points of the mesh"),
        (lambda rows: [[*row[:2], row[2] / 180, row[3] / 240, *row[4:]] for row in rows], "not pixels of this"),
        (lambda rows: [*rows, ["a.jpg", "part", "#REF!", 1, 2, 3, 4]], "line 10 is not a pin .u is '#REF!'"),
        (lambda rows: [["a.jpg", "part", "1,234", 1, 2, 3, 4]], "could mark decimals or thousands"),
        (lambda rows: [["a.jpg", "part", 1, 5, 2, 5, 3, 4, 5]], "line 2 has more cells than the header"),
        (lambda rows: [], "has no pins"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(pins, tmp_path, change, cause):
    with pytest.raises(MeshpinError, match=cause):
        pins(change(pin_rows()))
    assert not Project.open_or_create(tmp_path / "project").photos()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "photo,model,u,v,x,y,z\né 1.jpg,m,1234.5,2,-0.25,0,3",
        "sep=;\r\nPins;;\r\n\r\nModel;Photo;U (px);V (px);X;Y;Z;By\r\nm;é 1.jpg;1.234,5;2;-0,25;0;3;ok\r\n;;;;;;;\r\n",
        '\tphoto\tmodel\tu\tv\tx\ty\tz\r0\t é 1.jpg \tm\t"1,234.50"\t2.0\t-2.5E-01\t0\t+3\r',
    ],
)
def test_as_spreadsheets_save_it(tmp_path, text, encoding):
    (tmp_path / "pins.csv").write_bytes(text.encode(encoding))
    [(photo, [group])] = read_pins(tmp_path / "pins.csv").items()
    assert (photo, group.model, *group.pins.values()) == ("é 1.jpg", "m", Pin((-0.25, 0, 3), (1234.5, 2)))


@pytest.mark.parametrize("name", ["90°", "М8", "كرسي", "€"])  # noqa: RUF001
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, name):
    (tmp_path / "pins.csv").write_text(f"photo,model,u,v,x,y,z\n{name}.jpg,m,1,2,3,4,5", "utf-8")
    (tmp_path / "classes.txt").write_text(name, "utf-8")
    assert list(read_pins(tmp_path / "pins.csv")) == [f"{name}.jpg"]
    assert read_text(tmp_path / "classes.txt") == name


def test_pins_that_are_mended_into_two_instances_give_two_poses(pins):
    rows = pin_rows()[:4] + pin_rows(pose=pose_of(MESH, 80, position=(-0.3, 0.4, 4)))[4:]
    pins(rows)
    project, _ = pins([[*row, index // 4] for index, row in enumerate(rows)], [*HEADER, "instance"])
    assert [len(instance.pins) for instance in project.photos()[0].instances] == [4, 4]
