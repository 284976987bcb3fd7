"""What a written photo shows of each instance."""

from dataclasses import dataclass

import numpy as np

from meshpin.pipeline.exporting.outgoing import Outgoing
from meshpin.pipeline.exporting.photos import Written
from meshpin.render.silhouettes import Patch, nearest, silhouette, visible_part

SUNK = 0.02  # diameters: how far under the surface a keypoint may lie and still show


@dataclass(frozen=True, eq=False)
class Masks:
    """Only annotated instances can hide each other."""

    outgoing: Outgoing
    written: Written
    whole: list[Patch]
    front: np.ndarray

    @classmethod
    def of(cls, outgoing: Outgoing, written: Written) -> "Masks":
        camera = written.camera
        whole = [
            silhouette(outgoing.mesh(i.model), written.turn @ i.camera_from_model, camera, scale_of(outgoing, i.model))
            for i in written.photo.instances
        ]
        return cls(outgoing, written, whole, nearest(whole, camera))

    def pictured(self, index: int) -> Patch:
        return self.whole[index].where(self.written.pictured(self.whole[index].place))

    def visible(self, index: int) -> Patch:
        return visible_part(self.whole[index], self.front).where(self.pictured(index).values)

    def keypoints(self, index: int) -> list[tuple[float, float, int]]:
        """Each one's pixel, and as in COCO: 0 for outside the photo, 1 for hidden and 2 for seen."""
        instance, camera, found = self.written.photo.instances[index], self.written.camera, []
        scale, sunk = scale_of(self.outgoing, instance.model), SUNK * self.outgoing.mesh(instance.model).diameter
        for keypoint in self.outgoing.models[instance.model].keypoints:
            point = self.written.turn.apply(instance.camera_from_model.apply(keypoint.point))
            u, v = camera.project(point).tolist() if point[2] > 0 else (-1, -1)
            x, y = round(u), round(v)
            if 0 <= x < camera.width and 0 <= y < camera.height and self.written.pictured(np.s_[y : y + 1, x : x + 1]):
                furthest = self.front[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].min()
                found.append((u, v, 2 if (point[2] - sunk) * scale * furthest <= 1 else 1))
            else:
                found.append((0, 0, 0))
        return found


def scale_of(outgoing: Outgoing, model_id: str) -> float:
    """What makes the depths of different models comparable."""
    return outgoing.models[model_id].millimetres or 1.0
