"""Corrections, Reruns and Attestations, found by the record that they speak of."""

from collections.abc import Set
from typing import cast

from kernelindex.model.records import Statement
from kernelindex.rules.corrections import S, oldest_first, subjects
from kernelindex.storage.cache import QueryCache
from kernelindex.storage.reader import Reader


class Statements:
    """Of one view. Without a `cache`, the first question about a kind reads all of that kind.

    With one, a question reads only the records that the cache names, which is what a query about a
    few runs wants. A judgement of a change must not rest on the cache, and so has none.
    """

    def __init__(self, reader: Reader) -> None:
        self.cache: QueryCache | None = None
        self._reader = reader
        self._whole: dict[str, dict[str, list[Statement]]] = {}
        self._named: dict[str, set[str]] = {}
        self._asked: dict[tuple[str, str], list[Statement]] = {}

    def about(self, kind: type[S], digest: str) -> list[S]:
        """Oldest first."""
        if self.cache is None or kind.FOLDER in self._whole:
            return cast("list[S]", self._by_subject(kind.FOLDER).get(digest, []))
        if digest not in self.perhaps_named(kind):
            return []
        if (key := (kind.FOLDER, digest)) not in self._asked:
            named = self.cache.naming(kind.FOLDER, digest)
            records = cast("list[Statement | None]", [self._reader.one(key[0], d) for d in named])
            self._asked[key] = oldest_first(r for r in records if r and digest in subjects(r))
        return cast("list[S]", self._asked[key])

    def perhaps_named(self, kind: type[Statement]) -> Set[str]:
        """No statement of this kind speaks of any other digest."""
        if self.cache is None:
            return self._by_subject(kind.FOLDER).keys()
        if kind.FOLDER not in self._named:
            self._named[kind.FOLDER] = self.cache.subjects(kind.FOLDER)
        return self._named[kind.FOLDER]

    def subjects(self, kind: type[Statement], prefix: str = "") -> list[str]:
        """The digests with that prefix that a statement of this kind speaks of."""
        named = self.perhaps_named(kind) if prefix else self._by_subject(kind.FOLDER)
        return [each for each in named if each.startswith(prefix) and self.about(kind, each)]

    def _by_subject(self, folder: str) -> dict[str, list[Statement]]:
        if folder not in self._whole:
            found: dict[str, list[Statement]] = {}
            for record in oldest_first(cast("list[Statement]", self._reader.all(folder))):
                for subject in subjects(record):
                    found.setdefault(subject, []).append(record)
            self._whole[folder] = found
        return self._whole[folder]
