"""What the cache keeps of a record.

The tables for search name a record by `key`, a number cut from its digest. Two records with one
key would only be candidates for each other's searches.
"""

import sqlite3
from collections.abc import Iterable, Iterator

import orjson

from kernelindex.model.records import (
    Correction,
    Implementation,
    Json,
    Operation,
    Record,
    Rerun,
    Run,
    Statement,
    Workload,
    is_digest,
)
from kernelindex.rules import outlines, terms
from kernelindex.rules.corrections import subjects
from kernelindex.rules.groups import group_of
from kernelindex.rules.references import references

TABLES = """
CREATE TABLE links (
    key TEXT, folder TEXT, digest TEXT, PRIMARY KEY (key, folder, digest)
) WITHOUT ROWID;
CREATE TABLE runs (
    digest TEXT UNIQUE, grp TEXT, workload TEXT, protocol TEXT, environment TEXT, metric TEXT,
    implementation TEXT,
    run_key INTEGER, implementation_key INTEGER, workload_key INTEGER, environment_key INTEGER
);
CREATE INDEX runs_by_group ON runs (
    grp, run_key, implementation_key, workload_key, environment_key
);
CREATE INDEX runs_by_workload ON runs (workload);
CREATE INDEX runs_by_implementation ON runs (implementation);
CREATE TABLE subjects (folder TEXT, digest TEXT, PRIMARY KEY (folder, digest)) WITHOUT ROWID;

-- Filled by rules.terms. An amendment does not know its subject's folder: it has ''.
CREATE VIRTUAL TABLE words USING fts5 (
    text, folder UNINDEXED, key UNINDEXED,
    tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0
);
CREATE TABLE facts (
    field TEXT, value, folder TEXT, key INTEGER, PRIMARY KEY (field, value, folder, key)
) WITHOUT ROWID;
CREATE TABLE owners (owner INTEGER, key INTEGER, PRIMARY KEY (owner, key)) WITHOUT ROWID;
CREATE TABLE places (key INTEGER PRIMARY KEY, place TEXT, operation INTEGER);
CREATE TABLE operations (key INTEGER, digest TEXT, PRIMARY KEY (key, digest)) WITHOUT ROWID;
"""
STANDINGS = {"retract": "retracted", "supersede": "superseded"}

Row = tuple[str, tuple[object, ...]]
"""A table's name, and the values."""

_INSERTS = {
    "runs": "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    "links": "INSERT OR IGNORE INTO links VALUES (?, ?, ?)",
    "subjects": "INSERT OR IGNORE INTO subjects VALUES (?, ?)",
    "facts": "INSERT OR IGNORE INTO facts VALUES (?, ?, ?, ?)",
    "owners": "INSERT OR IGNORE INTO owners VALUES (?, ?)",
    "operations": "INSERT OR IGNORE INTO operations VALUES (?, ?)",
    "words": "INSERT INTO words VALUES (?, ?, ?)",
    "places": "INSERT INTO places VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET"
    " place = min(place, excluded.place), operation = coalesce(operation, excluded.operation)",
}
_WORDED = ("", "runs", "implementations", "projects", "operations", "environments")
_PLACED = ("", "operations", "environments", "workloads")


def key(digest: str) -> int:
    return int(digest[7:22], 16)


def insert(database: sqlite3.Connection, rows: Iterable[Row]) -> None:
    by_table: dict[str, list[tuple[object, ...]]] = {table: [] for table in _INSERTS}
    for table, values in rows:
        by_table[table].append(values)
    for table, sql in _INSERTS.items():
        database.executemany(sql, by_table[table])


def outline(record: Record) -> bytes | None:
    make = outlines.MAKERS.get(record.folder)
    return orjson.dumps([*make(record, record.metadata)]) if make else None


def rows_of(record: Record) -> Iterator[Row]:
    folder, digest, own = record.folder, record.digest, key(record.digest)
    if isinstance(record, Run):
        group, implementation = group_of(record), record.implementation_digest
        keys = map(key, (implementation, group.workload, group.environment))
        yield "runs", (digest, group.id, *group, implementation, own, *keys)
    elif isinstance(record, Operation):
        yield "operations", (own, digest)
    elif isinstance(record, Statement):
        yield from (("subjects", (folder, subject)) for subject in subjects(record))
    yield from (("links", (link, folder, digest)) for link in _links(record))
    yield from (("facts", fact) for fact in _facts(record, folder, own))
    if isinstance(record, Correction) and record.amended_metadata:
        yield from _described("", key(record.subject), record.amended_metadata, None)
    else:
        yield from _described(folder, own, record.metadata, record)


def _links(record: Record) -> Iterator[str]:
    """Its names, and the digests that it refers to. A run's are in its own table."""
    yield record.metadata["name"]
    if not isinstance(record, Run):
        yield from (reference.target for reference in references(record.manifest))
    if isinstance(record, Correction) and (amended := record.amended_metadata):
        yield from filter(None, (amended.get("name"), amended.get("labels", {}).get("project")))
        yield from terms.title_keys(amended)
    if record.folder in terms.TITLED:
        yield from terms.title_keys(record.metadata)


def _facts(record: Record, folder: str, own: int) -> list[tuple[str, str | int, str, int]]:
    """Evidence is derived from many records, so its rows only say what it might be."""
    if isinstance(record, Rerun):
        return [("evidence", "rerun", "runs", key(run)) for run in (record.claim, record.result)]
    if isinstance(record, Correction) and record.action in STANDINGS:
        return [("status", STANDINGS[record.action], "runs", key(record.subject))]
    found: list[tuple[str, str | int]] = [
        (field, value) for field, each in terms.values(record).items() for value in each
    ]
    found += {(f"={name}", size) for case in terms.cases(record) for name, size in case.items()}
    if isinstance(record, Implementation) and (source := record.source_digest):
        found.append(("artifact", key(source)))
    return [(field, value, folder, own) for field, value in found]


def _described(folder: str, own: int, metadata: Json, record: Record | None) -> Iterator[Row]:
    """A record may come again with other metadata. Words add up, and the earliest place stays."""
    labels = metadata.get("labels", {})
    if folder in _WORDED:
        yield "words", (terms.words(metadata, record), folder, own)
    stated = terms.described(metadata) if folder in ("", "operations") else {}
    if licence := labels.get(terms.STATED_LICENCE):
        stated |= {"license": [licence], "has": ["license"]}
    for field, values in stated.items():
        yield from (("facts", (field, value, folder, own)) for value in values)
    operation = record.operation_spec_digest if isinstance(record, Workload) else None
    if is_digest(owner := operation or labels.get("project", "")):
        yield "owners", (key(owner), own)
    if folder in _PLACED:
        yield "places", (own, terms.place(metadata, record), operation and key(operation))
