"""A Ranking record as a table: its runs and ranks as they were, with what has happened since."""

from kernelindex.queries import caveats
from kernelindex.queries.parts import credits
from kernelindex.queries.standings import Standings
from kernelindex.rules import ranking
from kernelindex.values.errors import Refused
from kernelindex.values.records import Record, short
from kernelindex.values.results import Entry, FrozenTable


def frozen_table(standings: Standings, record: Record) -> FrozenTable:
    ranks = {entry["run"]: entry["rank"] for entry in record.spec["entries"]}
    parts = list(map(standings.parts, standings.view.held("runs", list(ranks))))
    timed = [(each.run, each.measured) for each in parts if each.measured]
    if not timed:
        name = short(record.digest)
        raise Refused(f"none of the runs of {name} is held", f"`ki show {name}` lists them")
    best = min((measured for _, measured in timed), key=lambda measured: measured.cost)
    entries: list[Entry] = [
        {"rank": ranks[run.digest], **standings.summary(run), "ratio": its.times_worse_than(best)}
        for run, its in timed
    ]
    since = [
        f"Since then, {short(run.digest)} is not ranked: {ranking.explain(reasons)}."
        for run, _ in timed
        if (reasons := standings.ineligible(run))
    ]
    gone = ranks.keys() - {run.digest for run, _ in timed}
    since += [f"{short(run)}, of rank {ranks[run]}, is no longer held." for run in sorted(gone)]
    return {
        **parts[0].group_summary(),
        "ranking": record.digest,
        "policy": record.spec["policy"],
        "entries": entries,
        "unranked": [],
        "caveats": [f"Frozen as {record.digest}.", *since, *caveats.of_table(parts, entries)],
        "credits": credits(parts),
    }
