"""Files of named arrays. Nothing in them is ever unpickled."""

import io
from contextlib import suppress
from pathlib import Path

import numpy as np

from meshpin.errors import MeshpinError, naming
from meshpin.files import write_atomically
from meshpin.formats.cache_folder import note_added, note_used


def read_arrays(path: Path, trouble: str = "cannot be read") -> dict[str, np.ndarray]:
    with naming(path, trouble), path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
        return dict(arrays)


def write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    with naming(path, "cannot be written"):
        write_atomically(path, buffer.getvalue())


def read_cached(path: Path | None) -> dict[str, np.ndarray]:
    """Nothing for a file that is missing or damaged: the cache is disposable."""
    with suppress(MeshpinError):
        if path:
            note_used(path)
            return read_arrays(path)
    return {}


def write_cached(path: Path | None, **arrays: np.ndarray) -> None:
    if path:
        with suppress(MeshpinError):  # a read-only folder costs time, nothing more
            write_arrays(path, arrays)
        note_added(path)
