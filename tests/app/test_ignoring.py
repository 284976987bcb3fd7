"""Regions to ignore, through the window."""

import numpy as np
from PySide6.QtCore import QEvent

from app.mouse import RIGHT, pull, put, send

BOX = ((20, 30), (120, 30), (120, 90), (20, 90))
TRIANGLE = ((350, 40), (450, 60), (400, 150))


def test_a_dragged_box_is_stored_hatched_reshaped_and_removed(user):
    bare = user.screen()
    user.press("I")
    pull(user, *user.spot(BOX[::2]))
    user.wait(lambda: user.on_disk().ignore == (BOX,))
    user.press("M")
    changed = np.argwhere(np.abs(user.screen() - bare).max(-1) > 10)[:, ::-1]
    assert np.abs([changed.min(0), changed.max(0)] - user.spot(BOX[::2])).max() < 3
    assert (np.abs(changed - user.spot((70, 60))).max(1) < 12).any()
    user.press("I")
    for start, end, result in (
        ((120, 90), (140, 100), (*BOX[:2], (140, 100), BOX[3])),
        ((70, 30), (70, 10), (BOX[0], (70, 10), *BOX[1:])),
        ((70, 60), (20, 70), tuple((x - 20.5, y + 10) for x, y in BOX)),  # it stops at the border
    ):
        pull(user, user.spot(start), user.spot(end))
        assert user.selection.photo.ignore == (result,)
        user.press("Ctrl+Z")
    put(user, user.spot(BOX[0]), RIGHT)
    assert user.selection.photo.ignore == (BOX[1:],)
    put(user, user.spot((100, 80)))
    user.press("Del", "Del")
    assert user.selection.photo.ignore == () and user.selection.instance is not None


def test_clicked_corners_are_closed_by_the_first_by_enter_or_by_a_double_click(user):
    for close in (
        lambda: put(user, user.spot(TRIANGLE[0]) + 2),
        lambda: user.press("Return"),
        lambda: send(user, QEvent.Type.MouseButtonDblClick, user.spot(TRIANGLE[2])),
    ):
        user.press("I")
        put(user, user.spot((200, 300)))
        user.press("Esc", "I")  # gives that corner up
        for corner in TRIANGLE:
            put(user, user.spot(corner))
        user.screen()
        close()
        assert user.selection.photo.ignore == (TRIANGLE,) and not user.selection.photo.instances
        user.press("Ctrl+Z")
