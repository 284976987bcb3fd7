"""The sharp, distinct frames of a video."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

import cv2
import numpy as np

from meshpin.errors import naming
from meshpin.formats.photo import check_pixels

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm"})
CONTAINERS = {0: (b"RIFF", b"\x1aE\xdf\xa3"), 4: (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")}  # by offset
SPAN = 1.0  # seconds, each of which offers its sharpest frame
JUDGED_RATE = 30  # frames a second, at most
JUDGED_SIDE, LIKENESS_SIDE = 640, 40  # pixels
BLURRED = 0.35  # of the sharpness that the spans on either side reach
CHANGE, CHANGED_SHARE = 0.4, 0.03  # a new view differs by this many standard deviations, over this share of itself

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # or it prints a line for every damaged block
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)


@dataclass(frozen=True, eq=False)
class Frame:
    number: int
    bgr: np.ndarray
    sharpness: float
    likeness: np.ndarray  # a tiny grey copy, of mean 0 and deviation 1

    def jpeg(self) -> bytes:
        return cv2.imencode(".jpg", self.bgr, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()


def read_frames(path: Path) -> Iterator[Frame]:
    """Upright. Each is the sharpest of its second, not far less sharp than its neighbours, and unlike those before."""
    with naming(path, "cannot be read as a video"):
        kept = np.empty((0, LIKENESS_SIDE**2), np.float32)
        sharpest = _sharpest(path)
        before, frame = 0.0, next(sharpest, None)
        if frame is None:
            raise ValueError("it is damaged, or its codec is not known")
        for after in chain(sharpest, [None]):
            assert frame is not None
            is_sharp = frame.sharpness >= BLURRED * max(before, after.sharpness if after else 0)
            if is_sharp and ((np.abs(kept - frame.likeness) > CHANGE).mean(1) > CHANGED_SHARE).all():
                kept = np.vstack([kept, frame.likeness])
                yield frame
            before, frame = frame.sharpness, after


def _sharpest(path: Path) -> Iterator[Frame]:
    with path.open("rb") as file:
        start = file.read(8)
    if not any(start[at : at + 4] in marks for at, marks in CONTAINERS.items()):  # FFmpeg would follow a playlist
        raise ValueError("it is not MP4, MOV, AVI, MKV or WebM")
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    try:
        check_pixels(
            *(max(0, int(capture.get(side))) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        )
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate = capture.get(cv2.CAP_PROP_FPS)
        rate = rate if 0 < rate <= 1000 else JUDGED_RATE
        frames = _frames(capture, max(1, round(rate / JUDGED_RATE)))
        for _, span in groupby(frames, lambda frame: frame.number // (rate * SPAN)):
            yield max(span, key=lambda frame: frame.sharpness)
    finally:
        capture.release()


def _frames(capture: cv2.VideoCapture, step: int) -> Iterator[Frame]:
    for number, _ in enumerate(iter(capture.grab, False)):
        if number % step or (bgr := capture.retrieve()[1]) is None:
            continue
        grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
        while max(grey.shape) >= 2 * JUDGED_SIDE:
            grey = cv2.pyrDown(grey)
        tiny = cv2.resize(grey, (LIKENESS_SIDE,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
        deviation = float(tiny.std()) + 2  # so that noise on a blank frame is neither detail nor change
        detail = cv2.Sobel(grey, cv2.CV_16S, 2, 0), cv2.Sobel(grey, cv2.CV_16S, 0, 2)
        sharpness = min(float(cv2.meanStdDev(each)[1].item()) for each in detail) / deviation  # shake blurs one way
        yield Frame(number, bgr, sharpness, (tiny - tiny.mean()) / deviation)
