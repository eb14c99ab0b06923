"""The environment: only what was seen, and nothing that changes from one run to the next."""

import platform
import re
import shutil
from contextlib import suppress
from pathlib import Path

from kernelindex.problems import spelling
from kernelindex.rerun import gpus
from kernelindex.rerun.harness import RunnerFault
from kernelindex.values.errors import InputError
from kernelindex.values.records import Json, stated

CPU = "CPU: "
"""How the product of a CPU starts, so that nobody takes its timings for a GPU's."""


def check_device(device: str) -> None:
    if not re.fullmatch("cpu|cuda(:[0-9]{1,3})?", device):
        raise InputError(f"{device} is not a device", "use cuda, cuda:N or cpu")


def cpu_product() -> str:
    with suppress(OSError):
        if named := re.search(r"^model name\s*:(.+)", Path("/proc/cpuinfo").read_text(), re.M):
            return CPU + " ".join(named[1].split())
    return CPU + platform.machine()


class Machine:
    """From what `probe` saw of a device."""

    def __init__(self, device: str, seen: Json) -> None:
        if "missing" in seen:
            raise RunnerFault(
                f"there is no device {device} here: {seen['missing']}",
                "run this on a machine with a GPU, or ask for a CPU timing with --device cpu",
            )
        self._seen = seen
        self.locked = gpus.locked_clock() if device != "cpu" else None
        asks = seen.get("cuda") and (self.locked or shutil.which("nvidia-smi"))
        self._gpu: str | None = seen["uuid"] if asks else None

    def clock(self) -> int | None:
        """For the raw samples. It is a fault if a locked clock has moved."""
        return gpus.read_clock(self._gpu, self.locked) if self._gpu else None

    def environment(self) -> Json:
        seen = self._seen
        fields = ("driver_version", "power.limit", "persistence_mode", "ecc.mode.current")
        driver, watts, persistent, ecc = gpus.query(self._gpu, *fields) if self._gpu else [None] * 4
        locked = self._gpu and self.locked
        software = {
            "operatingSystem": _system(),
            "driver": driver,
            "cudaToolkit": seen.get("cuda"),
            "framework": {"name": "pytorch", "version": seen["torch"]},
            "libraries": stated({name: seen.get(name) for name in ("python", "triton", "rocm")}),
        }
        settings = {
            "powerLimitWatts": float(watts) if watts else None,
            "persistenceMode": persistent == "Enabled" if persistent else None,
            "eccEnabled": ecc == "Enabled" if ecc else None,
            "clocksLocked": True if locked else None,
            "environmentVariables": {gpus.LOCKED_CLOCK: str(locked)} if locked else None,
        }
        spec = {"hardware": self._hardware(), "software": stated(software)}
        return stated(spec | {"settings": stated(settings) or None})

    def _hardware(self) -> Json:
        if "product" not in self._seen:
            maker = spelling.vendor(product := cpu_product())
            return {
                "vendor": "unknown" if maker == "nvidia" else maker,
                "architecture": spelling.token(platform.machine()),
                "product": product,
            }
        return {
            "vendor": "amd" if self._seen["rocm"] else "nvidia",
            "architecture": self._seen["architecture"],
            "product": self._seen["product"],
            "memoryBytes": self._seen["memory"],
        }


def _system() -> str:
    with suppress(OSError, KeyError):
        release = platform.freedesktop_os_release()
        return f"{release['NAME']} {release['VERSION_ID']}"
    return platform.system()
