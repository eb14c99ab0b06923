"""What a table cannot vouch for."""

from kernelindex.queries.parts import Parts
from kernelindex.values.results import Entry
from kernelindex.values.words import count

_SPREAD = ("confidence95", "mad", "p05", "p95", "minimum", "maximum")
_SPREAD_STATISTICS = ("std", "stddev", "p20", "p80", "minimum", "maximum")


def of_protocol(parts: Parts) -> list[str]:
    if parts.protocol is None:
        return ["The protocol is not held, so nothing is known of the method."]
    spec, notes = parts.protocol.spec, []
    if not {"version", "commit"} & spec["harness"].keys():
        notes.append("No harness version is stated, so these runs may have been timed differently.")
    if "correctness" not in spec:
        notes.append("No correctness check: the harness did not check that the output is right.")
    return notes


def of_table(parts: list[Parts], entries: list[Entry]) -> list[str]:
    """`parts` are of the ranked runs, or of any run of the group if none is ranked."""
    notes = of_protocol(parts[0])
    if parts[0].workload is None:
        notes.append("The workload is not held: it is known only by its digest.")
    if entries and (bare := sum(not _has_spread(each) for each in parts)):
        which = "" if bare == len(parts) else f" for {count(bare, 'run')}"
        notes.append(f"No spread is given{which}, so a small gap may be noise.")
    if disputed := sum(entry["disputed"] for entry in entries):
        notes.append(f"A rerun disputes {count(disputed, 'run')} here.")
    if _scored_otherwise(entries):
        notes.append("The source's own score (SOL) orders this group differently.")
    return notes


def _has_spread(parts: Parts) -> bool:
    spec = parts.run.spec
    latency = spec.get("timing", {}).get("latencyNs", {})
    return any(name in latency for name in _SPREAD) or any(
        each["statistic"] in _SPREAD_STATISTICS for each in spec.get("measurements", [])
    )


def _scored_otherwise(entries: list[Entry]) -> bool:
    scored = sorted((e["rank"], -e["sourceScore"]) for e in entries if e["sourceScore"] is not None)
    scores = [score for _, score in scored]
    return scores != sorted(scores)
