"""The ranked proposals, as thumbnails."""

from concurrent.futures import Future

import numpy as np
from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QAbstractButton, QScrollArea, QWidget

from meshpin.geometry import Box, Proposal
from meshpin.project.review import is_carried
from meshpin.words import counted
from meshpin_app.look import theme, words
from meshpin_app.look.crops import crop
from meshpin_app.look.widgets import Label, Line, column, pixmap, plain_tip, row
from meshpin_app.model.background import AFTER_FRAME_MS, Background
from meshpin_app.model.editor import Editor

SIDE = 96


class ProposalsPanel(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._selection = editor, editor.selection
        self.background = Background(self)
        self.cards: list[Card] = []
        self._drawn: list[Proposal] = []
        self._asked: object = None  # the photo and the question that those answer
        self._drawing: Future[list[np.ndarray]] | None = None
        self._pause = QTimer(self, singleShot=True, interval=AFTER_FRAME_MS)
        self._pause.timeout.connect(self._start_drawing)
        self._subject = Line("muted")
        self._empty = Label(
            "None yet. Press F to search the whole photo, or B and click an object.", "muted", wrap=True
        )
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
        instance, question, models = selection.instance, selection.question, selection.document.models
        names = {proposal.model: models[proposal.model].name for proposal in proposals}
        where = "in the whole photo"
        if isinstance(question, Box):
            where = "under the click" if question.is_click else "in the box"
        what = counted(len(names), "model") if len(names) > 1 else "".join(names.values())
        self._subject.setText(f"{what}, {where}" if proposals else "")
        self._empty.setVisible(not proposals and selection.ready and selection.model is not None)
        while len(self.cards) < len(proposals):
            self._add_card(len(self.cards))
        chosen = self._editor.rank_of(instance) if instance else None
        for rank, card in enumerate(self.cards):
            card.setVisible(rank < len(proposals))
            card.setChecked(rank == chosen)
        for card, proposal in zip(self.cards, proposals, strict=False):
            card.describe(proposal, names[proposal.model], among_others=len(names) > 1)
        if proposals != self._drawn:
            self._draw(proposals)

    def _add_card(self, rank: int) -> None:
        card = Card(rank)
        card.clicked.connect(lambda: self._editor.choose(rank))
        self.cards.append(card)
        self._strip.insertWidget(rank + 1, card)

    def _draw(self, proposals: list[Proposal]) -> None:
        """While a search improves its proposals, their earlier pictures stay, dimmed, until the new ones are drawn."""
        selection = self._selection
        asked = selection.photo and selection.photo.id, selection.question
        self._drawn, self._asked, is_same = proposals, asked, asked == self._asked
        if self._drawing:
            self._drawing.cancel()
        self._drawing = None
        for card in self.cards:
            card.picture, card.is_stale = card.picture if is_same else None, True
            card.update()
        self._pause.start()

    def shut_down(self) -> None:
        self._pause.stop()
        self.background.close()

    def _start_drawing(self) -> None:
        selection, proposals = self._selection, self._drawn
        if not (proposals and selection.photo and (pyramid := selection.assets.pyramid(selection.photo))):
            return
        side, ids = round(SIDE * self.devicePixelRatioF()), list(selection.document.models)
        subjects = [
            (mesh, proposal, QColor(theme.model_colour(proposal.model, ids)))
            for proposal in proposals
            if (mesh := selection.assets.mesh(proposal.model))
        ]
        self._drawing = self.background.run(lambda: [crop(pyramid, *each, side) for each in subjects], self._show)

    def _show(self, drawing: Future[list[np.ndarray]]) -> None:
        if drawing is self._drawing:
            for card, pixels in zip(self.cards, drawing.result(), strict=False):
                card.picture, card.is_stale = pixmap(pixels), False
                card.update()


class Card(QAbstractButton):
    def __init__(self, rank: int) -> None:
        super().__init__(text=str(rank + 1), checkable=True)
        self.picture: QPixmap | None = None
        self.is_stale = False
        self.chance = self.name = ""
        self.setFixedSize(SIDE, SIDE)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def describe(self, proposal: Proposal, name: str, *, among_others: bool) -> None:
        self.chance = "" if proposal.confidence is None else words.chance(proposal.confidence)
        remarks = (
            "View unknown" * proposal.viewpoint_unknown,
            "Carried" * is_carried(proposal),
            "" if proposal.box_score is None else f"Detector {proposal.box_score:.2f}",
        )
        self.name = next(filter(None, (name * among_others, *remarks)), "")
        rating = f"{self.chance} likely to be right" if self.chance else "not rated"
        rating = ". ".join(filter(None, (rating, *remarks)))
        self.setToolTip(plain_tip(f"Choose this pose of {name}: {rating}"))
        self.update()

    def nextCheckState(self) -> None:
        """A card is checked by the panel, not by the click."""

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, shade = theme.current(), QColor(20, 21, 23, 200)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.canvas))
            if self.picture:
                painter.setOpacity(0.5 if self.is_stale else 1)
                painter.drawPixmap(self.rect(), self.picture)
                painter.setOpacity(1)
            metrics = self.fontMetrics()
            name = metrics.elidedText(self.name, Qt.TextElideMode.ElideMiddle, SIDE - 10)
            chance_width, name_width = (metrics.horizontalAdvance(text) + 10 for text in (self.chance, name))
            for text, area, ground in (
                (self.text(), QRect(0, 0, 22, 20), QColor(colours.accent) if self.isChecked() else shade),
                (self.chance, QRect(SIDE - chance_width, 0, chance_width, 20), shade),
                (name, QRect(0, SIDE - 20, name_width, 20), shade),
            ):
                if not text:
                    continue
                painter.fillRect(area, ground)
                painter.setPen(QColor("white"))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
            if self.isChecked():
                painter.setPen(QPen(QColor(colours.accent), 6))
                painter.drawRect(self.rect())
