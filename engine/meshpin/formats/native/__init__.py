"""Native readers that a damaged file can crash or hang. Each is a small program here, run in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

PATIENCE, PATIENCE_PER_MB = 60, 30  # seconds


@contextmanager
def converted(program: str, content: bytes, suffix: str, *options: str) -> Iterator[Path]:
    """The file that a program writes. It works on a copy in an empty folder, where it finds nothing else to read."""
    with TemporaryDirectory() as folder:
        source, result = Path(folder, f"source{suffix}"), Path(folder, "result")
        source.write_bytes(content)
        command = [sys.executable, "-P", str(Path(__file__).with_name(program)), str(source), str(result), *options]
        patience = PATIENCE + PATIENCE_PER_MB * len(content) / 1e6
        try:
            done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=patience)
        except subprocess.TimeoutExpired:
            raise ValueError(f"it was not read in {patience:.0f} seconds") from None
        if done.returncode or not result.stat().st_size:
            raise ValueError("it is damaged, or holds nothing that can be shown")
        yield result
