"""What git's objects and history say about `records/`. Plumbing only, so that no user's
configuration changes an answer, and never with rename detection, which would hide an edit."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from kernelindex.model.errors import InputError
from kernelindex.storage.git import Git, Repo, fields_of

_RAW = ("-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
_RECORDS = ("records",)
_MOST_PATHS = 200
"""Past this, git is quicker to give every path than to match each against a list."""


class Blob(NamedTuple):
    mode: str
    oid: str


class Change(NamedTuple):
    path: str
    old: Blob | None
    new: Blob | None
    commit: str = ""


def listing(repo: Repo, commit: str | None, *under: str) -> dict[str, Blob]:
    if commit is None:
        return {}
    rows = fields_of(repo.run("ls-tree", "-r", "-z", commit, "--", *(under or _RECORDS)))
    split = (row.split("\t", 1) for row in rows)
    return {path: Blob(head[:6], head.rpartition(" ")[2]) for head, path in split}


def between(repo: Repo, old: str | None, new: str, paths: Sequence[str] = _RECORDS) -> list[Change]:
    return list(_changes(repo.run("diff-tree", *_RAW, old or repo.empty_tree, new, "--", *paths)))


def staged(repo: Repo, base: str | None) -> list[Change]:
    """How the index differs from `base`."""
    against = ("--cached", "--ita-invisible-in-index", base or repo.empty_tree)
    return list(_changes(repo.run("diff-index", *_RAW, *against, "--", *_RECORDS)))


def unclean(repo: Repo) -> list[str]:
    """The paths at which the working tree may differ from HEAD, ignored files included."""
    return [row[3:] for row in fields_of(repo.text(*_STATUS, "--", *_RECORDS))]


def head_start(folder: str) -> AbstractContextManager[None]:
    """For a block that writes no record: git starts on `unclean` now, if a ledger's root is there.
    In a large ledger, that is the longest part of a query."""
    if not os.path.isdir(os.path.join(folder, *_RECORDS)):
        return nullcontext()
    return Git(Path(folder).resolve()).asking_ahead(*_STATUS, "--", *_RECORDS)


def walk(repo: Repo, tip: str, statuses: str, paths: Sequence[str] = _RECORDS) -> Iterator[Change]:
    """Changes with those statuses along the first parents of `tip`, oldest first."""
    return changes_in(repo, steps(repo, tip), statuses, paths)


def steps(repo: Repo, tip: str) -> list[str]:
    """Along the first parents of `tip`, oldest first: a commit, and after a space its parent."""
    rows = repo.text("rev-list", "--first-parent", "--parents", "--reverse", tip).splitlines()
    return [" ".join(row.split()[:2]) for row in rows]


def changes_in(
    repo: Repo, steps: Sequence[str], statuses: str, paths: Sequence[str] = _RECORDS
) -> Iterator[Change]:
    # The first commit may hold a whole catalog, and can only add.
    root = ("--root",) if "A" in statuses else ()
    options = ("--stdin", *root, *_RAW, f"--diff-filter={statuses}")
    pairs = "".join(f"{step}\n" for step in steps).encode()
    return _changes(repo.run("diff-tree", *options, "--", *paths, stdin=pairs))


class First(NamedTuple):
    """The commit that added a file."""

    commit: str
    date: str
    position: int
    """Along its branch: a later commit has a higher one."""


def first_commits(repo: Repo, tip: str, paths: Sequence[str] = _RECORDS) -> dict[str, First]:
    """For each file that was ever at those paths, or under them."""
    options = ("--first-parent", "--reverse", "--no-commit-header", "--format=%H %cs")
    rows = (row.split() for row in repo.text("rev-list", *options, tip).splitlines())
    commits = {commit: First(commit, date, number) for number, (commit, date) in enumerate(rows)}
    first: dict[str, First] = {}
    for change in walk(repo, tip, "A", paths if len(paths) <= _MOST_PATHS else _RECORDS):
        first.setdefault(change.path, commits[change.commit])
    return first


def commit_date(repo: Repo, commit: str) -> str:
    return repo.text("rev-list", "-1", "--no-commit-header", "--format=%cs", commit)


def absent(repo: Repo, commit: str) -> set[str]:
    """The objects of a commit that a partial clone has not fetched."""
    if not repo.partial:
        return set()
    rows = repo.text(
        "rev-list", "--objects", "--missing=print", "--no-object-names", f"{commit}^{{tree}}"
    )
    return {row[1:] for row in rows.splitlines() if row.startswith("?")}


def _changes(raw: bytes) -> Iterator[Change]:
    fields, commit = iter(fields_of(raw)), ""
    for field in fields:
        if not field.startswith(":"):
            commit = field.strip()
            continue
        old_mode, new_mode, old, new, status = field[1:].split()
        path = next(fields)
        if status == "U":
            raise InputError(f"{path} has a merge conflict", "run `ki fix`, then `git add records`")
        yield Change(
            path,
            None if status == "A" else Blob(old_mode, old),
            None if status == "D" else Blob(new_mode, new),
            commit,
        )


def conflicted(repo: Repo) -> set[str]:
    rows = fields_of(repo.run("ls-files", "--unmerged", "-z", "--", *_RECORDS))
    return {row.split("\t", 1)[1] for row in rows}
