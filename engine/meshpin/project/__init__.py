"""The stored document and its files. `docs/project-format.md` describes them."""

from meshpin.project.records import Instance, ModelRecord, PhotoRecord, Provenance, StoredProposals
from meshpin.project.store import Project

__all__ = ["Instance", "ModelRecord", "PhotoRecord", "Project", "Provenance", "StoredProposals"]
