"""Kills, full disks, races and the other ways in which a command's surroundings fail it."""

import json
import os
import resource
import signal
import subprocess
import sys

import pytest

import support
from kernelindex.commands.main import NAMES
from support import KI

# Runs ki, and sends itself a signal at its Nth change to the file system.
SIGNALLED = """
import os, signal, sys
from kernelindex.commands.main import main
left, number = int(sys.argv[1]), int(sys.argv[2])
def watch(event, args):
    global left
    writes = event == "open" and str(args[1]).startswith("w") and "__pycache__" not in str(args[0])
    if writes or event in ("os.rename", "os.remove", "os.rmdir"):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), number)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
sys.addaudithook(watch)
sys.exit(main(sys.argv[3:]))
"""


def command(ledger, *args, **options):
    return subprocess.run([KI, "-C", ledger.path, *args], capture_output=True, text=True, **options)


def signalled(ledger, step, number, *args):
    words = [sys.executable, "-c", SIGNALLED, str(step), str(number), "-C", ledger.path, *args]
    return subprocess.run(words, capture_output=True, text=True)


@pytest.fixture
def submission(ledger, tmp_path):
    ledger.add_run()
    ledger.commit()
    records = support.run_with_parts(
        9000, parts=[support.workload(2), support.implementation("new")]
    )
    records[-1]["metadata"]["description"] = "long " * 300
    (tmp_path / "new.json").write_text(json.dumps(records))
    return tmp_path / "new.json"


def assert_whole(ledger):
    assert ledger.findings() == []
    assert ledger.git("status", "--porcelain", "--untracked-files=no") == ""


def test_a_kill_at_every_step_leaves_a_valid_ledger_that_a_second_run_completes(ledger, submission):
    left = set()
    for step in range(1, 100):
        ended = signalled(ledger, step, signal.SIGKILL.value, "add", submission)
        assert_whole(ledger)
        left.add(ledger.json("validate")["new"])
        ledger.json("add", submission)
        assert ledger.json("validate")["new"] == 3
        if ended.returncode == 0:
            break
        ledger.git("clean", "-qfdx")
    assert left == {0, 1, 2, 3}


def test_a_killed_takedown_is_completed_by_the_same_command(ledger, submission):
    takedown = (
        "takedown",
        ledger.json("show", "run-10000")["digest"],
        "--reason",
        "other",
        "--text",
        "x",
    )
    for step in range(1, 100):
        ended = signalled(ledger, step, signal.SIGKILL.value, *takedown)
        assert ledger.findings() == []
        ledger.json(*takedown)
        assert [path.parts[-3] for path in ledger.path.glob("records/[cr]*/*/*")] == ["corrections"]
        if ended.returncode == 0:
            break
        ledger.git("clean", "-qfdx")
        ledger.git("checkout", "-q", ".")


def test_ctrl_c(ledger, submission):
    ended = signalled(ledger, 3, signal.SIGINT.value, "add", submission)
    assert (ended.returncode, "Traceback" in ended.stderr) == (130, False)
    assert_whole(ledger)


def test_a_disk_that_fills_mid_write(ledger, submission):
    full = command(
        ledger,
        "add",
        submission,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500)),
    )
    assert (full.returncode, "Traceback" in full.stderr) == (2, False)
    assert ledger.git("status", "--porcelain", "--ignored") == ""
    assert len(ledger.json("add", submission)["added"]) == 3


def test_several_at_once(ledger, submission, tmp_path):
    files = [submission, submission]
    for ns in (7000, 8000):
        files.append(tmp_path / f"{ns}.json")
        files[-1].write_text(json.dumps(support.run_with_parts(ns)))
    jobs = [["add", file] for file in files] + [["rank", "run-10000"]] * 2
    running = [
        subprocess.Popen([KI, "-C", ledger.path, *job], stdout=subprocess.DEVNULL) for job in jobs
    ]
    assert [process.wait() for process in running] == [0] * 6
    assert_whole(ledger)
    assert [entry["value"] for entry in ledger.json("rank", "run-7000")["entries"]] == [
        7000,
        8000,
        10_000,
    ]


def test_a_closed_pipe(ledger, submission):
    reading, writing = os.pipe()
    os.close(reading)
    ended = subprocess.run(
        [KI, "-C", ledger.path, "rank", "--all"], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (141, b"")


def test_a_read_only_clone_answers_and_refuses_to_write(ledger, submission):
    subprocess.run(["chmod", "-R", "a-w", ledger.path], check=True)
    # root ignores permissions unless it gives up that capability.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    asked, wrote = (
        subprocess.run(
            [*unprivileged, KI, "-C", ledger.path, *args], capture_output=True, text=True
        )
        for args in (["show", "run-10000"], ["add", submission])
    )
    subprocess.run(["chmod", "-R", "u+w", ledger.path], check=True)
    assert (asked.returncode, "Rank 1 of 1" in asked.stdout) == (0, True)
    assert (wrote.returncode, "Permission denied" in wrote.stderr) == (2, True)
    assert "Traceback" not in wrote.stderr


def test_no_git(ledger):
    ended = command(ledger, "validate", env={"PATH": ""})
    assert (ended.returncode, ended.stderr.splitlines()[0]) == (2, "ki: git was not found on PATH")


def test_folders_that_are_no_ledger(tmp_path):
    assert "is not a folder" in support.ki("-C", tmp_path / "absent", "validate").err
    assert "is not in a ledger" in support.ki("-C", tmp_path, "validate").err
    support.TestLedger(tmp_path).git("init", "-q")
    result = support.ki("-C", tmp_path, "validate", "--json")
    assert (result.status, "is not a ledger" in result.json["error"]["message"]) == (2, True)


def test_a_write_never_follows_a_link_out_of_the_ledger(ledger, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (ledger.path / "records").symlink_to(tmp_path / "elsewhere")
    assert ledger.ki("add", support.ROOT / "examples/manifest/run.yaml").status == 2
    assert list((tmp_path / "elsewhere").iterdir()) == []


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_examples_and_json(name):
    result = support.ki(name, "--help")
    assert result.status == 0
    assert all(words in result.out for words in ("Examples", "--json", "  ki "))


def test_a_mistyped_command():
    result = support.ki("valdate")
    assert (result.status, "did you mean validate?" in result.err) == (2, True)
