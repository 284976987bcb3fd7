"""Three processes that edit the same few photos at once, each as a window does: `colleagues.py FOLDER`.

It prints, for each person, the instances that they added, how often a lock refused them, and what they see in the end.
"""

import json
import multiprocessing
import os
import sys
import time
from pathlib import Path

import numpy as np
from killed import new_instance, small_project, state
from msgspec.structs import replace
from PySide6.QtCore import QCoreApplication

from meshpin.project import review
from meshpin.project.records import NAME_VARIABLE
from meshpin.project.store import refuse
from meshpin_app.model import live, saver
from meshpin_app.model.assets import Assets
from meshpin_app.model.document import Contents, Document
from meshpin_app.model.editor import Editor
from meshpin_app.model.selection import Selection

PEOPLE = ("first", "second", "third")
EDITS = 60


def work(folder, who, together, results):
    os.environ[NAME_VARIABLE], live.LOOK_MS, saver.DELAY_MS = who, 20, 10
    app, rng = QCoreApplication(), np.random.default_rng(PEOPLE.index(who))
    document = Document(Contents.read(folder, refuse))
    selection = Selection(document, Assets(document))
    editor, following, added, refused = Editor(selection), live.Live(selection), [], 0

    def wait(seconds, until=lambda: False):
        end = time.monotonic() + seconds
        while time.monotonic() < end and not until():
            app.processEvents()
            time.sleep(0.002)

    together.wait()
    for number in range(EDITS):
        if number % 3 == 0:
            selection.show_photo(f"p{rng.integers(3)}")
        wait(rng.choice([0, 0.03]))  # at times too short for a lock to be known of
        instance = new_instance(rng)
        editor.edit("Add", review.with_instance(selection.photo, instance))
        if instance not in selection.photo.instances:
            refused += 1
        elif number % 5 == 0:
            wait(0.03)
            document.history.undo()
        else:
            added.append(instance.id)
    own = f"p{PEOPLE.index(who)}"
    editor.edit_many("Assign", [replace(document.photos[own], assignee=who)])
    wait(60, lambda: not document.saver.pending)
    together.wait()
    on_disk = state(Contents.read(folder, refuse))
    wait(30, lambda: state(document) == on_disk)
    following.close()
    results.put((who, {"added": added, "refused": refused, "sees the disk": state(document) == on_disk}))


def main(folder):
    small_project(folder, photos=3)
    context = multiprocessing.get_context("fork")  # to import once
    together, results = context.Barrier(len(PEOPLE), timeout=120), context.SimpleQueue()
    people = [context.Process(target=work, args=(folder, who, together, results)) for who in PEOPLE]
    for person in people:
        person.start()
    for person in people:
        person.join()
    return dict(results.get() for person in people if not results.empty())


if __name__ == "__main__":
    print(json.dumps(main(Path(sys.argv[1]))))
