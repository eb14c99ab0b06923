"""The timing method. Any change to how a number comes about needs a new VERSION."""

from statistics import median, quantiles

from kernelindex.problems.manifests import COMPARATOR
from kernelindex.values.limits import MIB
from kernelindex.values.records import Json

NAME = "kernelindex-pytorch"
VERSION = "1"

PROCESSES = 7
"""The range of seven medians holds their distribution's median 1 - 2/2^7 = 98% of the time."""
WARMUP_CALLS = 10
TIMED_CALLS = 20
CHECKED_CALLS = 4
"""Of each process's timed calls. A kernel must skip half of them to move its median."""
FLUSH_BYTES = {"cpu": 32 * MIB, "cuda": 256 * MIB}

_TIMERS = {
    "cpu": ("monotonic_clock", "call_returns"),
    "cuda": ("cuda_events", "device_synchronize"),
}
_DEVICE_NOTES = {
    "cpu": "A CPU timing, on one thread, with freed memory reused; it says nothing about any GPU.",
    "cuda": "Launches are queued behind a busy stream, so up to 1 ms of host time is left out.",
}


def protocol(device: str) -> Json:
    if device not in _TIMERS:
        raise ValueError(f"{NAME} has no method {device}")
    timer, synchronization = _TIMERS[device]
    notes = (
        f"{PROCESSES} child processes in turn, each with a time limit and a clean environment. "
        f"Every call gets new inputs, after a {FLUSH_BYTES[device] // MIB} MiB write flushes the "
        "L2 cache. The value is the median of the processes' medians, and the 95% interval is "
        "their range. Raw samples are kept. After every call: inputs unchanged, timers unpatched, "
        "outputs plain tensors and complete, no other thread alive. Random floats are standard "
        f"normal. {_DEVICE_NOTES[device]}"
    )
    return {
        "harness": {"name": NAME, "version": VERSION},
        "measurement": {
            "timer": timer,
            "primaryStatistic": "median",
            "synchronization": synchronization,
            "inputRegeneration": "every_call",
            "compileIncluded": False,
            "setupIncluded": False,
            "warmupIterations": WARMUP_CALLS,
            "measuredIterations": TIMED_CALLS,
            "samples": PROCESSES * TIMED_CALLS,
            "outlierPolicy": "none dropped",
        },
        "correctness": {
            "reference": "The operation's reference, in a process that loads no solution, against "
            f"each process's first call and {CHECKED_CALLS} of its timed calls, chosen at random.",
            "comparator": COMPARATOR,
        },
        "comparability": {"family": f"kernelindex_pytorch_{device}", "notes": notes},
    }


def latency(processes: list[list[int]]) -> Json:
    """A run's `latencyNs`, from each process's samples."""
    medians = [median(samples) for samples in processes]
    every = [sample for samples in processes for sample in samples]
    middle, cuts = median(medians), quantiles(every, n=20, method="inclusive")
    return {
        "median": round(middle),
        "confidence95": [round(min(medians)), round(max(medians))],
        "minimum": min(every),
        "p05": round(cuts[0]),
        "p95": round(cuts[-1]),
        "maximum": max(every),
        "mad": round(median(abs(sample - middle) for sample in every)),
    }
