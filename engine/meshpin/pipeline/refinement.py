"""Given poses in one photo, each refined by the chosen method."""

from collections.abc import Iterable, Iterator, Sequence

from meshpin.errors import MeshpinError
from meshpin.features.straighten import straight_box, straightened
from meshpin.formats.photo import Photo
from meshpin.geometry import Model, Pin, Proposal
from meshpin.pipeline.checks import check_start
from meshpin.pipeline.events import Event, Found, Progress, RefineOptions, Sampled, as_events
from meshpin.pipeline.hunt import Hunt
from meshpin.pipeline.lens import straight_pins, straight_start, through_lens
from meshpin.pipeline.mend import mend
from meshpin.pipeline.pool import sampling
from meshpin.pipeline.toolkit import Lessons, Toolkit
from meshpin.refine.holding import Holding


def refining(
    toolkit: Toolkit,
    photo: Photo,
    models: Iterable[Model],
    starts: Sequence[Proposal],
    options: RefineOptions,
    hold_focal: bool,
    lessons: Lessons | None,
    pins: Sequence[Pin],
) -> Iterator[Event]:
    if pins and options.method == "mcmc":
        raise MeshpinError("pins hold in the methods auto and snap, not in mcmc")
    camera = photo.camera
    boxes = {start.box: straight_box(start.box, camera) for start in starts if start.box}
    starts, pins = [straight_start(start, camera) for start in starts], straight_pins(pins, camera)
    events = _each_start(toolkit, straightened(photo), models, starts, options, hold_focal, lessons, pins)
    yield from through_lens(events, camera, boxes)


def _each_start(
    toolkit: Toolkit,
    photo: Photo,
    models: Iterable[Model],
    starts: Sequence[Proposal],
    options: RefineOptions,
    hold_focal: bool,
    lessons: Lessons | None,
    pins: Sequence[Pin],
) -> Iterator[Event]:
    by_id, results = {model.id: model for model in models}, []
    for index, start in enumerate(starts):
        fraction, model = index / len(starts), by_id[start.model]
        yield Progress(f"Refining {start.model}", fraction)
        contest = toolkit.contest(photo, model, hold_focal, options.seed)
        check_start(start, model.mesh)
        if pins:
            contest.holding = Holding.of(pins, model.mesh, photo.camera, start, hold_focal=contest.hold_focal)
            start = contest.holding.start
        hunt = Hunt(contest, None, 1, toolkit.templates, True)
        if options.method == "auto":
            yield from as_events(toolkit.equip(hunt, lessons), fraction)
        steps = (
            sampling(contest, index, start, by_id.values())
            if options.method == "mcmc"
            else mend(hunt, index, start, widely=options.method == "auto")
        )
        for event in as_events(steps, fraction):
            start = event.best if isinstance(event, Sampled) else start
            yield event
        results.append(start)
    yield Found(tuple(results))
