"""Text, however an editor or a spreadsheet saved it."""

import math
from pathlib import Path

from charset_normalizer import from_bytes

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is taken: nearly any bytes fit the last


def read_text(path: Path) -> str:
    """In UTF-8, UTF-16 or Windows' Western encoding, with any line ends."""
    fitting = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not fitting:
        raise ValueError("it is not text; save it as UTF-8")
    text = str(min(fitting, key=lambda each: ENCODINGS.index(each.encoding)))
    return text.removeprefix("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
