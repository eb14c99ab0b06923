"""Inputs that a workload loads from a safetensors file, each held as a file of one tensor."""

import json
from pathlib import Path

from kernelindex.problems import paths

KEY = "data"
"""The name of the one tensor in a held file."""


def extract(folder: Path, path: str, key: str) -> bytes:
    """Raises ValueError with the cause."""
    data = paths.inside(folder, path).read_bytes()
    start = _data_start(data)
    try:
        entry = json.loads(data[8:start])[key]
        first, last = entry["data_offsets"]
        values = data[start + first : start + last]
        alone = {"dtype": entry["dtype"], "shape": entry["shape"], "data_offsets": [0, len(values)]}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError(f"it is not a safetensors file with the tensor {key}") from None
    header = json.dumps({KEY: alone}, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header + values


def raw(held: bytes) -> bytes:
    """A held tensor's elements, row-major."""
    return held[_data_start(held) :]


def _data_start(data: bytes) -> int:
    return 8 + int.from_bytes(data[:8], "little")
