"""One photo's searches, from its own pixels to the chosen method and back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from meshpin.features.straighten import straight_box, straightened
from meshpin.formats.photo import Photo
from meshpin.geometry import Model
from meshpin.pipeline import fpm_search
from meshpin.pipeline.checks import check_box
from meshpin.pipeline.enrich import enriching
from meshpin.pipeline.events import DetectOptions, Event, Found, Progress, Search, as_events
from meshpin.pipeline.focal import agree_on_focal
from meshpin.pipeline.hunt import CHANGED, Hunt, second_looks
from meshpin.pipeline.lens import through_lens
from meshpin.pipeline.pool import Pool, pooling
from meshpin.pipeline.standings import standings
from meshpin.pipeline.teaching import Teaching
from meshpin.pipeline.toolkit import Lessons, Toolkit


def detecting(
    toolkit: Toolkit,
    photo: Photo,
    models: Iterable[Model],
    searches: Sequence[Search],
    options: DetectOptions,
    hold_focal: bool,
    lessons: Lessons | None,
) -> Iterator[Event]:
    boxes = {}
    for box in filter(None, (search.box for search in searches)):
        check_box(box, photo.camera)
        boxes[box] = straight_box(box, photo.camera)
    searches = [replace(search, box=search.box and boxes[search.box]) for search in searches]
    straight, models = straightened(photo), list(models)

    def searching(wanted: Sequence[Search]) -> Iterator[Event]:
        return _by_method(toolkit, straight, models, wanted, options, hold_focal, lessons)

    events = enriching(searching, toolkit.templates, straight, models, searches, options)
    yield from through_lens(events, photo.camera, boxes)


def _by_method(
    toolkit: Toolkit,
    photo: Photo,
    models: Iterable[Model],
    searches: Sequence[Search],
    options: DetectOptions,
    hold_focal: bool,
    lessons: Lessons | None,
) -> Iterator[Event]:
    by_id = {model.id: model for model in models}
    if not searches:
        yield Found(())
    elif options.method == "nzwho":
        pools = [Pool(photo, by_id[search.model], search.box, options.top) for search in searches]
        yield from pooling(pools, toolkit.templates, options, toolkit.device, hold_focal)
    elif options.method == "fpm":
        fpm, wanted = (yield from toolkit.fpm()), [(by_id[search.model], search.box) for search in searches]
        teaching = lessons if isinstance(lessons, Teaching) else Teaching()
        yield from fpm_search.detecting(fpm, photo, wanted, options, hold_focal, teaching)
    else:
        templates = toolkit.templates if options.method == "auto" else None
        hunts = [
            Hunt(
                toolkit.contest(photo, by_id[search.model], hold_focal, options.seed),
                search.box,
                options.top,
                templates,
                options.refine,
            )
            for search in searches
        ]
        yield from _hunting(toolkit, hunts, lessons, needs_patches=options.method == "patches")


def _hunting(toolkit: Toolkit, hunts: list[Hunt], lessons: Lessons | None, *, needs_patches: bool) -> Iterator[Event]:
    works: list[tuple[float, Iterable[str | Event]]] = [
        (0.2 * index / len(hunts), hunt.begin()) for index, hunt in enumerate(hunts)
    ]
    for index, hunt in enumerate(hunts):
        works.append(
            (0.2 + 0.7 * index / len(hunts), chain(toolkit.equip(hunt, lessons, needed=needs_patches), hunt.run()))
        )
    for fraction, work in [*works, (0.9, second_looks(hunts)), (0.95, agree_on_focal(hunts))]:
        for event in as_events(work, fraction):
            yield Found(tuple(standings(hunts))) if event == Progress(CHANGED, fraction) else event
    yield Found(tuple(standings(hunts)))
