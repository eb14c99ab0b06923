from collections.abc import Iterator

from kernelindex.checks.context import Context, about_copies
from kernelindex.rules.ranking import mismatched
from kernelindex.values.findings import Finding


def check(context: Context) -> Iterator[Finding]:
    """A run's implementation and workload are of one operation."""
    for run in context.of_kind("BenchmarkRun"):
        parts = context.standings.parts(run)
        if mismatched(parts.implementation, parts.workload):
            yield about_copies(context, run)(
                run,
                "/spec/implementationDigest",
                "the implementation is for another operation than the workload",
                "such a run is not ranked: refer to an implementation of the workload's operation",
            )
