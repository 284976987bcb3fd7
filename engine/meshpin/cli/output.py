"""Progress bars and error lines."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import typer

from meshpin.errors import MeshpinError

if TYPE_CHECKING:
    from meshpin.pipeline.events import Notice, Progress

T = TypeVar("T")


def print_error(error: MeshpinError) -> None:
    print(f"error: {error}", file=sys.stderr)


@contextmanager
def reporting() -> Iterator[Callable[[MeshpinError], None]]:
    """A `report` that prints each file passed over. If there was one, the command ends with a failure."""
    reported: set[str] = set()

    def report(error: MeshpinError) -> None:
        if str(error) not in reported:
            reported.add(str(error))
            print_error(error)

    yield report
    if reported:
        raise typer.Exit(1)


def follow(events: "Iterable[Progress | Notice | T]") -> list[T]:
    """Run a pipeline under a progress bar on standard error. Returns its other events."""
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    from meshpin.pipeline.events import Notice, Progress

    console, others = Console(stderr=True), []
    text = progress.TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn(True, True), text
    with progress.Progress(*columns, console=console, expand=True) as bar:
        task = bar.add_task("", total=1)
        for event in events:
            if isinstance(event, Progress):
                bar.update(task, description=event.text, completed=event.fraction)
            elif isinstance(event, Notice):
                print(f"note: {event.text}", file=sys.stderr)
            else:
                others.append(event)
        bar.update(task, description="", completed=1)
    return others
