"""Exporting a BOP data set."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from meshpin.errors import MeshpinError
from meshpin.formats import bop
from meshpin.formats.mask import mask_bytes
from meshpin.formats.photo import read_photo
from meshpin.pipeline.bop_ids import ImageKey, image_keys, object_ids
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Exported
from meshpin.pipeline.exporting.cameras import straightened
from meshpin.pipeline.exporting.destination import write_file
from meshpin.pipeline.exporting.masks import Masks
from meshpin.pipeline.exporting.models import Reframed
from meshpin.pipeline.exporting.outgoing import Labelled, Outgoing
from meshpin.pipeline.exporting.photos import Written, photo_bytes, write_photo
from meshpin.project import Project
from meshpin.project.store import Report, refuse
from meshpin.render.silhouettes import whole_extent


def export_bop(
    project: Project,
    dest: Path,
    *,
    incomplete: bool = False,
    skipped: bool = False,
    jpeg: bool = False,
    report: Report = refuse,
) -> Iterator[Progress | Exported]:
    outgoing = Outgoing(project, dest, report)
    yield from outgoing.choose(incomplete, skipped)
    numbers, keys = object_ids(outgoing.models.values()), image_keys(outgoing.records)

    def write(photo: Labelled) -> tuple[Written, bop.BopImage]:
        key = keys[photo.record.id]
        written = write_photo(photo, bop.image_path(root, *key, ""), straightened(photo.camera), jpeg)
        visibilities = _write_masks(outgoing, written, key)
        instances = tuple(
            bop.BopInstance(numbers[i.model], models[i.model].pose(i.camera_from_model), visibility)
            for i, visibility in zip(photo.instances, visibilities, strict=True)
        )
        viewpoint, camera = photo.record.viewpoint, written.camera
        camera_from_world = viewpoint.camera_from_scene if viewpoint and viewpoint.metric else None
        return written, bop.BopImage(*key, written.path, camera.matrix, instances, camera.source, camera_from_world)

    with outgoing.destination.staged() as root:
        models, infos = {}, {}
        for model in outgoing.models.values():
            yield Progress(f"Writing {model.name}", 0)
            try:
                mesh = outgoing.mesh(model.id)
            except MeshpinError as error:
                outgoing.destination.report(error)
                continue
            models[model.id] = Reframed.in_millimetres(model, mesh)
            info = bop.write_model(root, numbers[model.id], mesh, model.millimetres, model.symmetries)
            infos[numbers[model.id]] = info | {"name": model.name}
        bop.write_models_info(root, infos)
        results = yield from outgoing.each(write)
        bop.write_scene_tables(image for _, image in results)
        bop.write_targets(root, (image for _, image in results))
        lossless = {image.split for _, image in results if image.path.suffix == ".png"}
        origins = []
        for index, (written, image) in enumerate(results):
            if image.split in lossless and image.path.suffix != ".png":
                yield Progress("Converting photos to PNG", index / len(results))
                written = _as_png(written)
            numbered = {"split": image.split, "scene_id": image.scene_id, "image_id": image.image_id}
            origins.append(replace(written.origin(root), **numbered))
        _add_notes(outgoing, [written for written, _ in results])
        files = [each.origin(f"models/obj_{numbers[model_id]:06d}.ply") for model_id, each in models.items()]
        outgoing.write_side_file(root, "bop", origins, files)
    yield outgoing.finish()


def _write_masks(outgoing: Outgoing, written: Written, key: ImageKey) -> Iterator[bop.Visibility]:
    masks, camera, scene = Masks.of(outgoing, written), written.camera, written.path.parent.parent
    for index, instance in enumerate(written.photo.instances):
        whole, visible = masks.whole[index], masks.visible(index)
        for folder, patch in (("mask", whole), ("mask_visib", visible)):
            content = mask_bytes(patch.values, patch.left, patch.top, camera.size)
            write_file(scene / folder / f"{key.image_id:06d}_{index:06d}.png", content)
        box, count = whole_extent(outgoing.mesh(instance.model), instance.camera_from_model, camera, whole)
        boxes = (box, visible.box) if box and visible.box else (bop.NO_BOX, bop.NO_BOX)
        yield bop.Visibility(*boxes, count, masks.pictured(index).count, visible.count, visible.count / max(count, 1))


def _as_png(written: Written) -> Written:
    """BOP's toolkit takes one suffix for all the photos of a split."""
    path = written.path.with_suffix(".png")
    write_file(path, photo_bytes(read_photo(written.path).pixels, ".png"))
    written.path.unlink()
    return dataclasses.replace(written, path=path)


def _add_notes(outgoing: Outgoing, written: list[Written]) -> None:
    converted = sum(each.is_converted for each in written)
    outgoing.note("Photos undistorted, because BOP has no lens distortion; their poses stay exact", converted)
    unscaled = sum(bool(p.record.viewpoint and not p.record.viewpoint.metric) for p in outgoing.photos)
    outgoing.note("Viewpoints left out because they are not in millimetres", unscaled)
    outgoing.note_depths()
    outgoing.note_units(outgoing.models.values())
    outgoing.note_hiding()
    outgoing.note_ignored()
