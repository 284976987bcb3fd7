"""The words that users choose between, in a module light enough for `--help`."""

from typing import Literal

UpAxis = Literal["+x", "-x", "+y", "-y", "+z", "-z"]
ViewRange = Literal["any", "upright"]
Unit = Literal["mm", "cm", "m", "in", "ft", "unknown"]
Split = Literal["train", "val", "test"]
DeviceName = Literal["auto", "cpu", "cuda"]
DetectMethod = Literal["auto", "nzwho"]
RefineMethod = Literal["auto", "mcmc"]
