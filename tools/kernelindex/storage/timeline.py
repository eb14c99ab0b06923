"""What each commit along one line of first parents did to the records, as git would tell it.

Git takes seconds to walk a long history, so its answers are cached. They never go out of date, and
one file serves every branch.
"""

import sqlite3
from collections.abc import Iterator
from functools import cached_property

from kernelindex.model.progress import progress
from kernelindex.rules.files import REGULAR
from kernelindex.storage import history
from kernelindex.storage.caching import Cache, listed
from kernelindex.storage.git import Repo

_TABLES = """
CREATE TABLE steps (id INTEGER PRIMARY KEY, step TEXT UNIQUE);
CREATE TABLE changes (path TEXT, step INTEGER, blob TEXT, PRIMARY KEY (path, step)) WITHOUT ROWID;
"""
_CHANGES = "SELECT path, step, blob FROM changes WHERE path IN (SELECT value FROM json_each(?))"
_BATCH = 100


class Timeline(Cache):
    def __init__(self, repo: Repo, tip: str) -> None:
        super().__init__(repo, "history", _TABLES)
        self._tip = tip
        self._positions: dict[int, int] = {}
        """Along the line, by the id that the open database has for a step."""

    def added(self, paths: list[str]) -> dict[str, int]:
        """For each that was ever there, the position of the commit that first added it."""
        return {path: at for at, path, _ in sorted(self._changes(paths), reverse=True)}

    def blobs(self, paths: list[str]) -> dict[str, str | None]:
        """What the tip has at each: None, or no entry, for all but a plain file."""
        return {path: blob for _, path, blob in sorted(self._changes(paths))}

    def _changes(self, paths: list[str]) -> Iterator[tuple[int, str, str | None]]:
        rows, positions = self.query(_CHANGES, listed(paths)), self._positions
        return ((positions[step], path, blob) for path, step, blob in rows if step in positions)

    @cached_property
    def _steps(self) -> list[str]:
        return history.steps(self._repo, self._tip)

    def _is_current(self, database: sqlite3.Connection) -> bool:
        ids = dict(database.execute("SELECT step, id FROM steps"))
        self._positions = {ids[step]: at for at, step in enumerate(self._steps) if step in ids}
        return len(self._positions) == len(self._steps)

    def _catch_up(self, database: sqlite3.Connection) -> None:
        known = dict(database.execute("SELECT step, id FROM steps"))
        steps = [step for step in self._steps if step not in known]
        batches = [steps[start : start + _BATCH] for start in range(0, len(steps), _BATCH)]
        for batch in progress(batches, "reading history, in hundreds of commits", len(batches)):
            add = "INSERT INTO steps VALUES (NULL, ?)"
            ids = {step.split()[0]: database.execute(add, [step]).lastrowid for step in batch}
            rows = (
                (path, ids[commit], new.oid if new and new.mode == REGULAR else None)
                for path, _, new, commit in history.changes_in(self._repo, batch, "ADMT")
                if path.isascii()
            )
            database.executemany("INSERT INTO changes VALUES (?, ?, ?)", rows)
        self._is_current(database)
