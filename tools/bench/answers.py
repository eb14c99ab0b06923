"""What it costs to ask which kernel to use: by the command, through MCP, and in a fresh clone."""

import os
import shutil
import time
from pathlib import Path
from shlex import quote
from statistics import median

import anyio
from mcp import Client, StdioServerParameters

from bench.timing import Rows, in_turns, over_status, shell
from bench.workspace import Workspace

QUESTIONS = (
    "rmsnorm bf16 hidden=4096 batch=64 on b200",
    "gemm n=4096 k=4096 m=128 B200",
    "amd-fp8-mm MI300X m=1024 n=1536 k=7168",
    "model:llama-3.1-8b",
)


def measure(work: Workspace) -> Rows:
    yield from _first_query(work.catalog)
    yield from _asking(work.catalog, "catalog")
    yield from _asking(work.large, "ten times")


def _first_query(ledger: Path) -> Rows:
    def forget() -> None:
        shutil.rmtree(ledger / ".git/kernelindex", ignore_errors=True)

    validation, first = in_turns("ki validate", f"ki best {quote(QUESTIONS[0])}", ledger, forget)
    against = f"{first / validation:.1f}× `ki validate` ({validation:.2f} s)"
    yield "the first `ki best`, which builds the cache, catalog", f"{first:.2f} s", against, "2×"


def _asking(ledger: Path, size: str) -> Rows:
    shell(f"git status && ki best {quote(QUESTIONS[0])}", ledger)
    served = anyio.run(_served, ledger)
    for question in QUESTIONS:
        took, over = over_status(f"ki best {quote(question)}", ledger)
        yield f"`ki best {question}`, {size}", f"{took:.2f} s", over, "+0.4 s"
        first, again = served[question]
        against = f"{again / took:.2f}× the command; asked for the first time, {first / took:.2f}×"
        yield "the same through MCP", f"{again:.3f} s", against, "0.33×"


async def _served(ledger: Path) -> dict[str, tuple[float, float]]:
    """For each question, its first time and the median of four more, on a server that has
    answered one other."""
    server = StdioServerParameters(command="ki", args=["mcp"], cwd=ledger, env=dict(os.environ))
    async with Client(server) as client:

        async def ask(question: str) -> float:
            start = time.perf_counter()
            if (await client.call_tool("best", {"query": question})).is_error:
                raise SystemExit(f"the server could not answer `{question}`")
            return time.perf_counter() - start

        await ask("histogram l4")
        return {
            question: (await ask(question), median([await ask(question) for _ in range(4)]))
            for question in QUESTIONS
        }
