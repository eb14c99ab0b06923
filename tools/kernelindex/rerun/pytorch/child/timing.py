"""The process that runs a solution. It never holds the reference's answers."""

import gc
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from kernelindex.rerun.pytorch.child import timers, values
from kernelindex.rerun.pytorch.child.failures import Cheat, Failure
from kernelindex.rerun.pytorch.child.guards import Guard
from kernelindex.rerun.pytorch.method import WARMUP_CALLS
from kernelindex.values.records import Json


def time_solution(job: Json) -> Json:
    timer = timers.timer_for(timers.select(job["device"]))
    inputs = values.Inputs(job)
    inputs(0)  # whatever making them imports or patches is not the solution's doing
    check = Guard().check
    samples = []
    try:
        kernel = _load(job)
        check()
        gc.disable()
        for number, seed in enumerate(job["seeds"]):
            elapsed, outputs = call(kernel, inputs(seed), job, timer, check)
            samples.append(elapsed)
            for index, output in enumerate(outputs if number in job["checked"] else ()):
                values.save(output, values.output_file(job, number, index))
            gc.collect(0)
    except ModuleNotFoundError as error:
        return {"needs": error.name}
    return {"ns": samples[WARMUP_CALLS:]}


def _load(job: Json) -> Callable[..., Any]:
    path, symbol = job["entry"]
    folder = Path(job["folder"], "solution")
    # As a package, `from .helper import x` works; from the folder, `import helper` does.
    sys.path[:0] = [str(folder), str(folder.parent)]
    module = importlib.import_module(".".join(("solution", *Path(path).with_suffix("").parts)))
    if not callable(kernel := getattr(module, symbol, None)):
        raise Failure("compile_error", f"{path} defines no function {symbol}")
    return kernel  # type: ignore[no-any-return]


def call(
    kernel: Callable[..., Any],
    inputs: list[Any],
    job: Json,
    timer: timers.Timer,
    check: Callable[[], None],
) -> tuple[int, list[torch.Tensor]]:
    """One call's time, and its outputs as they were when that time ended.

    The inputs arrive, and the outputs are copied, in the timed stream's order. So work on another
    stream that starts too early reads zeros, and work that ends too late misses the copy.
    """
    given = [torch.zeros_like(x) if isinstance(x, torch.Tensor) else x for x in inputs]
    copies = [values.blank(each, timer.device) for each in job["outputs"]]
    filled = [torch.zeros_like(each) for each in copies] if job["fills_outputs"] else []
    timer.hold()
    _copy(given, inputs)
    timer.flush()
    returned = timer.time(kernel, given + filled)
    check()
    outputs = values.outputs(filled or returned, job["outputs"], timer.device)
    _copy(copies, outputs)
    elapsed = timer.finish()
    if not all(map(values.same, copies, outputs)):
        raise Cheat("its outputs changed after it returned: work is on another stream or thread")
    for described, before, after in zip(job["inputs"], inputs, given, strict=True):
        if described["name"] not in job["mutable"] and not values.same(before, after):
            raise Cheat(f"it changed its input {described['name']}")
    return elapsed, copies


def _copy(targets: list[Any], sources: list[Any]) -> None:
    for target, source in zip(targets, sources, strict=True):
        if isinstance(source, torch.Tensor):
            target.copy_(source.detach())
