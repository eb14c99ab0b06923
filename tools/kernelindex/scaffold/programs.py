"""Running git and pre-commit in a folder that is not yet a ledger."""

import os
import subprocess
from pathlib import Path

from kernelindex.values.errors import InputError

# Inside a hook these name the calling repository, and would win over the folder.
_OTHER_REPOSITORY = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
)


def run_in(folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    env = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY}
    try:
        return subprocess.run(
            command, cwd=folder, env=env, capture_output=True, text=True, errors="replace"
        )
    except FileNotFoundError as error:
        raise InputError(f"{command[0]} was not found", "install it, and put it on PATH") from error
