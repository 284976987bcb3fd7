"""Short lines across a rendering's silhouettes, creases and painted edges."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from meshpin.compute import Array, device_of, elementwise, launch, to_host
from meshpin.geometry import Camera
from meshpin.geometry.crop import transform
from meshpin.geometry.placements import Placements
from meshpin.refine.renderings import Renderings

TAPS = 8  # samples of the rendering along each line, a pixel apart
GAINS = (1.0, 0.7, 0.7, 0.7, 1.0, 1.0, 1.0)  # of coverage, normal and colour, in the strength of an edge
DEPTH_GAIN = 3.0  # for a step of one diameter
FAINT, STRONG = np.float32(0.07), np.float32(0.5)  # edges are chosen in proportion to their strength between these


@dataclass(frozen=True, eq=False)
class Lines:
    points: np.ndarray  # (poses, lines, 3): on the model, centred and in diameters
    pixels: np.ndarray  # (poses, lines, 2): where they are in the photo
    normals: np.ndarray  # (poses, lines, 2): unit vectors along the lines, from the nearer side to the further
    valid: np.ndarray  # (poses, lines): false for a pose with no edge in the photo
    profiles: Array  # (poses, lines, TAPS, 8): the rendering's surfaces, with depth in diameters behind the point

    @classmethod
    def across(cls, seen: Renderings, placements: Placements, camera: Camera, count: int) -> Self:
        """`count` lines for each pose, evenly spread along its edges."""
        device, (poses, height, width, _) = device_of(seen.surfaces), seen.surfaces.shape
        xp, distances = device.xp, placements.focals / placements.sizes
        depths = device.put(np.column_stack([1 / distances, DEPTH_GAIN * distances**2]))
        tensors, strengths = (
            xp.zeros((poses, height, width, 3), np.float32),
            xp.zeros((poses, height, width), np.float32),
        )
        launch(_tensor, (poses, height - 2, width - 2), seen.surfaces, device.put(GAINS), depths, tensors)
        launch(_ridge, (poses, height - 4, width - 4), tensors, device.put(seen.bounds), strengths)

        running = xp.cumsum(strengths.ravel(), dtype=np.float64)
        ends = running[height * width - 1 :: height * width][:, None]
        totals = strengths.sum((1, 2))[:, None]
        chosen = xp.searchsorted(running, (ends - totals * device.put((np.arange(count) + 0.5) / count)).ravel())
        chosen = xp.minimum(chosen, len(running) - 1).reshape(poses, count) % (height * width)
        found, profiles = xp.empty((poses, count, 5), np.float32), xp.zeros((poses, count, TAPS, 8), np.float32)
        launch(_line, (1, poses, count), chosen, seen.surfaces, tensors, found)
        launch(_profile, (poses, count, TAPS), found, seen.surfaces, profiles)

        x, y, nx, ny, inverse_depths = np.moveaxis(to_host(found).astype(float), -1, 0)
        valid = (to_host(totals) > 1) & (inverse_depths > 0)
        pixels = transform(seen.photo_from_window, np.stack([x, y], -1))
        projections = placements.projections(camera)
        homogeneous = np.dstack([pixels, np.ones_like(x)]) / np.where(valid, inverse_depths, 1)[..., None]
        points = (homogeneous - projections[:, None, :, 3]) @ np.linalg.inv(projections[..., :3]).swapaxes(1, 2)
        return cls(points * valid[..., None], pixels, np.stack([nx, ny], -1), valid, profiles)


@elementwise
def _tensor(pose: int, y: int, x: int, seen: Array, gains: Array, depths: Array, out: Array) -> None:
    """The structure tensor of all the channels. Depth is counted from the model's middle."""
    left, right, up, down = (pose, y + 1, x), (pose, y + 1, x + 2), (pose, y, x + 1), (pose, y + 2, x + 1)
    if seen[(*left, 0)] + seen[(*right, 0)] + seen[(*up, 0)] + seen[(*down, 0)] == 0:
        return
    middle, gain = depths[pose, 0], depths[pose, 1]
    across = gain * (seen[(*right, 7)] - seen[(*left, 7)] - middle * (seen[(*right, 0)] - seen[(*left, 0)]))
    along = gain * (seen[(*down, 7)] - seen[(*up, 7)] - middle * (seen[(*down, 0)] - seen[(*up, 0)]))
    xx, xy, yy = across * across, across * along, along * along
    for channel in range(7):
        across = gains[channel] * (seen[(*right, channel)] - seen[(*left, channel)])
        along = gains[channel] * (seen[(*down, channel)] - seen[(*up, channel)])
        xx, xy, yy = xx + across * across, xy + across * along, yy + along * along
    out[pose, y + 1, x + 1, 0], out[pose, y + 1, x + 1, 1], out[pose, y + 1, x + 1, 2] = xx, xy, yy


