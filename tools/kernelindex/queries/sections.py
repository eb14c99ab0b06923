"""The sections of a run's page, as labelled rows."""

from collections.abc import Iterable
from typing import Any

import orjson

from kernelindex.queries.caveats import unchecked
from kernelindex.queries.parts import Parts
from kernelindex.rules import units
from kernelindex.rules.differences import flatten
from kernelindex.rules.references import artifacts, dig
from kernelindex.storage.view import View
from kernelindex.values.kinds import ARTIFACTS
from kernelindex.values.records import Json, Record
from kernelindex.values.results import Section

Rows = Iterable[tuple[str, Any]]


def section(title: str, rows: Rows, note: str = "") -> Section:
    """Rows with no value are left out."""
    worded = [[label, _worded(value)] for label, value in rows if value not in (None, {}, [])]
    return {"title": title, "rows": worded, "note": note}


def _worded(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def of_run(parts: Parts) -> list[Section]:
    makers = (_identity, _correctness, _workload, _measurements, _protocol, _environment)
    pinning = (parts.run, parts.implementation, parts.operation, parts.workload)
    held = list(artifact_rows(parts.view, filter(None, pinning)))
    none = "" if held else "No artifacts published with this run."
    return [*(make(parts) for make in makers), section("Artifacts", held, none)]


def artifact_rows(view: View, records: Iterable[Record]) -> Rows:
    for record in records:
        for role, digest in artifacts(record.manifest).items():
            absent = "taken down" if view.taken_down(ARTIFACTS, digest) else "not held"
            yield role, f"{digest} ({absent if view.artifact(digest) is None else 'held'})"


def sol_line(run: Json) -> str | None:
    metrics = dig(run, "sourceNative", "metrics") or {}
    if "sol_score" not in metrics:
        return None
    words = [f"SOL {metrics['sol_score']:.4f}"]
    if "avg_speedup" in metrics:
        words.append(f"{metrics['avg_speedup']:.2f}× reference")
    if {"fast_1_count", "fast_1_total"} <= metrics.keys():
        words.append(f"{metrics['fast_1_count']}/{metrics['fast_1_total']} cases faster")
    return " · ".join(words)


def _identity(parts: Parts) -> Section:
    native = parts.run.spec.get("sourceNative", {})
    spec = parts.implementation.spec if parts.implementation else {}
    licensing = spec.get("licensing", {})
    rows = {
        "operation": parts.operation_name,
        "implementation": parts.name,
        "project": parts.project_name,
        "revision": parts.revision,
        "language": dig(spec, "callable", "language"),
        "code licence": licensing.get("concluded") or licensing.get("declared"),
        "workload": parts.workload_name,
        "group": parts.group.id,
        "comparison key": parts.comparison_key or "not known, as the workload is not held",
        "source": parts.source.spec["name"] if parts.source else native.get("source"),
        "external id": native.get("externalId"),
        "digest": parts.run.digest,
    }
    return section("Identity", rows.items())


def _correctness(parts: Parts) -> Section:
    spec, note = parts.run.spec, ""
    if spec["status"] == "passed" and "correctness" not in spec:
        if unchecked(parts):
            note = "No correctness check: passed means only that it ran."
        else:
            by = "source" if "sourceNative" in spec else "submitter"
            note = f"Marked passed by the {by}; no errors or tolerances came with the run."
    return section(
        "Correctness", [("status", spec["status"]), *spec.get("correctness", {}).items()], note
    )


def _workload(parts: Parts) -> Section:
    if parts.workload is None:
        rows: Rows = [("digest", parts.group.workload)]
        return section("Workload", rows, "This ledger does not hold the workload.")
    spec = parts.workload.spec
    rows = [
        *spec.get("axes", {}).items(),
        ("cases", len(spec.get("cases", [])) or None),
        *((name, f"{t['dtype']} {t['shape']}") for name, t in spec.get("tensors", {}).items()),
        *((name, f"{s['dtype']} {s['value']}") for name, s in spec.get("scalars", {}).items()),
        *spec["correctness"].items(),
    ]
    return section("Workload", rows)


def _measurements(parts: Parts) -> Section:
    spec = parts.run.spec
    rows: list[tuple[str, Any]] = []
    for statistic, value in (dig(spec, "timing", "latencyNs") or {}).items():
        ends = value if isinstance(value, list) else [value]
        rows.append((f"latency · {statistic}", " – ".join(units.display(ns, "ns") for ns in ends)))
    rows.append(("samples", dig(spec, "timing", "samples")))
    for each in spec.get("measurements", []):
        rows.append(
            (f"{each['metric']} · {each['statistic']}", units.display(each["value"], each["unit"]))
        )
    rows += flatten(dig(spec, "sourceNative", "metrics") or {}, "source · ").items()
    return section("Measurements", rows, "" if parts.measured else "This run has no measurement.")


def _protocol(parts: Parts) -> Section:
    if parts.protocol is None:
        return section(
            "Protocol", [("digest", parts.group.protocol)], "This ledger does not hold it."
        )
    spec = parts.protocol.spec
    rows = {
        "harness": parts.harness,
        "repository": spec["harness"].get("repository"),
        "commit": spec["harness"].get("commit"),
        **spec["measurement"],
        **spec.get("devicePolicy", {}),
        "correctnessReference": dig(spec, "correctness", "reference"),
        "comparator": dig(spec, "correctness", "comparator"),
        "comparabilityFamily": dig(spec, "comparability", "family"),
    }
    return section("Protocol", rows.items(), dig(spec, "comparability", "notes") or "")


def _environment(parts: Parts) -> Section:
    if parts.environment is None:
        rows: Json = {"digest": parts.group.environment}
        return section("Environment", rows.items(), "This ledger does not hold it.")
    spec = parts.environment.spec
    hardware, software = dict(spec["hardware"]), dict(spec["software"])
    framework = software.pop("framework", None)
    rows = {
        "device": f"{hardware.pop('product')} ({hardware.pop('architecture')})",
        **hardware,
        "framework": framework and f"{framework['name']} {framework['version']}",
        **flatten(software),
        **flatten(spec.get("settings", {})),
        "image": spec.get("imageDigest"),
    }
    return section("Environment", rows.items())
