"""Drawing, editing and removing the regions to ignore, and showing them."""

import cv2
import numpy as np
from PySide6.QtCore import Qt

from meshpin.geometry import Box
from meshpin_app.model.editor import Editor
from meshpin_app.model.regions import put_region, regions
from meshpin_app.viewport.drags import Drag, DrawBox, Pan
from meshpin_app.viewport.marks import WHITE, Lines, Mark, distances, hatching, path, ring
from meshpin_app.viewport.tool import DELETE, Button, Cursor, Keys, Mouse, Tool
from meshpin_app.viewport.view import View

REACH = 7  # screen points
HATCH_GAP = 12


class Reshape(Drag):
    """Moves some corners of a region together, no further than the photo's border."""

    def __init__(self, view: View, editor: Editor, index: int, corners: np.ndarray, moved: slice) -> None:
        self._view, self._editor, self._index, self._corners, self._moved = view, editor, index, corners, moved
        self._shift = np.zeros(2)

    def step(self, old: np.ndarray, new: np.ndarray) -> None:
        self._shift += (new - old) / self._view.scale
        corners = self._corners.copy()
        part = corners[self._moved]
        part += self._shift.clip(-0.5 - part.min(0), self._view.photo - 0.5 - part.max(0))
        put_region(self._editor, self._index, corners, self)


class IgnoreTool(Tool):
    follows_cursor = True

    def __init__(self, view: View, editor: Editor) -> None:
        super().__init__(view)
        self._editor = editor
        self._corners: list[np.ndarray] = []  # of the polygon being drawn
        self._chosen: int | None = None
        self._cursor: np.ndarray | None = None  # a pixel

    @property
    def chosen(self) -> int | None:
        return self._chosen if self._chosen is not None and self._chosen < len(regions(self._editor)) else None

    def press(self, mouse: Mouse) -> Drag:
        if mouse.button != Button.LeftButton or self._corners:
            return Pan(self._view)
        if (hit := self._hit(mouse.point)) is None:
            return DrawBox(self._view, mouse.point, self._drawn)
        self._chosen, corner, side = hit
        corners = regions(self._editor)[self._chosen]
        if corner is None and side is not None:  # pulling a side makes a corner there
            corner = side + 1
            corners = np.insert(corners, corner, self._view.to_photo(mouse.point), 0)
        moved = slice(None) if corner is None else slice(corner, corner + 1)
        return Reshape(self._view, self._editor, self._chosen, corners, moved)

    def click(self, mouse: Mouse) -> None:
        hit = None if self._corners else self._hit(mouse.point)
        if mouse.button == Button.LeftButton and hit is None:
            self._add_corner(self._view.to_photo(mouse.point))
        elif mouse.button == Button.RightButton and hit:
            index, corner, _ = hit
            self._chosen = None
            rest = np.empty((0, 2)) if corner is None else np.delete(regions(self._editor)[index], corner, 0)
            put_region(self._editor, index, rest)
        elif mouse.button == Button.RightButton:
            del self._corners[-1:]

    def takes_right_button(self, point: np.ndarray) -> bool:
        return bool(self._corners) or self._hit(point) is not None

    def double_click(self) -> bool:
        drawing = bool(self._corners)
        self._close()
        return drawing

    def hover(self, mouse: Mouse | None) -> Cursor:
        self._cursor = self._view.to_photo(mouse.point) if mouse else None
        hit = self._hit(mouse.point) if mouse and not self._corners else None
        if hit is None:
            return Cursor.CrossCursor
        return Cursor.SizeAllCursor if hit[1:] == (None, None) else Cursor.PointingHandCursor

    def shortcuts(self) -> Keys:
        """Del never rejects an instance in this tool."""
        keys: Keys = dict.fromkeys(DELETE, self._delete)
        return keys | dict.fromkeys((Qt.Key.Key_Return, Qt.Key.Key_Enter), self._close) if self._corners else keys

    def marks(self, view: View, drag: Drag | None) -> list[Mark]:
        marks: list[Mark] = []
        for index, corners in enumerate(regions(self._editor)):
            marks += [Lines(ring(corner, 4, view, 12), WHITE, 1.4) for corner in corners]
            if index == self.chosen:
                marks.append(Lines(path(corners, closed=True), WHITE, 2.2))
        if self._corners:
            so_far = [*self._corners, *([] if self._cursor is None else [self._cursor])]
            marks += [Lines(path(so_far), WHITE, 1.4), Lines(ring(self._corners[0], REACH, view), WHITE, 1.4)]
        return marks

    def reset(self) -> None:
        self._corners, self._chosen = [], None

    def _hit(self, point: np.ndarray) -> tuple[int, int | None, int | None] | None:
        """A region, the latest first, and the corner and the side of it that are at a screen point."""
        for index, region in reversed(list(enumerate(regions(self._editor)))):
            if len(corners := self._view.to_screen(region)) < 3:
                continue
            aways = np.linalg.norm(corners - point, axis=1), distances(point, path(corners, closed=True))
            corner, side = (int(away.argmin()) if away.min() <= REACH else None for away in aways)
            if side is not None or cv2.pointPolygonTest(corners.astype(np.float32), point.tolist(), False) > 0:
                return index, corner, side
        return None

    def _drawn(self, box: Box) -> None:
        if box.is_click:
            self._add_corner(box.centre)
        else:
            self._store(box.corners)

    def _add_corner(self, pixel: np.ndarray) -> None:
        self._chosen = None
        if self._corners and np.linalg.norm(pixel - self._corners[0]) * self._view.scale <= REACH:
            self._close()
        else:
            self._corners.append(pixel)

    def _close(self) -> None:
        if len(self._corners) >= 3:
            corners, self._corners = np.array(self._corners), []
            self._store(corners)

    def _store(self, corners: np.ndarray) -> None:
        self._chosen = len(regions(self._editor))
        put_region(self._editor, self._chosen, corners)

    def _delete(self) -> None:
        if self._corners:
            self._corners.pop()
        elif (index := self.chosen) is not None:
            self._chosen = None
            put_region(self._editor, index, [])


def region_marks(editor: Editor, view: View) -> list[Mark]:
    marks: list[Mark] = []
    for corners in regions(editor):
        if len(corners) >= 3:
            marks.append(Lines(hatching(corners, HATCH_GAP, view), WHITE, 0.8, 0.45))
            marks.append(Lines(path(corners, closed=True), WHITE, 1, 0.8))
    return marks
