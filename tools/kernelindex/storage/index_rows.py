"""What the cache keeps of a record. Changing `TABLES`, even a comment, rebuilds every cache."""

import sqlite3

from kernelindex.rules.groups import group_of
from kernelindex.rules.references import references
from kernelindex.values.records import Record

TABLES = """
CREATE TABLE links (
    key TEXT, folder TEXT, digest TEXT, PRIMARY KEY (key, folder, digest)
) WITHOUT ROWID;
CREATE TABLE runs (
    digest TEXT UNIQUE, grp TEXT, workload TEXT, protocol TEXT, environment TEXT, metric TEXT,
    implementation TEXT
);
CREATE INDEX runs_by_group ON runs (grp);
CREATE INDEX runs_by_workload ON runs (workload);
CREATE INDEX runs_by_implementation ON runs (implementation);
"""


def insert(database: sqlite3.Connection, record: Record) -> None:
    keys = [record.metadata["name"]]
    if record.kind == "BenchmarkRun":
        group = group_of(record.spec)
        row = (record.digest, group.id, *group, record.spec["implementationDigest"])
        database.execute("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    else:
        keys += [reference.target for reference in references(record.manifest)]
    rows = [(key, record.folder, record.digest) for key in keys]
    database.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", rows)
