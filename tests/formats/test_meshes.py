"""Meshes as people have them."""

import io
import json
import os
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

import mesh_files
from mesh_files import AREA, CONVERTED, TRIANGLES, VERTICES, VOLUME, WRITERS, gltf_tree, lines
from meshpin import Mesh, MeshpinError, read_mesh
from meshpin.formats.mesh import MESH_SUFFIXES, ply_bytes, read_mesh_file
from meshpin.formats.meshes import parts, text
from meshpin.formats.meshes.polygons import triangulate
from meshpin.geometry.mesh import PLAIN_GREY
from meshpin.render.pictures import portrait

GREEN, RED, GREY = (10, 200, 30), (250, 20, 0), (PLAIN_GREY,) * 3
CORNERS = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt .1 .1\nvt .9 .1\nvt .1 .9\n"


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def area_and_volume(mesh):
    a, b, c = np.moveaxis(mesh.vertices[mesh.faces] - mesh.centre, 1, 0)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2, (np.cross(a, b) * c).sum() / 6


def corner_colours(mesh):
    return [tuple(colour) for colour in mesh.painted_corners().reshape(-1, 3).tolist()]


def two_tone():
    """Red at the top, green at the bottom."""
    file = io.BytesIO()
    Image.fromarray(np.array([[RED] * 2, [GREEN] * 2], np.uint8)).save(file, "PNG")
    return file.getvalue()


def textured_obj(folder, name):
    written(folder / "a.mtl", f"newmtl wood\nKd 0 0 0\nmap_Kd {name}\n")
    return written(folder / "a.obj", f"mtllib a.mtl\n{CORNERS}usemtl wood\nf 1/1 2/2 3/3\n")


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_shape_in_its_own_frame(tmp_path, name):
    said = read_mesh_file(written(tmp_path / "数据" / f"椅子 é {name}", WRITERS[name](np.add(VERTICES, (5, -2, 0)))))
    np.testing.assert_allclose(said.mesh.bounds, [(5, -2, 0), (8, 0, 1)], atol=1e-5)
    assert area_and_volume(said.mesh) == pytest.approx((AREA, VOLUME), rel=1e-5)
    assert said.millimetres == {"a.glb": 1000, "a.gltf": 1000, "a.dae": 25.4, "a.step": 10}.get(name)
    assert said.up == {"a.glb": "+y", "a.gltf": "+y", "a.dae": "+x", "a.3ds": "+z"}.get(name)


@pytest.mark.parametrize("name", ["a.obj", "a.off", "text.ply", "little.ply", "text.stl"])
@pytest.mark.parametrize(("side", "away"), [(0.006, 0), (6, 0), (6000, 0), (6, 1e7)])
def test_any_unit_and_origin_look_the_same(tmp_path, name, side, away):
    plain = read_mesh(written(tmp_path / name, WRITERS[name]()))
    mesh = read_mesh(written(tmp_path / name, WRITERS[name](VERTICES * side + away)))
    assert mesh.diameter == pytest.approx(14**0.5 * side)
    assert np.abs(portrait(mesh, "+z", (40, 40)) - portrait(plain, "+z", (40, 40)).astype(int)).mean() < 0.1


def test_flipped_faces_look_the_same(tmp_path):
    flipped = np.where(np.arange(len(TRIANGLES))[:, None] % 3, TRIANGLES, TRIANGLES[:, ::-1])
    meshes = [
        read_mesh(written(tmp_path / "a.obj", lines(VERTICES, "v ") + lines(each + 1, "f ")))
        for each in (TRIANGLES, flipped)
    ]
    np.testing.assert_allclose(*(portrait(mesh, "+z", (40, 40)).astype(int) for mesh in meshes), atol=2)


@pytest.mark.parametrize("name", ["a.obj", "a.off", "text.ply", "text.stl"])
@pytest.mark.parametrize(
    "change",
    [
        lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"),
        lambda content: content.replace(b" ", b" \t ").replace(b"\n", b" \n\n  "),
        lambda content: content.replace(b" ", b"\t").rstrip(),
        lambda content: content.upper(),
    ],
)
def test_text_is_read_however_it_was_saved_and_wherever_a_block_ends(tmp_path, monkeypatch, name, change):
    plain = read_mesh(written(tmp_path / name, WRITERS[name]()))
    monkeypatch.setattr(text, "BLOCK", 37)
    assert read_mesh(written(tmp_path / name, change(WRITERS[name]()))).digest == plain.digest


