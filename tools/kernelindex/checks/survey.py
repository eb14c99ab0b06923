"""One pass over a view's files: which are faulty, which are new, which alter what is published."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kernelindex.checks.context import Breach
from kernelindex.checks.shares import in_shares
from kernelindex.rules.files import ARTIFACT_FOLDER, StoredFile
from kernelindex.storage import history
from kernelindex.storage.history import Blob, Change
from kernelindex.storage.trees import Keep, PatchedTree, blob_id, read_blobs
from kernelindex.storage.view import View
from kernelindex.values.kinds import parse_path
from kernelindex.values.progress import progress

_MOST_PATHS = 200  # past this, git is quicker asked about all of records/


@dataclass
class Survey:
    """Published, intact files are not kept, so memory follows the size of the change."""

    records: int = 0
    faulty: list[StoredFile] = field(default_factory=list)
    new: list[StoredFile] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    """Paths that the base lacks, even where it once had them."""
    breaches: dict[str, Breach] = field(default_factory=dict)


def survey_whole(view: View) -> Survey:
    """Every file, and the base's whole history."""
    published = history.listing(view.repo, view.base)

    def scan(keep: Keep) -> tuple[Survey, list[Change]]:
        share = {path: published[path] for path in filter(keep, published)}
        files = progress(view.tree.files("records", keep), "checking", len(share) or None)
        return _scan(view, files, share)

    survey, changes = Survey(), []
    for part, altered in in_shares(scan, len(published)):
        survey.records += part.records
        survey.faulty += part.faulty
        survey.new += part.new
        survey.added += part.added
        changes += altered
    survey.new.sort(key=lambda file: file.path)
    past = list(history.walk(view.repo, view.base, "MDT")) if view.base else []
    return _with_breaches(view, survey, past + changes)


def survey_patch(view: View) -> Survey:
    """Only the files that a view puts in or takes out, and the history of those that it alters."""
    assert isinstance(view.tree, PatchedTree)
    patch = view.tree.patch
    paths = list(patch) if len(patch) <= _MOST_PATHS else ["records"]
    held = history.listing(view.repo, view.base, *paths) if patch else {}
    published = {path: blob for path, blob in held.items() if path in patch}
    survey, changes = _scan(view, filter(None, patch.values()), published)
    past = history.walk(view.repo, view.base, "MDT", paths) if changes and view.base else []
    return _with_breaches(view, survey, [c for c in past if c.path in patch] + changes)


def _scan(
    view: View, files: Iterable[StoredFile], published: dict[str, Blob]
) -> tuple[Survey, list[Change]]:
    """Bytes are compared, not git's word for what changed, which the index can be told to hide."""
    survey, changes = Survey(), []
    for file in files:
        survey.records += not file.path.startswith(ARTIFACT_FOLDER)
        if not (intact := file.intact):
            survey.faulty.append(file)
        old = published.pop(file.path, None)
        if old != (now := (file.mode, blob_id(view.repo, file.data) if old else "")):
            if old:
                changes.append(Change(file.path, old, Blob(*now)))
            else:
                survey.added.append(file.path)
            if intact or file.record:
                survey.new.append(file)
    return survey, changes + [Change(path, old, None) for path, old in published.items()]


def _with_breaches(view: View, survey: Survey, changes: list[Change]) -> Survey:
    """`changes` are oldest first. A file that never was a valid record may change or go."""
    # What the scan saw beats a second look, which follows linked folders and misses modes.
    seen: dict[str, StoredFile | None] = {c.path: None for c in changes if not (c.commit or c.new)}
    seen |= {file.path: file for file in survey.faulty}
    now = {c.path: seen[c.path] if c.path in seen else view.tree.file(c.path) for c in changes}
    # A takedown is the one way to delete. Its bytes are not read: a partial clone lacks them.
    changes = [c for c in changes if now[c.path] or not _taken_down(view, c.path)]
    olds = read_blobs(view.repo, ((change.path, change.old) for change in changes if change.old))
    for change, old in zip(changes, olds, strict=True):
        if old.intact and change.path not in survey.breaches:
            survey.breaches[change.path] = Breach(old, now[change.path], change.commit or None)
    survey.new = [file for file in survey.new if file.path not in survey.breaches]
    return survey


def _taken_down(view: View, path: str) -> bool:
    place = parse_path(path)
    return place is not None and view.taken_down(*place)
