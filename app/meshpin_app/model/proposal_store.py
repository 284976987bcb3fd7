"""The photos' proposals: read when asked for, and kept for the latest photos only."""

from collections.abc import Callable
from itertools import islice

from meshpin.errors import MeshpinError
from meshpin.geometry import Proposal
from meshpin.project import StoredProposals
from meshpin_app.model.contents import Contents
from meshpin_app.model.outlook import Outlook, outlook
from meshpin_app.model.saver import Saver

MOST_KEPT = 1000  # photos whose proposals are in memory


class ProposalStore:
    """In the blind mode it holds none, and takes none."""

    def __init__(self, contents: Contents, saver: Saver, report: Callable[[str], None]) -> None:
        self._project, self._is_blind, self._saver, self._report = contents.project, contents.mode.blind, saver, report
        self._kept: dict[str, tuple[Proposal, ...]] = {}
        self.outlooks = dict(contents.outlooks)  # of every photo that has proposals

    def get(self, photo_id: str) -> tuple[Proposal, ...]:
        if self.in_memory(photo_id) is None:
            try:
                self._keep(photo_id, self._project.proposals(photo_id).proposals)
            except MeshpinError as error:
                self._kept[photo_id] = ()
                self._report(str(error))
        return self.in_memory(photo_id) or ()

    def in_memory(self, photo_id: str) -> tuple[Proposal, ...] | None:
        return () if self._is_blind else self._kept.get(photo_id)

    def put(self, photo_id: str, proposals: tuple[Proposal, ...]) -> None:
        if not self._is_blind:
            self._keep(photo_id, proposals)
            stored = StoredProposals(proposals)
            self._saver.soon(f"proposals/{photo_id}", lambda: self._project.save_proposals(photo_id, stored))

    def forget(self, photo_id: str) -> None:
        """So that they are read again, unless they have still to be saved."""
        if f"proposals/{photo_id}" not in self._saver.pending:
            self._kept.pop(photo_id, None)

    def set_outlook(self, photo_id: str, found: Outlook | None) -> None:
        if found:
            self.outlooks[photo_id] = found
        else:
            self.outlooks.pop(photo_id, None)

    def _keep(self, photo_id: str, proposals: tuple[Proposal, ...]) -> None:
        self._kept[photo_id] = proposals
        for old in list(islice(self._kept, max(len(self._kept) - MOST_KEPT, 0))):
            if old != photo_id:
                self.forget(old)
        self.set_outlook(photo_id, outlook(proposals) if proposals else None)
