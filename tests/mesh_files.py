"""One small mesh, written in every format that Meshpin reads."""

import base64
import json
import struct

import numpy as np
import trimesh

# An L-shaped prism. Its two ends are concave, and start at a corner from which a fan would cover the notch.
OUTLINE = [(3, 0), (3, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
VERTICES = np.array([(x, y, z) for z in (0, 1) for x, y in OUTLINE], float)
POLYGONS = [[0, 5, 4, 3, 2, 1], [6, 7, 8, 9, 10, 11], *([n, (n + 1) % 6, (n + 1) % 6 + 6, n + 6] for n in range(6))]
END = [(0, 1, 2), (0, 2, 5), (2, 3, 4), (2, 4, 5)]
TRIANGLES = np.array(
    [*np.fliplr(END), *np.add(END, 6), *(face for a, b, c, d in POLYGONS[2:] for face in ((a, b, c), (a, c, d)))]
)
AREA, VOLUME = 18, 4


def lines(rows, prefix=""):
    return "".join(f"{prefix}{' '.join(map(str, row))}\n" for row in rows)


def counted(polygons):
    return lines([len(each), *each] for each in polygons)


def obj(vertices=VERTICES):
    return (lines(vertices, "v ") + lines((np.add(each, 1) for each in POLYGONS), "f ")).encode()


def off(vertices=VERTICES):
    return f"OFF\n{len(vertices)} {len(POLYGONS)} 0\n{lines(vertices)}{counted(POLYGONS)}".encode()


def ply(vertices=VERTICES, order=""):
    kind = {"": "ascii", "<": "binary_little_endian", ">": "binary_big_endian"}[order]
    header = f"ply\nformat {kind} 1.0\nelement vertex {len(vertices)}\n{lines('xyz', 'property double ')}"
    header += f"element face {len(POLYGONS)}\nproperty list uchar int vertex_indices\nend_header\n"
    if not order:
        return (header + lines(vertices) + counted(POLYGONS)).encode()
    faces = b"".join(struct.pack(f"{order}B{len(each)}i", len(each), *each) for each in POLYGONS)
    return header.encode() + vertices.astype(f"{order}f8").tobytes() + faces


def exported(kind):
    def write(vertices=VERTICES):
        content = trimesh.Trimesh(vertices, TRIANGLES, process=False).export(file_type=kind)
        return content.encode() if isinstance(content, str) else content

    return write


def gltf_tree(vertices=VERTICES):
    content = vertices.astype("<f4").tobytes() + TRIANGLES.astype("<u2").tobytes()
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(vertices)},
            {"bufferView": 0, "byteOffset": 144, "componentType": 5123, "type": "SCALAR", "count": TRIANGLES.size},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": len(content)}],
        "buffers": [{"uri": f"data:;base64,{base64.b64encode(content).decode()}", "byteLength": len(content)}],
    }


