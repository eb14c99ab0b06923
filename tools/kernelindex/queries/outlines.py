"""The outlines of a view's records, mostly without reading the records."""

from collections.abc import Iterable
from typing import Any, TypeVar

from kernelindex.model.kinds import path_of
from kernelindex.model.records import Correction, Record
from kernelindex.rules.outlines import FOLDERS, MAKERS
from kernelindex.storage.view import View

T = TypeVar("T")


class Outdated(Exception):
    """A record is not as its outline said: its file was changed, and git has not told us."""


class Outlines:
    """The cache gives the outline of a record that is committed, unchanged since, and named by no
    correction. Every other record is read."""

    def __init__(self, view: View) -> None:
        self._view, self.trusted = view, True
        self._found: dict[str, dict[str, Any]] = {folder: {} for folder in MAKERS}

    def distrust(self) -> None:
        self.trusted, self._found = False, {folder: {} for folder in MAKERS}

    def of(self, kind: type[T], record: Record) -> T:
        found = self._found[record.folder]
        if not found.get(record.digest):
            found[record.digest] = MAKERS[record.folder](record, self._view.metadata(record))
        outline: T = found[record.digest]
        return outline

    def many(self, kind: type[T], digests: Iterable[str]) -> dict[str, T]:
        """By digest, those that are stored, in the order given."""
        folder, wanted = FOLDERS[kind], dict.fromkeys(digests)
        found = self._found[folder]
        if unknown := [digest for digest in wanted if digest not in found]:
            found |= {fields[0]: kind(*fields) for fields in self._cached(folder, unknown)}
            for digest in unknown:
                if digest not in found:
                    record = self._view.get_in(folder, digest)
                    found[digest] = record and self.of(kind, record)
        return {digest: outline for digest in wanted if (outline := found[digest])}

    def _cached(self, folder: str, digests: list[str]) -> list[list[Any]]:
        view = self._view
        if not (self.trusted and view.statements.cache and view.anchor):
            return []
        if view.repo.partial:  # its timeline might have to be fetched, a commit at a time
            return []
        corrected = view.statements.perhaps_named(Correction)
        paths = [path_of(folder, digest) for digest in digests if digest not in corrected]
        return view.cache.outlines(view.timeline(view.anchor).blobs(paths))
