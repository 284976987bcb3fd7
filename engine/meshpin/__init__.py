"""Meshpin pins CAD models to photos."""

__version__ = "0.1.0"
