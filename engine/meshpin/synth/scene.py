"""Furnishing a room at random."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from meshpin.geometry import Mesh, Pose
from meshpin.synth import props, room
from meshpin.synth.dressing import belongings, finished
from meshpin.synth.floorplan import Floorplan, by_a_wall, in_the_open
from meshpin.synth.opengl import WIDE_CONE
from meshpin.synth.piece import Piece
from meshpin.synth.shapes import Span, bounds, joined, moved, placement

WALL_GAP = 0.11  # metres: room for skirting and curtains
MOST_GIVEN_MODELS = 3  # in one room


@dataclass(frozen=True, eq=False)
class Instance:
    piece: Piece
    mesh: Mesh  # the piece's `standing` mesh, with its finish
    room_from_standing: Pose

    @property
    def extremes(self) -> np.ndarray:
        return self.room_from_standing.apply(self.piece.standing.extremes)


@dataclass(frozen=True, eq=False)
class Scene:
    """In the room's frame: metres, z up, the floor at z = 0."""

    instances: list[Instance]
    subject: Instance  # the one that the photo must show
    surroundings: Mesh  # all that is not an instance
    daylight: Mesh | None  # the view through the window
    key_heights: Span = (2.0, 2.6)  # between which the main light hangs
    key_cone: Span = WIDE_CONE  # a narrower one casts finer shadows


def furnish(pieces: Sequence[Piece], subject: Piece, rng: Generator) -> Scene:
    """A room that holds `subject` and some of the other pieces."""
    plan = Floorplan()
    instances: list[Instance] = []
    things = [room.shell(rng)]
    chosen = _choose(pieces, subject, rng)
    meshes = {piece: finished(piece, rng) for piece in dict.fromkeys(chosen)}
    for piece in chosen:
        pose = plan.claim(bounds(piece.standing), partial(_suggest, piece, instances, rng))
        if pose is not None:
            instances.append(Instance(piece, meshes[piece], pose))
            things += [moved(thing, pose) for thing in belongings(piece, rng)]
    shown = next((instance for instance in instances if instance.piece is subject), None)
    if shown is None:  # the others left it no room
        return furnish(pieces, subject, rng)

    frame, view = room.window(rng)
    window_pose = _hang(frame, plan, rng, above=0.95)
    things += [] if window_pose is None else [moved(frame, window_pose)]
    things += _fittings(plan, rng) + _clutter(plan, rng)
    return Scene(instances, shown, joined(things), None if window_pose is None else moved(view, window_pose))


def _choose(pieces: Sequence[Piece], subject: Piece, rng: Generator) -> list[Piece]:
    """The pieces of one room, in the order in which to place them. Some come twice."""
    if subject.kind == "given":
        others = [pieces[index] for index in rng.permutation(len(pieces)) if pieces[index] is not subject]
        chosen = [subject, *others[: MOST_GIVEN_MODELS - 1]]
        return chosen + [subject] * (rng.random() < 0.4)
    chosen = [piece for piece in pieces if piece is subject or rng.random() < 0.85]
    twice = {"chair": 0.55, "bookcase": 0.15}
    chosen += [piece for piece in chosen if rng.random() < twice.get(piece.kind, 0)]
    return sorted(chosen, key=lambda piece: ["sofa", "bookcase", "table", "chair"].index(piece.kind))


def _suggest(piece: Piece, placed: list[Instance], rng: Generator) -> Pose:
    if piece.kind in ("sofa", "bookcase"):
        return by_a_wall(rng, bounds(piece.standing)[1, 1] + WALL_GAP, reach=2.8)
    if piece.kind == "table":
        x, y = rng.uniform(1.5, 3.0, 2)
        return placement(x, y, turn=90 * rng.integers(4) + rng.normal(0, 10))
    tables = [instance for instance in placed if instance.piece.kind == "table"]
    if piece.kind == "chair" and tables:  # pulled out from one of the table's four sides
        side = rng.integers(4)
        away = (0.62 if side % 2 else 0.39) + rng.uniform(0.3, 0.5)
        seat = placement(rng.uniform(-0.25, 0.25), away, turn=rng.normal(0, 25))
        return tables[0].room_from_standing @ placement(turn=90.0 * side) @ seat
    radius = piece.standing.diameter / 2
    return in_the_open(rng, radius + WALL_GAP, radius + 2.2)


def _hang(fitting: Mesh, plan: Floorplan, rng: Generator, above: float = 0.0) -> Pose | None:
    """A place on a wall with nothing just in front of it. Furniture lower than `above` does not count."""
    low, high = bounds(fitting)
    space = np.array([(low[0] - 0.08, -0.45, max(low[2], above)), (high[0] + 0.08, 0, high[2])])
    return plan.claim(space, partial(by_a_wall, rng, 0.0, reach=4.2))


def _fittings(plan: Floorplan, rng: Generator) -> list[Mesh]:
    fittings = [room.door(rng)] * (rng.random() < 0.4) + [room.picture(rng) for _ in range(rng.integers(2, 5))]
    return [moved(fitting, pose) for fitting in fittings if (pose := _hang(fitting, plan, rng))]


def _clutter(plan: Floorplan, rng: Generator) -> list[Mesh]:
    """A rug, tall things by the walls, and low things that get in the way."""
    things = []
    if rng.random() < 0.8:
        x, y = rng.uniform(1.7, 2.4, 2)
        things.append(moved(props.rug(rng), placement(x, y, turn=90.0 * rng.integers(2))))
    beside, between = partial(by_a_wall, rng, 0.5, reach=4.0), partial(in_the_open, rng, 0.5, 3.4)
    for make, chance, suggest in [
        (props.floor_lamp, 0.75, beside),
        (props.tall_plant, 0.9, beside),
        (props.tall_plant, 0.35, beside),
        (props.pouf, 0.5, between),
        (props.carton, 0.35, between),
        (props.carton, 0.25, beside),
    ]:
        if rng.random() < chance:
            thing = make(rng)
            if pose := plan.claim(bounds(thing), suggest):
                things.append(moved(thing, pose))
    return things
