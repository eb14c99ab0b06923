"""Every path that differs from the base."""

from kernelindex.review.results import FileChange
from kernelindex.storage.git import fields_of
from kernelindex.storage.view import View

_WORDS = {"A": "added", "D": "removed"}
_NAMES = ("-z", "--name-status", "--no-renames", "--ignore-submodules=none")


def changed_files(view: View) -> list[FileChange]:
    repo = view.repo
    base = view.base or repo.empty_tree
    if view.lineage.committed:
        fields = fields_of(repo.run("diff-tree", "-r", *_NAMES, base, view.head or base, "--"))
        untracked = []
    else:
        fields = fields_of(repo.run("diff", *_NAMES, base, "--"))
        untracked = fields_of(repo.run("ls-files", "-z", "--others", "--exclude-standard"))
    statuses = dict.fromkeys(untracked, "A") | dict(zip(fields[1::2], fields[::2], strict=True))
    return [
        {"path": path, "change": _WORDS.get(status, "changed")}
        for path, status in sorted(statuses.items())
    ]
