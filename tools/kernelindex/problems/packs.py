"""Code and the settings that it runs with, as one artifact that a reviewer can read.

The first line holds the settings, and each file's name and length in characters. The files follow
as they were written, each under a line that names it.
"""

import json

from kernelindex.values.records import Json

_MARK = "# kernelindex-pack-v1 "


def pack(settings: Json, files: dict[str, str]) -> bytes:
    header = {"settings": settings, "files": {path: len(text) for path, text in files.items()}}
    body = "".join(_heading(path) + text for path, text in files.items())
    return (_MARK + json.dumps(header) + body).encode()


def unpack(data: bytes) -> tuple[Json, dict[str, str]]:
    """Raises ValueError unless `pack` made exactly these bytes, so no file can hide in another."""
    try:
        text = data.decode()
        end = text.index("\n")
        header = json.loads(text[:end].removeprefix(_MARK))
        files = {}
        for path, length in header["files"].items():
            start = end + len(_heading(path))
            files[path] = text[start : (end := start + length)]
        if isinstance(header["settings"], dict) and pack(header["settings"], files) == data:
            return header["settings"], files
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise ValueError("it does not say how it is built and called")


def _heading(path: str) -> str:
    return f"\n# ---- {path}\n"
