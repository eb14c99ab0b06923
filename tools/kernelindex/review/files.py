"""Every path that differs from the base."""

import os

from kernelindex.review.results import FileChange
from kernelindex.storage.view import View

_WORDS = {"A": "added", "D": "removed"}
_NAMES = ("-z", "--name-status", "--no-renames", "--ignore-submodules=none")


def changed_files(view: View) -> list[FileChange]:
    repo = view.repo
    base = view.base or repo.empty_tree
    if view.lineage.committed:
        fields = _fields(repo.run("diff-tree", "-r", *_NAMES, base, view.head or base, "--"))
        untracked = []
    else:
        fields = _fields(repo.run("diff", *_NAMES, base, "--"))
        untracked = _fields(repo.run("ls-files", "-z", "--others", "--exclude-standard"))
    statuses = dict.fromkeys(untracked, "A") | dict(zip(fields[1::2], fields[::2], strict=True))
    return [
        {"path": path, "change": _WORDS.get(status, "changed")}
        for path, status in sorted(statuses.items())
    ]


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
