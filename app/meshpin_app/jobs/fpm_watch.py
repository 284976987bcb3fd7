"""Keeping up with FPM's reasons for the selected instance's score, for as long as someone looks at them."""

from meshpin.geometry import Proposal
from meshpin.pipeline.fpm_events import Explanation
from meshpin.pipeline.fpm_jobs import ExplainJob
from meshpin.pipeline.sources import ModelFile, PhotoFile
from meshpin_app.jobs.pose_watch import PoseWatch
from meshpin_app.jobs.worker import Job


class ScoreWatch(PoseWatch[Explanation]):
    kind, doing = Explanation, "Scoring the pose"
    no_instance = "Select an instance or a proposal to see how FPM scores it."

    def job(self, photo: PhotoFile, model: ModelFile, pose: Proposal) -> Job:
        return ExplainJob(photo, model, pose, self._document.teaching().about("", ()))
