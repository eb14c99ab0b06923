"""Timing whole commands."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

Rows = Iterator[tuple[str, str, str, str]]
"""What was measured, the figure, its baseline, and its target."""

COMMIT = "git -c user.name=Bench -c user.email=bench@example.org -c gc.auto=0 commit -qm Add"


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def timed(
    command: str, folder: Path, times: int = 5, before: Callable[[], object] = lambda: None
) -> Cost:
    """The median time and the peak memory of a shell command, which must succeed."""
    costs = []
    for _ in range(times):
        before()
        start = time.perf_counter()
        process = subprocess.Popen(command, shell=True, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"`{command}` failed in {folder}")
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss / 1024))
    return Cost(median(c.seconds for c in costs), max(c.mebibytes for c in costs))


def in_turns(
    baseline: str, command: str, folder: Path, before: Callable[[], object] = lambda: None
) -> tuple[float, float]:
    """The median seconds of each. They take turns, as a machine's speed drifts."""
    turns = [[timed(each, folder, 1, before) for each in (baseline, command)] for _ in range(7)]
    return median(first.seconds for first, _ in turns), median(other.seconds for _, other in turns)


def over_status(command: str, folder: Path) -> tuple[float, str]:
    """Its seconds, and in words how much longer that is than `git status`."""
    status, took = in_turns("git status", command, folder)
    return took, f"`git status` ({status:.2f} s) {took - status:+.2f} s"


def shell(command: str, folder: Path) -> str:
    return subprocess.run(
        command, shell=True, cwd=folder, check=True, stdout=subprocess.PIPE, text=True
    ).stdout
