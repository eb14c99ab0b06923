"""A house rule: a time rests on at least 20 samples."""

from collections.abc import Iterator

from kernelindex import Context, Finding

FEWEST = 20


def check(context: Context) -> Iterator[Finding]:
    for record in context.new:
        samples = record.spec.get("timing", {}).get("samples")
        if samples is not None and samples < FEWEST:
            yield Finding(
                severity="warning",
                path=record.path,
                pointer="/spec/timing/samples",
                message=f"the time rests on {samples} samples, fewer than {FEWEST}",
                hint="measure again with more iterations",
            )
