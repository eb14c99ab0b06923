import shutil

import pytest

from support import ROOT, TestLedger


@pytest.fixture
def checkout(tmp_path):
    """This repository's files as they are now, committed to a new one."""
    copy = TestLedger(tmp_path / "checkout")
    listed = TestLedger(ROOT).git(
        "-c", f"safe.directory={ROOT}", "ls-files", "-co", "--exclude-standard"
    )
    for name in (name for name in listed.split("\n") if (ROOT / name).exists()):
        (copy.path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy.path / name)
    copy.git("init", "-q", "-b", "main")
    copy.commit()
    return copy


@pytest.fixture
def old_ledger(ledger):
    shutil.copytree(ROOT / "tests/promises/ledger-v1", ledger.path, dirs_exist_ok=True)
    ledger.commit()
    return ledger
