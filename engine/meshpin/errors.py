"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class MeshpinError(Exception):
    """A problem the user can act on. Its text is one line that names the file and the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.splitlines()))


@contextmanager
def naming(path: Path, trouble: str) -> Iterator[None]:
    """Report whatever goes wrong inside as `path: trouble (cause)`.

    Parsers of outside formats raise almost any exception on a damaged file, so all are caught.
    """
    try:
        yield
    except MeshpinError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise MeshpinError(f"{path}: {trouble} ({cause})") from error
