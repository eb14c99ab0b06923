"""Which way of timing an installed sol-execbench has.

Commits that time differently share one version number, so a hash of the code that makes inputs,
times and compares stands for the version.
"""

import re
from hashlib import sha256
from pathlib import Path

from kernelindex.problems.manifests import COMPARATOR
from kernelindex.rerun.harness import RunnerFault
from kernelindex.values.records import Json, stated

NAME = "sol-execbench"
REPEATS = 3
CONFIG: Json = {"warmup_runs": 10, "iterations": 50, "benchmark_reference": False, "seed": 200}

_COMMITS = {"de9fa6d369c56447": "8d2237d2012cba81f64905b273b592653623abf9"}
"""Code that is known to report the median of CUPTI spans."""


def fingerprint(package: Path) -> str:
    files = [file for part in ("core/bench", "driver") for file in (package / part).rglob("*.py")]
    if not files:
        raise RunnerFault(f"{package} does not hold sol-execbench's timing code", "reinstall it")
    listing = sorted(
        f"{sha256(file.read_bytes()).hexdigest()}  {file.relative_to(package).as_posix()}\n"
        for file in files
    )
    return sha256("".join(listing).encode()).hexdigest()[:16]


def statistic(method: str) -> str:
    """For code that nobody has read, `latency_ms` is what the tool's documents call it."""
    return "median" if method in _COMMITS else "mean"


def protocol(method: str) -> Json:
    if not re.fullmatch("[0-9a-f]{16}", method):
        raise ValueError(f"{NAME} has no method {method}")
    harness = {
        "name": NAME,
        "version": f"code-{method}",
        "repository": "https://github.com/nvidia/sol-execbench",
        "commit": _COMMITS.get(method),
    }
    return {
        "harness": stated(harness),
        "measurement": {
            "timer": "cupti" if method in _COMMITS else "harness_reported",
            "primaryStatistic": statistic(method),
            "compileIncluded": False,
            "warmupIterations": CONFIG["warmup_runs"],
            "measuredIterations": CONFIG["iterations"],
            "samples": REPEATS,
        },
        "correctness": {"reference": "The operation's reference.", "comparator": COMPARATOR},
        "comparability": {
            "family": "kernelindex_sol_execbench",
            "notes": f"The middle one of {REPEATS} latencies that sol-execbench reports for the "
            f"case in one process, with seed {CONFIG['seed']}. Timed outputs are not checked.",
        },
    }
