"""Small projects to export, and files of other programs to import, written without our own writers."""

import json
import struct

import cv2
import h5py
import numpy as np
import scipy.io
from msgspec.structs import replace
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from meshpin import Camera, Project, Proposal, read_mesh
from meshpin.pipeline.exchange import export_data, import_data
from meshpin.project import review
from meshpin.project.adding import ModelSettings, add_models, photo_record
from meshpin.project.records import Keypoint
from scenes import bracket, photograph, pose_of, save_mesh

MESH = bracket(offset=(300, -200, 50))
POSE = pose_of(MESH, position=(0.15, -0.3, 3.4))
PORTRAIT = Camera(180, 240, 300.0, 304.0, 93.25, 116.5)
CENTRED = Camera.centred(180, 240, 300.0)
LENS = Camera(180, 240, 300.0, 304.0, 93.25, 116.5, distortion=(-0.25, 0.05, 0.004, -0.007))
CORNERS = MESH.vertices[[0, 3, 5, 6, 13, 15, 21, 31]]
STORING = {  # what undoes each EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def save_photo(path, camera=PORTRAIT, poses=(POSE,), orientation=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    image, exif = Image.fromarray(photograph(MESH, poses, camera)), Image.Exif()
    exif[0x0112] = orientation
    (image.transpose(STORING[orientation]) if orientation > 1 else image).save(path, exif=exif, quality=95)
    return path


def new_project(folder, **model_fields):
    """With the one model `part`, in centimetres, whose keypoints are `CORNERS`."""
    project = Project.create(folder / "project")
    [model] = add_models(project, [save_mesh(MESH, folder / "part.ply")], ModelSettings(unit="cm"))
    keypoints = tuple(Keypoint(f"corner {n}", tuple(point)) for n, point in enumerate(CORNERS.tolist()))
    project.save_models([replace(model, keypoints=keypoints, **model_fields)])
    return project


def annotate(project, name="a.jpg", camera=PORTRAIT, poses=(POSE,), orientation=1, flags=(), **fields):
    """Add a complete photo with accepted poses."""
    path = save_photo(project.folder.parent / "photos" / name, camera, poses, orientation)
    photo = replace(photo_record(project, path), camera=camera)
    for pose in poses:
        photo = review.accept(photo, replace(review.draft(Proposal("part", pose, camera)), flags=flags))
    project.save_photo(photo := replace(photo, **{"complete": True} | fields))
    return photo


def export(format, project, dest, **options):
    return list(export_data(format, project, dest, **options))[-1]


def bring(format, source, folder, **options):
    """The project, and the import's notes as one text."""
    notes = list(import_data(format, source, folder, **options))[-1].notes
    return Project(folder), "\n".join(notes)


def drawn_error(project, photo, pixels, index=0):
    """How far an instance's vertices, in whatever order, are from `pixels`."""
    instance = photo.instances[index]
    vertices = read_mesh(project.file(project.models()[instance.model])).vertices
    shown = project.camera(photo).project(instance.camera_from_model.apply(vertices))
    return max(KDTree(shown).query(pixels)[0].max(), KDTree(pixels).query(shown)[0].max())


def opencv_pixels(points, pose, camera):
    turn, lens = cv2.Rodrigues(pose.rotation)[0], np.pad(camera.distortion, (0, 8 - len(camera.distortion)))
    return cv2.projectPoints(points, turn, pose.translation, camera.matrix, lens)[0][:, 0]


def pin_rows(photo="a.jpg", pose=POSE, camera=CENTRED, model="part.ply"):
    pixels = opencv_pixels(CORNERS, pose, camera)
    return [[photo, model, *numbers] for numbers in np.hstack([pixels, CORNERS]).tolist()]


def write_colmap(folder, camera, poses, binary):
    """An OPENCV camera, and a pose for each photo's name."""
    folder.mkdir(parents=True, exist_ok=True)
    lens = [camera.fx, camera.fy, camera.cx + 0.5, camera.cy + 0.5, *(*camera.distortion, 0, 0, 0, 0)[:4]]
    views = {
        name: [*Rotation.from_matrix(pose.rotation).as_quat(scalar_first=True).tolist(), *pose.translation.tolist()]
        for name, pose in poses.items()
    }
    if binary:
        (folder / "cameras.bin").write_bytes(struct.pack("<QIiQQ8d", 1, 7, 4, *camera.size, *lens))
        entries = (
            struct.pack("<I7dI", n, *numbers, 7) + name.encode() + struct.pack("<xQ2dq", 1, 2.5, 3.5, -1)
            for n, (name, numbers) in enumerate(views.items())
        )
        (folder / "images.bin").write_bytes(struct.pack("<Q", len(views)) + b"".join(entries))
        return
    (folder / "cameras.txt").write_text("# Camera list\n7 OPENCV " + " ".join(map(str, [*camera.size, *lens])) + "\n")
    lines = (
        f"{n} {' '.join(map(str, numbers))} 7 {name}\n{'2.5 3.5 -1' * (n % 2)}\n"
        for n, (name, numbers) in enumerate(views.items())
    )
    (folder / "images.txt").write_text("# Image list\n" + "".join(lines), "utf-8")


def write_sixd_pat(folder, camera=PORTRAIT, pose=POSE, orientation=1):
    save_photo(folder / "imgs" / "a.jpg", orientation=orientation)
    (folder / "models").mkdir()
    save_mesh(MESH, folder / "models" / "part.obj")
    (folder / "imgs" / "info.json").write_text(json.dumps({"a.jpg": {"K": camera.matrix.ravel().tolist()}}))
    placed = {"id": "a_1", "obj": "part.obj", "R": pose.rotation.ravel().tolist(), "t": pose.translation.tolist()}
    (folder / "poses.json").write_text(json.dumps({"a.jpg": [placed]}))
    return folder / "poses.json"


def pascal_object(category="chair", **changes):
    viewpoint = {"azimuth": 40, "elevation": 25, "theta": 12, "distance": 5e3, "focal": 1, "viewport": 3e3, "px": 80}
    viewpoint |= {"py": 130, "azimuth_coarse": 45, "elevation_coarse": 20} | changes
    return {"class": category, "cad_index": 2, "truncated": 1, "occluded": 0, "viewpoint": viewpoint}


def write_pascal(root, objects, hdf5):
    """Laid out as ObjectNet3D in version 7.3, or else as PASCAL3D+."""
    subset, cad = ("", root / "CAD/off/chair") if hdf5 else ("chair_imagenet", root / "CAD/chair")
    for folder in (cad, root / "Annotations" / subset, root / "Image_sets"):
        folder.mkdir(parents=True)
    save_mesh(bracket(), cad / "02.off")
    save_photo(root / "Images" / subset / "n1_2.JPEG")
    (root / "Image_sets" / f"{subset}_val.txt".lstrip("_")).write_text("n1_2\n")
    path = root / "Annotations" / subset / "n1_2.mat"
    if hdf5:
        with h5py.File(path, "w", userblock_size=512) as file:
            _put(file, "record", {"filename": "n1_2.JPEG", "objects": objects if len(objects) > 1 else objects[0]})
    else:
        table = np.array([tuple(each.values()) for each in objects], [(name, object) for name in objects[0]])
        scipy.io.savemat(
            path, {"record": {"filename": "n1_2.JPEG", "objects": table}}, do_compression=len(objects) == 1
        )
    return path


def _put(group, name, value):
    """As MATLAB does: each field of an array of structures is an array of references."""
    if isinstance(value, dict | list):
        node, kind = group.create_group(name), "struct"
        for field in value if isinstance(value, dict) else value[0]:
            if isinstance(value, dict):
                _put(node, field, value[field])
            else:
                store = group.file.require_group("#refs#")
                references = [[_put(store, str(len(store)), each[field]).ref] for each in value]
                node.create_dataset(field, data=references, dtype=h5py.ref_dtype)
    elif isinstance(value, str):
        node, kind = group.create_dataset(name, data=np.array([[ord(c)] for c in value], np.uint16)), "char"
    elif value == ():
        node, kind = group.create_dataset(name, data=np.zeros(2, np.uint64)), "double"
        node.attrs["MATLAB_empty"] = np.uint8(1)
    else:
        node, kind = group.create_dataset(name, data=[[float(value)]]), "double"
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node
