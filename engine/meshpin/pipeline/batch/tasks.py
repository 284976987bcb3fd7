"""One photo's work, as it is sent to whatever runs it, and what comes back. Whoever sent it saves the result."""

import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from meshpin.errors import MeshpinError, naming
from meshpin.geometry import Proposal
from meshpin.pipeline.engine import Engine
from meshpin.pipeline.events import DeviceName, Found, Notice, Progress
from meshpin.pipeline.jobs import DetectJob, RefineJob
from meshpin.version import VERSION

Job = DetectJob | RefineJob
PACE = 0.2  # seconds between reports of a photo's progress

_this_thread = threading.local()


@dataclass(frozen=True)
class Setup:
    """What every engine of a batch must have in common, for the results not to depend on which one ran."""

    device: DeviceName
    cache: Path
    patches: bool
    version: str = VERSION


@dataclass(frozen=True)
class Task:
    photo_id: str
    job: Job
    setup: Setup


@dataclass(frozen=True)
class Step:
    photo_id: str
    progress: Progress


@dataclass(frozen=True)
class Outcome:
    photo_id: str
    proposals: tuple[Proposal, ...] = ()
    seconds: float = 0.0
    notices: tuple[Notice, ...] = ()
    error: str = ""


def engine_for(setup: Setup) -> Engine:
    engine = Engine(setup.device, setup.cache)
    engine.toolkit.offline = not setup.patches
    return engine


def in_turn(tasks: Iterable[Task], setup: Setup) -> Iterator[Step | Outcome]:
    """One photo after another in this process, each on all the cores that it can keep busy."""
    engine = engine_for(setup)
    for task in tasks:
        yield from perform(task, engine)


def perform(task: Task, engine: Engine | None = None) -> Iterator[Step | Outcome]:
    """Steps, then one outcome, whatever goes wrong. With no `engine`, the thread keeps one from task to task."""
    found: tuple[Proposal, ...] = ()
    notices, began, told = [], time.perf_counter(), 0.0
    try:
        with naming(task.job.photo.path, "the engine failed on it"):
            engine = engine or _kept_engine(task.setup)
            if task.setup.patches:
                list(engine.toolkit.patch_network(needed=True))
            for event in task.job.run(engine):
                if isinstance(event, Found):
                    found = event.proposals
                elif isinstance(event, Notice):
                    notices.append(event)
                elif isinstance(event, Progress) and time.perf_counter() > told + PACE:
                    told = time.perf_counter()
                    yield Step(task.photo_id, event)
    except MeshpinError as error:
        yield Outcome(task.photo_id, error=str(error))
    else:
        yield Outcome(task.photo_id, found, round(time.perf_counter() - began, 3), tuple(notices))


def _kept_engine(setup: Setup) -> Engine:
    if setup.version != VERSION:
        raise MeshpinError(f"a worker has Meshpin {VERSION}, and the batch needs {setup.version}: install it there")
    if getattr(_this_thread, "setup", None) != setup:
        _this_thread.engine, _this_thread.setup = engine_for(setup), setup
    return _this_thread.engine