@elementwise
def _ridge(pose: int, y: int, x: int, tensors: Array, bounds: Array, out: Array) -> None:
    y, x = y + 2, x + 2
    xx, yy = tensors[pose, y, x, 0], tensors[pose, y, x, 2]
    if xx + yy < np.float32(4) * FAINT * FAINT:
        return
    if min(x - bounds[pose, 0], y - bounds[pose, 1], bounds[pose, 2] - x, bounds[pose, 3] - y) < 2:
        return
    dx, dy = (1, 0) if xx > yy else (0, 1)
    before = tensors[pose, y - dy, x - dx, 0] + tensors[pose, y - dy, x - dx, 2]
    after = tensors[pose, y + dy, x + dx, 0] + tensors[pose, y + dy, x + dx, 2]
    if xx + yy > np.float32(1.001) * before and np.float32(1.001) * (xx + yy) >= after:
        out[pose, y, x] = min(math.sqrt(xx + yy) * np.float32(0.5), STRONG) - FAINT


@elementwise
def _line(_: int, pose: int, line: int, chosen: Array, seen: Array, tensors: Array, out: Array) -> None:
    """A line's pixel, its direction, and the inverse depth of the nearest surface beside it."""
    height, width = seen.shape[1], seen.shape[2]
    y, x = min(max(chosen[pose, line] // width, 2), height - 3), min(max(chosen[pose, line] % width, 2), width - 3)
    xx = xy = yy = nearest = nearer_x = nearer_y = 0.0
    for dy in range(-2, 3):
        for dx in range(-2, 3):
            weight, at = (3 - abs(dx)) * (3 - abs(dy)), (pose, y + dy, x + dx)
            xx, xy, yy = (
                xx + weight * tensors[(*at, 0)],
                xy + weight * tensors[(*at, 1)],
                yy + weight * tensors[(*at, 2)],
            )
            if weight >= 4:
                nearest = max(nearest, seen[(*at, 7)] / max(seen[(*at, 0)], 0.01))
                nearer_x, nearer_y = nearer_x + dx * seen[(*at, 7)], nearer_y + dy * seen[(*at, 7)]
    angle = 0.5 * math.atan2(2 * xy, xx - yy)
    nx, ny = math.cos(angle), math.sin(angle)
    side = -1.0 if nx * nearer_x + ny * nearer_y > 0 else 1.0
    out[pose, line, 0], out[pose, line, 1], out[pose, line, 4] = x, y, nearest
    out[pose, line, 2], out[pose, line, 3] = side * nx, side * ny


@elementwise
def _profile(pose: int, line: int, tap: int, found: Array, seen: Array, out: Array) -> None:
    """Bilinear, and averaged over a pixel to either side of the line."""
    nx, ny, along = found[pose, line, 2], found[pose, line, 3], np.float32(tap - (TAPS - 1) / 2)
    for aside in range(-1, 2, 2):
        x = min(max(found[pose, line, 0] + along * nx - 0.7 * aside * ny, 0.0), seen.shape[2] - 1.001)
        y = min(max(found[pose, line, 1] + along * ny + 0.7 * aside * nx, 0.0), seen.shape[1] - 1.001)
        for row in range(int(y), int(y) + 2):
            for column in range(int(x), int(x) + 2):
                weight = np.float32(0.5 * (1 - abs(x - column)) * (1 - abs(y - row)))
                for channel in range(8):
                    out[pose, line, tap, channel] += weight * seen[pose, np.uint32(row), np.uint32(column), channel]
    inverse, coverage = out[pose, line, tap, 7], out[pose, line, tap, 0]
    behind = coverage / inverse - 1 / max(found[pose, line, 4], 1e-9) if inverse > 0 else 0.0
    out[pose, line, tap, 7] = coverage * behind
