"""Edits a project as the window does, saying each edit aloud, until it is killed."""

import sys
import time
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QCoreApplication, QTimer

from meshpin.project.store import refuse
from meshpin_app.model.commands import EditPhoto
from meshpin_app.model.document import Contents, Document

EDITS = 50


def main(folder):
    app, document = QCoreApplication(), Document(Contents.read(Path(folder), refuse))
    photos, numbers = list(document.photos), iter(range(1, EDITS + 2))

    def edit():
        """The last is an undo."""
        number = next(numbers, 0)
        if number > EDITS:
            document.history.undo()
        elif number:
            photo = replace(document.photos[photos[number % len(photos)]], scene=str(number))
            document.history.push(EditPhoto(document, "Edit", photo, None))
        print(time.time(), *(photo.scene or 0 for photo in document.photos.values()), flush=True)

    timer = QTimer(interval=30)
    timer.timeout.connect(edit)
    timer.start()
    app.exec()


if __name__ == "__main__":
    main(sys.argv[1])
