"""Runs with all that they refer to, in the form that `ki add` and kernelindex.com take."""

from collections.abc import Iterator, Sequence

from kernelindex.queries.parts import Parts, project_of
from kernelindex.queries.standings import Standings
from kernelindex.rules import ranking
from kernelindex.rules.references import artifacts, dig
from kernelindex.storage.index_rows import STANDINGS
from kernelindex.storage.view import View
from kernelindex.values.errors import Refused
from kernelindex.values.records import Json, Record, short
from kernelindex.values.words import count


class Bundle:
    """Metadata is as amended, since a bundle has no place for Corrections."""

    def __init__(self, standings: Standings, runs: Sequence[Record]) -> None:
        self._view = standings.view
        self._runs = list({run.digest: standings.parts(run) for run in runs}.values())
        self._implementations = _once([parts.implementation for parts in self._runs])
        self._workloads = _once([parts.workload for parts in self._runs])
        self._operations = _once(
            [_operation(self._view, each) for each in (*self._workloads, *self._implementations)]
        )
        self._sources = _once([_excuse(parts) for parts in self._runs])

    def as_json(self) -> Json:
        projects = _once([parts.project for parts in self._runs])
        sources = {"sources": list(map(self._manifest, self._sources))} if self._sources else {}
        return sources | {
            "projects": list(map(self._manifest, projects)),
            "operations": list(map(self._manifest, self._operations)),
            "workloads": list(map(self._manifest, self._workloads)),
            "implementations": list(map(self._implementation, self._implementations)),
            "runs": list(map(self._run, self._runs)),
        }

    def _manifest(self, record: Record) -> Json:
        return record.manifest | {"metadata": self._view.metadata(record)}

    def _run(self, parts: Parts) -> Json:
        held = {"run": parts.run, "protocol": parts.protocol, "environment": parts.environment}
        return {key: self._manifest(record) for key, record in held.items() if record}

    def _implementation(self, record: Record) -> Json:
        manifest = self._manifest(record)
        if project := project_of(self._view, record):
            return {"manifest": manifest, "projectSlug": self._view.metadata(project)["name"]}
        if "project" in (labels := self._view.labels(record)):  # it would lead nowhere
            others = {key: value for key, value in labels.items() if key != "project"}
            manifest["metadata"] = manifest["metadata"] | {"labels": others}
        return {"manifest": manifest}

    def notes(self) -> Iterator[str]:
        """What a bundle cannot carry."""
        for parts in self._runs:
            if standing := self._view.corrections.standing(parts.run.digest):
                name = short(parts.run.digest)
                yield f"{name} is {STANDINGS[standing]} here, and the bundle does not say so"
        for source in _once([parts.source for parts in self._runs]):
            terms = filter(None, map(source.spec.get, ("attribution", "license", "terms")))
            yield "; ".join((f"keep the credit and terms of {source.spec['name']}", *terms))
        if self._sources:
            yield (
                "only `ki add` takes this bundle: a run's parts are missing or do not fit, "
                "so it has `sources` to say where the run was copied from"
            )
        if bare := sum(not project_of(self._view, each) for each in self._implementations):
            yield f"no projectSlug for {count(bare, 'implementation')}: no project is held"
        records = [p.run for p in self._runs] + self._implementations + self._operations
        pinned = {d for r in records + self._workloads for d in artifacts(r.manifest).values()}
        if held := sum(self._view.artifact(digest) is not None for digest in pinned):
            yield f"{count(held, 'artifact')} left out: copy records/artifacts/ to keep them"


def _once(records: Sequence[Record | None]) -> list[Record]:
    return list({record.digest: record for record in filter(None, records)}.values())


def _operation(view: View, record: Record) -> Record:
    digest = record.spec.get("operationSpecDigest") or dig(record.spec, "operation", "specDigest")
    if operation := view.get("operations", digest):
        return operation
    raise _incomplete(record, "operation")


def _excuse(parts: Parts) -> Record | None:
    """The Source without which another ledger would refuse this run, if it would."""
    needed = ("implementation", "workload", "protocol", "environment")
    missing = [part for part in needed if getattr(parts, part) is None]
    if not missing and not ranking.mismatched(parts.implementation, parts.workload):
        return None
    if parts.source is None:
        raise _incomplete(parts.run, missing[0] if missing else "workload's operation")
    return parts.source


def _incomplete(record: Record, part: str) -> Refused:
    name = short(record.digest)
    return Refused(
        f"the {part} of {name} is not held, so no ledger would take the bundle",
        f"leave that run out; `ki show {name}` says more",
    )
