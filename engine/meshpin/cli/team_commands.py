"""Commands for several people's work on one project."""

import json
from collections import Counter
from typing import Annotated

from typer import Argument, Option

from meshpin.choices import Split
from meshpin.cli.evaluate_command import AsJson, aligned
from meshpin.cli.output import follow, reporting
from meshpin.cli.parameters import ProjectFolder
from meshpin.words import counted


def divide(
    project: ProjectFolder,
    people: Annotated[list[str], Argument(metavar="NAME...", help="The names that they work under.")],
    split: Annotated[Split | None, Option(help="Only the photos of this split.")] = None,
    again: Annotated[bool, Option("--again", help="Also those that are somebody's already.")] = False,
) -> None:
    """Share out the photos that are still to do."""
    from meshpin.project import Project, team

    store = Project(project)
    with reporting() as report:
        open_ = (photo for photo in store.photos(report) if not (photo.complete or photo.skipped))
        photos = {each.id: each for each in open_ if split in (None, each.split) and (again or not each.assignee)}
        divided = team.divide(list(photos.values()), team.names_in(",".join(people)))
        for photo in divided:
            store.save_photo(photo, photos[photo.id])
        shares = Counter(photo.assignee for photo in divided)
        print(
            "\n".join(f"{who}: {counted(n, 'photo')}" for who, n in shares.items()) or "No photo is left to share out."
        )


def agreement(project: ProjectFolder, as_json: AsJson = False) -> None:
    """Compare the labels of photos that were labelled twice."""
    from meshpin.pipeline.agreement import compare_labels
    from meshpin.project import Project

    with reporting() as report:
        [found] = follow(compare_labels(Project(project), report=report))
        worst = "\n".join("  {1}; {0}".format(*found.caption(each)) for each in found.worst[:10])
        parts = [found.headline(), aligned(found.sheet()), worst and f"Furthest apart:\n{worst}", *found.notes]
        print(json.dumps(found.numbers()) if as_json else "\n\n".join(filter(None, parts)))
