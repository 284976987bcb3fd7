"""T, the unit of the time targets: how long OpenCV's LINE-2D takes to search one photo for one model."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from meshpin.formats import bop
from meshpin.formats.mesh import read_mesh
from meshpin.formats.photo import read_photo
from meshpin.geometry import Camera, Mesh, Pose
from meshpin.geometry.pose import rotation_from_vector
from meshpin.geometry.views import sphere_points, view_rotation
from meshpin.render.rasterise import rasterise
from meshpin.render.shade import STUDIO, shade
from meshpin.render.shape import shape_of
from timing import seconds

MODELS = 2
PHOTO_SIZE = (640, 480)
THRESHOLD = 70
VIEWS = 110  # of the upper hemisphere
ROLLS = (-36, -18, 0, 18, 36)  # degrees
DISTANCES = np.geomspace(620, 1250, 6)  # millimetres
TEMPLATES = VIEWS * len(ROLLS) * len(DISTANCES)
MARGIN = 12  # pixels round a rendering, for LINE-2D's blur and gradients


def line2d_seconds(dataset: Path, cache: Path, photos: int = 5) -> float:
    """The median time of `match` on one thread, over the first photos and the first two models of an LM-O BOP set.

    The first call renders each model's 3,300 templates into `cache`. Later calls only read them.
    """
    images = bop.read_images(dataset, poses=False)[:photos]
    pictures = [cv2.cvtColor(read_photo(image.path).pixels, cv2.COLOR_RGB2BGR) for image in images]
    if not pictures or images[0].intrinsics is None or any(each.shape[1::-1] != PHOTO_SIZE for each in pictures):
        raise ValueError(f"{dataset}: T is defined on calibrated photos of 640 x 480 pixels")
    camera = Camera.from_matrix(images[0].intrinsics, *PHOTO_SIZE)
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        detectors = [_detector(read_mesh(model.path), camera, cache) for model in bop.read_models(dataset)[:MODELS]]
        return median(
            seconds(partial(detector.match, [picture], THRESHOLD)) for detector, picture in product(detectors, pictures)
        )
    finally:
        cv2.setNumThreads(threads)


def _detector(mesh: Mesh, camera: Camera, cache: Path) -> Any:
    """A detector that holds one model's templates."""
    name = f"line2d_{mesh.digest[:16]}_{camera.fx:.0f}"
    path = cache / f"{name}.yml.gz"
    detector = cv2.linemod.getDefaultLINE()
    if path.exists():
        detector.readClasses([name], str(cache / "%s.yml.gz"))
    else:
        for picture, mask in _renderings(mesh, camera):
            detector.addTemplate([picture], name, mask)
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as folder:  # so that a stopped run leaves no half of a file
            detector.writeClasses(str(Path(folder) / "%s.yml.gz"))
            (Path(folder) / path.name).replace(path)
    if detector.numTemplates() != TEMPLATES:
        raise ValueError(f"{path}: holds {detector.numTemplates()} templates, not {TEMPLATES}")
    return detector


def _renderings(mesh: Mesh, camera: Camera) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """BGR pictures and masks of the model with +z up, each just large enough to hold it."""
    x, y, z = sphere_points(2 * VIEWS)[:VIEWS].T
    views = [view_rotation("+z", *angles) for angles in np.degrees([np.arctan2(y, x), np.arcsin(z)]).T]
    radius = np.linalg.norm(mesh.vertices - mesh.centre, axis=1).max()
    for distance, roll, view in product(DISTANCES, ROLLS, views):
        side = 2 * (int(camera.fx * radius / (distance - radius)) + MARGIN)
        rotation = rotation_from_vector([0, 0, np.radians(roll)]) @ view
        pose = Pose.placing(mesh.centre, np.array([0, 0, distance]), rotation)
        intrinsics = Camera.centred(side, side, camera.fx).matrix
        raster = rasterise(shape_of(mesh), rotation[None], pose.translation[None], intrinsics, (side, side))
        picture = cv2.merge(list((shade(raster, rotation[None], STUDIO)[0, ::-1].clip(0, 1) * 255).astype(np.uint8)))
        yield picture, (raster.keys[0] > 0).astype(np.uint8) * 255
