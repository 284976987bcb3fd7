"""Masks as 8-bit PNG files of 0 and 255."""

import cv2
import numpy as np


def mask_bytes(mask: np.ndarray, left: int, top: int, size: tuple[int, int]) -> bytes:
    """A cut-out mask, whose first pixel is at (left, top), in a photo of `size`."""
    whole = np.zeros(size[::-1], np.uint8)
    whole[top : top + mask.shape[0], left : left + mask.shape[1]] = (mask > 0) * np.uint8(255)
    return cv2.imencode(".png", whole)[1].tobytes()
