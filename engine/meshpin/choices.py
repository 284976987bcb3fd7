"""The words that users choose between, in a module light enough for `--help`."""

from typing import Literal, get_args

from meshpin.errors import MeshpinError

UpAxis = Literal["+x", "-x", "+y", "-y", "+z", "-z"]
ViewRange = Literal["any", "upright"]
Unit = Literal["mm", "cm", "m", "in", "ft", "unknown"]
Split = Literal["train", "val", "test"]
EvaluatedSplit = Literal["test", "val", "train", "none", "all"]
Scene = Literal["rooms", "bins"]
DeviceName = Literal["auto", "cpu", "cuda"]
DetectMethod = Literal["auto", "nzwho", "patches", "fpm"]
RefineMethod = Literal["auto", "mcmc", "snap"]


def check_choice(what: str, word: str, choices: object) -> None:
    if word not in get_args(choices):
        raise MeshpinError(f"{what} is one of {', '.join(get_args(choices))}, not {word!r}")
