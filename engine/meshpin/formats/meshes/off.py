"""OFF and COFF."""

import re
from itertools import chain
from pathlib import Path

import numpy as np

from meshpin.formats.meshes import text
from meshpin.formats.meshes.companions import Companions
from meshpin.formats.meshes.parts import Contents, Part, check_count, written_colours
from meshpin.formats.meshes.polygons import ranges, triangulate

HEADER = re.compile(rb"(?:ST)?(C?)(N?)OFF\s*(\d+)\s+(\d+)[^\n]*")  # ModelNet leaves no space after OFF


def read(path: Path, companions: Companions) -> Contents:
    with path.open("rb") as file:
        blocks = text.blocks(file)
        start = text.without_comments(next(blocks)).lstrip()
        if not (header := HEADER.match(start)):
            raise ValueError("it does not start with OFF and the numbers of vertices and faces")
        vertex_count, face_count = int(header[3]), int(header[4])
        check_count(face_count, vertex_count)
        values, counts = text.table(chain([start[header.end() :]], blocks))
    if len(counts) < vertex_count + face_count:
        raise ValueError("it is cut short")
    starts = (np.cumsum(counts) - counts)[vertex_count : vertex_count + face_count]
    vertex_counts, sides = counts[:vertex_count], values[starts].astype(np.int64)
    spare = counts[vertex_count : vertex_count + face_count] - 1 - sides
    if (spare < 0).any() or (sides < 0).any():
        raise ValueError("a face has too few numbers, so it may be cut short")
    vertices, indices = text.columns(values, vertex_counts, 0, 3), values[ranges(starts + 1, sides)].astype(np.int64)
    corners, polygons = triangulate(vertices, indices, sides)
    faces, colours, first = indices[corners], None, 6 if header[2] else 3
    if header[1] and (vertex_counts >= first + 3).all():
        colours = written_colours(text.columns(values, vertex_counts, first, first + 3))[faces]
    elif (spare >= 3).all():
        colours = written_colours(values[(starts + 1 + sides)[:, None] + np.arange(3)])[polygons, None]
    return Contents([Part(vertices, faces, colours)])
