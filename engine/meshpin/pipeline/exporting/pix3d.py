"""Exporting Pix3D."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from meshpin.formats import pix3d
from meshpin.formats.mask import mask_bytes
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Exported
from meshpin.pipeline.exporting.cameras import centred
from meshpin.pipeline.exporting.destination import Names, write_file
from meshpin.pipeline.exporting.masks import Masks
from meshpin.pipeline.exporting.models import Reframed, category_folders
from meshpin.pipeline.exporting.outgoing import Labelled, Outgoing
from meshpin.pipeline.exporting.photos import Written, write_photo
from meshpin.project import Project
from meshpin.project.store import Report, refuse


def export_pix3d(
    project: Project,
    dest: Path,
    *,
    incomplete: bool = False,
    skipped: bool = False,
    jpeg: bool = False,
    report: Report = refuse,
) -> Iterator[Progress | Exported]:
    """A photo whose camera Pix3D cannot hold is converted, so that every pose stays exact."""
    outgoing = Outgoing(project, dest, report)
    yield from outgoing.choose(incomplete, skipped)
    outgoing.keep_those_with_poses()
    models = {m.id: Reframed.normalised(m, outgoing.mesh(m.id), "+y") for m in outgoing.used_models()}
    categories, names = category_folders(outgoing.used_models()), Names()
    folders = {key: f"model/{categories[key]}/{names.take(each.model.name)}" for key, each in models.items()}

    def write(photo: Labelled) -> tuple[Written, list[pix3d.Record]]:
        place = f"{categories[photo.instances[0].model]}/{photo.name}"
        written = write_photo(photo, root / "img" / place, centred(photo.camera), jpeg)
        masks, camera, records = Masks.of(outgoing, written), written.camera, []
        for index, instance in enumerate(photo.instances):
            model, folder, mask = models[instance.model], folders[instance.model], masks.pictured(index)
            mask_file = f"mask/{place}_{index}.png"
            write_file(root / mask_file, mask_bytes(mask.values, mask.left, mask.top, camera.size))
            files = written.path.relative_to(root).as_posix(), f"{folder}/model.obj"
            record = replace(
                pix3d.Record.of(*files, model.pose(instance.camera_from_model), camera),
                category=model.model.category or categories[instance.model],
                mask=mask_file,
                keypoints_2d=[[pix3d.click(u, v, seen == 2) for u, v, seen in masks.keypoints(index)]],
                keypoints_3d=f"{folder}/3d_keypoints.txt",
                truncated="truncated" in instance.flags,
                occluded="occluded" in instance.flags,
                bbox=pix3d.corners(mask.box),
            )
            records.append(record)
        return written, records

    with outgoing.destination.staged() as root:
        for key, model in models.items():
            yield Progress(f"Writing {model.model.name}", 0)
            write_file(root / folders[key] / "model.obj", pix3d.obj_bytes(model.mesh))
            write_file(root / folders[key] / "3d_keypoints.txt", pix3d.keypoints_bytes(model.keypoints))
        results = yield from outgoing.each(write)
        records = [record for _, its in results for record in its]
        write_file(root / pix3d.TABLE_FILE, json.dumps(msgspec.to_builtins(records)).encode())
        converted = sum(written.is_converted for written, _ in results)
        outgoing.note("Photos converted to a centred camera with no distortion; their poses stay exact", converted)
        outgoing.note_depths()
        outgoing.note_ignored()
        origins = [model.origin(f"{folders[key]}/model.obj") for key, model in models.items()]
        outgoing.write_side_file(root, "pix3d", (written.origin(root) for written, _ in results), origins)
    yield outgoing.finish()
