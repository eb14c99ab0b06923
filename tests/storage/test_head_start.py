"""A query's `git status` starts before the command is imported."""

import subprocess

import pytest

from kernelindex.storage import history
from kernelindex.storage.git import Repo
from support import ki


@pytest.fixture
def statuses(monkeypatch):
    """Each `git status` that was started."""
    started, start = [], subprocess.Popen

    def watched(args, **options):
        process = start(args, **options)
        started.extend([process] * (args[:2] == ["git", "status"]))
        return process

    monkeypatch.setattr(subprocess, "Popen", watched)
    return started


@pytest.mark.parametrize("folder", [".", "records"])
def test_a_query_asks_once_and_sees_uncommitted_runs(ledger, statuses, folder):
    run = ledger.add_run()
    statuses.clear()
    assert run in ki("-C", ledger.path / folder, "search", "rmsnorm", "--json").out
    assert len(statuses) == 1


@pytest.mark.parametrize("flag", ["--at=HEAD", "--help"])
def test_a_query_that_needs_no_working_tree_does_not_ask(ledger, statuses, flag):
    ledger.add_run()
    ledger.commit()
    statuses.clear()
    assert ledger.ki("search", "rmsnorm", flag).status == 0
    assert statuses == []


def test_an_answer_that_nobody_took_is_not_given_to_a_later_question(ledger, statuses):
    ledger.add_run(1_000)
    ledger.commit()
    statuses.clear()
    assert ledger.ki("search", "--no-such-flag").status == 2
    assert [process.returncode is None for process in statuses] == [False]
    run = ledger.add_run(2_000)
    assert any(run[7:] in path for path in history.unclean(Repo(ledger.path)))
