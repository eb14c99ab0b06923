"""Running git.

History, objects and every change go through GitPython, as a command runner: its own index and
object readers miss temporary indexes, index version 4 and SHA-256 repositories. The short questions
that open a ledger do not, since importing it would be a quarter of a query's time.
"""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryFile
from typing import IO, Any

from kernelindex.model.errors import InputError

# In a hook these name the caller's repository, and would win over the folder that we ask about.
_CALLERS = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)  # fmt: skip
_ENVIRONMENT = {
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": os.path.join(os.devnull, "none"),
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}
_Question = tuple[Path, str | None, tuple[str, ...]]
"""A folder, the index that git is shown, and git's arguments."""
_AHEAD: dict[_Question, "subprocess.Popen[bytes]"] = {}


@contextmanager
def apart_from_caller() -> Iterator[None]:
    """Hide a calling hook's repository from the processes started meanwhile."""
    hidden = {name: os.environ.pop(name) for name in _CALLERS if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


class Git:
    """git, run in one folder."""

    def __init__(self, folder: Path) -> None:
        if not shutil.which("git"):
            raise InputError("git was not found on PATH", "install git 2.38 or later")
        self._folder = folder
        inherited = {name: value for name, value in os.environ.items() if name not in _CALLERS}
        self._environment = inherited | _ENVIRONMENT

    @cached_property
    def _runner(self) -> Any:
        import git

        return git.Git(self._folder)

    def _execute(self, args: Iterable[str], **options: Any) -> Any:
        with apart_from_caller():
            return self._runner.execute(["git", *args], env=self._environment, **options)

    def attempt(self, *args: str, stdin: bytes | None = None) -> tuple[int, bytes, str]:
        """Exit status, output and error text."""
        with _as_file(stdin) as source:
            status, output, error = self._execute(
                args,
                istream=source,
                with_exceptions=False,
                with_extended_output=True,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        return status, output, error

    def run(self, *args: str, stdin: bytes | None = None) -> bytes:
        return _succeeded(args[0], *self.attempt(*args, stdin=stdin))

    def question(self, *args: str) -> tuple[int, bytes, str]:
        """As `attempt`, without GitPython."""
        started = _AHEAD.pop(self._key(args), None) or self._start(args)
        with _ending(started):
            output, error = started.communicate()
        return started.returncode, output, os.fsdecode(error)

    @contextmanager
    def asking_ahead(self, *args: str) -> Iterator[None]:
        """Git starts on a question now. The first to ask it in this block is given that answer.

        It gets a session of its own. Where Linux shares the cores between sessions (autogroup),
        git's twenty threads do not then crowd out our one.
        """
        key = self._key(args)
        with _ending(_AHEAD.setdefault(key, self._start(args, apart=True))):
            try:
                yield
            finally:
                _AHEAD.pop(key, None)

    def _key(self, args: tuple[str, ...]) -> _Question:
        return self._folder, self._environment.get("GIT_INDEX_FILE"), args

    def _start(self, args: tuple[str, ...], apart: bool = False) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            ["git", *args],
            cwd=self._folder,
            env=self._environment,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=apart,
        )

    def text(self, *args: str) -> str:
        return os.fsdecode(_succeeded(args[0], *self.question(*args))).removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """The output, or None where git's answer is no."""
        status, output, _ = self.question(*args)
        return None if status else os.fsdecode(output).removesuffix("\n")

    @cached_property
    def _reader(self) -> Any:
        return self._execute(["cat-file", "--batch"], istream=PIPE, as_process=True)

    def blob(self, name: str, most: int) -> bytes | None:
        """Up to `most` bytes of one blob, through a process that stays open."""
        process = self._reader.proc
        process.stdin.write(f"{name}\n".encode())
        process.stdin.flush()
        return _next_blob(process.stdout, most)

    def blobs(self, oids: list[str], most: int) -> Iterator[bytes]:
        """Up to `most` bytes of each blob, in order, through one process."""
        if not oids:
            return
        with _as_file("\n".join([*oids, ""]).encode()) as source:
            process = self._execute(
                ["cat-file", "--batch", "--buffer"], istream=source, as_process=True
            )
            for oid in oids:
                if (data := _next_blob(process.proc.stdout, most)) is None:
                    raise InputError(f"git has no object {oid}", "run `git fsck`, or clone again")
                yield data


@contextmanager
def _ending(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """A question takes no lock and writes nothing, so git can be killed at any point."""
    with process:
        try:
            yield
        finally:
            process.kill()


def fields_of(output: bytes | str) -> list[str]:
    """Of a command that was given `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def _succeeded(command: str, status: int, output: bytes, error: str) -> bytes:
    if status:
        raise InputError(f"git {command} failed: {error.strip() or os.fsdecode(output).strip()}")
    return output


def _next_blob(output: IO[bytes], most: int) -> bytes | None:
    header = output.readline().split()
    if not header:
        raise InputError("git stopped while reading objects", "run `git fsck`, or clone again")
    if not header[-1].isdigit():
        return None
    data = output.read(min(int(header[2]), most))
    left = int(header[2]) - len(data) + 1
    while left and (skipped := output.read(min(left, 1 << 20))):
        left -= len(skipped)
    return data if header[1] == b"blob" else None


class Repo(Git):
    """The repository that holds a folder."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(
                f"{folder} is not a folder", "name a ledger, or make one with `ki init DIR`"
            )
        status, output, error = Git(folder).question(
            "rev-parse", "--absolute-git-dir", "--is-inside-work-tree", "--is-shallow-repository",
            "--show-object-format", "--show-cdup",
        )  # fmt: skip
        if status:
            raise InputError(
                f"{folder.absolute()} is not in a ledger: {error.strip().removeprefix('fatal: ')}",
                "run ki in a ledger, name one with `ki -C DIR`, or make one with `ki init DIR`",
            )
        git_dir, inside, shallow, self.hash_name, up = os.fsdecode(output).split("\n")[:5]
        self.git_dir = Path(git_dir)
        self.bare = inside != "true"
        self.shallow = shallow == "true"
        self.root = self.git_dir if self.bare else (folder.resolve() / up).resolve()
        super().__init__(self.root)
        # `git commit -a` and `git commit PATH` show their hooks a temporary index.
        index = os.environ.get("GIT_INDEX_FILE")
        if index and Path(index).resolve().parent == self.git_dir.resolve():
            self._environment["GIT_INDEX_FILE"] = os.path.abspath(index)

    def commit(self, revision: str) -> str | None:
        return self.ask(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", commit, of) is not None

    @cached_property
    def empty_tree(self) -> str:
        return self.run("hash-object", "-t", "tree", "--stdin", stdin=b"").decode().strip()

    @cached_property
    def settings(self) -> dict[str, str]:
        pattern = r"^(core\.(filemode|sparsecheckout)|remote\..*\.promisor)$"
        lines = (self.ask("config", "--type=bool", "--get-regexp", pattern) or "").splitlines()
        return dict(line.rpartition(" ")[::2] for line in lines)

    @property
    def sparse(self) -> bool:
        return self.settings.get("core.sparsecheckout") == "true"

    @property
    def partial(self) -> bool:
        return any(key.endswith(".promisor") and on == "true" for key, on in self.settings.items())


@contextmanager
def _as_file(data: bytes | None) -> Iterator[IO[bytes] | None]:
    if data is None:
        yield None
        return
    with TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file
