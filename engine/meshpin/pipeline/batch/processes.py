"""Photos shared between processes on this machine. Threads alone would wait on each other for the interpreter."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from multiprocessing.connection import Connection, wait

import cv2
import psutil

from meshpin.compute import cores, on_one_core
from meshpin.errors import MeshpinError
from meshpin.pipeline.batch.tasks import Outcome, Step, Task, perform

PHOTOS_EACH = 4  # fewer do not repay starting a process
MEMORY_EACH, MEMORY_PER_PIXEL = 1.5e9, 40  # bytes
TRIES = 2  # of a photo whose process dies
DYING = 5  # seconds that a process may take to end, once its pipe has closed
READY = "ready"


def usual_workers(photos: int, pixels: int) -> int:
    """One for each core, as far as the memory and the number of photos allow. `pixels` are the largest photo's."""
    room = psutil.virtual_memory().available / (MEMORY_EACH + MEMORY_PER_PIXEL * pixels)
    return max(1, min(cores(), int(room), photos // PHOTOS_EACH))


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit the locks of the engine's threads
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()
        self.ready = False
        self.task: Task | None = None
        self.tries = 0

    def begin(self, task: Task, threads: bool, tries: int = 1) -> None:
        self.task, self.tries = task, tries
        with suppress(OSError):  # it has died, as the next read finds
            self.pipe.send((task, threads))

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def on_processes(tasks: Iterator[Task], count: int) -> Iterator[Step | Outcome]:
    """The first photo runs alone, on every core: it leaves its models' templates in the cache for the others."""
    workers, at_once, threads = list[_Worker](), 1, 2 * count <= cores()
    try:
        workers += (_Worker() for _ in range(count))
        while True:
            for worker in workers[:at_once]:
                if worker.task is None and (task := next(tasks, None)):
                    worker.begin(task, threads or at_once == 1)
            busy = {worker.pipe: worker for worker in workers if worker.task}
            if not busy:
                return
            for pipe in wait(list(busy)):
                worker = busy[pipe]  # type: ignore[index]
                try:
                    reply = worker.pipe.recv()
                except (EOFError, OSError):
                    reply = _replace(worker, workers, threads)
                if isinstance(reply, Outcome):
                    worker.task, at_once = None, at_once if reply.error else count
                if isinstance(reply, Step | Outcome):
                    yield reply
                worker.ready = True
    finally:
        for worker in workers:
            worker.end()


def _replace(dead: _Worker, workers: list[_Worker], threads: bool) -> Outcome | None:
    """Start another, and have it try the photo again, or else give the photo up."""
    dead.process.join(DYING)
    dead.end()
    if not dead.ready and dead.process.exitcode == 1:  # by an exception, not by a kill
        raise MeshpinError(
            "a worker process could not start. In a script, put the batch under `if __name__ == '__main__':`"
        )
    fresh = workers[workers.index(dead)] = _Worker()
    assert dead.task
    if dead.tries < TRIES:
        fresh.begin(dead.task, threads, dead.tries + 1)
        return None
    error = f"{dead.task.job.photo.path}: its process died {TRIES} times; if memory ran out, use fewer --workers"
    return Outcome(dead.task.photo_id, error=error)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    cv2.setNumThreads(1)
    with suppress(EOFError, OSError):  # the parent has gone
        pipe.send(READY)
        while True:
            task, threads = pipe.recv()
            with nullcontext() if threads else on_one_core():
                for reply in perform(task):
                    pipe.send(reply)


def _end_with_parent() -> None:
    """However that ends, even by a kill."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