def dae(vertices=VERTICES, nodes='<node><instance_geometry url="#g"/></node>', library=""):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.0254" name="inch"/><up_axis>X_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="{vertices.size}">{lines(vertices)}</float_array>
<technique_common><accessor source="#a" count="{len(vertices)}" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="{len(POLYGONS)}"><input semantic="VERTEX" source="#v" offset="0"/>
<vcount>{lines([map(len, POLYGONS)])}</vcount><p>{lines(POLYGONS)}</p></polylist>
</mesh></geometry></library_geometries><library_nodes>{library}</library_nodes>
<library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>""".encode()


def studio(vertices=VERTICES):
    """3DS, textured with WOOD.PNG, and with the scale that marks millimetres."""

    def chunk(kind, *content):
        return struct.pack("<HI", kind, 6 + sum(map(len, content))) + b"".join(content)

    def listed(kind, rows, number_type, *more):
        return chunk(kind, struct.pack("<H", len(rows)), np.asarray(rows, number_type).tobytes(), *more)

    wood = chunk(0xAFFF, chunk(0xA000, b"wood\0"), chunk(0xA200, chunk(0xA300, b"WOOD.PNG\0")))
    wooden = chunk(0x4130, b"wood\0", np.array([len(TRIANGLES), *range(len(TRIANGLES))], "<u2").tobytes())
    faces = listed(0x4120, np.pad(TRIANGLES, ((0, 0), (0, 1))), "<u2", wooden)
    mesh = chunk(0x4100, listed(0x4110, vertices, "<f4"), listed(0x4140, VERTICES[:, :2], "<f4"), faces)
    scale = chunk(0x0100, struct.pack("<f", 1 / 25.4))
    return chunk(0x4D4D, chunk(0x3D3D, scale, wood, chunk(0x4000, b"part\0", mesh)))


def step(vertices=VERTICES):
    """A solid with flat faces, in centimetres."""
    entities = []

    def add(text):
        entities.append(f"#{len(entities) + 1}={text};\n")
        return f"#{len(entities)}"

    def numbers(values):
        return ",".join(f"{value:.12E}" for value in values)

    points, faces = [add(f"CARTESIAN_POINT('',({numbers(each)}))") for each in vertices], []
    for polygon in POLYGONS:
        a, b, c = VERTICES[[polygon[-1], *polygon[:2]]]
        axes = [add(f"DIRECTION('',({numbers(each)}))") for each in (np.cross(b - a, c - b), c - b)]
        place = add(f"AXIS2_PLACEMENT_3D('',{points[polygon[0]]},{axes[0]},{axes[1]})")
        loop = add(f"POLY_LOOP('',({','.join(points[each] for each in polygon)}))")
        bound, plane = add(f"FACE_OUTER_BOUND('',{loop},.T.)"), add(f"PLANE('',{place})")
        faces.append(add(f"FACE_SURFACE('',({bound}),{plane},.T.)"))
    shell = add(f"CLOSED_SHELL('',({','.join(faces)}))")
    solid, unit = add(f"FACETED_BREP('',{shell})"), add("(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.CENTI.,.METRE.))")
    space = add(
        f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT(({unit}))REPRESENTATION_CONTEXT('',''))"
    )
    shape, design = add(f"FACETED_BREP_SHAPE_REPRESENTATION('',({solid}),{space})"), add("APPLICATION_CONTEXT('')")
    context = add(f"PRODUCT_CONTEXT('',{design},'mechanical')")
    product = add(f"PRODUCT('part','part','',({context}))")
    form, stage = (
        add(f"PRODUCT_DEFINITION_FORMATION('','',{product})"),
        add(f"PRODUCT_DEFINITION_CONTEXT('',{design},'design')"),
    )
    definition = add(f"PRODUCT_DEFINITION('','',{form},{stage})")
    defined = add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")
    add(f"SHAPE_DEFINITION_REPRESENTATION({defined},{shape})")
    header = "FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
    return f"ISO-10303-21;\nHEADER;\n{header}\nENDSEC;\nDATA;\n{''.join(entities)}ENDSEC;\nEND-ISO-10303-21;\n".encode()


WRITERS = {
    "a.obj": obj,
    "a.off": off,
    "text.ply": ply,
    "little.ply": lambda vertices=VERTICES: ply(vertices, "<"),
    "big.ply": lambda vertices=VERTICES: ply(vertices, ">"),
    "triangles.ply": exported("ply"),
    "text.stl": exported("stl_ascii"),
    "binary.STL": lambda vertices=VERTICES: b"solid " + exported("stl")(vertices)[6:],
    "a.glb": exported("glb"),
    "a.gltf": lambda vertices=VERTICES: json.dumps(gltf_tree(vertices)).encode(),
    "a.dae": dae,
    "a.3ds": studio,
    "a.step": step,
}
CONVERTED = ("a.3ds", "a.step")  # each read of these starts a process
