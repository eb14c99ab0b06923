"""What the cache stores of a record.

The tables for search name a record by `key`, a number cut from its digest. Two records with one
key would only be candidates for each other's searches.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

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
    is_digest,
)
from kernelindex.rules import outlines, terms
from kernelindex.rules.corrections import subjects
from kernelindex.rules.groups import group_of
from kernelindex.rules.references import references

_WORDS = """USING fts5 (
    text, folder UNINDEXED, key UNINDEXED,
    tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0
)"""
TABLES = f"""
CREATE TABLE seen (stamp TEXT PRIMARY KEY, outline BLOB) WITHOUT ROWID;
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
CREATE INDEX runs_by_workload ON runs (workload, grp);
CREATE INDEX runs_by_implementation ON runs (implementation);
CREATE TABLE subjects (folder TEXT, digest TEXT, PRIMARY KEY (folder, digest)) WITHOUT ROWID;

-- Filled by rules.terms. An amendment does not know its subject's folder: it has '', and its words
-- go with those of the operations, which are apart so that they can be searched alone.
CREATE VIRTUAL TABLE operation_words {_WORDS};
CREATE VIRTUAL TABLE other_words {_WORDS};
-- Thousands of records state the same, so one row lists the keys of all that came together.
CREATE TABLE stated (field TEXT, value, folder TEXT, keys TEXT);
CREATE INDEX stated_by_value ON stated (field, value);
CREATE VIEW facts AS
    SELECT field, stated.value, folder, each.value AS key FROM stated, json_each(keys) AS each;
