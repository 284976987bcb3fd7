"""Bringing outside data into a project: a module for each format in `exchange.IMPORTERS`."""

from meshpin.pipeline.importing.bop import import_bop
from meshpin.pipeline.importing.demo import copy_demo, fresh_demo_folder

__all__ = ["copy_demo", "fresh_demo_folder", "import_bop"]
