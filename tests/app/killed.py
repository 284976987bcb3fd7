"""Kills a process that edits a project as the window does, again and again: `killed.py FOLDER KILLS`.

It prints what it found as JSON. An edit is acknowledged once the window would say "Saved".
"""

import hashlib
import json
import multiprocessing
import sys
import time
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QCoreApplication, QTimer

from meshpin.formats.json_file import json_bytes
from meshpin.geometry import Camera, Pose
from meshpin.project import Instance, ModelRecord, PhotoRecord, Project, Provenance, review
from meshpin.project.records import new_id
from meshpin.project.store import refuse
from meshpin_app.model import saver
from meshpin_app.model.commands import EditMany, EditModel, EditPhoto, Place
from meshpin_app.model.document import Contents, Document

CAMERA = Camera.guess(64, 48)


def small_project(folder, photos=6):
    """Records alone: nothing here reads a photo or a mesh."""
    project = Project.create(folder)
    project.save_models([ModelRecord("cup", "cup", "cup.ply", "")])
    project.save_shared_camera("rig", CAMERA)
    for number in range(photos):
        project.save_photo(PhotoRecord(f"p{number}", f"{number}.png", "", CAMERA, shared_camera="rig"))
    return project


def new_instance(rng):
    return Instance(new_id(), "cup", Pose(np.eye(3), rng.random(3)), CAMERA, Provenance.now("hand"))


def state(of):
    """A hash of what each file should hold, for a Document or for Contents."""
    files = {"models": of.models, **of.shared_cameras, **of.photos}
    return {name: hashlib.sha256(json_bytes(content)).hexdigest()[:16] for name, content in files.items()}


def edit(document, rng):
    history, photos = document.history, list(document.photos.values())
    photo, kind = photos[rng.integers(len(photos))], rng.integers(8)
    if kind == 0:
        history.undo()
    elif kind == 1:
        history.redo()
    elif kind == 2:
        history.push(EditModel(document, replace(document.models["cup"], category=new_id())))
    elif kind == 3:
        changed = [replace(each, scene=new_id()) for each in photos]
        history.push(EditMany(document, "", changed, {"rig": CAMERA.with_focal(rng.uniform(50, 90))}, Place()))
    elif kind == 4 or not photo.instances:
        history.push(
            EditPhoto(document, "", replace(photo, instances=(*photo.instances[-9:], new_instance(rng))), None)
        )
    else:
        moved = review.corrected(photo.instances[-1], new_instance(rng).camera_from_model)
        history.push(EditPhoto(document, "", review.accept(photo, moved), None))


def work(folder, seed, pipe):
    """Every other run saves without the usual pause, so that many kills fall inside a write."""
    saver.DELAY_MS *= seed % 2
    app, rng = QCoreApplication(), np.random.default_rng(seed)
    document = Document(Contents.read(folder, refuse))

    def say():
        pipe.send((time.time(), not document.saver.pending, state(document)))

    def step():
        edit(document, rng)
        say()
        QTimer.singleShot(int(rng.choice([1, 5, 20, 150 if seed % 2 else 1])), step)

    document.saver.changed.connect(lambda: document.saver.pending or say())
    say()
    step()
    app.exec()


def kill_once(folder, seed):
    """Whether an acknowledged edit is missing, the age of the oldest edit that is, and how many were made."""
    context, said = multiprocessing.get_context("fork"), []  # to import once
    ours, theirs = context.Pipe(duplex=False)
    editor = context.Process(target=work, args=(folder, seed, theirs))
    editor.start()
    theirs.close()
    said.append(ours.recv())
    end = time.time() + np.random.default_rng(seed).uniform(0, 1.5 if seed % 2 else 0.4)
    while (left := end - time.time()) > 0:
        said += [ours.recv()] if ours.poll(left) else []
    editor.kill()
    end = time.time()
    editor.join()
    try:
        while True:
            said.append(ours.recv())
    except (EOFError, OSError):
        pass
    on_disk = state(Contents.read(folder, refuse))
    acknowledged = max(index for index, (_, is_saved, _) in enumerate(said) if is_saved)
    held = [
        max((n for n, (_, _, had) in enumerate(said) if had[name] == on_disk.get(name)), default=-1)
        for name in said[0][2]
    ]
    oldest = said[min(held) + 1][0] if min(held) + 1 < len(said) else end
    return min(held) < acknowledged, max(end - oldest, 0), sum(not is_saved for _, is_saved, _ in said)


def main(folder, kills):
    small_project(folder)
    lost, ages, edits = zip(*(kill_once(folder, seed) for seed in range(kills)), strict=True)
    return {
        "kills": kills,
        "edits": sum(edits),
        "kills inside a write": len(list(folder.rglob(".*.tmp"))),
        "kills that lost an acknowledged edit": sum(lost),
        "oldest unsaved edit, s": round(max(ages), 2),
    }


if __name__ == "__main__":
    print(json.dumps(main(Path(sys.argv[1]), int(sys.argv[2]))))