CREATE TABLE owners (owner INTEGER, key INTEGER, PRIMARY KEY (owner, key)) WITHOUT ROWID;
CREATE TABLE places (key INTEGER PRIMARY KEY, place TEXT, operation INTEGER);
CREATE TABLE operations (key INTEGER, digest TEXT, PRIMARY KEY (key, digest)) WITHOUT ROWID;
"""
STANDINGS = {"retract": "retracted", "supersede": "superseded"}

Tables = dict[str, list[tuple[object, ...]]]
"""Rows, by the name of their table."""

_INSERTS = {
    "seen": "INSERT OR IGNORE INTO seen VALUES (?, ?)",
    "runs": "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    "links": "INSERT OR IGNORE INTO links VALUES (?, ?, ?)",
    "subjects": "INSERT OR IGNORE INTO subjects VALUES (?, ?)",
    "stated": "INSERT INTO stated VALUES (?, ?, ?, ?)",
    "owners": "INSERT OR IGNORE INTO owners VALUES (?, ?)",
    "operations": "INSERT OR IGNORE INTO operations VALUES (?, ?)",
    "operation_words": "INSERT INTO operation_words VALUES (?, ?, ?)",
    "other_words": "INSERT INTO other_words VALUES (?, ?, ?)",
    "places": "INSERT INTO places VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET"
    " place = min(place, excluded.place), operation = coalesce(operation, excluded.operation)",
}
_WORDED = {
    **dict.fromkeys(("", "operations"), "operation_words"),
    **dict.fromkeys(("runs", "implementations", "projects", "environments"), "other_words"),
}
_PLACED = ("", "operations", "environments")


def key(digest: str) -> int:
    return int(digest[7:22], 16)


def insert(database: sqlite3.Connection, tables: Tables) -> None:
    for table, rows in tables.items():
        database.executemany(_INSERTS[table], rows)


def rows_of(records: Iterable[tuple[str, Record]]) -> Tables:
    """Each record comes after the stamp of its file."""
    batch = _Batch()
    for stamp, record in records:
        batch.add(stamp, record)
    stated = [(*fact, orjson.dumps(keys).decode()) for fact, keys in batch.keys.items()]
    return {**batch.tables, "stated": [*stated]}


class _Batch:
    def __init__(self) -> None:
        self.tables: Tables = defaultdict(list)
        self.keys: dict[tuple[str, str | int, str], list[int]] = defaultdict(list)
        """Of the records that state something, by its field, its value and their folder."""

    def add(self, stamp: str, record: Record) -> None:
        folder, digest, metadata = record.folder, record.digest, record.metadata
        make, own = outlines.MAKERS.get(folder), key(digest)
        outline = make(record, metadata) if make else None
        self.tables["seen"].append((stamp, outline and orjson.dumps([*outline])))
        self.tables["links"] += [(link, folder, digest) for link in _links(record)]
        if isinstance(outline, outlines.WorkloadOutline):
            self._state({"dtype": outline.dtypes} | _sizes(outline.cases), folder, own)
            self.tables["places"].append((own, outline.place, key(outline.operation)))
            self.tables["owners"].append((key(outline.operation), own))
            return
        self._state(terms.values(record), folder, own)
        self._describe(folder, own, metadata, record)
        if isinstance(record, Run):
            group, implementation = group_of(record), record.implementation_digest
            keys = map(key, (implementation, group.workload, group.environment))
            self.tables["runs"].append((digest, group.id, *group, implementation, own, *keys))
        elif isinstance(record, Implementation) and (source := record.source_digest):
            self._state({"artifact": [key(source)]}, folder, own)
        elif isinstance(record, Operation):
            self.tables["operations"].append((own, digest))
            self._state(_sizes(terms.cases(record)), folder, own)
        elif isinstance(record, Statement):
            self._add_statement(record)

    def _add_statement(self, record: Statement) -> None:
        """Evidence is derived from many records, so its rows only say what it might be."""
        self.tables["subjects"] += [(record.folder, subject) for subject in subjects(record)]
        if isinstance(record, Rerun):
            for run in (record.claim, record.result):
                self._state({"evidence": ["rerun"]}, "runs", key(run))
        elif isinstance(record, Correction) and record.action in STANDINGS:
            self._state({"status": [STANDINGS[record.action]]}, "runs", key(record.subject))
        elif isinstance(record, Correction) and record.amended_metadata:
            self._describe("", key(record.subject), record.amended_metadata, None)

    def _state(self, values: Mapping[str, Iterable[str | int]], folder: str, own: int) -> None:
        for field, each in values.items():
            for value in each:
                self.keys[field, value, folder].append(own)

    def _describe(self, folder: str, own: int, metadata: Json, record: Record | None) -> None:
        """A record may come again with other metadata: words add up, the earliest place stays."""
        labels = metadata.get("labels", {})
        if folder in _WORDED:
            self.tables[_WORDED[folder]].append((terms.words(metadata, record), folder, own))
        if folder in ("", "operations"):
            self._state(terms.described(metadata), folder, own)
        if licence := labels.get(terms.STATED_LICENCE):
            self._state({"license": [licence], "has": ["license"]}, folder, own)
        if (owner := labels.get("project")) and is_digest(owner):
            self.tables["owners"].append((key(owner), own))
        if folder in _PLACED:
            self.tables["places"].append((own, terms.place(metadata, record), None))


def _sizes(cases: list[dict[str, int]]) -> dict[str, set[int]]:
    """By field: an axis's is its name after an equals sign."""
    found: dict[str, set[int]] = defaultdict(set)
    for case in cases:
        for name, size in case.items():
            found[f"={name}"].add(size)
    return found


def _links(record: Record) -> Iterator[str]:
    """Its names, and the digests that it refers to. A run's are in its own table."""
    yield record.metadata["name"]
    if isinstance(record, Run):
        return
    yield from (reference.target for reference in references(record.manifest))
    if isinstance(record, Correction) and (amended := record.amended_metadata):
        yield from filter(None, (amended.get("name"), amended.get("labels", {}).get("project")))
        yield from terms.title_keys(amended)
    if record.folder in terms.TITLED:
        yield from terms.title_keys(record.metadata)
