"""COCO's run-length masks."""

import numpy as np


def run_lengths(mask: np.ndarray, left: int, top: int, size: tuple[int, int]) -> dict[str, object]:
    """A cut-out mask, whose first pixel is at (left, top), as the compressed RLE of a photo of `size`."""
    width, height = size
    columns, rows = np.nonzero(np.diff(mask.T, axis=1, prepend=False, append=False))
    changes, times = np.unique((columns + left) * height + rows + top, return_counts=True)
    changes = changes[(times == 1) & (changes < width * height)]  # a run may go on from one column's foot to the next
    runs = np.diff(changes, prepend=0, append=width * height)
    runs[3:] -= runs[1:-2].copy()
    return {"size": [height, width], "counts": "".join(map(_letters, runs.tolist()))}


def _letters(number: int) -> str:
    """Five bits to a letter, the lowest first, in two's complement. The sixth bit says that more follow."""
    count = (~number if number < 0 else number).bit_length() // 5 + 1
    return "".join(chr(48 + (number >> 5 * n & 31) + 32 * (n < count - 1)) for n in range(count))
