import json
import subprocess

import pytest

import support


@pytest.mark.parametrize(
    "spoil",
    [
        lambda f: f.write_text(json.dumps(json.loads(f.read_text()))),
        lambda f: f.write_bytes(b"\xef\xbb\xbf" + f.read_bytes().replace(b"\n", b"\r\n")),
        lambda f: f.write_text(
            f.read_text().replace("10000", "10000.0").replace("run-10000.0", "run-10000")
        ),
        lambda f: f.rename(f.parents[2] / "my run.json"),
        lambda f: f.chmod(0o755),
    ],
    ids=["compact", "bom and crlf", "whole float", "misplaced", "executable"],
)
def test_form_name_and_place_are_mended(ledger, spoil):
    file = ledger.file(ledger.add_run())
    right = file.read_bytes()
    spoil(file)
    assert len(ledger.json("fix", "--dry-run")["fixed"]) == 1
    assert ledger.findings()
    ledger.json("fix")
    assert file.read_bytes() == right
    assert ledger.findings() == []


def test_an_edited_unpublished_record_moves_with_its_value_kept(ledger):
    file = ledger.file(ledger.add_run())
    file.write_text(file.read_text().replace('"median": 10000', '"median": 9000'))
    ledger.json("fix")
    assert [entry["value"] for entry in ledger.json("rank", "run-10000")["entries"]] == [9000]


@pytest.mark.parametrize(
    ("published", "old", "new"),
    [
        (True, '"median": 10000', '"median": 9000'),
        (True, "run-10000", "renamed"),
        (False, '"median": 10000', '"median": 1, "median": 10000'),
        (False, "passed", "fine"),
    ],
    ids=["published value", "published metadata", "repeated key", "invalid"],
)
def test_what_would_lose_something_is_left(ledger, published, old, new):
    file = ledger.file(ledger.add_run())
    if published:
        ledger.commit()
    file.write_text(edited := file.read_text().replace(old, new))
    assert ledger.json("fix", status=1)["fixed"] == []
    assert file.read_text() == edited


def test_a_conflict_over_metadata_takes_the_published_bytes(ledger):
    ledger.git("switch", "-qc", "mine")
    ledger.add_run(title="Mine")
    ledger.commit()
    ledger.git("switch", "-q", "main")
    file = ledger.file(ledger.add_run(title="Theirs"))
    ledger.commit()
    published = file.read_bytes()
    ledger.git("switch", "-q", "mine")
    assert subprocess.run(["git", "merge", "main"], cwd=ledger.path, capture_output=True).returncode
    ledger.json("fix")
    assert file.read_bytes() == published
    ledger.commit()
    assert ledger.findings() == []


def test_a_copy_with_other_metadata_does_not_replace_the_record(ledger):
    file = ledger.file(ledger.add_run())
    right = file.read_bytes()
    (file.parent / "copy.json").write_text(json.dumps(support.run_with_parts(title="Other")[-1]))
    assert ledger.json("fix", status=1)["fixed"] == []
    assert file.read_bytes() == right
