"""Outlines: the little of a record that `best` needs to choose among thousands.

Each is made from one record alone, so the cache can store it under the file's blob id.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from kernelindex.model.records import Case, Json, Operation, Run, Suite, Workload
from kernelindex.rules import flags, floors, ranking, terms, units
from kernelindex.rules.groups import primary


class OperationOutline(NamedTuple):
    digest: str
    names: list[str]
    """Its own, squashed."""
    place: str
    words: str
    values: dict[str, list[str]]
    """For each filter but `dtype`."""
    dtypes: list[str]
    quantised: list[str]
    """The dtypes that only its names tell."""
    axes: list[str]
    constants: dict[str, int]


class WorkloadOutline(NamedTuple):
    digest: str
    operation: str
    place: str
    suite: bool
    dtypes: list[str]
    cases: list[dict[str, int]]
    most_bytes_in: float


class RunOutline(NamedTuple):
    digest: str
    implementation: str
    cost: float | None
    """None if the run itself gives cause not to rank it."""
    time_ns: float | None
    invites_doubt: bool


def _of_operation(operation: Operation, metadata: Json) -> OperationOutline:
    stated, described = terms.values(operation), terms.described(metadata)
    own = terms.own_names(metadata)
    names = map(terms.spaced, (*own, *terms.tags(metadata), operation.family))
    return OperationOutline(
        operation.digest,
        list(dict.fromkeys(map(terms.squash, own))),
        terms.place(metadata, operation),
        terms.words(metadata, operation),
        {
            "family": stated["family"],
            "model": described["model"],
            "operation": list(dict.fromkeys(names)),
        },
        stated["dtype"],
        described["dtype"],
        list(dict.fromkeys(map(terms.squash, operation.axes))),
        terms.cases(operation)[0],
    )


def _of_workload(workload: Workload, metadata: Json) -> WorkloadOutline:
    return WorkloadOutline(
        workload.digest,
        workload.operation_spec_digest,
        terms.place(metadata, workload),
        isinstance(workload, Suite),
        terms.values(workload).get("dtype", []),
        terms.cases(workload),
        floors.most_bytes_in(workload) if isinstance(workload, Case) else 0,
    )


def _of_run(run: Run, _: Json) -> RunOutline:
    measured = primary(run)
    if not measured or ranking.ineligible(run, None, False):
        return RunOutline(run.digest, run.implementation_digest, None, None, False)
    time_ns = measured.value * units.NANOSECONDS.get(measured.unit, 0) or None
    doubt = flags.invites_doubt(run)
    return RunOutline(run.digest, run.implementation_digest, measured.cost, time_ns, doubt)


FOLDERS: dict[type, str] = {
    OperationOutline: Operation.FOLDER,
    WorkloadOutline: Workload.FOLDER,
    RunOutline: Run.FOLDER,
}
MAKERS: dict[str, Callable[[Any, Json], tuple[Any, ...]]] = {
    Operation.FOLDER: _of_operation,
    Workload.FOLDER: _of_workload,
    Run.FOLDER: _of_run,
}
"""By folder. Each takes a record, and the metadata that is shown for it."""
