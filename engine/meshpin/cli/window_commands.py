"""Commands that open the window."""

from pathlib import Path
from typing import Annotated

import typer

from meshpin.choices import DeviceName
from meshpin.cli.parameters import Device, ProjectFolder
from meshpin.version import VERSION


def start(
    context: typer.Context,
    device: Device = "auto",
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Pin CAD models to photos. With no command, opens the window at its start screen."""
    if version:
        print(VERSION)
        raise typer.Exit
    if context.invoked_subcommand is None:
        _show(None, device)


def open_project(project: ProjectFolder, device: Device = "auto") -> None:
    """Open a project in the window."""
    from meshpin.project import Project

    _show(Project(project).folder, device)


def demo(device: Device = "auto") -> None:
    """Open a fresh copy of the demo: synthetic rooms, and their furniture."""
    from meshpin.pipeline.importing import copy_demo, fresh_demo_folder

    folder = copy_demo(fresh_demo_folder()).folder
    print(f"The demo is in {folder}")
    _show(folder, device)


def _show(project: Path | None, device: DeviceName) -> None:
    from importlib.metadata import entry_points

    from meshpin.compute import choose_device

    if device == "cuda":
        choose_device(device)  # so that a missing card is an error here, not in the engine's process
    raise typer.Exit(entry_points(group="meshpin")["window"].load()(project, device))
