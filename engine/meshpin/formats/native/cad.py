"""Converts 3DS through assimp, and STEP through Open CASCADE."""

import json
import sys
from pathlib import Path

import numpy as np

MOST_SAG, MOST_ANGLE = 0.002, 0.25  # of a STEP surface's triangles: as a share of an edge's length, and in radians


def from_step(source: Path, result: Path) -> None:
    """To GLB, in metres."""
    sys.modules["trimesh"] = None  # type: ignore[assignment]  # cascadio would spend seconds importing it
    import cascadio

    result.write_bytes(
        cascadio.load(
            source.read_bytes(), tol_linear=MOST_SAG, tol_angular=MOST_ANGLE, tol_relative=True, use_parallel=False
        )
    )


def from_3ds(source: Path, result: Path) -> None:
    """To arrays for each mesh, and a table of their materials and places."""
    import assimp_py as assimp

    scene = assimp.import_file(str(source), assimp.Process_Triangulate | assimp.Process_TransformUVCoords)
    arrays, places, materials = {}, [], []
    for index, mesh in enumerate(scene.meshes):
        arrays[f"vertices {index}"] = np.asarray(mesh.vertices).reshape(-1, 3)
        arrays[f"faces {index}"] = np.asarray(mesh.indices).reshape(-1, 3)
        if mesh.texcoords:
            arrays[f"uv {index}"] = np.asarray(mesh.texcoords[0]).reshape(mesh.num_vertices, -1)[:, :2]
        material = scene.materials[mesh.material_index]
        images = material["TEXTURES"].get(assimp.TextureType_DIFFUSE) or [""]
        materials.append((material.get("COLOR_DIFFUSE"), images[0]))
    waiting = [(scene.root_node, np.eye(4))]  # the root only turns and scales the file into assimp's own frame
    while waiting:
        node, matrix = waiting.pop()
        places += [(index, matrix.tolist()) for index in node.mesh_indices or ()]
        waiting += [(child, matrix @ child.transformation) for child in node.children or ()]
    with result.open("wb") as file:
        np.savez(file, table=json.dumps({"places": places, "materials": materials}), allow_pickle=False, **arrays)


if __name__ == "__main__":
    source, result = map(Path, sys.argv[1:])
    (from_3ds if source.suffix == ".3ds" else from_step)(source, result)
