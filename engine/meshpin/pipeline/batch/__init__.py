"""Detection and refinement over a whole project: here, on every core, or on a cluster."""

from meshpin.pipeline.batch.plans import detect_project, refine_project
from meshpin.pipeline.batch.running import Finished

__all__ = ["Finished", "detect_project", "refine_project"]
