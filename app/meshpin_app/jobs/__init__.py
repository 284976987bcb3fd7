"""Long work: the engine in its own process, and adding, importing and exporting on a thread."""
