"""Converts HEIC: to a line of JSON with its size, mode and EXIF, then its upright pixels if they are few enough."""

import json
import sys
from pathlib import Path

import pi_heif

if __name__ == "__main__":
    source, result, most_pixels = sys.argv[1:]
    pi_heif.options.THUMBNAILS = pi_heif.options.DEPTH_IMAGES = pi_heif.options.AUX_IMAGES = False
    image = pi_heif.open_heif(source)
    pi_heif.set_orientation(image.info)  # the decoder has turned it already
    pixels = image.data if image.size[0] * image.size[1] <= int(most_pixels) else b""
    header = {"size": image.size, "mode": image.mode, "exif": (image.info["exif"] or b"").hex()}
    with Path(result).open("wb") as file:
        file.write(json.dumps(header | {"stride": image.stride if pixels else 0}).encode() + b"\n")
        file.write(pixels)
