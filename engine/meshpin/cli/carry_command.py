"""`meshpin carry`."""

from meshpin.cli.output import follow, reporting
from meshpin.cli.parameters import Device, ProjectFolder
from meshpin.words import counted


def carry(project: ProjectFolder, device: Device = "auto") -> None:
    """Propose each scene's accepted poses in its other photos."""
    from meshpin.pipeline.carry_jobs import carry_project
    from meshpin.project import Project

    with reporting() as report:
        [done] = follow(carry_project(Project(project), device=device, report=report))
        print(f"{counted(done.proposals, 'pose')} carried to {counted(done.photos, 'photo')}")
