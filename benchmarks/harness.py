"""What every benchmark shares: its options, its data, and results that are kept so that a run resumes."""

import argparse
import hashlib
import json
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("MESHPIN_DATA", ROOT.parent / "shared" / "data")).resolve()

sys.path.append(str(ROOT / "tests"))  # for the dense covariance, generated scenes and the stand-in for CuPy

Figures = dict[str, object]


class Run:
    """One run of a benchmark. Results are kept until the code, the options or the machine change."""

    def __init__(self, name: str, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--quick", action="store_true", help="a fixed subset, in under three minutes")
        parser.add_argument("--fresh", action="store_true", help="measure again what has been measured")
        parser.add_argument("--only", default="", help="the measurements whose names hold this text")
        self.options = parser.parse_args()
        chosen = {key: value for key, value in vars(self.options).items() if key not in ("fresh", "only")}
        digest = hashlib.sha256(repr((chosen, os.cpu_count(), sys.version)).encode())
        for pattern in ("engine/**/*.py", "resources/**/*.npz", "benchmarks/*.py"):
            for path in sorted(ROOT.glob(pattern)):
                digest.update(path.read_bytes())
        self.folder = ROOT / "benchmarks" / ".cache" / f"{name}-{digest.hexdigest()[:12]}"
        if self.options.fresh:
            shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)

    def measure(self, name: str, work: Callable[[], Figures]) -> None:
        if self.options.only not in name:
            return
        path = self.folder / f"{slug(name)}.json"
        kept = path.exists()
        if not kept:
            path.write_text(json.dumps(work()))
        figures = ", ".join(f"{key} {value}" for key, value in json.loads(path.read_text()).items())
        print(f"{name}: {figures}{' (kept from an earlier run)' * kept}", flush=True)


def slug(name: str) -> str:
    return "".join(letter if letter.isalnum() else "-" for letter in name)


def data(*parts: str) -> Path:
    """A path in the real test data. Without it, the benchmark is skipped."""
    path = DATA.joinpath(*parts)
    if not path.exists():
        print(f"skipped: {path} is absent; set MESHPIN_DATA to the folder of real test data")
        sys.exit(0)
    return path
