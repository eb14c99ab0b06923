"""The query cache: which records might answer a question.

It only grows, and holds every valid record that this clone has seen in any state. An answer from
it is a list of candidates, and each is then read from the tree in question. So one cache serves
the working tree and every commit at once, and a row that is out of date changes no answer.

It also stores outlines, each under its file's blob id, which are given only for a file that the
tree is known to have.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from threading import Thread
from typing import Any

import orjson

from kernelindex.model.errors import KiError
from kernelindex.model.progress import progress
from kernelindex.rules.files import ARTIFACT_FOLDER, StoredFile
from kernelindex.storage import cache_rows, history
from kernelindex.storage.caching import Cache, listed
from kernelindex.storage.forking import forked, processes
from kernelindex.storage.git import Repo
from kernelindex.storage.trees import CommitTree, Tree, WorkTree, blob_id, read_blobs

_TABLES = "CREATE TABLE commits (oid TEXT UNIQUE);"
_OUTLINES = "SELECT outline FROM seen WHERE stamp IN (SELECT value FROM json_each(?))"
_BATCH = 1000
_Reading = Callable[[list[str]], Iterable[tuple[str, StoredFile]]]
"""From paths to their files, each after its blob id."""
_RUN_COLUMNS = {"group": "grp"} | {
    c: c for c in ("workload", "protocol", "environment", "implementation")
}


class Stale(Exception):
    """The cache lacked files of the working tree, so what was worked out from it must be again."""


class QueryCache(Cache):
    """`query` reads the tables in `cache_rows`, which may name records that the tree lacks."""

    def __init__(self, repo: Repo, tree: Tree, anchor: str | None) -> None:
        super().__init__(repo, "index", _TABLES + cache_rows.TABLES)
        self._tree, self._anchor = tree, anchor
        self._presumed: set[str] | None = None
        """While git looks: the paths that were taken to be as the anchor has them."""

    @cached_property
    def _loose(self) -> dict[str, str]:
        return {path: stamp for path, stamp in self._tree.loose().items() if _indexed(path)}

    @contextmanager
    def presumed_current(self) -> Iterator[None]:
        """Lets a query use the cache while git still looks for changed files, which in a large
        ledger takes longer than the query. Raises `Stale` at the end if the cache lacked any."""
        database = None
        with suppress(sqlite3.DatabaseError):
            if "_database" not in vars(self) and (opened := self._file.read()):
                database = opened if self._has_anchor(opened) else None
        if database is None:
            yield
            return
        self._database, self._presumed = database, set()
        try:
            with self._git_looking():
                yield
        except KiError:
            self._confirm()
            raise
        else:
            self._confirm()
        finally:
            del self._database
            self._presumed = None

    @contextmanager
    def _git_looking(self) -> Iterator[None]:
        """Git finds the loose files meanwhile."""

        def look() -> None:
            with suppress(KiError, OSError):  # whoever needs them meets it again
                self._loose  # noqa: B018

        (thread := Thread(target=look, daemon=True)).start()
        try:
            yield
        finally:
            thread.join()

    def _confirm(self) -> None:
        if self._unseen(self._database, self._loose) or self._loose.keys() & (self._presumed or ()):
            raise Stale

    def outlines(self, committed: Mapping[str, str | None]) -> list[list[Any]]:
        """Given paths with their blobs in the anchor: the fields of each outline that it has, for
        the files that the tree has not changed."""
        if self._presumed is not None:
            self._presumed.update(committed)
        loose = self._loose if self._presumed is None else {}
        unchanged = (_stamp(p, blob) for p, blob in committed.items() if blob and p not in loose)
        rows = self.query(_OUTLINES, listed([*unchanged]))
        return [orjson.loads(outline) for (outline,) in rows if outline]

    def runs(self, **where: str) -> list[str]:
        tests = " AND ".join(f"{_RUN_COLUMNS[column]} = ?" for column in where)
        rows = self.query(f"SELECT digest FROM runs WHERE {tests}", list(where.values()))
        return sorted(digest for (digest,) in rows)

    def linked(self, key: str) -> list[tuple[str, str]]:
        """The folder and digest of each record that has this name, or refers to this digest."""
        return sorted(self.query("SELECT folder, digest FROM links WHERE key = ?", [key]))

    def naming(self, folder: str, digest: str) -> list[str]:
        """The records of a folder that refer to this digest."""
        rows = self.query("SELECT digest FROM links WHERE key = ? AND folder = ?", [digest, folder])
        return [each for (each,) in rows]

    def subjects(self, folder: str) -> set[str]:
        """The digests that the statements of a folder speak of."""
        rows = self.query("SELECT digest FROM subjects WHERE folder = ?", [folder])
        return {each for (each,) in rows}

    def rerun_runs(self, workload: str) -> list[str]:
        """The runs on a workload that a Rerun names."""
        named = "SELECT 1 FROM links WHERE key = runs.digest AND folder = 'reruns'"
        sql = f"SELECT digest FROM runs WHERE workload = ? AND EXISTS ({named})"
        return [each for (each,) in self.query(sql, [workload])]

    def _is_current(self, database: sqlite3.Connection) -> bool:
        return self._has_anchor(database) and not self._unseen(database, self._loose)

    def _has_anchor(self, database: sqlite3.Connection) -> bool:
        known = database.execute("SELECT 1 FROM commits WHERE oid = ?", [self._anchor]).fetchall()
        return self._anchor is None or bool(known)

    def _catch_up(self, database: sqlite3.Connection) -> None:
        if self._anchor and not self._has_anchor(database):
            with self._git_looking():
                blobs = self._new_blobs(database, self._anchor)
                unseen = self._unseen(database, {path: blob.oid for path, blob in blobs.items()})
            CommitTree(self._repo, self._anchor).require(blobs[path] for path in unseen)
            self._take(database, unseen, partial(self._committed, blobs))
            database.execute("INSERT INTO commits VALUES (?)", [self._anchor])
        unseen = self._unseen(database, self._loose)
        self._take(database, unseen, self._in_tree)
        cache_rows.insert(database, {"seen": [(_stamp(p, self._loose[p]), None) for p in unseen]})

    def _new_blobs(self, database: sqlite3.Connection, anchor: str) -> dict[str, history.Blob]:
        """Since the commit that was last taken in."""
        last = database.execute("SELECT oid FROM commits ORDER BY rowid DESC LIMIT 1").fetchone()
        if since := last and self._repo.commit(last[0]):
            blobs = {c.path: c.new for c in history.between(self._repo, since, anchor) if c.new}
        else:
            blobs = history.listing(self._repo, anchor)
        return {path: blob for path, blob in blobs.items() if _indexed(path)}

    def _in_tree(self, paths: list[str]) -> Iterator[tuple[str, StoredFile]]:
        files = [*filter(None, map(self._tree.file, paths))]
        return ((blob_id(self._repo, file.data), file) for file in files)

    def _committed(
        self, blobs: dict[str, history.Blob], paths: list[str]
    ) -> Iterator[tuple[str, StoredFile]]:
        """A checked-out copy is quicker to read than a blob that git must first unpack."""
        absent = {path: blobs[path] for path in paths}
        for oid, file in self._in_tree(paths if isinstance(self._tree, WorkTree) else []):
            if (file.mode, oid) == absent[file.path]:
                del absent[file.path]
                yield oid, file
        yield from ((blobs[f.path].oid, f) for f in read_blobs(self._repo, absent.items()))

    def _unseen(self, database: sqlite3.Connection, stamps: dict[str, str]) -> list[str]:
        paths, asked = list(stamps), listed([_stamp(*each) for each in stamps.items()])
        sql = "SELECT key FROM json_each(?) WHERE value NOT IN (SELECT stamp FROM seen)"
        return [paths[number] for (number,) in database.execute(sql, asked)]

    def _take(self, database: sqlite3.Connection, paths: list[str], read: _Reading) -> None:
        """Many files are read and checked by other processes, while this one stores their rows."""
        batches = [paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH)]
        count = processes(len(paths))
        with forked(partial(_rows, read), batches, count if count > 1 else 0) as done:
            for rows in progress(done, "indexing, in thousands of files", len(batches)):
                cache_rows.insert(database, rows)


def _rows(read: _Reading, paths: list[str]) -> cache_rows.Tables:
    records = ((_stamp(file.path, oid), file.record) for oid, file in read(paths))
    return cache_rows.rows_of({stamp: record for stamp, record in records if record})


def _indexed(path: str) -> bool:
    return path.isascii() and path.endswith(".json") and not path.startswith(ARTIFACT_FOLDER)


def _stamp(path: str, state: str) -> str:
    return f"{path[8:-45]} {state}"
