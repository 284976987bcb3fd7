"""One search by the method `auto` or `patches`: from places, to candidates, to a contest between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from meshpin.detect.interface import Detector, Work
from meshpin.detect.patch_bank import PatchBank
from meshpin.detect.patch_network import PatchNetwork
from meshpin.detect.patch_regions import regions
from meshpin.geometry import Box
from meshpin.geometry.box import inside, overlap
from meshpin.geometry.placements import Placements
from meshpin.refine.candidates import Candidate, Place, distinct
from meshpin.refine.contest import Contest
from meshpin.refine.cues import PATCH_WEIGHT

SHORTLIST = 80  # the templates' poses, which patches then rank too
VIEWS_FITTED = 8
FROM_A_BOX, FROM_A_REGION = (10, 4), (4, 2)  # entrants from templates, and from patches
REGIONS, MOST_REGIONS = 8, 24  # of the patches' scan: at first, and in all
LOOKED_INTO = 4  # the best of those at a time, by their patches' poses
ANOTHER = 0.5  # of a found instance's patch score: what a region needs to be looked into for a further one
SCANNED, MOST_SCANNED = 8, 64  # regions of the templates' scan: at a time, and in all
PATIENCE = 2  # times that it may find nothing new, once it has found several
LEAST_LEAD = 0.55  # of a region, past the first few, for it to be matched
FOUND = 0.0  # a score at which a place is taken to hold an instance
TAKEN = 0.6  # the overlap with such an instance's box at which a region is not looked into

CHANGED = ""  # yielded, in place of what is being done, when there are better proposals to show


@dataclass
class Hunt:
    contest: Contest
    box: Box | None
    top: int
    templates: Detector | None
    refine: bool
    patches: PatchNetwork | None = None
    bank: PatchBank | None = None
    rough: list[Candidate] = field(default_factory=list)  # scored by the detectors alone

    @property
    def drawn(self) -> bool:
        return bool(self.box and not self.box.is_click)

    def begin(self) -> Iterator[str]:
        """What needs no patches, so that there is something to show at once."""
        if self.box and self.drawn and self.templates:
            self.rough = yield from self.by_templates(Place(self.box, drawn=True), self.box)
            yield CHANGED

    def run(self) -> Iterator[str]:
        if self.box and self.drawn:
            [place] = self.matched([Place(self.box, drawn=True)])
            shortlist = [replace(candidate, place=place) for candidate in self.rough]
            counts = max(FROM_A_BOX[0], self.top), max(FROM_A_BOX[1], self.top * (not shortlist))
            self.rough = []
            yield from self._contest(self.entrants(shortlist, self.by_patches(place), counts))
            return
        yield from self._scan_patches()

    def entrants(self, shortlist: list[Candidate], fitted: list[Candidate], counts: tuple[int, int]) -> list[Candidate]:
        """The best of the templates' poses, by templates and patches together, then the best of the patches' own."""
        if shortlist and (match := shortlist[0].place.match):
            bonuses = PATCH_WEIGHT * match.scores(Placements.joined([candidate.placement for candidate in shortlist]))
            shortlist = [replace(c, score=c.score + bonus) for c, bonus in zip(shortlist, bonuses, strict=True)]
        model, camera = self.contest.model, self.contest.photo.camera
        return [
            candidate
            for group, count in zip((shortlist, fitted), counts, strict=True)
            for candidate in distinct(sorted(group, key=lambda c: -c.score), model, camera, count, reach=1.5)
        ]

    def by_patches(self, place: Place) -> list[Candidate]:
        """Best first."""
        if place.match is None:
            return []
        poses = place.match.search(VIEWS_FITTED)
        scored = zip(poses.each(), place.match.scores(poses).tolist(), strict=True)
        return sorted((Candidate(place, pose, "patches", score) for pose, score in scored), key=lambda c: -c.score)

    def by_templates(self, place: Place, box: Box) -> Work[list[Candidate]]:
        if self.templates is None:
            return []
        photo, model = self.contest.photo, self.contest.model
        found = yield from self.templates.propose(photo, model, box, max(SHORTLIST, self.top), drawn=place.drawn)
        poses = Placements.of(found, model.mesh, photo.camera, hold_focal=True)
        return [Candidate(place, pose, p.method, p.score) for pose, p in zip(poses.each(), found, strict=True)]

    def _scan_patches(self) -> Iterator[str]:
        if not (self.patches and self.bank):
            return
        photo, model = self.contest.photo, self.contest.model
        levels = yield from self.patches.levels(photo, self.box)
        yield f"Scanning the photo for {model.id}"
        scanned = regions(photo, self.bank, levels, MOST_REGIONS, self.box, painted=model.mesh.colours is not None)
        waiting = [Place(box, guessed=True, lead=lead, click=self.box) for box, lead in scanned]
        waiting = waiting[:2] + [place for place in waiting[2:] if place.lead > LEAST_LEAD]
        count, least, found = max(REGIONS, self.top), -np.inf, 0
        while waiting:
            yield f"Matching {model.id}"
            fitted = [self.by_patches(place) for place in self.matched(waiting[:count])]
            fitted = sorted(
                (poses for poses in fitted if poses[0].score > least), key=lambda p: -p[0].score - p[0].place.lead
            )
            chosen, entrants = fitted[: max(LOOKED_INTO, self.top - 1)], []
            for poses in chosen:
                shortlist = yield from self.by_templates(poses[0].place, self._box_of(poses[0]))
                entrants += self.entrants(shortlist, poses, FROM_A_REGION)
            yield from self._contest(entrants)
            if self.box or len(taken := self.found()) <= found:
                return
            # There may be another instance: somewhere else, and matching nearly as well as this one.
            waiting = [poses[0].place for poses in fitted[len(chosen) :]] + waiting[count:]
            boxes = np.array([self._box_of(candidate) for candidate in taken])
            waiting = [place for place in waiting if inside(place.box, boxes).max() < TAKEN]
            count, found = LOOKED_INTO, len(taken)
            least = ANOTHER * min(c.place.match.scores(c.placement)[0] for c in taken if c.place.match)

    def scan_templates(self) -> Iterator[str]:
        """For what patches miss, such as parts in a heap. It goes on for as long as it finds further instances."""
        if self.drawn or not self.templates:
            return
        patience = 1
        waiting = yield from self.templates.regions(self.contest.photo, self.contest.model, MOST_SCANNED, self.box)
        while waiting and patience:
            taken = [self._box_of(candidate) for candidate in self.found()]
            waiting = [region for region in waiting if all(overlap(region.box, box) < TAKEN for box in taken)]
            count = max(SCANNED, self.top)
            some, waiting, entrants = waiting[:count], waiting[count:], []
            places = self.matched([Place(region.box, guessed=True, lead=0, click=self.box) for region in some])
            for place, (_, _, poses) in zip(places, some, strict=True):
                shortlist = [Candidate(place, pose, "nzwho", 0) for pose in poses.each()]
                entrants += self.entrants(shortlist, self.by_patches(place), FROM_A_REGION)
            yield from self._contest(entrants)
            patience = PATIENCE if not self.box and len(self.found()) > max(len(taken), 1) else patience - 1

    def _contest(self, entrants: list[Candidate]) -> Iterator[str]:
        self.rough += entrants
        if not self.contest.candidates:
            yield CHANGED
        for changed in self.contest.run(entrants) if self.refine else ():
            yield CHANGED if changed else f"Fitting {self.contest.model.id}"

    def matched(self, places: Sequence[Place]) -> list[Place]:
        if not (self.patches and self.bank and places):
            return list(places)
        matches = self.patches.matches(self.contest.photo, self.bank, [place.box for place in places])
        return [replace(place, match=match) for place, match in zip(places, matches, strict=True)]

    def found(self) -> list[Candidate]:
        """The best candidate for each instance."""
        found: list[Candidate] = []
        for candidate in (candidate for candidate in self.contest.candidates if candidate.score > FOUND):
            if all(overlap(self._box_of(candidate), self._box_of(other)) < 0.4 for other in found):
                found.append(candidate)
        return found

    def _box_of(self, candidate: Candidate) -> Box:
        return Box(*candidate.placement.boxes(self.contest.photo.camera, self.contest.model.mesh)[0].tolist())


def second_looks(hunts: list[Hunt]) -> Iterator[str]:
    """Scanning with templates is slow. It adds to patches only where they find several of one model, or nothing."""
    most: dict[Box | None, int] = {}
    for hunt in hunts:
        most[hunt.box] = max(most.get(hunt.box, 0), len(hunt.found()))
    for hunt in hunts:
        if not hunt.bank or (hunt.refine and (most[hunt.box] == 0 or (most[hunt.box] > 1 and not hunt.box))):
            yield from hunt.scan_templates()
