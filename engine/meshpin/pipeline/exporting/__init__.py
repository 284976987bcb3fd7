"""Writing a project's poses for other programs: a module for each format in `exchange.EXPORTERS`."""
