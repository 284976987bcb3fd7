"""The figures of both papers and of BOP, for each model and for all."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from meshpin.evaluate.errors import CORRECT
from meshpin.evaluate.matching import FALSE, Curve, claims, curve, mean_curve
from meshpin.evaluate.tables import MSPD_LIMITS, MSSD_LIMITS, SAME_BOX, Case, Table, tables_of
from meshpin.geometry import Model

TOPS = (1, 5, 20, 100, 500, 2000)
BOX_OVERLAPS = (SAME_BOX, 0.8)
RIGHT_BOX = 0.7  # Lim et al. 2014, table 2
VIEWS = (4, 8, 16, 24)
MPPE_VIEWS = 8
WORST = 12  # false positives kept

Cause = Literal["wrong pose", "duplicate", "wrong model", "nothing there"]


@dataclass(frozen=True)
class FalsePositive:
    case: str
    model: str
    proposal: int  # where it is in the case's proposals
    score: float
    cause: Cause
    mssd: float  # from the nearest truth of its model, as in `Table`


@dataclass(frozen=True, eq=False)
class Figures:
    """Shares from 0 to 1, or None where there is nothing to measure.

    Over several models, AP, AVP, accuracy and recall are means of the models' own, as in the papers. BOP's recalls
    and the viewpoint figures pool the instances. AP and AVP come from complete photos alone.
    """

    instances: int
    curves: dict[str, Curve]  # "pose", "box 0.5", "box 0.8", and "view 4" to "view 24"
    pose_accuracy: float | None  # of the instances that have a proposal in the right box, the best of those is correct
    right_box: float | None  # the instances that have one
    recall: dict[int, float | None]  # by the proposals allowed for each instance
    confusion: dict[int, np.ndarray]  # by views: each true view (row) as it was found; the last column is "unknown"
    ar_mssd: float | None
    ar_mspd: float | None
    false_positives: list[FalsePositive]  # the best-scored of pose AP's
    by_model: dict[str, "Figures"] = field(default_factory=dict)

    @property
    def pose_ap(self) -> float | None:
        return self._area("pose")

    @property
    def box_ap(self) -> dict[float, float | None]:
        return {least: self._area(f"box {least}") for least in BOX_OVERLAPS}

    @property
    def avp(self) -> dict[int, float | None]:
        return {views: self._area(f"view {views}") for views in VIEWS}

    @property
    def mppe(self) -> float | None:
        """The mean, over the true views that were found, of the share found as that view."""
        counts = self.confusion[MPPE_VIEWS]
        return _mean(row[view] / row.sum() for view, row in enumerate(counts) if row.any())

    @property
    def right_view(self) -> float | None:
        """Of all the instances, those found in the right one of `MPPE_VIEWS`."""
        return float(self.confusion[MPPE_VIEWS].trace() / self.instances) if self.instances else None

    @property
    def ar(self) -> float | None:
        return _mean([self.ar_mssd, self.ar_mspd])

    def numbers(self) -> dict[str, Any]:
        """As plain data, under the names of the attributes."""
        names = "instances pose_ap pose_accuracy right_box recall box_ap avp mppe right_view ar ar_mssd ar_mspd"
        return {name: getattr(self, name) for name in names.split()}

    def _area(self, name: str) -> float | None:
        return self.curves[name].area if name in self.curves else None


def evaluate(cases: Iterable[Case], models: Sequence[Model], tops: Sequence[int] = TOPS) -> Figures:
    """Measure each photo's proposals against its truths. Only small tables are kept, so `cases` can be a generator."""
    return summarise([table for case in cases for table in tables_of(case, models)], tops)


def summarise(tables: Iterable[Table], tops: Sequence[int] = TOPS) -> Figures:
    grouped = defaultdict(list)
    for table in tables:
        grouped[table.model].append(table)
    by_model = {model: _of_one_model(its, tops) for model, its in grouped.items()}
    each, instances = by_model.values(), sum(figures.instances for figures in by_model.values())
    curves = [figures.curves for figures in each if figures.curves]

    def pooled(name: str) -> float | None:
        return sum((getattr(one, name) or 0) * one.instances for one in each) / instances if instances else None

    return Figures(
        instances,
        {name: mean_curve([its[name] for its in curves]) for name in (curves[0] if curves else ())},
        _mean(figures.pose_accuracy for figures in each),
        _mean(figures.right_box for figures in each),
        {top: _mean(figures.recall[top] for figures in each) for top in tops},
        {n: sum((figures.confusion[n] for figures in each), np.zeros((n, n + 1), int)) for n in VIEWS},
        pooled("ar_mssd"),
        pooled("ar_mspd"),
        _worst(false for figures in each for false in figures.false_positives),
        by_model,
    )


