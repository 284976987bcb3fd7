"""Photos shared between the workers of a Dask cluster, which see the project's folder under the same path."""

import time
from collections.abc import Iterator
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from meshpin.compute import on_one_core
from meshpin.errors import MeshpinError
from meshpin.installation import how_to_add
from meshpin.pipeline.batch.tasks import Outcome, Step, Task, perform
from meshpin.pipeline.events import Notice

CONNECT_WITHIN = 10  # seconds
QUEUED = 2  # photos for each of the cluster's threads
LOOK_EVERY = 2.0  # seconds between counts of the workers, who may come and go


def connect(address: str) -> Any:
    """A client, to be closed."""
    try:
        import distributed
    except ImportError:
        raise MeshpinError(f"--scheduler needs Dask: {how_to_add('cluster')}") from None
    try:
        return distributed.Client(address, timeout=CONNECT_WITHIN, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MeshpinError(f"{address}: no Dask scheduler answers there ({error})") from error


def on_cluster(tasks: Iterator[Task], client: Any) -> Iterator[Step | Outcome | Notice]:
    """Dask gives a lost worker's photos to another. Few are sent ahead, so memory does not grow with the batch."""
    running: dict[Any, Task] = {}
    ended: SimpleQueue[Any] = SimpleQueue()
    threads, counted_at = -1, -LOOK_EVERY
    while True:
        try:
            if time.monotonic() > counted_at + LOOK_EVERY:
                before, threads, counted_at = threads, sum(client.nthreads().values()), time.monotonic()
                if before and not threads:
                    yield Notice("The cluster has no workers; waiting for one")
            for task in islice(tasks, max(QUEUED * max(threads, 1) - len(running), 0)):
                running[future := client.submit(_outcome, task, pure=False)] = task
                future.add_done_callback(ended.put)
            if not running:
                return
            future = ended.get(timeout=LOOK_EVERY)
            outcome = _result(future, running.pop(future))
        except Empty:
            continue
        except MeshpinError:
            raise
        except Exception as error:  # Dask's own, the connection's, or the worker's on loading a task
            cause = f"{type(error).__name__}: {error}"
            raise MeshpinError(f"the cluster failed ({cause}); finished photos are saved, so run again") from error
        yield outcome


def _result(future: Any, task: Task) -> Outcome:
    import distributed

    try:
        return future.result()
    except distributed.KilledWorker:
        return Outcome(task.photo_id, error=f"{task.job.photo.path}: every worker that tried it died")


def _outcome(task: Task) -> Step | Outcome:
    """On a worker, which has a thread for each core that it may use."""
    if not task.job.photo.path.exists():
        shared = "workers need the project's files under the same paths"
        return Outcome(task.photo_id, error=f"{task.job.photo.path}: a worker cannot see it; {shared}")
    with on_one_core():
        *_, outcome = perform(task)
    return outcome
