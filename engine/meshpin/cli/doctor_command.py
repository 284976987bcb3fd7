"""`meshpin doctor`. Each check has a process to itself, because a broken driver or library may crash or hang it."""

import multiprocessing
import os
import platform
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import typer

from meshpin.errors import MeshpinError
from meshpin.version import VERSION

Check = Callable[[], str]  # says what works, or raises `Absent` or another MeshpinError with the cause and the fix

WORKS, ABSENT, BROKEN = "ok", "absent", "BROKEN"
PATIENCE = 180  # seconds


class Finding(NamedTuple):
    state: str
    text: str


def doctor() -> None:
    """Check Qt, OpenGL, the GPU, the weights and the extras: what works, and how to fix the rest."""
    from importlib.metadata import entry_points

    from meshpin.cli.doctor_checks import CHECKS

    print(f"Meshpin {VERSION}, Python {platform.python_version()}, {platform.platform()}\n", flush=True)
    checks: dict[str, Check] = entry_points(group="meshpin")["checks"].load() | CHECKS
    first_with: dict[Finding, str] = {}
    for name, finding in examine(checks):
        first = first_with.setdefault(finding, name)
        print(f"{finding.state:<7} {name:<8} {finding.text if first == name else f'see {first}'}", flush=True)
    if any(finding.state == BROKEN for finding in first_with):
        raise typer.Exit(1)


def examine(checks: Mapping[str, Check], patience: float = PATIENCE) -> Iterator[tuple[str, Finding]]:
    """Run the checks side by side, and yield what each finds, in order."""
    context, started, deadline = multiprocessing.get_context("spawn"), [], time.monotonic() + patience
    with TemporaryDirectory() as folder:
        try:
            for index, (name, check) in enumerate(checks.items()):
                (ours, theirs), log = context.Pipe(duplex=False), Path(folder, str(index))
                log.touch()
                process = context.Process(target=_run, args=(check, theirs, log), daemon=True)
                process.start()
                theirs.close()
                started.append((name, process, ours, log))
            for name, process, ours, log in started:
                try:
                    answered = ours.poll(max(0, deadline - time.monotonic()))
                    finding = ours.recv() if answered else Finding(BROKEN, f"gave no answer in {patience:.0f} seconds")
                except (EOFError, OSError):
                    process.join()
                    finding = Finding(BROKEN, _last_words(log, process.exitcode))
                yield name, finding
        finally:
            for _, process, ours, _ in started:
                process.kill()
                process.join()
                ours.close()


def _run(check: Check, pipe: Connection, log: Path) -> None:
    from meshpin.installation import Absent, pip

    with log.open("ab") as file:  # native libraries write there too
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    try:
        finding = Finding(WORKS, check())
    except MeshpinError as error:
        finding = Finding(ABSENT if isinstance(error, Absent) else BROKEN, str(error))
    except Exception as error:  # a damaged or mismatched package fails in any way
        fix = "unpack the build again" if getattr(sys, "frozen", False) else f"{pip('check')} lists packages that clash"
        finding = Finding(BROKEN, str(MeshpinError(f"{type(error).__name__} ({error}): {fix}")))
    pipe.send(finding)


def _last_words(log: Path, status: int | None) -> str:
    """Of a check whose process ended with no answer. The window's end with an error line, as Qt cannot raise one."""
    last = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
    if last.startswith("error: "):
        return last.removeprefix("error: ")
    return f"it crashed, with status {status}" + (f" ({last})" if last else "")
