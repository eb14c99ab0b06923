"""A cache that fills itself when it is first asked: in its file, or else in memory."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import orjson

from kernelindex.storage.cache_file import CacheFile
from kernelindex.storage.git import Repo


class Cache(ABC):
    def __init__(self, repo: Repo, name: str, tables: str) -> None:
        self._repo, self._tables = repo, tables
        self._file = CacheFile(repo.git_dir / "kernelindex", name, tables)

    @abstractmethod
    def _is_current(self, database: sqlite3.Connection) -> bool: ...

    @abstractmethod
    def _catch_up(self, database: sqlite3.Connection) -> None:
        """Adds what it lacks, which may be everything."""

    def query(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        try:
            return self._database.execute(sql, values).fetchall()
        except sqlite3.DatabaseError:
            self._database = self._in_memory()
            return self._database.execute(sql, values).fetchall()

    @cached_property
    def _database(self) -> sqlite3.Connection:
        try:
            return self._on_disk()
        except (OSError, sqlite3.DatabaseError):  # a read-only clone, or a full disk
            return self._in_memory()

    def _on_disk(self) -> sqlite3.Connection:
        database = self._file.read()
        if database and self._is_current(database):
            return database
        with self._file.write() as database:
            self._catch_up(database)
        return database

    def _in_memory(self) -> sqlite3.Connection:
        with suppress(OSError):
            self._file.discard()
        database = sqlite3.connect(":memory:", check_same_thread=False)
        database.executescript(self._tables)
        self._catch_up(database)
        return database


def listed(texts: list[str]) -> list[str]:
    """The values for a statement that reads `json_each(?)`."""
    return [orjson.dumps(texts).decode()]
