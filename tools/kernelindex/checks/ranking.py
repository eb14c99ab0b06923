from collections.abc import Iterator

from kernelindex.checks.context import Context, error, warning
from kernelindex.rules import ranking
from kernelindex.values.findings import Finding
from kernelindex.values.records import Record, short
from kernelindex.values.words import count

_FREEZE = "make the table with `ki rank RUN --freeze`"
# A correction may be merged while a Ranking waits in a pull request, and both must still pass.
_STANDING = {"RETRACTED", "SUPERSEDED"}


def check(context: Context) -> Iterator[Finding]:
    """A frozen table is of one group, in the order that the policy gives."""
    for table in context.of_kind("Ranking"):
        runs = context.view.held("runs", [entry["run"] for entry in table.spec["entries"]])
        findings = [found for run in runs for found in _admitted(context, table, run)]
        yield from findings
        # The references check speaks for a run that is not held.
        whole = len(runs) == len(table.spec["entries"])
        if whole and all(found.severity == "warning" for found in findings):
            yield from _ordered(context, table, runs)
            yield from _complete(context, table, runs)


def _admitted(context: Context, table: Record, run: Record) -> Iterator[Finding]:
    group = context.standings.parts(run).group.id
    if group != table.spec["group"]:
        message = f"run {short(run.digest)} is of another group, {short(group)}"
        yield error(table, "/spec/entries", message, f"only like is ranked with like: {_FREEZE}")
    elif reasons := context.standings.ineligible(run):
        message = f"run {short(run.digest)} is not ranked: {ranking.explain(reasons)}"
        report = warning if _STANDING.issuperset(reasons) else error
        yield report(table, "/spec/entries", message, _FREEZE)


def _ordered(context: Context, table: Record, runs: list[Record]) -> Iterator[Finding]:
    distinct = {run.digest: context.standings.parts(run) for run in runs}.values()
    right = ranking.frozen(ranking.Contender(p.run, p.measured) for p in distinct if p.measured)
    for index, entry in enumerate(table.spec["entries"]):
        if index >= len(right):
            yield error(table, f"/spec/entries/{index}", "a run is listed twice", _FREEZE)
            return
        if entry != right[index]:
            run, place = short(right[index]["run"]), right[index]["rank"]
            message = f"the policy puts run {run} here, at rank {place}"
            yield error(table, f"/spec/entries/{index}", message, _FREEZE)
            return


def _complete(context: Context, table: Record, runs: list[Record]) -> Iterator[Finding]:
    ranked = context.standings.contenders(context.standings.parts(runs[0]).group)
    if absent := sorted({each.run.digest for each in ranked} - {run.digest for run in runs}):
        message = (
            f"the table leaves out {count(len(absent), 'ranked run')}, such as {short(absent[0])}"
        )
        yield warning(table, "/spec/entries", message, _FREEZE)
