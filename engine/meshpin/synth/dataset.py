"""Writing synthetic photos and their true poses as a BOP data set."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from meshpin.choices import Scene, check_choice
from meshpin.errors import MeshpinError, naming
from meshpin.files import write_atomically
from meshpin.formats import bop
from meshpin.formats.bop_detections import Detection, write_detections
from meshpin.formats.bop_results import Result, results_bytes
from meshpin.formats.mesh import read_mesh
from meshpin.geometry import Box, Pose, UpAxis
from meshpin.synth.bins import PART_DIAMETER, fill_bin
from meshpin.synth.furniture import furniture
from meshpin.synth.opengl import OpenGLRenderer
from meshpin.synth.parts import parts
from meshpin.synth.photograph import photograph
from meshpin.synth.piece import Piece, given_pieces
from meshpin.synth.scene import furnish
from meshpin.synth.viewpoint import choose_view, look_into
from meshpin.synth.visibility import VisibilityMeter

SPLIT = "test"
PHOTO_SIDES = (64, 4096)  # pixels
JPEG_QUALITY = 90
BOX_ERROR = 0.04  # of the box's size: one sigma, on each side
START_TURN = 15.0  # degrees
START_SHIFT = 0.2  # diameters


@dataclass(frozen=True)
class SynthOptions:
    models: tuple[Path, ...] = ()  # none: the four procedural pieces
    photos: int = 20
    seed: int = 0
    width: int = 960
    height: int = 720
    up: UpAxis = "+z"  # of the given models
    millimetres: float | None = None  # the length of the given models' unit, if known
    scene: Scene = "rooms"
    views: int = 1  # photos of each room or bin; several make a BOP scene, with the cameras' places

    def __post_init__(self) -> None:
        check_choice("the scene", self.scene, Scene)
        if self.photos < 1:
            raise MeshpinError(f"the number of photos must be at least 1, not {self.photos}")
        if self.views < 1:
            raise MeshpinError(f"the number of views must be at least 1, not {self.views}")
        if self.seed < 0:
            raise MeshpinError(f"the seed must be 0 or more, not {self.seed}")
        low, high = PHOTO_SIDES
        if not (low <= self.width <= high and low <= self.height <= high):
            raise MeshpinError(f"a photo's sides must be {low} to {high} pixels, not {self.width} x {self.height}")
        if self.millimetres is not None and not 0 < self.millimetres < math.inf:
            raise MeshpinError(f"a unit must be a positive number of millimetres, not {self.millimetres}")


def synthesise(dest: Path | str, options: SynthOptions) -> Iterator[int]:
    """Write a BOP set into a new or empty folder, yielding how many photos are done.

    A photo depends on the seed and its own number, not on how many there are.
    A run that is stopped early leaves a valid set of the photos so far.
    """
    dest = Path(dest)
    with naming(dest, "cannot be used as a folder"):
        if dest.exists() and any(dest.iterdir()):
            raise MeshpinError(f"{dest}: the folder is not empty")
    pieces = _pieces(options)
    renderer = OpenGLRenderer()
    _write_models(dest, pieces)
    images: list[bop.BopImage] = []
    detections: list[Detection] = []
    starts: list[Result] = []
    try:
        for number in range(math.ceil(options.photos / options.views)):
            rng = np.random.default_rng([options.seed, number])
            for image in _views(dest, number, pieces, options, renderer, rng):
                images.append(image)
                detections += _dragged_boxes(image, rng)
                starts += _rough_starts(image, pieces, rng)
                yield len(images)
    finally:
        bop.write_scene_tables(images)
        write_detections(dest / "boxes.json", detections)
        with naming(dest / "starts.csv", "cannot be written"):
            write_atomically(dest / "starts.csv", results_bytes(starts, with_cameras=False))


def _pieces(options: SynthOptions) -> list[Piece]:
    procedural, diameter = (parts, PART_DIAMETER) if options.scene == "bins" else (furniture, None)
    models = [read_mesh(path) for path in options.models]
    return given_pieces(models, options.up, options.millimetres, diameter) if models else procedural()


def _write_models(dest: Path, pieces: Sequence[Piece]) -> None:
    infos = {
        object_id: bop.write_model(dest, object_id, piece.model, piece.millimetres, piece.symmetries)
        for object_id, piece in enumerate(pieces, 1)
    }
    for info, piece in zip(infos.values(), pieces, strict=True):
        info |= {} if piece.kind == "given" else {"name": piece.kind}
    bop.write_models_info(dest, infos)


def _views(
    dest: Path, number: int, pieces: Sequence[Piece], options: SynthOptions, renderer: OpenGLRenderer, rng: Generator
) -> Iterator[bop.BopImage]:
    """The photos of one room or bin."""
    subject, several = pieces[number % len(pieces)], options.views > 1
    scene, rim = fill_bin(pieces, subject, rng) if options.scene == "bins" else (furnish(pieces, subject, rng), None)
    meter, scene_id = VisibilityMeter(scene, renderer), 1 + number * several
    for image_id in range(number * options.views, min((number + 1) * options.views, options.photos)):
        if rim is None:
            camera, camera_from_room = choose_view(scene, meter, options.width, options.height, rng)
        else:
            camera, camera_from_room = look_into(rim, options.width, options.height, rng)
        path = bop.image_path(dest, SPLIT, scene_id, image_id, ".jpg")
        _write_jpeg(path, photograph(scene, camera, camera_from_room, renderer, rng))
        instances = tuple(
            bop.BopInstance(
                pieces.index(instance.piece) + 1,
                instance.piece.camera_from_model(camera_from_room @ instance.room_from_standing),
                visibility,
            )
            for instance, visibility in zip(scene.instances, meter.measure(camera, camera_from_room), strict=True)
            if visibility.px_count_visib
        )
        viewpoint = None
        if several and subject.millimetres:
            viewpoint = Pose(
                camera_from_room.rotation, camera_from_room.translation * subject.millimetres / subject.scale
            )
        yield bop.BopImage(SPLIT, scene_id, image_id, path, camera.matrix, instances, camera_from_world=viewpoint)


def _write_jpeg(path: Path, pixels: np.ndarray) -> None:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG", quality=JPEG_QUALITY)
    with naming(path, "cannot be written"):
        write_atomically(path, content.getvalue())


def _dragged_boxes(image: bop.BopImage, rng: Generator) -> Iterator[Detection]:
    """Boxes round whole objects, as far off as a quick drag would be."""
    for instance in image.instances or ():
        if instance.visibility and instance.visibility.is_target:
            true = instance.visibility.bbox_obj
            dragged = Box.around(true.corners[::2] + rng.normal(0, BOX_ERROR, (2, 2)) * true[2:])
            yield Detection(image.scene_id, image.image_id, Box(*(round(v, 1) for v in dragged)), instance.object_id)


def _rough_starts(image: bop.BopImage, pieces: Sequence[Piece], rng: Generator) -> Iterator[Result]:
    """Poses as far off as a rough placement by hand would be."""
    for instance in image.instances or ():
        if instance.visibility and instance.visibility.is_target:
            piece = pieces[instance.object_id - 1]
            unit = piece.millimetres or 1.0
            axis, shift = (vector / np.linalg.norm(vector) for vector in rng.normal(size=(2, 3)))
            turned = instance.camera_from_model.turned(axis * np.radians(START_TURN), piece.model.centre * unit)
            start = Pose(turned.rotation, turned.translation + shift * START_SHIFT * piece.model.diameter * unit)
            yield Result(image.scene_id, image.image_id, instance.object_id, 1.0, start)
