"""The ranked proposals, as thumbnails."""

from concurrent.futures import Future

import cv2
import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QAbstractButton, QScrollArea, QWidget

from meshpin.geometry import Mesh, Proposal
from meshpin.render.pictures import draw_outline
from meshpin_app.look import theme
from meshpin_app.look.widgets import Label, Line, column, pixmap, row
from meshpin_app.model.assets import Pyramid
from meshpin_app.model.background import Background
from meshpin_app.model.editor import Editor
from meshpin_app.model.moves import box_in_photo

SIDE = 104
DIMMED = 0.7
SURROUND = 1.2  # a thumbnail's side, in the model's longer sides


class ProposalsPanel(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._selection = editor, editor.selection
        self.background = Background(self)
        self.cards: list[Card] = []
        self._drawn: list[Proposal] = []
        self._drawing: Future[list[np.ndarray]] | None = None
        self._subject = Line("muted")
        self._empty = Label("None yet. Press F to search the whole photo, or B to draw a box.", "muted", wrap=True)
        self._strip = row(self._empty, None)
        self._strip.setStretch(0, 100)
        inside = QWidget()
        inside.setLayout(self._strip)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFixedHeight(SIDE + 10)
        scroll.setWidget(inside)
        self.setLayout(column(row(Label("PROPOSALS", "heading"), self._subject), scroll, spacing=4))
        self._selection.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        selection = self._selection
        proposals = selection.proposals if selection.ready else []
        search, model, instance = selection.search, selection.model, selection.instance
        self._subject.setText(
            f"{model.name}, in {'a box' if search.box else 'the whole photo'}" if search and model else ""
        )
        self._empty.setVisible(not proposals)
        while len(self.cards) < len(proposals):
            self._add_card(len(self.cards))
        chosen = self._editor.rank_of(instance) if instance else None
        for rank, card in enumerate(self.cards):
            card.setVisible(rank < len(proposals))
            card.setChecked(rank == chosen)
        if proposals != self._drawn:
            self._draw(proposals)

    def _add_card(self, rank: int) -> None:
        card = Card(rank)
        card.clicked.connect(lambda: self._editor.choose(rank))
        self.cards.append(card)
        self._strip.insertWidget(rank + 1, card)

    def _draw(self, proposals: list[Proposal]) -> None:
        selection = self._selection
        self._drawn = proposals
        if self._drawing:
            self._drawing.cancel()
        self._drawing = None
        for card, proposal in zip(self.cards, proposals, strict=False):
            card.picture, card.score = None, proposal.score
            card.update()
        if not (proposals and selection.photo):
            return
        pyramid, mesh = selection.assets.pyramid(selection.photo), selection.assets.mesh(proposals[0].model)
        if pyramid and mesh:
            side = round(SIDE * self.devicePixelRatioF())
            colour = QColor(theme.model_colour(proposals[0].model, list(selection.document.models)))
            rgb = colour.red(), colour.green(), colour.blue()
            self._drawing = self.background.run(
                lambda: [_thumbnail(pyramid, mesh, proposal, side, rgb) for proposal in proposals], self._show
            )

    def _show(self, drawing: Future[list[np.ndarray]]) -> None:
        if drawing is self._drawing:
            for card, pixels in zip(self.cards, drawing.result(), strict=False):
                card.picture = pixmap(pixels)
                card.update()


class Card(QAbstractButton):
    def __init__(self, rank: int) -> None:
        super().__init__(text=str(rank + 1), checkable=True)
        self.picture: QPixmap | None = None
        self.score = 0.0
        self.setFixedSize(SIDE, SIDE)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Choose this proposal" + (f" ({rank + 1})" if rank < 9 else ""))

    def nextCheckState(self) -> None:
        """A card is checked by the panel, not by the click."""

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, shade = theme.current(), QColor(20, 21, 23, 200)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.canvas))
            if self.picture:
                painter.drawPixmap(self.rect(), self.picture)
            score = f"{self.score:.2f}"
            width = self.fontMetrics().horizontalAdvance(score) + 10
            for text, area, ground in (
                (self.text(), QRect(0, 0, 22, 20), QColor(colours.accent) if self.isChecked() else shade),
                (score, QRect(SIDE - width, SIDE - 20, width, 20), shade),
            ):
                painter.fillRect(area, ground)
                painter.setPen(QColor("white"))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
            if self.isChecked():
                painter.setPen(QPen(QColor(colours.accent), 6))
                painter.drawRect(self.rect())


def _thumbnail(pyramid: Pyramid, mesh: Mesh, proposal: Proposal, side: int, colour: tuple[int, int, int]) -> np.ndarray:
    """A square of the photo round the proposal, dimmed under its outline. Drawn at twice the size for thin lines."""
    pose, camera = proposal.camera_from_model, proposal.camera
    box = box_in_photo(pose, mesh, camera)
    span = max(box.width, box.height, 8) * SURROUND
    (left, top), scale = box.centre - span / 2, 2 * side / span
    level = pyramid[int(np.clip(-np.log2(scale), 0, len(pyramid) - 1))]
    across, down = scale * camera.width / level.shape[1], scale * camera.height / level.shape[0]
    shift = (np.array([across, down]) - 1) / 2 - (np.array([left, top]) + 0.5) * scale
    crop = cv2.warpAffine(level, np.column_stack([np.diag([across, down]), shift]), (2 * side, 2 * side))
    dimmed = cv2.convertScaleAbs(crop, alpha=DIMMED)
    drawn = draw_outline(dimmed, mesh, pose, camera.window(left, top, scale, 2 * side, 2 * side), colour)
    return cv2.resize(drawn, (side, side), interpolation=cv2.INTER_AREA)
