"""Keeping up with the selected instance's NZ-WHO template, for as long as someone looks at it."""

from meshpin.geometry import Proposal
from meshpin.pipeline.events import TemplateSeen
from meshpin.pipeline.sources import ModelFile, PhotoFile
from meshpin.pipeline.template_job import TemplateJob
from meshpin_app.jobs.pose_watch import PoseWatch
from meshpin_app.jobs.worker import Job


class TemplateWatch(PoseWatch[TemplateSeen]):
    kind, doing = TemplateSeen, "Making the template"
    no_instance = "Select an instance to see its template."

    def job(self, photo: PhotoFile, model: ModelFile, pose: Proposal) -> Job:
        return TemplateJob(photo, model, pose)
