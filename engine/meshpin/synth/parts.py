"""The four procedural machine parts. Each is plain, in millimetres, and has all its symmetries about the origin."""

import numpy as np
from numpy.typing import ArrayLike

from meshpin.geometry import Mesh, Pose
from meshpin.geometry.pose import rotation_from_vector
from meshpin.geometry.simplify import weld
from meshpin.geometry.symmetry import Symmetries, SymmetryAxis
from meshpin.synth.piece import Kind, Piece
from meshpin.synth.shapes import joined, moved, placement, sheet

SCALE = 0.008  # the scene's metres in a millimetre: a bin is enlarged until a room's lights suit it
ANGLES = np.linspace(0, 2 * np.pi, 49)  # the corners of a square and of a hexagon are among them
HALF_TURN = placement(turn=180)


def parts() -> list[Piece]:
    """In the order of their object ids."""
    return [nut(), bushing(), tee(), bracket()]


def nut() -> Piece:
    """A hex nut with a smooth bore, chamfered alike on both faces. It has six turns, each also upside down."""
    outline = _polygon(6, 23)
    top = [_ring(outline, 11 - (outline - 22)), _ring(22, 11), _ring(15, 11), _ring(13, 9)]
    model = _loft([*top, *(ring * (1, 1, -1) for ring in top[::-1]), top[0]])
    turns = [placement(turn=turn, lean=lean) for lean in (0, 180) for turn in range(0, 360, 60)]
    return _part(model, "nut", Symmetries(tuple(turns[1:])))


def bushing() -> Piece:
    """A sleeve with a flange at one end. Any turn about its axis leaves it the same."""
    profile = [(25, -17), (25, -11), (16, -11), (16, 15.5), (14.5, 17), (11, 17), (11, -15.5), (12.5, -17), (25, -17)]
    model = _loft([_ring(radius, height) for radius, height in profile])
    return _part(model, "bushing", Symmetries(continuous=(SymmetryAxis((0, 0, 1), (0, 0, 0)),)))


def tee() -> Piece:
    """Three hollow arms with collars, mitred where they meet. Half a turn about the branch leaves it the same."""
    outer, inner = 12.5, 9.5
    end = [_ring(*point) for point in [(outer, 24), (15.5, 24), (15.5, 32), (inner, 32)]]

    def arm(mitre: np.ndarray) -> Mesh:
        return _loft([_ring(outer, outer * mitre), *end, _ring(inner, inner * mitre)])

    onto_x = Pose(rotation_from_vector([0, np.pi / 2, 0]), np.zeros(3))
    run = moved(arm(np.maximum(-np.cos(ANGLES), 0)), onto_x)
    model = joined([arm(np.abs(np.cos(ANGLES))), run, moved(run, HALF_TURN)])
    return _part(model, "tee", Symmetries((HALF_TURN,)))


def bracket() -> Piece:
    """A bored plate with ears at two opposite corners. It has half a turn, but differs from its mirror image."""
    ear = moved(_bored_plate(12, 13, 5, bore=5.5), placement(17, 16, 13, lean=90))
    model = joined([_bored_plate(29, 16, 5, bore=8), ear, moved(ear, HALF_TURN)])
    return _part(model, "bracket", Symmetries((HALF_TURN,)))


def _part(model: Mesh, kind: Kind, symmetries: Symmetries) -> Piece:
    welded = Mesh(*weld(Mesh(model.vertices.round(6), model.faces)))
    return Piece(welded, kind, scale=SCALE, millimetres=1.0, symmetries=symmetries)


def _bored_plate(half_x: float, half_y: float, thickness: float, bore: float) -> Mesh:
    """A rectangle on z = 0, with a hole of radius `bore` in its middle."""
    below, above = (_ring(_polygon(4, 1), z) * (half_x, half_y, 1) for z in (0, thickness))
    return _loft([below, above, _ring(bore, thickness), _ring(bore, 0), below])


def _polygon(sides: int, inradius: float) -> np.ndarray:
    """A regular polygon's radius at each of `ANGLES`. One side faces +x."""
    half = np.pi / sides
    return inradius / np.cos((ANGLES + half) % (2 * half) - half)


def _ring(radius: ArrayLike, height: ArrayLike) -> np.ndarray:
    """(angles, 3) points round z. Both arguments may vary with the angle."""
    return np.stack(np.broadcast_arrays(radius * np.cos(ANGLES), radius * np.sin(ANGLES), height), -1)


def _loft(rings: list[np.ndarray]) -> Mesh:
    """The surface through rings. It faces outwards if they climb on the outside."""
    return sheet(np.array(rings))
