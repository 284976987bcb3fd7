"""Proposals measured against true poses. Nothing here knows of projects. `docs/evaluation.md` defines each figure."""

from meshpin.evaluate.errors import CORRECT, is_correct, mspd, mssd, rotation_error
from meshpin.evaluate.figures import Figures, evaluate, summarise
from meshpin.evaluate.tables import Case, Table, Truth, tables_of

__all__ = [
    "CORRECT",
    "Case",
    "Figures",
    "Table",
    "Truth",
    "evaluate",
    "is_correct",
    "mspd",
    "mssd",
    "rotation_error",
    "summarise",
    "tables_of",
]
