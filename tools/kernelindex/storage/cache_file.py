"""An SQLite file under the git directory. Deleting it loses nothing.

SQLite does not notice most damage, so a seal beside the file holds its size and times as we left
them. A file that anything else has touched, or that a killed process left, is built again.
"""

import os
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path

from kernelindex.model.kinds import KINDS
from kernelindex.rules.schemas import schema_bytes

_PACKAGE = Path(__file__).parents[1]
_MAPPED_BYTES = 2**30
"""A query looks at a few rows on each of thousands of pages, and mapping spares copying them."""


class CacheFile:
    def __init__(self, folder: Path, name: str, tables: str) -> None:
        self._path = folder / f"{name}.sqlite"
        self._seal = folder / f"{name}.seal"
        self._tables = tables

    def _state(self) -> bytes:
        state = self._path.stat()
        facts = (state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)
        return f"{_version()} {facts}".encode()

    def _sealed(self) -> bool:
        try:
            return self._seal.read_bytes() == self._state()
        except OSError:
            return False

    def read(self) -> sqlite3.Connection | None:
        if not self._sealed():
            return None
        database = self._connect()
        database.execute(f"PRAGMA mmap_size={_MAPPED_BYTES}")
        return database

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, timeout=600, check_same_thread=False)

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction, with every other writer waiting."""
        from filelock import FileLock

        self._path.parent.mkdir(exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            if fresh := not self._sealed():
                self._path.unlink(missing_ok=True)
            self.discard()
            database = self._connect()
            database.executescript(
                "PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF; PRAGMA cache_size=-100000;"
                + (self._tables if fresh else "")
            )
            with database:
                yield database
            self._seal.write_bytes(self._state())

    def discard(self) -> None:
        self._seal.unlink(missing_ok=True)


@cache
def _version() -> str:
    """Of all that decides what the cache holds: the schemas, which say what is valid, and the code.

    The layers allow this package to use only `model` and `rules`, so those cover it.
    """
    folders = (_PACKAGE / name for name in ("model", "rules", "storage"))
    files = sorted(
        os.path.join(folder, name)
        for top in folders
        for folder, _, names in os.walk(top)
        for name in names
        if not name.endswith(".pyc")
    )
    hashed = sha256(unicodedata.unidata_version.encode())  # which decides how names are folded
    for data in (*map(schema_bytes, KINDS), *(Path(file).read_bytes() for file in files)):
        hashed.update(data)
    return hashed.hexdigest()[:16]
