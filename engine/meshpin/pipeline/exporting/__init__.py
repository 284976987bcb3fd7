"""Writing a project's poses for other programs: a module for each format in `exchange.EXPORTERS`."""

from meshpin.pipeline.exchange import Exported
from meshpin.pipeline.exporting.bop import export_bop
from meshpin.pipeline.exporting.bop_results import export_bop_results

__all__ = ["Exported", "export_bop", "export_bop_results"]
