"""A run's primary measurement, and the group in which it may be ranked."""

from functools import lru_cache
from typing import NamedTuple

import orjson

from kernelindex.model.records import Run, Workload
from kernelindex.rules import display, units
from kernelindex.rules.canonical import hash_bytes, hash_value

_WIDEST_RATIO = 1e100  # so that no absurd value makes one infinite, or zero


class Primary(NamedTuple):
    metric: str
    statistic: str
    unit: str
    value: float
    interval: list[float] | None = None

    @property
    def shown(self) -> str:
        return display.value(self.value, self.unit)

    @property
    def cost(self) -> float:
        """Orders values best first."""
        return -self.value if units.better(self.unit) == "higher" else self.value

    def times_worse_than(self, other: "Primary") -> float:
        """Both must be positive and in one unit, as two ranked runs of a group are."""
        worse, better = (other, self) if units.better(self.unit) == "higher" else (self, other)
        return min(max(worse.value / better.value, 1 / _WIDEST_RATIO), _WIDEST_RATIO)


def primary(run: Run) -> Primary | None:
    if timing := run.timing:
        statistic, latency = timing.primary_statistic, timing.latency_ns
        median, mean = latency.median, latency.mean
        value = mean if median is None or (statistic == "mean" and mean is not None) else median
        assert value is not None
        return Primary("latency", statistic, "ns", value, latency.confidence95)
    if measurements := run.measurements:
        first = measurements[0]
        return Primary(first.metric, first.statistic, first.unit, first.value)
    return None


class Group(NamedTuple):
    """What runs must share to be ranked together."""

    workload: str
    protocol: str
    environment: str
    metric: str

    @property
    def id(self) -> str:
        return _group_id(self)

    def comparison_key(self, workload: Workload) -> str:
        """kernelindex.com's name for this group."""
        correctness = _hash_of_json(orjson.dumps({"correctness": workload.correctness.json}))
        return _comparison_key(self, workload.operation_spec_digest, correctness)


@lru_cache(maxsize=1 << 10)
def _hash_of_json(text: bytes) -> str:
    """Thousands of workloads share a few tolerances."""
    return hash_value(orjson.loads(text))


@lru_cache(maxsize=1 << 15)
def _comparison_key(group: Group, operation: str, correctness: str) -> str:
    return hash_value(
        {"v": 1, "operation": operation, "correctness": correctness, **group._asdict()}
    )


@lru_cache(maxsize=1 << 15)
def _group_id(group: Group) -> str:
    return hash_bytes(orjson.dumps(group._asdict(), option=orjson.OPT_SORT_KEYS))  # RFC 8785


def group_of(run: Run) -> Group:
    measured = primary(run)
    metric = ":".join(measured[:3]) if measured else "none"
    return Group(run.workload_digest, run.protocol_digest, run.environment_digest, metric)
