"""Reading the lines of text formats, a block of them at a time."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np

from meshpin.formats.meshes.parts import check_count

BLOCK = 1 << 21  # bytes
NEWLINE, SPACE = b"\n "


def blocks(file: BinaryIO) -> Iterator[bytes]:
    """The rest of a file, in pieces of whole lines that each end in a newline. A final backslash joins two lines."""
    start = file.read(3)
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise ValueError("it is UTF-16 text; save it as UTF-8")
    rest = start.removeprefix(b"\xef\xbb\xbf")
    for piece in chain(iter(lambda: file.read(BLOCK), b""), [b"\n\n"]):
        text = rest + piece + (file.read(1) if piece.endswith(b"\r") else b"")
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if b"\\" in text:
            text = re.sub(rb"(?<=[\s\d])\\\n(?=[^a-zA-Z#]|\Z)", b" ", text)
        end = text.rfind(b"\n") + 1
        rest = text[end:]
        if len(rest) > 8 * BLOCK:
            raise ValueError("it is not made of lines of text")
        if end:
            yield text[:end]


def check_size(path: Path, face_mark: bytes) -> None:
    """For formats with no header: a file large enough to be over the limit is counted before it is parsed."""
    if path.stat().st_size > 100_000_000:
        with path.open("rb") as file:
            faces = 0
            while block := file.read(BLOCK):
                check_count(faces := faces + block.count(face_mark))


def without_comments(text: bytes) -> bytes:
    return re.sub(rb"#[^\n]*", b"", text) if b"#" in text else text


def numbers(text: bytes, kind: type = float) -> tuple[np.ndarray, np.ndarray]:
    """All the numbers of whole lines, and how many there are on each line that has any."""
    characters = np.frombuffer(text, np.uint8)
    blank = characters <= SPACE
    ends = np.flatnonzero(blank[1:] > blank[:-1])
    counts = np.diff(np.searchsorted(ends, np.flatnonzero(characters == NEWLINE)), prepend=0)
    if not len(ends):
        return np.empty(0, kind), counts[:0]
    whole = not text.translate(None, b"0123456789- \t\n")  # which parse several times as fast
    try:
        values = np.fromstring(text, np.int64 if whole or kind is int else float, sep=" ")
    except ValueError:
        values = np.empty(0)
    if len(values) != len(ends):
        pattern = rb"[-+]?\d+" if kind is int else rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
        word = next((word for word in text.split() if not re.fullmatch(pattern, word)), b"something else")
        raise ValueError(f"it has {word[:20].decode(errors='replace')!r} where a number should be")
    return values.astype(kind, copy=False), counts[counts > 0]


def table(pieces: Iterator[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """`numbers` of all the blocks."""
    values, counts = zip(*(numbers(without_comments(text)) for text in pieces), numbers(b"\n"), strict=True)
    return np.concatenate(values), np.concatenate(counts)


def columns(values: np.ndarray, counts: np.ndarray, first: int, last: int) -> np.ndarray:
    """Of each line, the numbers from `first` up to `last`."""
    if len(counts) and counts.min() < last:
        raise ValueError("a line has too few numbers, so it may be cut short")
    if len(counts) and counts.min() == counts.max():
        return values[: counts.sum()].reshape(len(counts), -1)[:, first:last]
    return values[(np.cumsum(counts) - counts)[:, None] + np.arange(first, last)]


class Lines:
    """A block's lines, to be picked by their first word."""

    def __init__(self, text: bytes) -> None:
        self._characters = characters = np.frombuffer(text + b"\n" * 8, np.uint8)
        self._ends = np.flatnonzero(characters[:-8] == NEWLINE) + 1
        self._lengths = np.diff(self._ends, prepend=0)
        self._words = self._ends - self._lengths
        indented = np.arange(len(self._words))
        while len(indented):
            first = characters[self._words[indented]]
            indented = indented[(first <= SPACE) & (first != NEWLINE)]
            self._words[indented] += 1

    def starting(self, word: bytes) -> np.ndarray:
        """The numbers of the lines whose first word is this one, of up to seven letters, in either case."""
        found = np.arange(len(self._words))
        for offset, letter in enumerate(word):
            found = found[self._characters[self._words[found] + offset] | 32 == letter]
        return found[self._characters[self._words[found] + len(word)] <= SPACE]

    def after(self, word: bytes, lines: np.ndarray) -> bytes:
        """Those lines without that word."""
        if not len(lines):
            return b""
        chosen = np.zeros(len(self._words), bool)
        chosen[lines] = True
        kept = np.repeat(chosen, self._lengths)
        for offset in range(len(word)):
            kept[self._words[lines] + offset] = False
        return self._characters[:-8][kept].tobytes()
