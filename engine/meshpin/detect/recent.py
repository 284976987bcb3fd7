"""Remembering slow work, whether or not it was finished."""

from collections.abc import Hashable
from typing import Generic, TypeVar

from meshpin.detect.interface import Work

T = TypeVar("T")


class Recent(Generic[T]):
    """The results of the last few pieces of work. One that was left unfinished goes on from where it stopped."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._results: dict[Hashable, T] = {}
        self._unfinished: dict[Hashable, Work[T]] = {}

    def get(self, key: Hashable, work: Work[T]) -> Work[T]:
        """`work` is not started if this key's result is known."""
        while key not in self._results:
            work = self._unfinished.pop(key, work)
            try:
                text = next(work)
            except StopIteration as done:
                self._results[key] = done.value
            else:
                self._keep(self._unfinished, key, work)
                yield text
        result = self._results.pop(key)
        self._keep(self._results, key, result)
        return result

    def _keep(self, table: dict, key: Hashable, value: object) -> None:
        table[key] = value
        if len(table) > self._size:
            del table[next(iter(table))]
