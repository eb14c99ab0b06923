"""Who is ranked in a group, and who leads it once those that cannot be recommended are left out."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from kernelindex.model.records import Correction, Run
from kernelindex.queries.outlines import Outdated
from kernelindex.queries.search import candidates
from kernelindex.queries.standings import Standings
from kernelindex.rules import flags, ranking
from kernelindex.rules.groups import Group
from kernelindex.rules.outlines import RunOutline, WorkloadOutline


class Entrant(NamedTuple):
    """A ranked run."""

    cost: float
    run: str
    implementation: str
    doubted: bool
    """It is flagged or disputed."""


class Contests:
    """Of one operation. A run is taken from its outline where nothing could unrank, flag or dispute
    it. `Standings` judges every other run."""

    def __init__(self, standings: Standings, operation: str) -> None:
        self._standings, self._operation = standings, operation
        self._runs = candidates.groups_of(standings, operation)
        self.workloads = standings.outlines.many(WorkloadOutline, (g.workload for g in self._runs))
        self.groups = [group for group in self._runs if group.workload in self.workloads]
        """Those whose workload is stored. One may have no run that is."""

    def entrants(self, groups: Sequence[Group]) -> list[list[Entrant]]:
        """Of each group, in no order."""
        return self._among(groups, [self._runs[group] for group in groups])

    def has_ranked_run(self, groups: Iterable[Group]) -> bool:
        """Nearly always, the first run that is looked at settles it."""
        for group in groups:
            runs = self._runs[group]
            if any(self._among([group], [some])[0] for some in (runs[:1], runs[1:])):
                return True
        return False

    def _among(self, groups: Sequence[Group], members: list[list[str]]) -> list[list[Entrant]]:
        runs = self._standings.outlines.many(RunOutline, chain.from_iterable(members))
        own = candidates.implementations_of(self._standings, self._operation)
        corrected = self._standings.view.statements.perhaps_named(Correction)
        # What a rerun finds may flag any run of the same workload.
        rerun = {*filter(self._standings.verdicts.on_workload, {g.workload for g in groups})}

        def entrant(run: RunOutline, group: Group, least_ns: float) -> Entrant | None:
            if run.cost is None:
                return None
            if (
                run.invites_doubt
                or not self._standings.outlines.trusted
                or (run.time_ns is not None and run.time_ns < least_ns)
                or run.digest in corrected
                or run.implementation not in own
                or group.workload in rerun
            ):
                return self._judged(run.digest)
            return Entrant(run.cost, run.digest, run.implementation, False)

        found = []
        for group, digests in zip(groups, members, strict=True):
            least_ns, stored = self._surely_slow_enough(group), map(runs.get, digests)
            found.append([e for run in stored if run and (e := entrant(run, group, least_ns))])
        return found

    def _surely_slow_enough(self, group: Group) -> float:
        """No time from this one up is faster than light."""
        bytes_in = self.workloads[group.workload].most_bytes_in
        reading_ns = self._standings.floors.reading_ns(bytes_in, group.environment)
        return max(reading_ns, flags.LEAST_GPU_NS)

    def _judged(self, digest: str) -> Entrant | None:
        standings = self._standings
        run = standings.view.get(Run, digest)
        if not (run and (contender := standings.contender(run))):
            return None
        doubted = bool(standings.flags(run)) or standings.evidence(run)[1]
        return Entrant(contender.measured.cost, digest, run.implementation_digest, doubted)


def first(standings: Standings, entrants: Sequence[Entrant]) -> Entrant:
    """The one that their group's table lists before the others."""
    best = min(entrants)
    equals = {each.run: each for each in entrants if each.cost == best.cost}
    if len(equals) == 1:
        return best
    contenders = filter(None, (standings.contender(run_of(standings, e)) for e in equals.values()))
    return equals[ranking.rank(contenders)[0][1].run.digest]


def run_of(standings: Standings, entrant: Entrant) -> Run:
    if run := standings.view.get(Run, entrant.run):
        return run
    raise Outdated
