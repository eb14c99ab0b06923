"""All that a search can know of a run. The site's search is given the same."""

from typing import TypedDict

from kernelindex.problems import spelling
from kernelindex.queries.parts import Parts
from kernelindex.queries.standings import Standings
from kernelindex.rules import terms
from kernelindex.rules.references import artifacts
from kernelindex.search.results import Reuse
from kernelindex.storage.index_rows import STANDINGS
from kernelindex.values.records import Record

FILTERS = ("gpu", "dtype", "source", "evidence", "license", "language", "status", "has")
NOWHERE = "\U0010ffff" * 201
"""The place of a record that is not held: after every name."""

Order = tuple[str, str, str, str]


class Facts(TypedDict):
    words: str
    values: dict[str, list[str]]
    """For each filter."""
    axes: dict[str, list[int]]


def facts_of(standings: Standings, run: Record) -> Facts:
    parts = standings.parts(run)
    named = (run, parts.implementation, parts.project, parts.operation, parts.environment)
    words = (terms.words(standings.view.metadata(r), r.spec) for r in filter(None, named))
    axes: dict[str, set[int]] = {}
    for record in filter(None, (parts.workload, parts.operation)):
        for name, size in terms.axes(record):
            axes.setdefault(name, set()).add(size)
    return {
        "words": " ".join(dict.fromkeys(" ".join(words).split(" "))),
        "values": values_of(standings, run),
        "axes": {name: sorted(sizes) for name, sizes in axes.items()},
    }


def values_of(standings: Standings, run: Record) -> dict[str, list[str]]:
    """The dtypes are the workload's; failing that the operation's, or the implementation's."""
    parts = standings.parts(run)
    found: dict[str, list[str]] = {name: [] for name in FILTERS}
    stating = (run, parts.environment, parts.implementation, parts.operation, parts.workload)
    for record in filter(None, stating):
        found |= {name: values for name, values in terms.values(record).items() if values}
    found["dtype"] = list(dict.fromkeys(map(spelling.dtype, found["dtype"])))
    level, disputed = standings.evidence(run)
    found["evidence"] = [level, *["disputed"] * disputed]
    if standing := standings.view.corrections.standing(run.digest):
        found["status"].append(STANDINGS[standing])
    return found


def reuse_of(parts: Parts) -> Reuse:
    stated = terms.values(parts.implementation) if parts.implementation else {}
    language, licence = (next(iter(stated.get(name, [])), None) for name in ("language", "license"))
    source = parts.implementation and artifacts(parts.implementation.manifest).get("source")
    return {
        "language": language,
        "license": licence,
        "hasSource": "source" in stated.get("has", []),
        "sourceHeld": bool(source and parts.view.artifact(source) is not None),
    }


def order_of(parts: Parts) -> Order:
    """Where a run's group is listed: by names alone, which say nothing of its results."""
    operation, environment, workload = (
        terms.place(parts.view.metadata(record), record.spec) if record else NOWHERE
        for record in (parts.operation, parts.environment, parts.workload)
    )
    return operation, environment, workload, parts.group.id
