"""3DS and STEP, which `native/cad.py` reads in a process of its own."""

import importlib.util
import json
import re
from pathlib import Path

import numpy as np

from meshpin.formats.meshes import gltf
from meshpin.formats.meshes.companions import Companions
from meshpin.formats.meshes.parts import Contents, Part, as_bytes, check_count
from meshpin.formats.native import converted
from meshpin.installation import how_to_add

STEP_UNITS = {b"INCH": 25.4, b"FOOT": 304.8, b"MILLI": 1.0, b"CENTI": 10.0, b"METRE": 1000.0}


def read_3ds(path: Path, companions: Companions) -> Contents:
    content = path.read_bytes()
    if not content.startswith(b"MM"):
        raise ValueError("it does not start as a 3DS file does")
    if int.from_bytes(content[2:6], "little") > len(content):
        raise ValueError("it is cut short")
    with converted("cad.py", content, ".3ds") as result, np.load(result) as arrays:
        table, parts = json.loads(str(arrays["table"])), []
        for index, (colour, image) in enumerate(table["materials"]):
            vertices, faces = arrays[f"vertices {index}"], arrays[f"faces {index}"]
            if image and f"uv {index}" in arrays:
                parts.append(Part(vertices, faces, None, arrays[f"uv {index}"][faces], companions.texture(image)))
            else:
                parts.append(Part(vertices, faces, as_bytes(colour[:3]) if colour else None))
    check_count(sum(len(parts[index].faces) for index, _ in table["places"]))
    return Contents([parts[index].moved(np.array(matrix)) for index, matrix in table["places"]], up="+z")


def read_step(path: Path, companions: Companions) -> Contents:
    if importlib.util.find_spec("cascadio") is None:
        raise ValueError(f"STEP needs an extra: {how_to_add('step')}")
    content = path.read_bytes()
    if b"ISO-10303-21" not in content[:1024]:
        raise ValueError("it does not start as a STEP file does")
    if b"END-ISO-10303-21" not in content:
        raise ValueError("it is cut short")
    if re.search(rb"(?i)\bDOCUMENT_FILE\b", content):
        raise ValueError("its parts are in other files; export the assembly as one file")
    with converted("cad.py", content, ".step") as result:
        parts = gltf.read(result, companions).parts
    millimetres = _step_unit(content)
    return Contents([part.moved(np.diag([*[1000 / millimetres] * 3, 1])) for part in parts], millimetres)


def _step_unit(content: bytes) -> float:
    """The unit that its coordinates are written in. An inch is defined by a metric unit, so it is looked for first."""
    units = b" ".join(entity for entity in content.split(b";") if b"LENGTH_UNIT" in entity).upper()
    return next((millimetres for name, millimetres in STEP_UNITS.items() if name in units), 1.0)
