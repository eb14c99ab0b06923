"""When each record was first committed, found for all of them in one walk."""

from kernelindex.model.kinds import path_of
from kernelindex.model.records import Correction, Record
from kernelindex.model.results import Citation
from kernelindex.queries.cite import citation
from kernelindex.queries.history import Best, records
from kernelindex.queries.standings import Standings
from kernelindex.site.contents import Listing
from kernelindex.storage import history


class Publication:
    def __init__(self, standings: Standings) -> None:
        self._standings, view = standings, standings.view
        tip, head = view.lineage.tip, view.head
        self.published = history.first_commits(view.repo, tip) if tip else {}
        self._committed = history.first_commits(view.repo, head) if head and head != tip else {}
        self.uncommitted = not view.lineage.committed and bool(history.unclean(view.repo))
        """Whether the records differ from those of the commit that the pages name."""
        self._records: dict[Listing, list[Best]] = {}

    def records(self, group: Listing) -> list[Best]:
        """The runs that set its record, oldest first."""
        if group not in self._records:
            self._records[group] = records(self._standings, group.shared.group, self.published)
        return self._records[group]

    def position(self, record: Record) -> int | None:
        """Of the commit that published it. With no published branch, the commits here stand in."""
        first = (self.published or self._committed).get(record.path)
        return first.position if first else None

    def citation(self, record: Record) -> Citation | None:
        first = self.published.get(record.path) or self._committed.get(record.path)
        published = record.path in self.published
        return first and citation(self._standings, record, first.commit, first.date, published)

    def removed_runs(self) -> list[Correction]:
        """The takedowns of runs that once had a page."""
        notices = self._standings.view.takedowns().items()
        return [notice for digest, notice in notices if path_of("runs", digest) in self.published]
