"""One look at the photo along the edges of some poses, and the pull that it gives them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshpin.compute import Device, to_host
from meshpin.features.network import shipped_network
from meshpin.formats.photo import Photo
from meshpin.geometry import Mesh
from meshpin.geometry.placements import Placements
from meshpin.refine.colours import Colours
from meshpin.refine.evidence import SHIFTS, Evidence
from meshpin.refine.lines import TAPS, Lines
from meshpin.refine.renderings import Renderings

LINES = 160
INDEPENDENT = 40  # neighbouring lines err together, so all of them count as this many
FLOOR = 0.1  # of a likelihood whose mean is 1: no line can rule a pose out


@dataclass(frozen=True, eq=False)
class EdgeFit:
    """Steps are (poses, 7), as `Placements.moved` takes them. Distances along lines are in rendered pixels."""

    zooms: np.ndarray  # (poses,): rendered pixels for each of the photo's
    jacobians: np.ndarray  # (poses, LINES, 7): how far a step moves each edge along its line
    likelihoods: np.ndarray  # (poses, LINES, SHIFTS): that the photo's edge is there
    outer: np.ndarray  # (poses, LINES): on the silhouette
    colour_cues: np.ndarray  # (poses, 4)

    @classmethod
    def of(cls, photo: Photo, mesh: Mesh, placements: Placements, side: float, device: Device) -> Self:
        """Render once, `side` pixels across, and weigh every place along each line."""
        camera = photo.camera
        seen = Renderings.of(photo, mesh, placements, side, device)
        colours, lines = Colours.of(seen), Lines.across(seen, placements, camera, LINES)
        evidence = Evidence.of(photo, seen, colours, lines, device)
        scores = to_host(shipped_network("edges", device)(evidence.windows(), evidence.context))
        likelihoods = np.exp(scores - scores.max(1, keepdims=True)).reshape(len(placements), LINES, -1)
        likelihoods = np.where(lines.valid[..., None], likelihoods / likelihoods.mean(-1, keepdims=True), 1) + FLOOR
        along = lines.normals * (seen.zooms[:, None] * lines.valid)[..., None]
        jacobians = (along[..., None] * placements.jacobians(camera, lines.points)).sum(2)
        outer = (to_host(lines.profiles[:, :, TAPS // 2 + 1, 0]) < 0.5) & lines.valid
        cues = device.xp.stack([colours.separation, colours.agreement, colours.spill, colours.shading], -1)
        return cls(seen.zooms, jacobians, likelihoods, outer, to_host(cues))

    def normal_equations(self, steps: np.ndarray, spread: float) -> tuple[np.ndarray, np.ndarray]:
        """The information (poses, 7, 7) and slope (poses, 7) after `steps`, of likelihoods blurred by `spread`."""
        offsets = self._offsets(steps).astype(np.float32)
        weights = (self.likelihoods - 1) * _bell(offsets, spread)
        beyond = spread * np.sqrt(2 * np.pi)  # past a line's ends, the likelihood is 1
        total = np.maximum(weights.sum(-1) + beyond, FLOOR)
        mean = (weights * offsets).sum(-1) / total
        variance = ((weights * offsets * offsets).sum(-1) + beyond * spread**2) / total - mean * mean
        stiffnesses, scale = np.clip(1 - variance / spread**2, 0.1, 1), INDEPENDENT / LINES / spread**2
        information = self.jacobians.mT @ (self.jacobians * stiffnesses[..., None])
        return scale * information, scale * (mean[:, None] @ self.jacobians)[:, 0]

    def support(self, steps: np.ndarray) -> np.ndarray:
        """(poses, LINES): the log likelihood of each edge after `steps`. Above 1, the photo bears it out."""
        return np.log((self.likelihoods * _bell(self._offsets(steps), 1.0)).sum(-1) / 2.507 + 0.1)

    def _offsets(self, steps: np.ndarray) -> np.ndarray:
        return SHIFTS - self.jacobians @ steps[..., None]


def _bell(offsets: np.ndarray, spread: float) -> np.ndarray:
    return np.exp(np.maximum(offsets * offsets * (-0.5 / spread**2), -30))
