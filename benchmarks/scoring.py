"""Figures from the independent `tools/score_bop.py` that lies beside the data, and finer ones from its pose errors."""

import csv
import json
import runpy
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import trimesh

from harness import Figures, data

CONFIDENT = np.log(0.9 / 0.1)  # the method auto's score is the log odds of its confidence


@cache
def scorer() -> dict:
    return runpy.run_path(str(data("..", "tools", "score_bop.py")))


def overall(root: Path, results: Path, *names: str) -> Figures:
    figures = scorer()["score"](root, results)
    return {name: figures[name] for name in ("targets", *names)}


def within(root: Path, results: Path, pixels: float, visible: float) -> Figures:
    """The share of the instances at least this visible that one of the top estimates is so near (MSPD)."""
    claimed = count = 0
    for errors, shares, _ in _tables(root, results):
        claimed += (
            scorer()["claimed"](errors[: len(shares), shares >= visible], pixels)
            if max(shares, default=0) >= visible
            else 0
        )
        count += int((shares >= visible).sum())
    return {f"{visible:.0%} visible": count, f"of those within {pixels} px": round(claimed / count, 3)}


def confident(root: Path, results: Path) -> Figures:
    """Over every proposal, those for absent models too."""
    right = sure = served = targets = 0
    for errors, shares, scores in _tables(root, results):
        errors = errors[scores > CONFIDENT]
        right += scorer()["claimed"](errors, 10) if len(shares) else 0
        sure, served, targets = sure + len(errors), served + min(len(errors), len(shares)), targets + len(shares)
    return {
        "confident": sure,
        "confident and within 10 px": round(right / max(sure, 1), 3),
        "targets with one": round(served / targets, 3),
    }


@cache
def _tables(root: Path, results: Path) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each photo and object: MSPD (estimates, targets), the targets' visible shares, and the estimates' scores."""
    tool, infos = scorer(), json.loads((root / "models/models_info.json").read_text())
    (targets, widths), estimates = tool["read_targets"](root), tool["read_estimates"](results)
    points = {
        int(k): np.asarray(trimesh.load(root / f"models/obj_{int(k):06d}.ply", process=False).vertices) for k in infos
    }
    shares, scores = defaultdict(list), defaultdict(list)
    for table in root.glob("*/*/scene_gt.json"):
        seen = json.loads(table.with_name("scene_gt_info.json").read_text())
        for image, instances in json.loads(table.read_text()).items():
            for instance, info in zip(instances, seen[image], strict=True):
                if info["visib_fract"] >= tool["MIN_VISIBLE"]:
                    shares[int(table.parent.name), int(image), instance["obj_id"]].append(info["visib_fract"])
    for row in csv.DictReader(results.read_text().splitlines()):
        scores[int(row["scene_id"]), int(row["im_id"]), int(row["obj_id"])].append(float(row["score"]))
    tables = []
    for key in {*targets, *estimates}:
        ranked, equivalents = np.sort(scores[key])[::-1], tool["symmetries"](infos[str(key[2])])
        views = estimates[key][: max(len(targets[key]), (ranked > CONFIDENT).sum())]
        errors = [
            tool["pose_errors"](view, truth, points[key[2]], equivalents)[1] for view in views for truth in targets[key]
        ]
        scaled = np.reshape(errors, (len(views), len(targets[key]))) * 640 / widths.get(key, 640)
        tables.append((scaled, np.array(shares[key]), ranked[: len(views)]))
    return tables
