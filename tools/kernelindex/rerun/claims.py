"""A held run, as something to measure again."""

from kernelindex.problems.rebuilding import NotRerunnable, Problem, rebuild
from kernelindex.queries.parts import Parts
from kernelindex.rerun import choosing, machine, measurements
from kernelindex.rerun.harness import RunnerFault
from kernelindex.rerun.measurements import Measurement
from kernelindex.rules.references import dig
from kernelindex.storage.view import View
from kernelindex.values.limits import TIMEOUT_SECONDS
from kernelindex.values.records import Record


class Claim:
    """Raises NotRerunnable unless the ledger alone is enough to run it."""

    def __init__(self, view: View, run: Record) -> None:
        self.run, self.parts = run, Parts(view, run)
        implementation, case = self.parts.implementation, self.parts.workload
        self.problem: Problem = rebuild(self.parts.operation, case, implementation, view.artifact)
        assert implementation and case
        self.implementation, self.case = implementation, case
        protocol = self.parts.protocol.spec if self.parts.protocol else None
        own = choosing.named_in(dig(protocol, "harness", "name"))
        self.harness = choosing.choose(self.problem, own)
        self.judgeable = bool(own and protocol and choosing.measures_by(own, protocol))
        """A rerun may have the claim's protocol, and so confirm or dispute it."""

    def measure(self, device: str | None, timeout: float) -> Measurement:
        """By default, on the kind of device that the claim was measured on."""
        usual = "cpu" if (self.parts.product or "").startswith(machine.CPU) else "cuda"
        with measurements.bench(self.harness, device or usual, timeout) as bench:
            measured = bench(self.problem)
        # A limit that the runner chose must not dispute a claim.
        status, why = measured.result.status, measured.result.log.partition("\n")[0]
        if status == "timeout" and timeout < TIMEOUT_SECONDS:
            hint = f"a hang is a verdict only with a --timeout of {TIMEOUT_SECONDS} or more"
            raise RunnerFault(f"the kernel ran out of time: {why}", hint)
        if status == "resource_exceeded":
            raise RunnerFault(f"the kernel ran out of memory: {why}", "free some, or allow more")
        return measured


def require_published(view: View, run: Record) -> None:
    if not view.published.get("runs", run.digest):
        why = f"the run is not on {view.config.branch}"
        raise NotRerunnable("UNPUBLISHED", why, "merge it first")
