"""Exporting one flat table of poses."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import numpy as np

from meshpin.formats.photo import read_orientation
from meshpin.formats.table import table_bytes
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Exported
from meshpin.pipeline.exporting.destination import write_file
from meshpin.pipeline.exporting.outgoing import Labelled, Outgoing
from meshpin.project import Project
from meshpin.project.records import Flag
from meshpin.project.store import Report, refuse

ROTATION = [f"r{row}{column}" for row in "123" for column in "123"]
LENS = ["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"]


def export_table(
    project: Project, dest: Path, *, incomplete: bool = False, skipped: bool = False, report: Report = refuse
) -> Iterator[Progress | Exported]:
    """Poses refer to the photos as shown and to the mesh files as they are, so nothing is converted."""
    outgoing = Outgoing(project, dest, report, is_folder=False)
    yield from outgoing.choose(incomplete, skipped)
    outgoing.keep_those_with_poses()
    rows = [row for its in (yield from outgoing.each(lambda photo: list(_rows(outgoing, photo)))) for row in its]
    with outgoing.destination.staged() as path:
        write_file(path, table_bytes(list(rows[0]), (list(row.values()) for row in rows)))
    turned = len({row["photo"] for row in rows if row["exif_orientation"] != 1})
    outgoing.note("Photos that a reader must first turn upright, as the column exif_orientation says", turned)
    outgoing.note_depths()
    yield outgoing.finish()


def _rows(outgoing: Outgoing, photo: Labelled) -> Iterator[dict[str, object]]:
    record, camera, orientation = photo.record, photo.camera, read_orientation(photo.path)
    for index, instance in enumerate(photo.instances):
        model, pose, origin = outgoing.models[instance.model], instance.camera_from_model, instance.provenance
        yield {
            "photo": record.path,
            "instance": index,
            "model": model.name,
            "category": model.category,
            "mesh": model.path,
            **dict(zip(ROTATION, pose.rotation.ravel().tolist(), strict=True)),
            **dict(zip(("tx", "ty", "tz"), pose.translation.tolist(), strict=True)),
            "mm_per_unit": model.millimetres,
            **{name: getattr(camera, name) for name in ("width", "height", "fx", "fy", "cx", "cy")},
            **dict(zip(LENS, np.pad(camera.distortion, (0, len(LENS))).tolist(), strict=False)),
            "focal_source": camera.source,
            "exif_orientation": orientation,
            "split": record.split,
            "scene": record.scene,
            "complete": int(photo.complete),
            **{flag: int(flag in instance.flags) for flag in get_args(Flag)},
            "ignore": json.dumps(record.ignore) if record.ignore else "",
            "state": instance.state,
            "who": origin.who,
            "when": origin.when.isoformat(),
            "how": origin.how,
            "method": origin.method,
            "corrected": int(origin.corrected),
            "bulk": int(origin.bulk),
        }
