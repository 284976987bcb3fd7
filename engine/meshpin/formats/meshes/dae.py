"""COLLADA, through pycollada."""

import io
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from meshpin.choices import UpAxis
from meshpin.formats.meshes.companions import Companions
from meshpin.formats.meshes.parts import Contents, Part, as_bytes, check_count, check_nodes
from meshpin.formats.meshes.polygons import triangulate

UP_AXES: dict[str, UpAxis] = {"X_UP": "+x", "Y_UP": "+y", "Z_UP": "+z"}


def read(path: Path, companions: Companions) -> Contents:
    import collada

    content = path.read_bytes()
    if b"<COLLADA" not in content or b"<!ENTITY" in content:
        raise ValueError("it is not plain COLLADA")
    check_count(sum(map(int, re.findall(rb'<(?:triangles|polylist|polygons)\s[^<>]{0,500}?count="(\d+)', content))))
    lesser = [collada.common.DaeUnsupportedError, collada.common.DaeBrokenRefError]  # as a rule, of lights and effects
    try:
        document = collada.Collada(io.BytesIO(content), ignore=lesser, aux_file_loader=lambda name: None)
    except collada.common.DaeError as error:
        raise ValueError(error.msg) from error
    except (LookupError, AttributeError, TypeError) as error:
        raise ValueError("it is damaged") from error
    for passed in document.errors:
        if "geometry" in passed.msg.lower() or "node" in passed.msg.lower():
            raise ValueError(f"a part is missing: {passed.msg}")
    scene = document.scene or next(iter(document.scenes), None)

    placed, count, triangles = [], 0, 0
    waiting = [(node, np.eye(4)) for node in reversed(scene.nodes)] if scene else []
    while waiting:
        node, matrix = waiting.pop()
        check_nodes(count := count + 1)
        if isinstance(node, collada.scene.Node):
            matrix = matrix @ node.matrix
            waiting += [(child, matrix) for child in reversed(node.children)]
        elif isinstance(node, collada.scene.GeometryNode | collada.scene.ControllerNode):
            if isinstance(node, collada.scene.ControllerNode):  # a skin, as it stands unposed
                geometry, matrix = node.controller.geometry, matrix @ node.controller.bind_shape_matrix
            else:
                geometry = node.geometry
            effects = {each.symbol: each.target.effect for each in node.materials}
            for each in geometry.primitives:
                if not isinstance(each, collada.lineset.LineSet) and each.vertex_index is not None:
                    check_count(triangles := triangles + each.vertex_index.size - 2 * len(each))
                    placed.append((each, effects.get(each.material), matrix))
    parts: dict[tuple[int, int], Part] = {}
    for primitive, effect, _ in placed:
        if (id(primitive), id(effect)) not in parts:
            parts[id(primitive), id(effect)] = _part(primitive, effect, companions)
    metres = document.assetInfo.unitmeter
    return Contents(
        [parts[id(primitive), id(effect)].moved(matrix) for primitive, effect, matrix in placed],
        1000 * metres if metres else None,
        UP_AXES.get(document.assetInfo.upaxis),
    )


def _part(primitive: Any, effect: Any, companions: Companions) -> Part:
    vertices, indices = primitive.vertex, primitive.vertex_index.ravel()
    corners, _ = triangulate(vertices, indices, np.asarray(getattr(primitive, "vcounts", [3] * len(primitive))))
    faces, diffuse = indices[corners], None if effect is None else effect.diffuse
    if diffuse is not None and hasattr(diffuse, "sampler"):
        texture = companions.texture(unquote(diffuse.sampler.surface.image.path or ""))
        if primitive.texcoordset:
            uv = primitive.texcoordset[0][primitive.texcoord_indexset[0].ravel()[corners], :2]
            return Part(vertices, faces, None, uv, texture)
    elif colours := primitive.sources.get("COLOR"):
        offset, source = colours[0][0], colours[0][4]
        return Part(vertices, faces, as_bytes(source.data[:, :3])[primitive.index[..., offset].ravel()[corners]])
    return Part(vertices, faces, as_bytes(diffuse[:3]) if isinstance(diffuse, tuple) else None)
