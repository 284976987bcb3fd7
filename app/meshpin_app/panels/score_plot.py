"""The scores of a refinement or a search as it runs: a line for each chain, and one for the best so far."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from meshpin.pipeline.events import Sampled
from meshpin_app.jobs.detection import Detection
from meshpin_app.jobs.refinement import Refinement
from meshpin_app.look import theme, words
from meshpin_app.look.widgets import Label, Line, column, row

STAGES = {"mcmc": ("search", 0.0, 0.62), "snap": ("snap", 0.62, 1.0)}  # a caption, and from where to where across
CAPTION = 16


class ScorePanel(QWidget):
    def __init__(self, refinement: Refinement, detection: Detection) -> None:
        super().__init__()
        self._refinement, self._detection = refinement, detection
        self.summary = Line("muted")
        self.plot = ScorePlot(refinement, detection)
        layout = column(row(Label("SCORE", "heading"), self.summary), self.plot)
        layout.setStretch(1, 1)
        layout.setContentsMargins(0, 0, 0, 5)
        self.setLayout(layout)
        self.setMinimumWidth(156)
        for job in (refinement, detection):
            job.changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.summary.setText(self._summary())
        self.plot.update()

    def _summary(self) -> str:
        """In confidence, since the stages' scores do not compare."""
        refinement = self._refinement
        if self._detection.samples:
            return "Searching…"
        if not refinement.samples:
            return ""
        before, after = refinement.confidence_before, refinement.samples[-1].best.confidence
        if after is None:
            return "Searching…" if refinement.running else "Not snapped"
        return f"{words.chance(after)} likely" if before is None else f"{words.chance(before)} → {words.chance(after)}"


class ScorePlot(QWidget):
    def __init__(self, refinement: Refinement, detection: Detection) -> None:
        super().__init__()
        self._refinement, self._detection = refinement, detection
        self.setToolTip(
            "The wide search by Metropolis-Hastings chains, then the snap to edges, each on its own scale.\n"
            "Grey: the poses being tried. Blue: the best so far."
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        samples, colours = self._detection.samples or self._refinement.samples, theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.canvas))
            painter.drawRoundedRect(self.rect(), 6, 6)
            if not samples:
                painter.setPen(QColor(colours.muted))
                text = "Starting…" if self._refinement.running else "Press R to refine"
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)
                return
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            for stage, (caption, left, right) in STAGES.items():
                area = QRectF(left * self.width(), 0, (right - left) * self.width(), self.height())
                if left:
                    painter.setPen(QColor(colours.line))
                    painter.drawLine(area.topLeft(), area.bottomLeft())
                painter.setPen(QColor(colours.muted))
                flags = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter
                painter.drawText(area.adjusted(0, 0, 0, -3), flags, caption)
                if own := [sample for sample in samples if sample.stage == stage]:
                    end = own[-1].steps if own[-1] is samples[-1] else own[-1].step
                    _draw_stage(painter, area.adjusted(8, 8, -8, -4 - CAPTION), own, end)


def _draw_stage(painter: QPainter, area: QRectF, samples: Sequence[Sampled], last_step: int) -> None:
    scores = np.full((len(samples), max(len(sample.chains) for sample in samples) + 1), np.nan)
    for line, sample in zip(scores, samples, strict=True):
        line[: len(sample.chains)], line[-1] = [chain.score for chain in sample.chains], sample.best.score
    shown = np.isfinite(scores)
    if not shown.any():
        return
    low, span = scores[shown].min(), np.ptp(scores[shown])
    ys = area.bottom() - area.height() * ((scores - low) / span if span else np.full_like(scores, 0.5))
    steps = np.array([sample.step for sample in samples]) - samples[0].step
    xs = area.left() + area.width() * steps / max(last_step - samples[0].step, steps[-1], 1)
    faint = QColor(theme.current().muted)
    faint.setAlpha(150)
    pens = [*[QPen(faint, 1)] * (scores.shape[1] - 1), QPen(QColor(theme.current().accent), 2)]
    for pen, heights, kept in zip(pens, ys.T, shown.T, strict=True):
        points = [QPointF(x, y) for x, y in zip(xs[kept], heights[kept], strict=True)]
        painter.setPen(pen)
        if len(points) == 1:
            painter.drawEllipse(points[0], 1, 1)
        elif points:
            painter.drawPolyline(points)