def _of_one_model(tables: list[Table], tops: Sequence[int]) -> Figures:
    instances = sum(int(table.counted.sum()) for table in tables)
    poses = [claims(table.mssd, table.mssd < CORRECT, table.counted) for table in tables]
    boxes = {least: [_box_claims(table, least) for table in tables] for least in BOX_OVERLAPS}
    seen = [_azimuths(table, claimed) for table, claimed in zip(tables, boxes[SAME_BOX], strict=True)]

    curves, complete = {}, [index for index, table in enumerate(tables) if table.complete]
    if truths := sum(int(tables[index].counted.sum()) for index in complete):

        def joined(parts: list[np.ndarray]) -> np.ndarray:
            return np.concatenate([parts[index] for index in complete])

        curves["pose"] = curve(joined([table.scores for table in tables]), joined(poses), truths)
        scores = joined([table.detections.scores for table in tables])
        curves |= {f"box {least}": curve(scores, joined(claimed), truths) for least, claimed in boxes.items()}
        for views in VIEWS:
            found, true = _bins(joined(seen), views).T
            curves[f"view {views}"] = curve(scores, joined(boxes[SAME_BOX]), truths, found == true)

    confusion = {views: np.zeros((views, views + 1), int) for views in VIEWS}
    for views, counts in confusion.items():
        found, true = _bins(np.concatenate(seen)[np.concatenate(boxes[SAME_BOX]) >= 0], views).T
        np.add.at(counts, (true, found), 1)

    def share(count: float) -> float | None:
        return float(count / instances) if instances else None

    judged = list(zip(tables, poses, strict=True))
    in_right_box = [correct for table in tables for correct in _in_right_box(table)]
    ranks = np.array([row / table.counted.sum() for table, claimed in judged for row in np.flatnonzero(claimed >= 0)])
    return Figures(
        instances,
        curves,
        _mean(in_right_box),
        share(len(in_right_box)),
        {top: share((ranks < top).sum()) for top in tops},
        confusion,
        share(sum(_recalled(table.mssd, table.counted, MSSD_LIMITS) for table in tables)),
        share(sum(_recalled(table.mspd, table.counted, MSPD_LIMITS) for table in tables)),
        _worst(false for table, claimed in judged if table.complete for false in _false_positives(table, claimed)),
    )


def _box_claims(table: Table, least: float) -> np.ndarray:
    overlaps = table.detections.overlaps
    return claims(-overlaps, overlaps >= least, table.counted)


def _azimuths(table: Table, claimed: np.ndarray) -> np.ndarray:
    """(distinct, 2): each proposal's and that of the truth it claims; 0 where it claims none."""
    azimuths, found = np.zeros((len(claimed), 2)), claimed >= 0
    azimuths[found] = table.detections.azimuths[found, claimed[found]]
    return azimuths


def _bins(azimuths: np.ndarray, views: int) -> np.ndarray:
    """The first is centred on 0. An unknown azimuth is in one more, after the last."""
    return np.nan_to_num(np.floor(azimuths * views / 360 + 0.5) % views, nan=views).astype(int)


def _in_right_box(table: Table) -> Iterator[bool]:
    for column in np.flatnonzero(table.counted):
        for row in np.flatnonzero(table.overlaps[:, column] >= RIGHT_BOX)[:1]:
            yield bool(table.mssd[row, column] < CORRECT)


def _recalled(errors: np.ndarray, counted: np.ndarray, limits: np.ndarray) -> float:
    """BOP's rule: n instances are allowed the best n proposals. The mean over `limits` of how many are claimed."""
    errors = errors[: counted.sum(), counted]
    if errors.size <= 1:
        return float((errors.reshape(-1, 1) < limits).sum() / len(limits))
    return float(np.mean([(claims(errors, errors < limit, counted[counted]) >= 0).sum() for limit in limits]))


def _false_positives(table: Table, claimed: np.ndarray) -> Iterator[FalsePositive]:
    for row in np.flatnonzero(claimed == FALSE)[:WORST]:
        cause: Cause = "wrong model" if table.on_another[row] else "nothing there"
        if (table.mssd[row] < CORRECT).any():
            cause = "duplicate"
        elif (table.overlaps[row] >= SAME_BOX).any() or np.isfinite(table.mssd[row]).any():
            cause = "wrong pose"
        score, error = float(table.scores[row]), float(table.mssd[row].min(initial=np.inf))
        yield FalsePositive(table.case, table.model, int(table.rows[row]), score, cause, error)


def _worst(false_positives: Iterable[FalsePositive]) -> list[FalsePositive]:
    return heapq.nlargest(WORST, false_positives, key=lambda false: false.score)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
