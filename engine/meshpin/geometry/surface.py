"""A mesh as points spread evenly over it, however it is cut into triangles."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshpin.geometry.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Surface:
    """In diameters, from the mesh's centre."""

    triangles: np.ndarray  # (faces, 3, 3)
    normals: np.ndarray  # (faces, 3)
    areas: np.ndarray  # (faces,), never quite 0

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        triangles = (mesh.vertices[mesh.faces] - mesh.centre) / mesh.diameter
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        lengths = np.linalg.norm(normals, axis=1) + 1e-30
        return cls(triangles, normals / lengths[:, None], lengths / 2)

    @property
    def centroid(self) -> np.ndarray:
        return self.areas @ self.triangles.mean(1) / self.areas.sum()

    def sampled(self, count: int, corners: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Points, and their faces. They are the same every time, so `corners` (faces, 3, n) can be read at them."""
        rng = np.random.default_rng(0)
        faces = rng.choice(len(self.areas), count, p=self.areas / self.areas.sum())
        values = self.triangles if corners is None else corners
        return (rng.dirichlet(np.ones(3), count)[:, None] @ values[faces])[:, 0], faces
