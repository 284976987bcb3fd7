"""Detection by the method `fpm`, and the reasons for its scores."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from meshpin.detect.fpm import terms as term
from meshpin.detect.fpm.bank import PART, ZOOM
from meshpin.detect.fpm.context import OUTLINE, PARTS
from meshpin.detect.fpm.detector import Fpm, as_proposals, as_ranked
from meshpin.detect.fpm.objectness import best_windows
from meshpin.detect.fpm.search import Search
from meshpin.detect.fpm.suppress import distinct, rivalry
from meshpin.features.hog import CELL
from meshpin.features.patches import DIMENSIONS
from meshpin.features.straighten import straightened
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, Model, Proposal
from meshpin.geometry.box import boxes_around, overlap
from meshpin.pipeline.events import DetectOptions, Event, Found, Notice, as_events
from meshpin.pipeline.fpm_events import Explanation, PartScore
from meshpin.pipeline.lens import straight_start
from meshpin.pipeline.pool import SEPARATE, Pool
from meshpin.pipeline.teaching import Teaching

CONFIDENT = 0.0  # the SVM's boundary
REFINED = 8  # poses of each search that go through MCMC
LOOKED_AT = 64  # poses past those asked for, among which further instances are sought
STEERING = 4.0  # the standard deviations of MCMC's own score that a unit of FPM's is worth, in choosing chains to go on


def detecting(
    fpm: Fpm,
    photo: Photo,
    wanted: Sequence[tuple[Model, Box | None]],
    options: DetectOptions,
    hold_focal: bool,
    teaching: Teaching,
) -> Iterator[Event]:
    """Search for each model, then refine the best poses of each by MCMC."""
    searches, found, steps = list[Search](), list[list[Proposal]](), len(wanted) * (1 + options.refine)

    def searching(model: Model, box: Box | None) -> Iterator[str | Event]:
        searches.append((yield from search_for(fpm, photo, model, teaching, box)))
        ranked = yield from fpm.ranked(searches[-1], options.top + LOOKED_AT)
        found.append(as_proposals(model, photo.camera, ranked, box))

    def refining(index: int) -> Iterator[str | Event]:
        found[index] = yield from _refined(searches[index], found[index], index, options.seed, hold_focal)

    works = [searching(*pair) for pair in wanted] + [refining(n) for n in range(len(wanted)) if options.refine]
    kept: dict[int, list[Proposal]] = {}
    for step, work in enumerate(works):
        yield from as_events(work, step / steps)
        index = step % len(wanted)
        kept[index] = _kept(searches[index], found[index], options.top)
        yield Found(tuple(chain.from_iterable(kept.values())))


def search_for(
    fpm: Fpm, photo: Photo, model: Model, teaching: Teaching, box: Box | None = None
) -> Generator[str | Notice, None, Search]:
    """With the weights that this photo may use, or else untrained."""
    learned, weights = teaching.fpm().get(model.mesh.digest), None
    if learned and model.mesh.digest in teaching.outdated:
        yield Notice(
            f"FPM searches for {model.id} untrained, as it learned from a photo now in the test split: train again"
        )
    elif learned:
        parts, weights = (yield from fpm.bank(model)).parts, learned.for_photo(photo.digest)
        looks = weights.experience and len(weights.experience.look) == DIMENSIONS + 1
        if not (looks and parts.shape == learned.parts.shape and np.allclose(parts, learned.parts, atol=1e-3)):
            yield Notice(f"FPM searches for {model.id} untrained, as its weights are for other parts: train again")
            weights = None
    return (yield from fpm.search(photo, model, weights, box))


def explaining(fpm: Fpm, photo: Photo, model: Model, proposal: Proposal, teaching: Teaching) -> Iterator[str | Event]:
    search = yield from search_for(fpm, straightened(photo), model, teaching)
    yield _explained(search, straight_start(proposal, photo.camera), photo.camera)


def _explained(search: Search, proposal: Proposal, lens: Camera) -> Explanation:
    """`search` is of the straightened photo, and the pixels are those of the photo as `lens` shows it."""
    context, weights, pose = search.context, search.weights, as_ranked(search, [proposal])
    [terms], [trained], [marks], [found] = search.measure(pose.rotations, pose.positions)
    groups = {"root": slice(1), "parts": term.PARTS, **term.GROUPS}
    shares = {name: float(terms[group] @ weights.terms[group]) for name, group in groups.items()}

    def shown(pixels: np.ndarray) -> list:
        return lens.project(context.camera.rays(pixels)).tolist()

    bank, window = context.bank, None
    side = (
        PART * CELL / ZOOM * bank.distances[trained] / bank.focals[trained] * context.camera.fx / pose.positions[0, 2]
    )
    rows = zip(bank.visible[trained], shown(marks[PARTS]), shown(found), terms[term.PARTS], weights.alpha, strict=True)
    parts = [PartScore(bool(v), tuple(at), tuple(to), float(side), float(s), float(w)) for v, at, to, s, w in rows]
    if context.windows:
        box = boxes_around(marks[None, OUTLINE].clip(0, context.camera.size))
        [nearest], _ = best_windows(context.windows, box, context.device)
        window = Box.around(shown(Box(*context.windows.boxes[nearest]).corners))
    return Explanation(
        shares | {"bias": weights.bias}, tuple(parts), float(terms[term.ROOT]), window, bool(weights.experience)
    )


def _refined(
    search: Search, found: list[Proposal], index: int, seed: int, hold_focal: bool
) -> Generator[str | Event, None, list[Proposal]]:
    """The best few after MCMC, scored again by FPM, and then the rest as they were, behind them."""
    if not found:
        return []
    poses, model = as_ranked(search, found), search.model
    starts = [found[n] for n in search.different(poses, REFINED)]
    pool = Pool(search.photo, model, search.box, 1, candidates=starts, handicaps=[-STEERING * p.score for p in starts])
    yield from pool.refine(index, search.context.device, seed, hold_focal)
    moved = as_ranked(search, pool.candidates)
    moved = search.scored(moved.rotations, moved.positions)
    order = np.argsort(-moved.scores, kind="stable")
    order = order[np.isfinite(moved.scores[order])]  # a chain may have left the point that was clicked
    order = order[search.different(moved[order], len(order))]
    scores = moved.scores[order] - rivalry(search.boxes(moved[order]))
    refined = [
        replace(pool.candidates[n], score=score, box=search.box)
        for n, score in zip(order, scores.tolist(), strict=True)
    ]
    both = moved[order] + poses
    rest = [
        found[n - len(order)] for n in distinct(model, both.rotations, both.positions, len(both)) if n >= len(order)
    ]
    rest = [proposal for proposal in rest if not (refined and any(proposal is start for start in starts))]
    drop = max(0, rest[0].score - min(scores) + 1e-3) if rest and refined else 0
    return sorted(refined, key=lambda p: -p.score) + [replace(p, score=p.score - drop) for p in rest]


def _kept(search: Search, found: list[Proposal], top: int) -> list[Proposal]:
    """The `top`, and past them any confident pose that is apart from all those before it."""
    sure = [proposal for proposal in found if proposal.score >= CONFIDENT]
    if search.box or len(sure) <= top:
        return found[:top]
    boxes = search.boxes(as_ranked(search, sure))
    return found[:top] + [sure[n] for n in range(top, len(sure)) if overlap(boxes[:n], boxes[n]).max() < SEPARATE]
