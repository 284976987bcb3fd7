"""Precision-recall curves and the confusion of viewpoints, as SVG that both browsers and Qt draw."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

import numpy as np

from meshpin.evaluate.matching import RECALLS, Curve

WIDTH, HEIGHT = 320, 330
LEFT, TOP, SIDE = 52, 8, 240  # of the square that holds the data
SERIES = ("#3d8fe0", "#e69f00", "#00a878", "#cc79a7")  # distinct under colour blindness, on dark and on light


@dataclass(frozen=True)
class Inks:
    text: str = "#646a75"
    line: str = "#d0d3d9"
    accent: str = "#2468dc"


def curves_svg(curves: Mapping[str, Curve], inks: Inks) -> str:
    """Up to four, by their labels."""
    parts = []
    for share in np.linspace(0, 1, 5):
        x, y = LEFT + share * SIDE, TOP + (1 - share) * SIDE
        parts += [f'<path d="M{x} {TOP}v{SIDE}M{LEFT} {y}h{SIDE}" stroke="{inks.line}" fill="none"/>']
        parts += [_text(x, TOP + SIDE + 15, f"{share:g}"), _text(LEFT - 6, y + 4, f"{share:g}", "end")]
    for index, (label, curve) in reversed(list(enumerate(curves.items()))):
        shown = min(np.count_nonzero(curve.precisions) + 1, len(RECALLS))
        xs, ys = LEFT + RECALLS[:shown] * SIDE, TOP + (1 - curve.precisions[:shown]) * SIDE
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
        pen, x, y = (
            f'fill="none" stroke="{SERIES[index]}" stroke-width="2"',
            30 + index % 2 * 145,
            300 + index // 2 * 18,
        )
        parts += [f'<polyline points="{points}" {pen}/>', f'<path d="M{x} {y - 4}h16" {pen}/>']
        parts += [_text(x + 22, y, f"{label}: {curve.area:.2f}", "start")]
    return _svg(parts, "Recall", "Precision", inks)


def confusion_svg(counts: np.ndarray, inks: Inks) -> str:
    """A cell is as dark as its share of its row. The column of unknown viewpoints shows only if there are any."""
    views = len(counts)
    counts = counts if counts[:, -1].any() else counts[:, :-1]
    cell, parts = SIDE / views, []
    for (row, column), count in np.ndenumerate(counts):
        x, y, share = LEFT + column * cell, TOP + row * cell, count / max(counts[row].sum(), 1)
        fill = f'fill="{inks.accent}" fill-opacity="{0.12 + 0.88 * share if count else 0:.2f}"'
        parts += [
            f'<rect x="{x}" y="{y}" width="{cell}" height="{cell}" {fill} stroke="{inks.line}" stroke-width=".5"/>'
        ]
        if count and views <= 8:
            parts += [_text(x + cell / 2, y + cell / 2 + 4, str(count), fill="#ffffff" if share > 0.55 else "")]
    for view in range(0, views, max(views // 8, 1)):
        label, middle = f"{360 * view // views}°", (view + 0.5) * cell
        parts += [_text(LEFT + middle, TOP + SIDE + 15, label), _text(LEFT - 4, TOP + middle + 4, label, "end")]
    if counts.shape[1] > views:
        parts += [_text(LEFT + SIDE + min(cell / 2, 14), TOP + SIDE + 15, "?")]
    return _svg(parts, "Proposed azimuth", "True azimuth", inks)


def _text(x: float, y: float, text: str, anchor: str = "middle", fill: str = "") -> str:
    colour = f' fill="{fill}"' if fill else ""
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{colour}>{escape(text)}</text>'


def _svg(parts: list[str], across: str, up: str, inks: Inks) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" height="{HEIGHT}">'
        f'<g font-size="11" font-family="sans-serif" fill="{inks.text}">{"".join(parts)}'
        f"{_text(LEFT + SIDE / 2, TOP + SIDE + 31, across)}"
        f'<g transform="rotate(-90)">{_text(-TOP - SIDE / 2, 12, up)}</g></g></svg>'
    )
