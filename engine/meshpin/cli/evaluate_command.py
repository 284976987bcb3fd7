"""The command that measures proposals against labels."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from meshpin.choices import EvaluatedSplit
from meshpin.cli.output import follow, reporting
from meshpin.cli.parameters import ProjectFolder

AsJson = Annotated[bool, Option("--json", help="Print one JSON object in place of tables.")]


def evaluate(
    project: ProjectFolder,
    as_json: AsJson = False,
    html: Annotated[Path | None, Option(help="Also write one HTML file, with plots and pictures.")] = None,
    split: Annotated[
        EvaluatedSplit | None, Option(help="Default: the first of test, val, none and train that has labels.")
    ] = None,
) -> None:
    """Measure the proposals against the accepted poses."""
    from meshpin.pipeline import evaluation_sheets as sheets
    from meshpin.pipeline.evaluating import evaluate_project
    from meshpin.pipeline.evaluation_page import check_page_path, write_page
    from meshpin.project import Project

    if html:
        check_page_path(html)
    with reporting() as report:
        [evaluation] = follow(evaluate_project(Project(project), split, report=report))
        if as_json:
            print(json.dumps(evaluation.numbers()))
        else:
            tables = map(aligned, (sheets.summary(evaluation), sheets.by_model(evaluation)))
            print("\n\n".join([sheets.headline(evaluation), *tables, "\n".join(evaluation.notes)]).rstrip())
        if html:
            write_page(evaluation, html, report=report)


def aligned(sheet: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*sheet, strict=True))
    return "\n".join("   ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in sheet)
