"""Learning FPM's weights for one model (section 3.2): a linear SVM, hard negatives, and C by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from sklearn.svm import LinearSVC

from meshpin.detect.fpm.terms import EXPERIENCE, LIKE_INSIDE, OBJECTNESS, PARTS, Weights
from meshpin.learn.fpm_experience import Tally, experience_of, tally
from meshpin.learn.fpm_samples import Samples

FOLDS = 5
PENALTIES = (0.0001, 0.0005, 0.0025, 0.0125)  # C
MINING_ROUNDS, HARDEST = 6, 2000  # at most; and the negatives that one round may add
POSITIVE_WEIGHT = 5.0
FREE = 30.0  # an input so much larger is hardly held back by C
OWN_SHARE = 0.5  # how freely a part's importance leaves that of the others

# The rows of the paper's table 1 that are learned, and ours: it adds the terms of `Experience`.
Variant = Literal["sharing", "full", "experienced"]
Table = tuple[np.ndarray, np.ndarray]  # one photo's terms, and which rows are right


def learn_weights(photos: Sequence[Samples], variant: Variant = "experienced") -> Weights:
    tables, experience = [(each.terms, each.right) for each in photos], None
    if variant == "experienced":
        tallies = [tally(each) for each in photos]
        experience, tables = experience_of(_total(tallies), photos[0].context.up), list(tables)
        for fold in range(min(FOLDS, len(photos))):  # the SVM must see these terms as they will be on new photos
            others = _total([each for index, each in enumerate(tallies) if index % FOLDS != fold])
            tables[fold::FOLDS] = _experienced(photos[fold::FOLDS], others)
    basis = _basis(np.vstack([terms for terms, _ in tables]), variant)
    tables = [(terms @ basis, right) for terms, right in tables]
    coefficients, bias = _mined(tables, max(PENALTIES, key=lambda penalty: _cross_validated(tables, penalty)))
    terms = basis @ coefficients
    terms[: PARTS.stop] = np.maximum(terms[: PARTS.stop], 0)  # or the search would look for a part's worst match
    return Weights(terms, bias, experience)


def _total(tallies: list[Tally]) -> Tally:
    return sum(tallies[1:], tallies[0])


def _experienced(photos: Sequence[Samples], others: Tally) -> list[Table]:
    experience, tables = experience_of(others, photos[0].context.up), []
    for each in photos:
        context, terms = replace(each.context, experience=experience), each.terms.copy()
        of_look = context.of_look(
            context.marks(each.rows, each.rotations, each.positions), context.bank.visible[each.rows]
        )
        terms[:, EXPERIENCE] = (of_look + context.of_views(each.rows, each.rotations, each.positions[:, 2]))[
            :, EXPERIENCE
        ]
        tables.append((terms, each.right))
    return tables


def _basis(terms: np.ndarray, variant: Variant) -> np.ndarray:
    """(terms, inputs of the SVM). The first input is the untrained score, whose scale is all but free.

    The others are single terms of unit spread, so that C says how far the weights may leave the untrained ones.
    """
    each = np.eye(terms.shape[1])
    parts = each[PARTS].sum(0)
    used = each[: {"sharing": OBJECTNESS, "full": LIKE_INSIDE, "experienced": None}[variant]]
    start = Weights.untrained(int(parts.sum())).terms * used.sum(0)
    singles = _scaled(terms, used)
    singles[PARTS] *= OWN_SHARE
    return np.vstack([FREE * _scaled(terms, start), _scaled(terms, parts), singles]).T


def _scaled(terms: np.ndarray, directions: np.ndarray) -> np.ndarray:
    return directions / np.maximum((terms @ directions.T).std(0), 0.02)[..., None]


def _mined(tables: Sequence[Table], penalty: float) -> tuple[np.ndarray, float]:
    """Fit to the positives and some negatives; add those that fall inside the margin; and so on until few do."""
    inputs, right = map(np.concatenate, zip(*tables, strict=True))
    middle, used = inputs.mean(0), right.copy()
    inputs = inputs - middle
    used[np.flatnonzero(~right)[:: 1 + len(right) // 500]] = True
    svm = LinearSVC(C=penalty, class_weight={True: POSITIVE_WEIGHT}, dual=False, tol=1e-3, intercept_scaling=FREE)
    for _ in range(MINING_ROUNDS):
        scores = inputs @ svm.fit(inputs[used], right[used]).coef_[0] + svm.intercept_[0]
        hard = np.flatnonzero(~used & (scores > -1))
        if len(hard) < 0.02 * used.sum():
            break
        used[hard[np.argsort(-scores[hard])[:HARDEST]]] = True
    return svm.coef_[0], float(svm.intercept_[0] - svm.coef_[0] @ middle)


def _cross_validated(tables: Sequence[Table], penalty: float) -> float:
    """Over held-out photos, the mean reciprocal of the rank that a right pose has among the wrong ones."""
    ranks = []
    for fold in range(FOLDS):
        rest = [table for index, table in enumerate(tables) if index % FOLDS != fold]
        if len(np.unique(np.concatenate([right for _, right in rest]))) == 2:
            coefficients, _ = _mined(rest, penalty)
            for inputs, right in tables[fold::FOLDS]:
                if right.any() and not right.all():
                    scores = inputs @ coefficients
                    ranks += list(1 + (scores[~right] >= scores[right, None]).sum(1))
    return float(np.sum(1 / np.array(ranks))) / max(len(ranks), 1)