def test_an_obj_may_count_backwards_mix_its_corners_and_continue_a_line(tmp_path):
    content = f"# from C:\\\n{CORNERS}vn 0 0 1\nf -3/1/1 -2//1 -1 # first\n"
    content += "v 0 0 5\nv 1 0 5 1\nv 0 1 5\nf -3 -2 \\\n -1\nl 1 2\n"
    mesh = read_mesh(written(tmp_path / "a.obj", content))
    np.testing.assert_array_equal(mesh.faces, [(0, 1, 2), (3, 4, 5)])


@pytest.mark.parametrize("seed", range(20))
def test_a_concave_polygon_is_covered_exactly(seed):
    rng = np.random.default_rng(seed)
    count = (4, 5, 9, 40)[seed % 4]
    flat = rng.uniform(0.05, 1, count) * np.exp(2j * np.pi * (np.arange(count) + rng.uniform(0, 0.9, count)) / count)
    vertices = np.c_[flat.real, flat.imag] @ np.linalg.qr(rng.normal(size=(3, 2)))[0].T
    a, b, c = vertices[triangulate(vertices, np.arange(count), np.array([count]))[0].T]
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() == pytest.approx(
        (flat.conj() * np.roll(flat, -1)).imag.sum()
    )


def test_a_polygon_joined_to_its_hole_keeps_the_hole():
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
    vertices, indices = np.vstack([2 * square, square]), np.array([0, 1, 2, 3, 0, 4, 7, 6, 5, 4])
    a, b, c = vertices[indices[triangulate(vertices, indices, np.array([10]))[0].T]]
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == 12


def test_a_gltf_scene_places_turns_and_mirrors_its_parts(tmp_path):
    quarter = [0, 0, 0.5**0.5, 0.5**0.5]
    nodes = [
        {"children": [1, 2], "translation": [100, 0, 0]},
        {"mesh": 0, "rotation": quarter},
        {"mesh": 0, "scale": [1, 1, -9]},
    ]
    said = read_mesh_file(written(tmp_path / "a.gltf", json.dumps(gltf_tree(VERTICES * 2) | {"nodes": nodes})))
    np.testing.assert_allclose(said.mesh.bounds, [(96, 0, -18), (106, 6, 2)], atol=1e-9)
    assert area_and_volume(said.mesh)[1] == pytest.approx(80 * VOLUME)
    assert said.millimetres is None  # 20 metres is more likely another unit


def test_a_collada_scene_places_its_parts(tmp_path):
    part = '<node id="n"><rotate>0 0 1 90</rotate><instance_geometry url="#g"/></node>'
    nodes = "".join(f'<node><translate>{x} 0 0</translate><instance_node url="#n"/></node>' for x in (0, 10))
    mesh = read_mesh(written(tmp_path / "a.dae", mesh_files.dae(nodes=nodes, library=part)))
    np.testing.assert_allclose(mesh.bounds, [(-2, 0, 0), (10, 3, 1)], atol=1e-6)


@pytest.mark.parametrize(
    ("comment", "millimetres"), [("File units = inches", 25.4), ("This file uses meters as units", 1000)]
)
def test_an_objs_comment_gives_its_unit(tmp_path, comment, millimetres):
    assert (
        read_mesh_file(written(tmp_path / "a.obj", f"# {comment}\n".encode() + mesh_files.obj())).millimetres
        == millimetres
    )


PLY = "ply\nformat ascii 1.0\ncomment TextureFile wood.png\nelement vertex 3\n{}element face 1\n{}end_header\n{}"
XYZ, INDICES = lines("xyz", "property float "), "property list uchar int vertex_indices\n"
RGB = lines([["red"], ["green"], ["blue"]], "property uchar ")
COLOURED = "0 0 0 10 200 30\n1 0 0 10 200 30\n0 1 0 250 20 0\n"
PAINTED = {
    "vertex uv.ply": PLY.format(
        XYZ + lines("st", "property float "), INDICES, "0 0 0 .1 .1 1 0 0 .9 .1 0 1 0 .1 .9 3 0 1 2"
    ),
    "face uv.ply": PLY.format(
        XYZ, INDICES + "property list uchar float texcoord\n", "0 0 0 1 0 0 0 1 0 3 0 1 2 6 .1 .1 .9 .1 .1 .9"
    ),
    "colours.ply": PLY.format(XYZ + RGB, INDICES, COLOURED + "3 0 1 2"),
    "colours.off": f"COFF\n3 1 0\n{COLOURED}3 0 1 2",
    "colours.obj": lines(np.reshape(COLOURED.split(), (3, 6)).astype(float) / [1, 1, 1, 255, 255, 255], "v ")
    + "f 1 2 3",
}


