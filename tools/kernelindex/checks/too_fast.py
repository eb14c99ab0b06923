from collections.abc import Iterator

from kernelindex.checks.context import Context, warning
from kernelindex.rules.units import NANOSECONDS
from kernelindex.values.findings import Finding

_LEAST_NS = 500


def check(context: Context) -> Iterator[Finding]:
    """No GPU kernel launches and finishes in under 500 ns."""
    for run in context.of_kind("BenchmarkRun"):
        parts = context.standings.parts(run)
        measured = parts.measured
        if run.spec["status"] != "passed" or not measured:
            continue
        on_cpu = (parts.product or "").startswith("CPU")
        if 0 < measured.value * NANOSECONDS.get(measured.unit, 0) < _LEAST_NS and not on_cpu:
            message = f"{measured.shown} is less than a GPU needs to run any kernel"
            yield warning(
                run, "/spec", message, "check the unit, and that the timer waits for the GPU"
            )
