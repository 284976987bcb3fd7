"""Poses, cameras, boxes and meshes. Axes are OpenCV's; integer coordinates are pixel centres."""

from meshpin.geometry.box import Box
from meshpin.geometry.camera import Camera, FocalSource
from meshpin.geometry.mesh import Mesh
from meshpin.geometry.model import Model, Proposal, Uncertainty
from meshpin.geometry.pin_fitting import Pin
from meshpin.geometry.pose import Pose
from meshpin.geometry.views import UpAxis, ViewRange

__all__ = [
    "Box",
    "Camera",
    "FocalSource",
    "Mesh",
    "Model",
    "Pin",
    "Pose",
    "Proposal",
    "Uncertainty",
    "UpAxis",
    "ViewRange",
]