@pytest.mark.parametrize("name", [*PAINTED, "a.obj", "a.glb"])
def test_textures_and_vertex_colours_land_where_they_belong(tmp_path, name):
    written(tmp_path / "wood.png", two_tone())
    path = written(tmp_path / name, PAINTED[name]) if name in PAINTED else textured_obj(tmp_path, "wood.png")
    if name == "a.glb":
        material = trimesh.visual.material.PBRMaterial(baseColorTexture=Image.open(tmp_path / "wood.png"))
        visual = trimesh.visual.TextureVisuals([(0.1, 0.1), (0.9, 0.1), (0.1, 0.9)], material)
        trimesh.Trimesh(np.eye(3), [(0, 1, 2)], visual=visual, process=False).export(path := tmp_path / name)
    assert corner_colours(read_mesh(path)) == [GREEN, GREEN, RED]
    assert corner_colours(read_mesh(written(tmp_path / "copy.ply", ply_bytes(read_mesh(path))))) == [GREEN, GREEN, RED]


def test_a_3ds_texture_is_found_whatever_its_case(tmp_path):
    Image.new("RGB", (2, 2), GREEN).save(tmp_path / "wood.png")
    assert set(corner_colours(read_mesh(written(tmp_path / "a.3ds", mesh_files.studio())))) == {GREEN}


def test_materials_that_meet_at_a_vertex_stay_apart_in_a_ply(tmp_path):
    written(tmp_path / "my part.mtl", "newmtl red paint\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n")
    content = f"mtllib my part.mtl\n{CORNERS}v 1 1 0\nusemtl red paint\nf 1 2 3\nusemtl blue\nf 2 4 3"
    copy = read_mesh(written(tmp_path / "a.ply", ply_bytes(read_mesh(written(tmp_path / "a.obj", content)))))
    assert corner_colours(copy) == [(255, 0, 0)] * 3 + [(0, 0, 255)] * 3


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("C:\\Users\\me\\Wood 木.PNG", "part/wood 木.png"),
        ("-s 1 1 1 -clamp on maps\\wood.png", "part/Maps/wood.png"),
        ("wood.png", "part/textures/wood.png"),
        ("../materials/textures/wood.png", "materials/textures/wood.png"),
    ],
)
def test_a_texture_is_found_where_people_keep_it(tmp_path, name, place):
    written(tmp_path / place, two_tone())
    assert corner_colours(read_mesh(textured_obj(tmp_path / "part", name))) == [GREEN, GREEN, RED]


@pytest.mark.parametrize(
    "name",
    [
        "gone.png",
        "broken.png",
        "../own.png",
        "../album/own.png",
        "../images/../own.png",
        "{}/own.png",
        "file://{}/own.png",
        "link.png",
    ],
)
def test_a_texture_that_is_missing_broken_or_elsewhere_is_grey_and_named(tmp_path, name):
    for place in ("own.png", "album/own.png", "images/other.png"):
        written(tmp_path / place, two_tone())
    written(tmp_path / "part" / "broken.png", two_tone()[:50])
    (tmp_path / "part" / "link.png").symlink_to(tmp_path / "own.png")
    mesh = read_mesh(textured_obj(tmp_path / "part", name.format(tmp_path)))
    assert (corner_colours(mesh), mesh.missing) == ([GREY] * 3, (name.format(tmp_path),))


@pytest.mark.parametrize("uri", ["my%20data.bin", "../outside.bin", "notes.txt", "file://{}/outside.bin"])
def test_a_gltf_takes_its_data_only_from_a_bin_file_in_its_folder(tmp_path, uri):
    for place in ("part/my data.bin", "outside.bin", "part/notes.txt"):
        written(tmp_path / place, VERTICES.astype("<f4").tobytes() + TRIANGLES.astype("<u2").tobytes())
    path = written(tmp_path / "part" / "a.gltf", json.dumps(gltf_tree() | {"buffers": [{"uri": uri.format(tmp_path)}]}))
    if uri.startswith("my"):
        assert len(read_mesh(path).faces) == len(TRIANGLES)
    else:
        with pytest.raises(MeshpinError, match=r"is not a \.bin file in its folder"):
            read_mesh(path)


def doubling_nodes(levels):
    def node(n):
        return f'<node id="n{n}">' + f'<instance_node url="#n{n - 1}"/>' * 2 + "</node>"

    library = '<node id="n0"/>' + "".join(map(node, range(1, levels)))
    return mesh_files.dae(nodes=node(levels), library=library)


def many_copies():
    tree = gltf_tree() | {"nodes": [{"mesh": 0}] * 30, "scenes": None}
    tree["accessors"][1]["count"] = 3_000_000
    return json.dumps(tree)


