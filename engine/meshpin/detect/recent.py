"""Remembering slow work, whether or not it was finished."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from meshpin.detect.interface import Work

T = TypeVar("T")


@dataclass
class _Piece(Generic[T]):
    """Shared by all who wait for it, so that one who was suspended meanwhile still learns how it ended."""

    work: Work[T]
    result: list[T] = field(default_factory=list)
    error: BaseException | None = None


class Recent(Generic[T]):
    """The results of the last few pieces of work. One that was left unfinished goes on from where it stopped."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._finished: dict[Hashable, _Piece[T]] = {}
        self._unfinished: dict[Hashable, _Piece[T]] = {}

    def get(self, key: Hashable, work: Work[T]) -> Work[T]:
        """`work` is not started if this key's result is known."""
        piece = self._finished.get(key) or self._unfinished.get(key) or _Piece(work)
        while not piece.result:
            if piece.error:
                raise piece.error
            self._unfinished.pop(key, None)
            try:
                text = next(piece.work)
            except StopIteration as done:
                piece.result.append(done.value)
            except BaseException as error:
                piece.error = error
            else:
                self._keep(self._unfinished, key, piece)
                yield text
        self._keep(self._finished, key, piece)
        return piece.result[0]

    def _keep(self, table: dict[Hashable, _Piece[T]], key: Hashable, piece: _Piece[T]) -> None:
        table.pop(key, None)
        table[key] = piece
        if len(table) > self._size:
            del table[next(iter(table))]
