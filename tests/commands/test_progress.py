"""Long work shows its progress on a terminal, and nowhere else."""

import json
import os
import subprocess
import sys
import termios
from contextlib import suppress

import pytest

# Runs ki with a clock that gains this many seconds whenever it is read.
CLOCKED = """
import itertools, sys, time
from kernelindex.commands.main import main
time.monotonic = itertools.count(0, int(sys.argv[1])).__next__
sys.exit(main(sys.argv[2:]))
"""


def first_query(ledger, tick, stderr):
    ledger.add_run(5000)
    ledger.commit()
    words = [sys.executable, "-c", CLOCKED, str(tick), "-C", ledger.path, "best", "rmsnorm"]
    done = subprocess.run([*words, "--json"], stdout=subprocess.PIPE, stderr=stderr, check=True)
    assert json.loads(done.stdout)["answers"][0]["value"] == 5000
    return done


@pytest.mark.parametrize(("tick", "shown"), [(1, True), (0, False)], ids=["slow", "quick"])
def test_a_terminal_shows_the_cache_being_built_if_that_is_slow(ledger, tick, shown):
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    first_query(ledger, tick, terminal)
    os.close(terminal)
    seen = b""
    with open(screen, "rb", buffering=0) as file, suppress(OSError):  # Linux's end of a terminal
        while more := file.read(4096):
            seen += more
    assert (b"indexing" in seen) == shown


def test_a_pipe_gets_no_progress(ledger):
    assert first_query(ledger, 1, subprocess.PIPE).stderr == b""
