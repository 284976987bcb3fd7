"""One photo's job as part of a longer run."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from meshpin.pipeline.events import Event, Progress, Sampled
from meshpin.pipeline.jobs import DetectJob

if TYPE_CHECKING:
    from meshpin.pipeline.engine import Engine


@dataclass(frozen=True)
class CountedJob:
    """Its progress is that of the whole run."""

    job: DetectJob
    text: str
    done: int
    total: int

    def run(self, engine: "Engine") -> Iterator[Event]:
        for event in self.job.run(engine):
            if isinstance(event, Progress):
                yield Progress(self.text, (self.done + event.fraction) / self.total)
            elif not isinstance(event, Sampled):
                yield event
