"""A crop's patches against a bank's: how well a pose explains them, and the poses that explain them best."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from meshpin.compute import Array, device_of, elementwise, launch, to_host
from meshpin.detect.patch_bank import PatchBank
from meshpin.features.patches import FILL, SIDE, Patches
from meshpin.geometry import Camera
from meshpin.geometry.crop import transform
from meshpin.geometry.placements import Placements

SHARPNESS = 18.0  # turns a cosine into the logarithm of an affinity
NEAREST_VIEWS = 2
EXACT = 0.6  # patches: how far from its place a right match lands
SPREADS = (3.0, 2.0, 1.4, 1.0, 0.8, 0.7)  # the same, at each step of a search
STEP_SPREAD = np.array([0.35, 0.35, 0.6, 0.4, 0.4, 0.3])  # of one step, as `Placements.moved` takes it
SHRINKAGE = 0.95  # a patch on the outline is drawn inwards, where more patches are like it
INDEPENDENT = 30  # neighbouring patches err together, so all of a view's count as this many


class _Pull(NamedTuple):
    points: np.ndarray  # (poses, patches, 3)
    shares: np.ndarray  # (poses, patches), summing to 1
    affinities: np.ndarray  # (poses, patches): with the crop, near where each lands; 1 is chance
    offsets: np.ndarray  # (poses, patches, 2): from there to the middle of that affinity, in patches


class PatchMatch:
    def __init__(self, bank: PatchBank, crop: Patches, camera: Camera) -> None:
        self.bank, self.camera, self.device = bank, camera, device_of(bank.features)
        self.photo_from_grid, self.grid_from_photo = crop.photo_from_grid, np.linalg.inv(crop.photo_from_grid)
        xp = self.device.xp
        affinities = xp.exp(bank.features @ (SHARPNESS * crop.features.reshape(SIDE * SIDE, -1).T))
        # A match counts as far as it stands out both among the bank's patches and among the crop's.
        across, down = xp.sqrt(affinities.mean(1, keepdims=True)), xp.sqrt(affinities.mean(0))
        self.affinities = (affinities / across / down).reshape(-1, SIDE, SIDE)

    def scores(self, placements: Placements) -> np.ndarray:
        """The mean logarithm of the affinities where the poses put their patches. Hidden ones cost little."""
        pull = self._pull(placements, EXACT)
        return (pull.shares * np.log((1 + pull.affinities) / 2)).sum(1)

    def search(self, count: int) -> Placements:
        """Fit the `count` views whose patches are best matched anywhere in the crop, starting from its frame."""
        members, shares = self.bank.members
        best = np.log1p(to_host(self.affinities.max((1, 2))))
        views = np.argsort(-(best[members] * shares).sum(1), kind="stable")[:count]
        middle = (SIDE - 1) / 2
        centre, left, right = transform(self.photo_from_grid, middle + np.array([[0, 0], [-0.5, 0], [0.5, 0]]))
        turned = self.bank.points[members[views]] @ self.bank.rotations[views].mT
        spans = np.abs(turned[..., :2] * (shares[views, :, None] > 0)).max((1, 2)) * 2 + 0.05
        sizes = FILL * SIDE * np.linalg.norm(right - left) / spans
        framed = Placements(
            self.bank.rotations[views], np.tile(centre, (len(views), 1)), sizes, np.full(len(views), self.camera.fx)
        )
        return self.fitted(framed)

    def fitted(self, placements: Placements) -> Placements:
        """Draw each patch towards its matches nearby, by Gauss-Newton, looking less far at each step."""
        per_pixel = 1 / np.linalg.norm(np.diff(transform(self.photo_from_grid, SIDE / 2 + np.eye(2)), axis=0)) * 2**0.5
        for spread in SPREADS:
            pull = self._pull(placements, spread)
            jacobians = per_pixel * placements.jacobians(self.camera, pull.points)[..., :6].reshape(
                len(placements), -1, 6
            )
            weights = pull.shares * pull.affinities / (2 + pull.affinities) * (INDEPENDENT / spread**2)
            weighted = jacobians.mT * np.repeat(weights, 2, 1)[:, None]
            steps = np.linalg.solve(
                weighted @ jacobians + np.diag(STEP_SPREAD**-2), weighted @ pull.offsets.reshape(len(placements), -1, 1)
            )
            placements = placements.moved(np.pad(steps[..., 0], ((0, 0), (0, 1))))
        return replace(placements, sizes=placements.sizes / SHRINKAGE)

    def _pull(self, placements: Placements, spread: float) -> _Pull:
        count, rotations = len(placements), self.bank.rotations
        nearness = placements.aspects[:, 2] @ rotations[:, 2].T + 0.15 * placements.aspects[:, 0] @ rotations[:, 0].T
        views = np.argsort(-nearness, 1, kind="stable")[:, :NEAREST_VIEWS]
        blend = np.exp(np.take_along_axis(nearness, views, 1) / 0.03)
        members, shares = (table[views] for table in self.bank.members)
        shares = (shares * (blend / blend.sum(1, keepdims=True))[..., None]).reshape(count, -1)
        points = self.bank.points[members.reshape(count, -1)]
        places = transform(self.grid_from_photo @ placements.projections(self.camera), points).clip(-SIDE, 2 * SIDE)
        out = self.device.xp.empty((*shares.shape, 3), np.float32)
        tables = self.device.put(members.reshape(count, -1), np.int64), self.device.put(places)
        launch(_attract, (1, *shares.shape), *tables, np.float32(spread), self.affinities, out)
        found = to_host(out)
        return _Pull(points, shares, found[..., 0], found[..., 1:])


@elementwise
def _attract(
    _: int, pose: int, patch: int, members: Array, places: Array, spread: float, affinities: Array, out: Array
) -> None:
    """The affinity under a bell round a patch's place, and the offset of its centre from that of the bell alone."""
    x, y, member, reach = places[pose, patch, 0], places[pose, patch, 1], members[pose, patch], 2.5 * spread
    total = along = down = plain = plain_along = plain_down = np.float32(1e-9)
    steepness = np.float32(-0.5) / (spread * spread)
    left = max(int(x - reach + 1), 0)
    for row in range(max(int(y - reach + 1), 0), min(int(y + reach + 1), SIDE)):
        dy, dx = np.float32(row) - y, np.float32(left) - x
        bell, ratio = math.exp(steepness * (dx * dx + dy * dy)), math.exp(steepness * (dx + dx + np.float32(1)))
        for column in range(left, min(int(x + reach + 1), SIDE)):
            weight = bell * affinities[member, row, column]
            total, along, down = total + weight, along + weight * dx, down + weight * dy
            plain, plain_along, plain_down = plain + bell, plain_along + bell * dx, plain_down + bell * dy
            bell, ratio, dx = bell * ratio, ratio * math.exp(steepness + steepness), dx + np.float32(1)
    out[pose, patch, 0] = total * -steepness / np.float32(math.pi)
    out[pose, patch, 1], out[pose, patch, 2] = along / total - plain_along / plain, down / total - plain_down / plain
