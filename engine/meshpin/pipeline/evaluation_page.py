"""An evaluation as one HTML file, which holds its own pictures, runs no script and fetches nothing."""

import base64
import io
from html import escape
from pathlib import Path

import numpy as np
from PIL import Image

from meshpin.errors import MeshpinError, naming
from meshpin.evaluate import Figures
from meshpin.evaluate.figures import VIEWS
from meshpin.evaluate.plots import Inks, confusion_svg
from meshpin.files import write_atomically
from meshpin.pipeline import evaluation_sheets as sheets
from meshpin.pipeline.evaluating import Evaluation
from meshpin.project.store import Report, refuse
from meshpin.version import VERSION

OPENING = '<!doctype html>\n<html lang="en" class="meshpin-evaluation">\n'
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d1f23; background: #fff; max-width: 1000px; margin: 32px auto;
  padding: 0 20px; overflow-wrap: anywhere; }
h1 { font-size: 26px; margin: 0; } h2 { font-size: 18px; margin: 36px 0 10px; }
p, ul, small { color: #646a75; } ul { padding-left: 20px; } small { display: block; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; min-width: 50%; }
td, th { padding: 3px 0 3px 28px; text-align: right; border-bottom: 1px solid #e6e7ea; }
td:first-child, th:first-child { padding-left: 0; text-align: left; }
summary { cursor: pointer; padding: 6px 0; } figure { margin: 0; }
.plots figure { display: inline-block; margin: 10px 4px 0 0; } .plots figcaption { padding-left: 52px; }
.card { display: inline-block; vertical-align: top; width: 234px; margin: 0 12px 16px 0; color: inherit;
  text-decoration: none; line-height: 1.35; }
.card img { width: 100%; border-radius: 6px; display: block; margin-bottom: 4px; }
.photo { display: none; position: fixed; top: 0; left: 0; width: 100%; height: 100%; background: #141517;
  color: #e6e7ea; text-align: center; text-decoration: none; }
.photo:target { display: block; }
.photo img { display: block; margin: 3vh auto 1vh; max-width: 96%; max-height: 86vh; }
"""


def write_page(evaluation: Evaluation, path: Path | str, *, report: Report = refuse) -> None:
    """Only an earlier page of this kind is replaced. A photo that cannot be read is reported, and shown as words."""
    path = Path(path)
    check_page_path(path)
    content = page(evaluation, report).encode(errors="replace")
    with naming(path, "cannot be written"):
        write_atomically(path, content)


def check_page_path(path: Path) -> None:
    with naming(path, "cannot be written"):
        if path.exists() and path.stat().st_size:
            with path.open("rb") as file:
                if file.read(len(OPENING)) != OPENING.encode():
                    raise MeshpinError(f"{path}: exists, and is not an earlier evaluation; choose another name")


def page(evaluation: Evaluation, report: Report = refuse) -> str:
    title, everything = escape(f"Evaluation of {evaluation.project.folder.name}"), evaluation.figures["all"]
    kinds = sheets.kinds(evaluation)
    body = [
        f"<h1>{title}</h1><p>{escape(sheets.headline(evaluation))}</p>",
        f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in evaluation.notes)}</ul>",
        _table(sheets.summary(evaluation)),
        *(f"<h2>{sheets.LABELS[kind]}</h2>{_plots(figures)}" for kind, figures in kinds.items()),
        _folded("Confusion of more and fewer viewpoints", _figures(_confusions(everything))),
        *_false_positives(evaluation, report),
        f"<h2>By model</h2>{_table(sheets.by_model(evaluation))}<p></p>",
        *(
            _folded(name, _table(sheets.summary(evaluation, model)) + _plots(everything.by_model[model]))
            for model, name in evaluation.names.items()
            if model in everything.by_model
        ),
        f"<p><small>Meshpin {VERSION}. A pose is correct when its MSSD is under 0.2 diameters.</small></p>",
    ]
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f'<meta name="viewport" content="width=device-width"><title>{title}</title><style>{STYLE}</style>'
    )
    return "\n".join([f"{OPENING}<head>{head}</head><body>", *body, "</body></html>\n"])


def _false_positives(evaluation: Evaluation, report: Report) -> list[str]:
    worst, cards = evaluation.false_positives(evaluation.figures["all"]), []
    for number, false in enumerate(worst):
        what, where = map(escape, sheets.caption(evaluation, false))
        try:
            close = _image(sheets.picture(evaluation, false, 280, close=True), what)
            whole = _image(sheets.picture(evaluation, false, 1200, close=False), what)
        except MeshpinError as error:
            report(error)
            close = whole = ""
        path = escape(evaluation.mistakes[false].photo.path)
        cards += [
            f'<a class="card" href="#photo-{number}">{close}{what}<small>{where}</small></a>'
            f'<a class="photo" id="photo-{number}" href="#back">{whole}{what}<small>{path}. Click to close.</small></a>'
        ]
    return [f"<h2>The worst false positives</h2><p>{sheets.about_false_positives(worst)}</p>", "".join(cards)]


def _confusions(figures: Figures) -> dict[str, str]:
    return {f"{views} viewpoints": confusion_svg(figures.confusion[views], Inks()) for views in VIEWS if views != 8}


def _plots(figures: Figures) -> str:
    return _figures(sheets.plots(figures, Inks()))


def _figures(drawn: dict[str, str]) -> str:
    each = (f"<figure><figcaption>{title}</figcaption>{svg}</figure>" for title, svg in drawn.items())
    return f'<div class="plots">{"".join(each)}</div>'


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{content}</details>"


def _table(sheet: sheets.Sheet) -> str:
    rows = (
        "".join(f"<td>{escape(cell)}</td>" if number else f"<th>{escape(cell)}</th>" for cell in row)
        for number, row in enumerate(sheet)
    )
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _image(pixels: np.ndarray, escaped_text: str) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=85, subsampling=0)
    return f'<img alt="{escaped_text}" src="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}">'
