"""The scores of a refinement as it runs: a line for each chain, and one for the best so far."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from meshpin_app.jobs.refinement import Refinement
from meshpin_app.look import theme
from meshpin_app.look.widgets import Label, Line, column, row


class ScorePanel(QWidget):
    def __init__(self, refinement: Refinement) -> None:
        super().__init__()
        self._refinement = refinement
        self.summary = Line("muted")
        self.plot = ScorePlot(refinement)
        layout = column(row(Label("SCORE", "heading"), self.summary), self.plot)
        layout.setStretch(1, 1)
        layout.setContentsMargins(0, 0, 0, 5)
        self.setLayout(layout)
        self.setMinimumWidth(156)
        refinement.changed.connect(self._refresh)

    def _refresh(self) -> None:
        samples = self._refinement.samples
        self.summary.setText(f"{samples[0].best.score:.2f} → {samples[-1].best.score:.2f}" if samples else "")
        self.plot.update()


class ScorePlot(QWidget):
    def __init__(self, refinement: Refinement) -> None:
        super().__init__()
        self._refinement = refinement
        self.setToolTip("Grey: the score of each Metropolis-Hastings chain. Blue: the best so far.")

    def paintEvent(self, event: QPaintEvent) -> None:
        samples, colours = self._refinement.samples, theme.current()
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
            area = QRectF(self.rect()).adjusted(8, 8, -8, -8)
            scores = np.array([[each.score for each in (*sample.chains, sample.best)] for sample in samples])
            heights = np.nan_to_num((scores - scores.min()) / max(np.ptp(scores), 1e-9))
            xs = [area.left() + area.width() * sample.step / max(sample.steps, 1) for sample in samples]
            *chains, best = (area.bottom() - area.height() * heights).T.tolist()
            faint = QColor(colours.muted)
            faint.setAlpha(150)
            for ys in (*chains, best):
                painter.setPen(QPen(QColor(colours.accent), 2) if ys is best else QPen(faint, 1))
                painter.drawPolyline([QPointF(x, y) for x, y in zip(xs, ys, strict=True)])
