"""The daily commands, on the catalog and at ten times."""

import json
import shutil
from pathlib import Path
from shlex import quote

from bench.timing import Rows, over_status, shell, timed
from bench.workspace import Workspace
from kernelindex.model.kinds import KINDS
from kernelindex.model.shipped import SHIPPED

_WALK = (
    "from time import perf_counter as now; from kernelindex import Ledger; "
    "from kernelindex.storage.history import walk; v = Ledger.open().view; "
    "t = now(); list(walk(v.repo, v.base, 'MDT')); print(now() - t)"
)


_SEARCH = "search rmsnorm gpu:b200 dtype:bf16"
_WAITING = (
    "from contextlib import nullcontext; from kernelindex.storage.cache import QueryCache; "
    "QueryCache.presumed_current = nullcontext; "
    "from kernelindex.commands import main; main._QUERIES = (); main.main()"
)


def _import(work: Workspace) -> Rows:
    ledger = work.new_ledger("imported")

    def empty() -> None:
        shell("rm -rf records .git/kernelindex", ledger)

    took = timed(f"ki import catalog {work.export}", ledger, 3, empty).seconds
    yield "`ki import catalog`", f"{took:.2f} s", "", "under 10 s"


def _schemas_only(small: Path) -> float:
    files: dict[str, list[str]] = {}
    for path in small.glob("records/*/*/*.json"):
        files.setdefault(json.loads(path.read_bytes())["kind"], []).append(
            str(path.relative_to(small))
        )
    seconds = 0.0
    for kind in KINDS.keys() & files.keys():
        (small / ".git/listed").write_text("\n".join(files[kind]))
        schema = quote(str(SHIPPED / "schemas" / f"{kind}.json"))
        command = f"xargs -s 1500000 check-jsonschema --schemafile {schema} < .git/listed"
        seconds += timed(command, small, 1).seconds
    return seconds


def _validate(small: Path, large: Path) -> Rows:
    for ledger in (small, large):
        shutil.rmtree(ledger / ".git/kernelindex", ignore_errors=True)
    whole, schemas = timed("ki validate", small).seconds, _schemas_only(small)
    hashing = timed("find records -type f -print0 | xargs -0 sha256sum", small).seconds
    faster = f"{schemas / whole:.1f}× faster than check-jsonschema ({schemas:.1f} s)"
    yield "`ki validate`, catalog", f"{whole:.2f} s", faster, "15×"
    yield "", "", f"{whole / hashing:.1f}× the time of sha256sum ({hashing:.2f} s)", "toward 4×"
    cost, walk = timed("ki validate", large, 3), float(shell(f'python -c "{_WALK}"', large))
    rest = cost.seconds - walk
    yield (
        "`ki validate`, ten times, less the walk",
        f"{rest:.1f} s",
        f"{rest / whole:.1f}× the catalog's",
        "12×",
    )
    yield "its history walk", f"{walk:.1f} s", "", ""
    yield "its peak memory", f"{cost.mebibytes:.0f} MiB", "", "under 1 GiB"


def _daily(ledger: Path, size: str) -> Rows:
    shell("git status", ledger)
    run = min(ledger.glob("records/runs/80/*"))
    cold = timed(f"ki show {run.stem}", ledger, 1).seconds
    yield f"the first query, which builds the cache, {size}", f"{cold:.1f} s", "", ""
    for command in (
        f"show {run.stem[:12]}",
        f"rank {run.stem[:12]}",
        _SEARCH,
    ):
        took, over = over_status(f"ki {command}", ledger)
        yield f"`ki {command.split()[0]}`, {size}", f"{took:.2f} s", over, "+0.4 s"
    waiting = timed(f'python -c "{_WAITING}" {_SEARCH}', ledger).seconds
    yield (
        "the same, if it waited for `git status`",
        f"{waiting:.2f} s",
        f"{waiting / took:.2f}×",
        "",
    )
    again = json.loads(run.read_bytes())
    again["spec"]["observedAt"] = "2026-01-01T00:00:00Z"
    (ledger / ".git/again.json").write_text(json.dumps(again))
    shell("ki add .git/again.json && git add records", ledger)
    took, over = over_status("ki validate --staged", ledger)
    yield f"`ki validate --staged`, one new run, {size}", f"{took:.2f} s", over, "+0.5 s"
    shell("git reset -q --hard", ledger)


def _clone(ledger: Path, size: str) -> Rows:
    copy = ledger.with_name("clone")
    fetch = timed(
        f"git clone -q --no-checkout {ledger.as_uri()} {quote(str(copy))}", ledger, 1
    ).seconds
    checkout = timed("git reset -q --hard", copy, 1).seconds
    packed, spread = (
        int(shell(f"du -sm {part}", copy).split()[0]) for part in (".git/objects", "records")
    )
    sizes = f"{packed} MiB packed, {spread} MiB checked out"
    yield f"local clone and checkout, {size}", f"{fetch:.1f} s + {checkout:.1f} s", sizes, ""
    shutil.rmtree(copy)


def measure(work: Workspace) -> Rows:
    yield "`ki --help`", f"{timed('ki --help', work.scratch, 9).seconds:.2f} s", "", "under 0.15 s"
    yield from _import(work)
    yield from _validate(work.catalog, work.large)
    for ledger, size in ((work.catalog, "catalog"), (work.large, "ten times")):
        yield from _daily(ledger, size)
        yield from _clone(ledger, size)
    out = work.scratch / "site"
    site = timed(f"ki site {quote(str(out))}", work.catalog, 1).seconds
    written = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    yield "`ki site`, catalog", f"{site:.1f} s", f"{written / 1e6:.0f} MB", "30 s, 160 MB"
