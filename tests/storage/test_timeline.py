"""The cached history says what git says."""

import random
import shutil

import pytest

from kernelindex.storage import history
from kernelindex.storage.git import Repo
from kernelindex.storage.timeline import Timeline


def agrees_with_git(ledger, tip, paths):
    repo = Repo(ledger.path)
    first, listing = history.first_commits(repo, tip), history.listing(repo, tip)
    timeline = Timeline(repo, tip)
    assert timeline.added(paths) == {path: each.position for path, each in first.items()}
    present = {path: blob for path, blob in timeline.blobs(paths).items() if blob}
    assert present == {path: b.oid for path, b in listing.items() if b.mode == "100644"}
    return len(present)


def test_on_every_branch_of_a_history_with_merges_edits_and_deletions(ledger):
    draw, paths, commits = random.Random(3), set(), [ledger.git("rev-parse", "HEAD")]
    for _ in range(25):
        ledger.git("checkout", "-q", "--detach", draw.choice(commits[-3:]))
        ledger.add_run(draw.randrange(1000, 1010))
        files = sorted(ledger.path.glob("records/*/*/*"))
        paths |= {str(file.relative_to(ledger.path)) for file in files}
        change = draw.choice(["unlink", "touch", "touch", "chmod", "write_text"])
        arguments = {"chmod": [0o755], "write_text": ["{}"]}.get(change, [])
        getattr(draw.choice(files), change)(*arguments)
        ledger.commit()
        ledger.git("merge", "-q", "--no-edit", "-s", "ours", draw.choice(commits))
        commits.append(ledger.git("rev-parse", "HEAD"))
        agrees_with_git(ledger, draw.choice(commits), sorted(paths))
    assert agrees_with_git(ledger, commits[-1], sorted(paths)) > 6


@pytest.mark.parametrize(
    "harm",
    [
        shutil.rmtree,
        lambda folder: (folder / "history.sqlite").write_text("no database"),
        lambda folder: (folder / "history.seal").unlink(),
    ],
)
def test_a_harmed_file_is_built_again(ledger, harm):
    ledger.add_run()
    tip, paths = ledger.commit(), ledger.git("ls-files", "records").split()
    assert agrees_with_git(ledger, tip, paths) == 7
    harm(ledger.path / ".git/kernelindex")
    assert agrees_with_git(ledger, tip, paths) == 7
