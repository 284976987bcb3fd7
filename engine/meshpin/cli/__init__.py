"""The `meshpin` command. Commands import the engine only when they run, so that `--help` is quick."""

import glob
import io
import sys
from collections.abc import Sequence

import typer

from meshpin.cli import (
    carry_command,
    doctor_command,
    engine_commands,
    evaluate_command,
    project_commands,
    set_command,
    team_commands,
    window_commands,
)
from meshpin.cli.output import print_error
from meshpin.errors import MeshpinError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(window_commands.start)
app.command("open")(window_commands.open_project)
app.command("demo")(window_commands.demo)
app.command("new")(project_commands.new)
app.command("import")(project_commands.import_data)
app.command("set")(set_command.set_settings)
app.command("detect")(engine_commands.detect)
app.command("refine")(engine_commands.refine)
app.command("carry")(carry_command.carry)
app.command("train")(engine_commands.train)
app.command("evaluate")(evaluate_command.evaluate)
app.command("divide")(team_commands.divide)
app.command("agreement")(team_commands.agreement)
app.command("export")(project_commands.export)
app.command("synth")(engine_commands.synth)
app.command("background")(engine_commands.background)
app.command("doctor")(doctor_command.doctor)

FILE_OPTIONS = ("--photos", "--models")
LIST_OPTIONS = (*FILE_OPTIONS, "--candidates")


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        arguments = expanded(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the encoding of redirected output
    try:
        app(_repeated(arguments), prog_name="meshpin")
    except MeshpinError as error:
        print_error(error)
        sys.exit(1)


def expanded(arguments: Sequence[str]) -> list[str]:
    """With * and ? in lists of files matched, which Windows' shells leave to the program. Brackets are only brackets.

    Other options keep their patterns, which are for the project's photos and models.
    """
    names, option = [], ""
    for each in arguments:
        option = each if each.startswith("-") else option
        is_pattern = option in FILE_OPTIONS and {"*", "?"} & set(each)
        names += (sorted(glob.glob(each.replace("[", "[[]"))) if is_pattern else []) or [each]  # noqa: PTH207
    return names


def _repeated(arguments: Sequence[str]) -> list[str]:
    """`--photos a b` as `--photos a --photos b`, which is how typer takes a list."""
    repeated: list[str] = []
    option = None
    for argument in arguments:
        if argument.startswith("-"):
            option = argument if argument in LIST_OPTIONS else None
        elif option and repeated[-1] != option:
            repeated.append(option)
        repeated.append(argument)
    return repeated