REFUSED = {
    "huge.ply": (mesh_files.ply().replace(b"face 8", b"face 20000001"), "over 20,000,000 triangles"),
    "huge.off": (mesh_files.off().replace(b"12 8", b"12 20000001"), "over 20,000,000 triangles"),
    "huge.stl": (bytes(80) + struct.pack("<I", 20_000_001), "over 20,000,000 triangles"),
    "huge.dae": (mesh_files.dae().replace(b'count="8"', b'count="20000001"'), "over 20,000,000 triangles"),
    "copies.gltf": (many_copies(), "over 20,000,000 triangles"),
    "boastful.ply": (mesh_files.ply(order="<").replace(b"face 8", b"face 19000000"), "cut short"),
    "branching.dae": (doubling_nodes(40), "nodes, which is the limit"),
    "entity.dae": (mesh_files.dae().replace(b"<COLLADA", b'<!DOCTYPE a [<!ENTITY b "c">]><COLLADA'), "not plain"),
    "partial.dae": (
        mesh_files.dae(nodes='<node><instance_geometry url="#g"/><instance_geometry url="#h"/></node>'),
        "a part is missing",
    ),
    "loop.gltf": (json.dumps(gltf_tree() | {"nodes": [{"mesh": 0, "children": [0]}]}), "do not form a tree"),
    "draco.gltf": (json.dumps(gltf_tree() | {"extensionsRequired": ["KHR_draco_mesh_compression"]}), "needs KHR_draco"),
    "cloud.ply": (mesh_files.ply().replace(b"face 8", b"face 0"), "points, but no triangles"),
    "commas.obj": (mesh_files.obj().replace(b".", b","), "'3,0' where a number should be"),
    "linked.step": (mesh_files.step().replace(b"DATA;", b"DATA;#999=DOCUMENT_FILE('a.step');"), "in other files"),
    "pointer.stl": ("version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64, "Git LFS"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_held_is_refused_by_its_cause_before_memory_is_spent(tmp_path, monkeypatch, name):
    monkeypatch.setattr(parts, "MAX_NODES", 2000)
    content, cause = REFUSED[name]
    path = written(tmp_path / name, content)
    if name == "huge.stl":
        os.truncate(path, 84 + 50 * 20_000_001)
    tracemalloc.start()
    try:
        with pytest.raises(MeshpinError, match=cause):
            read_mesh(path)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in CONVERTED])
def test_the_limit_counts_triangles_in_every_format(tmp_path, monkeypatch, name):
    path = written(tmp_path / name, WRITERS[name]())
    monkeypatch.setattr(parts, "MAX_TRIANGLES", len(TRIANGLES))
    read_mesh(path)
    monkeypatch.setattr(parts, "MAX_TRIANGLES", len(TRIANGLES) - 1)
    with pytest.raises(MeshpinError, match="which is the limit"):
        read_mesh(path)


def test_a_converter_that_takes_too_long_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("meshpin.formats.native.PATIENCE", 0)
    with pytest.raises(MeshpinError, match="was not read in"):
        read_mesh(written(tmp_path / "a.3ds", mesh_files.studio()))


@pytest.mark.parametrize("name", WRITERS)
def test_a_truncated_file_is_named(tmp_path, name):
    with pytest.raises(MeshpinError, match=f"{name}: cannot be read as a mesh"):
        read_mesh(written(tmp_path / name, WRITERS[name]().rstrip()[:-6]))


@pytest.mark.skipif("MESHPIN_DATA" not in os.environ, reason="MESHPIN_DATA does not name the folder of real data")
def test_real_meshes_load_whole_and_at_their_size():
    files = [
        path for path in Path(os.environ["MESHPIN_DATA"], "meshes").rglob("*") if path.suffix.lower() in MESH_SUFFIXES
    ]
    read = {path.name: read_mesh_file(path) for path in files}
    assert len(read) == 8
    assert not any(said.mesh.missing for said in read.values())
    assert sum(bool(said.mesh.textures) for said in read.values()) == 3
    sizes = {name: round(said.mesh.sides.max() * said.millimetres) for name, said in read.items() if said.millimetres}
    assert sizes == {"featuretype.STEP": 127, "aws_ChairD_01_visual.DAE": 775, "CesiumMilkTruck.glb": 4869}


@pytest.mark.parametrize(("away", "kind"), [(0, b"float"), (1e7, b"double")])
def test_a_written_ply_keeps_the_shape_of_a_mesh_far_from_its_origin(tmp_path, away, kind):
    ball = trimesh.creation.icosphere(1)
    mesh = Mesh(ball.vertices + away, ball.faces.astype(np.int32))
    (path := tmp_path / "ball.ply").write_bytes(ply_bytes(mesh, 1000))
    assert b"property " + kind + b" x" in path.read_bytes()
    for read in (read_mesh(path), trimesh.load(path, process=False)):
        np.testing.assert_allclose(read.vertices[read.faces], mesh.vertices[mesh.faces] * 1000, rtol=0, atol=1e-3)
