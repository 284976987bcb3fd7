"""Getting the patch network's weights: from a folder, or once from the model hub."""

import os
from collections.abc import Generator
from concurrent.futures import Future, wait
from functools import cache
from pathlib import Path
from threading import RLock, Thread
from typing import Any

from safetensors.numpy import load_file

from meshpin.compute import Device
from meshpin.errors import MeshpinError, naming
from meshpin.features.dino import Dino

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FOLDER_VARIABLE = "MESHPIN_WEIGHTS"


class NoWeights(MeshpinError):
    """No folder was named, and the download failed."""


class _Download:
    """On a thread of its own, so that it outlives a cancelled job and does not keep the process alive."""

    def __init__(self) -> None:
        self.fraction = 0.0
        self.path: Future[str] = Future()
        Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        download = self

        class Watcher(tqdm):
            """The hub may make two: for the bytes that arrive, and for those that are written."""

            monitor_interval = 0

            def __init__(self, **options: Any) -> None:
                super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                download.fraction = max(download.fraction, self.n / (self.total or float("inf")))

        Watcher.set_lock(RLock())  # tqdm's own is a semaphore, of which Python warns when a worker is stopped
        try:  # without the user's token, which a public file does not need
            self.path.set_result(hf_hub_download(REPOSITORY, FILE, revision=REVISION, token=False, tqdm_class=Watcher))
        except Exception as error:  # the hub's client, the network and the disk each fail in their own way
            self.path.set_exception(error)


def load_dino(device: Device, folder: Path | None) -> Generator[str, None, Dino]:
    """From `folder`, or the one that MESHPIN_WEIGHTS names, or else the hub. Yields the progress of a download."""
    if named := folder or os.environ.get(FOLDER_VARIABLE):
        return _read(Path(named) / FILE, device)
    download = _download()
    while wait([download.path], 0.1).not_done:
        done = download.fraction  # none at all if it is in the hub's cache
        yield f"Fetching the patch network ({done:.0%} of 88 MB)" if done else "Looking for the patch network"
    if error := download.path.exception():
        _download.cache_clear()  # so that asking again tries again
        raise NoWeights(
            f"the patch network could not be fetched ({type(error).__name__}): "
            f"go online, or put {FILE} of {REPOSITORY} in a folder and set {FOLDER_VARIABLE} to it"
        )
    return _read(Path(download.path.result()), device)


@cache
def _download() -> _Download:
    return _Download()


@cache
def _read(path: Path, device: Device) -> Dino:
    with naming(path, f"cannot be read as the weights of {REPOSITORY}"):
        return Dino(load_file(path), device)
