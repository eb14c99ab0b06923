"""What 10,000 corrections and Reruns cost a query."""

import json
import random
from base64 import b64encode
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from bench.records import put, write
from bench.timing import COMMIT, Rows, over_status, shell, timed
from bench.workspace import Workspace
from kernelindex.model.records import Json, Record, manifest
from kernelindex.rules import signatures
from kernelindex.rules.signers import ALLOWED_SIGNERS
from kernelindex.rules.verdicts import POLICY

EACH = 5_000
_AT = "2026-09-01T00:00:00Z"
_READING_ALL = (
    "from kernelindex.storage.view import View; View.for_queries = lambda view: view; "
    "from kernelindex.commands.main import main; main()"
)


def measure(work: Workspace) -> Rows:
    yield from _with_statements(work.catalog, "catalog")
    yield from _with_statements(work.large, "ten times")


def _with_statements(ledger: Path, size: str) -> Rows:
    run = _add_statements(ledger)[7:19]
    shell(f"git add -A && {COMMIT} && git status", ledger)
    if json.loads(shell(f"ki show {run} --json", ledger))["evidence"] != "verified":
        raise SystemExit("the Reruns of the benchmark do not count")
    for query in ("search rmsnorm gpu:b200 dtype:bf16", f"rank {run}", f"show {run}"):
        took, over = over_status(f"ki {query}", ledger)
        what = f"`ki {query.split()[0]}`, {size}, with {2 * EACH:,} corrections and Reruns"
        yield what, f"{took:.2f} s", over, "+0.4 s"
    reading_all = timed(f'python -c "{_READING_ALL}" {query}', ledger, 3).seconds
    yield "the same, if it read them all", f"{reading_all:.2f} s", f"{reading_all / took:.1f}×", ""
    shell("git reset -q --hard HEAD~1", ledger)


def _add_statements(ledger: Path) -> str:
    """Gives a run that a Rerun confirms. Every Rerun brings its result, a copy of its claim."""
    draw, key = random.Random(0), Ed25519PrivateKey.generate()
    blob = b64encode(signatures.key_blob(key.public_key().public_bytes_raw())).decode()
    write(ledger / ALLOWED_SIGNERS, f"bench {signatures.KEY_TYPE} {blob}\n".encode())
    files = sorted(ledger.glob("records/runs/*/*.json"))
    claims = [
        Record(f"sha256:{f.stem}", json.loads(f.read_bytes())) for f in draw.sample(files, EACH)
    ]
    shown = next(each.digest for each in claims if each.spec["status"] == "passed")
    others = [f"sha256:{file.stem}" for file in files if file.stem != shown[7:]]
    for claim in claims:
        result = put(ledger, claim.manifest | {"spec": claim.spec | {"observedAt": _AT}})
        put(ledger, _rerun(claim.digest, result, key))
    for correction in _corrections(draw.sample(others, EACH)):
        put(ledger, correction)
    return shown


def _rerun(claim: str, result: str, key: Ed25519PrivateKey) -> Json:
    spec = {"claim": claim, "result": result, "runner": "bench", "policy": POLICY, "at": _AT}
    rerun = manifest("Rerun", "rerun", spec)
    public = key.public_key().public_bytes_raw()
    rerun["spec"]["signature"] = signatures.sign(rerun, public, key.sign)
    return rerun


def _corrections(subjects: list[str]) -> Iterator[Json]:
    said = {"reason": "other", "text": "For the benchmark.", "author": {"name": "Bench"}, "at": _AT}
    for subject, action in zip(subjects, cycle(("amend", "retract")), strict=False):
        renamed = {"metadata": {"name": f"renamed-{subject[7:19]}"}} if action == "amend" else {}
        yield manifest(
            "Correction", action, {"subject": subject, "action": action} | said | renamed
        )
