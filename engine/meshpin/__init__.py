"""Meshpin pins CAD models to photos. `docs/python.md` shows these names in use; each is imported on first use."""

import lazy_loader

from meshpin.version import VERSION as __version__  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
