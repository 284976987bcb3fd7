"""Exporting proposals as BOP results."""

from collections.abc import Iterator
from pathlib import Path

from meshpin.errors import MeshpinError
from meshpin.formats.bop_results import Result, results_bytes
from meshpin.geometry import Pose
from meshpin.pipeline.bop_ids import object_ids, photos_by_number
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Exported
from meshpin.pipeline.exporting.destination import write_file
from meshpin.pipeline.exporting.outgoing import Outgoing
from meshpin.project import Project
from meshpin.project.review import proposal_as_shown, proposal_under
from meshpin.project.store import Report, refuse


def export_bop_results(
    project: Project, dest: Path, *, with_cameras: bool = False, report: Report = refuse
) -> Iterator[Progress | Exported]:
    """Under each photo's camera, or with their own in the column `K`."""
    outgoing = Outgoing(project, dest, report, is_folder=False)
    numbers, numbered = object_ids(outgoing.models.values()), photos_by_number(outgoing.records)
    results: list[Result] = []
    for index, (key, photo) in enumerate(sorted(numbered.items())):
        yield Progress("Exporting proposals", index / len(numbered))
        try:
            stored, camera = project.proposals(photo.id), project.camera(photo)
            for proposal in stored.proposals:
                if (model := outgoing.models.get(proposal.model)) is None:  # it was removed
                    continue
                if not proposal.camera.same_intrinsics(camera):
                    shown = proposal_as_shown(proposal, photo, camera, outgoing.mesh(model.id))
                    proposal = shown if with_cameras else proposal_under(shown, camera, outgoing.mesh(model.id))
                pose, seconds = proposal.camera_from_model, stored.seconds or -1
                pose = Pose(pose.rotation, pose.translation * (model.millimetres or 1))
                results.append(Result(*key, numbers[model.id], proposal.score, pose, seconds, proposal.camera.matrix))
        except MeshpinError as error:
            outgoing.destination.report(error)
    with outgoing.destination.staged() as path:
        write_file(path, results_bytes(results, with_cameras=with_cameras))
    shadowed = len(outgoing.records) - len(numbered)
    outgoing.note("Photos left out because a photo of another split has the same numbers", shadowed)
    outgoing.note_units(outgoing.models.values())
    yield outgoing.finish(len({(result.scene_id, result.image_id) for result in results}), len(results))
