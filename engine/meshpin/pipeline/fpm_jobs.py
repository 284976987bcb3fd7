"""FPM's work for the window, snapshotted as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from meshpin.geometry import Proposal
from meshpin.pipeline.events import Event, Notice
from meshpin.pipeline.fpm_course import Course
from meshpin.pipeline.fpm_events import TooFew
from meshpin.pipeline.sources import ModelFile, PhotoFile
from meshpin.pipeline.teaching import Teaching
from meshpin.project import Project

if TYPE_CHECKING:
    from meshpin.pipeline.engine import Engine


@dataclass(frozen=True)
class TrainJob:
    """Gives a `ModelTrained` or a `TooFew` for each model. What cannot be read is passed over, with a notice."""

    folder: Path
    planned: tuple[Course | TooFew, ...]

    def run(self, engine: "Engine") -> Iterator[Event]:
        from meshpin.pipeline.fpm_training import train_fpm

        fpm, notices = (yield from engine.toolkit.fpm(needed=True)), dict[str, Notice]()
        yield from train_fpm(
            Project(self.folder), self.planned, fpm, lambda error: notices.update({str(error): Notice(str(error))})
        )
        yield from notices.values()


@dataclass(frozen=True)
class ExplainJob:
    """Ends with an `Explanation`."""

    photo: PhotoFile
    model: ModelFile
    proposal: Proposal
    teaching: Teaching

    def run(self, engine: "Engine") -> Iterator[Event]:
        yield from engine.explaining(self.photo.load(), self.model.load(), self.proposal, self.teaching)
