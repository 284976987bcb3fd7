"""Outside boxes, from files to searches."""

import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meshpin import Box, Boxes, Camera, MeshpinError, Project
from meshpin.pipeline.outside import searches_from
from meshpin.project import ModelRecord, PhotoRecord
from meshpin.project.records import ImportedIds
from meshpin.project.store import refuse

BOX = Box(19.5, 9.5, 100, 50)  # pixels 20 to 119 across, and 10 to 59 down
VOC = """<annotation><filename>{name}</filename><size><width>{width}</width><height>{height}</height></size>
<object><name>Car</name><score>0.75</score><bndbox><xmin>21</xmin><ymin>11</ymin><xmax>120</xmax><ymax>60</ymax></bndbox>
<part><name>wheel</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></part></object>
</annotation>"""
RESULT = {"image_id": 7, "category_id": 3, "bbox": [20, 10, 100, 50], "score": 0.75}
TABLES = {
    "images": [{"id": 7, "file_name": "val\\Street.JPG", "width": 400, "height": 200}],
    "categories": [{"id": 3, "name": "car"}, {"id": 1, "name": "person"}],
}
FILES = {
    "set.json": json.dumps(TABLES | {"annotations": [RESULT, RESULT | {"iscrowd": 1, "bbox": [0, 0, 9, 9]}]}),
    "street.xml": VOC.format(name="old name.jpg", width=400, height=200),
    "renamed.xml": VOC.format(name="street.jpg", width=0, height=0),
    "street.txt": "car 0.175 0.175 0.25 0.25 0.75\n",
    "bop.json": json.dumps([{"scene_id": 2, "image_id": 5, "category_id": 1, "bbox": BOX, "score": 0.75}]),
}


@pytest.fixture
def project(tmp_path):
    project = Project.create(tmp_path / "p")
    models = [("saloon", "car"), ("estate", "car"), ("Office_chair", "")]
    project.save_models(ModelRecord(name, name, f"{name}.ply", "", category=category) for name, category in models)
    for name in ("street", "a/yard", "b/yard"):
        imported = ImportedIds("test", 2, 5) if name == "street" else None
        path = f"../images/{name}.jpg"
        project.save_photo(PhotoRecord(name.replace("/", "-"), path, "", Camera.guess(400, 200), imported=imported))
    return project


@pytest.fixture
def read(project, tmp_path):
    """Writes files, and gives the searches of the first, or of the folder `at`, as tuples."""

    def read(files, at=None, report=refuse, **options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        source = Boxes(tmp_path / (at or next(iter(files))), **options)
        matched = searches_from(source, source.read(report), project, project.photos(), report)
        read.note = matched.note
        return [(photo, s.model, s.box, s.score) for photo, found in matched.searches.items() for s in found]

    return read


CARS = [("street", "saloon", BOX, 0.75), ("street", "estate", BOX, 0.75)]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_format_gives_the_same_box_and_score(read, name, encoding):
    assert read({name: FILES[name].replace("\n", "\r\n").encode(encoding)}) == CARS[: 1 if name == "bop.json" else 2]


def test_coco_results_need_their_tables(read, tmp_path):
    files = {"results.json": json.dumps([RESULT, RESULT | {"category_id": 1}]), "set.json": FILES["set.json"]}
    with pytest.raises(MeshpinError, match="--names"):
        read(files)
    assert read(files, names=tmp_path / "set.json") == CARS
    assert "person" in read.note
    assert read(files, names=tmp_path / "set.json", min_score=0.8) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [("labels/classes.txt", "no\ncar\n"), ("d.yaml", "names: [no, car]"), ("d.yaml", "names:\n  0: no\n  1: car")],
)
def test_yolo_numbers_take_their_names_from_a_list(read, tmp_path, name, text):
    files = {"labels/street.txt": "1 0.05 0.05 0.3 0.05 0.2 0.3 0.75", name: text}  # an outline
    assert read(files, "labels", names=tmp_path / name if name.endswith("yaml") else None) == CARS


def test_classes_are_matched_by_name_or_as_told(read):
    files = {"street.txt": "0 0.175 0.175 0.25 0.25"}
    with pytest.raises(MeshpinError, match=r"none of its classes \(0\).*--class"):
        read(files)
    assert read(files, classes={"0": "office chair"}) == [("street", "Office_chair", BOX, None)]
    assert len(read(files, classes={"0": "*"})) == 3
    for classes, cause in (({"0": "sofa"}, "no such model"), ({"1": "car"}, "no boxes of the class 1")):
        with pytest.raises(MeshpinError, match=cause):
            read(files, classes=classes)


def test_photos_of_one_name_are_told_apart_by_folder(read):
    line, problems = "saloon 0.175 0.175 0.25 0.25", []
    files = {"labels/b/yard.txt": line, "labels/c/yard.txt": line, "labels/street.txt": "saloon 20 10 100 50"}
    assert read(files, "labels", problems.append) == [("b-yard", "saloon", BOX, None)]
    for problem, cause in zip(problems, ("line 1: .*not pixels", "could be .*a/yard", "1 of its boxes"), strict=True):
        with pytest.raises(MeshpinError, match=cause):
            raise problem


def test_boxes_of_a_resized_copy_are_scaled_and_of_a_turned_one_refused(read):
    assert read({"street.xml": VOC.format(name="", width=200, height=100)})[0][2] == (39.5, 19.5, 200, 100)
    with pytest.raises(MeshpinError, match="EXIF"):
        read({"street.xml": VOC.format(name="", width=200, height=400)})


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    start=st.integers(0, 400),
    length=st.sampled_from([0, 1, 2, 5, 30, 1000]),
    insert=st.binary(max_size=4) | st.sampled_from([b"NaN", b"1e999", b"null", b"-", b"[]", b'""', b"9" * 400]),
)
def test_a_damaged_file_is_read_or_named_in_one_line(read, name, start, length, insert):
    content = FILES[name].encode()
    start %= len(content)
    problems = []
    try:
        found = read({name: content[:start] + insert + content[start + length :]}, report=problems.append)
    except MeshpinError as error:
        found, problems = [], [error]
    assert all(name in str(problem) and "\n" not in str(problem) for problem in problems)
    assert all(np.isfinite([*box, score or 0]).all() for _, _, box, score in found)


def test_an_editors_hidden_folder_does_not_decide_the_format(read):
    assert read({"labels/street.txt": FILES["street.txt"], "labels/.idea/misc.xml": "<project/>"}, "labels") == CARS
