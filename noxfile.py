"""The project's tasks. Each makes its own environment; `--no-venv` uses the one that is active."""

import os
import shutil

import nox

nox.options.reuse_venv = "yes"

# With no version, pip takes a CUDA build of several GB where a CPU build would do.
TORCH = os.environ.get("KI_TORCH", "torch==2.13.0")


def _install(session: nox.Session, *requirements: str) -> None:
    if session.venv_backend != "none":
        session.install(*requirements)


@nox.session
def validate(session: nox.Session) -> None:
    """Run every check on the records. Arguments after `--` go to `ki validate`."""
    _install(session, "-e", ".")
    session.run("ki", "validate", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after `--` go to pytest."""
    _install(session, "-e", ".[test,torch]", TORCH)
    session.run("pytest", "-q", *(session.posargs or ["-n", "auto", "--dist", "loadgroup"]))


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all code."""
    _install(session, "ruff")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """Run strict mypy on the source."""
    _install(session, "-e", ".[lint,torch]", TORCH, "nox")
    session.run("mypy")


@nox.session
def layers(session: nox.Session) -> None:
    """Check that imports respect the layers in pyproject.toml."""
    _install(session, "-e", ".[lint]")
    session.run("lint-imports")


@nox.session(default=False)
def schemas(session: nox.Session) -> None:
    """Write schemas/ again from tools/schemagen."""
    _install(session, "-e", ".")
    session.run("python", "-m", "schemagen")


@nox.session(default=False)
def site(session: nox.Session) -> None:
    """Write the static site, to _site or the folder after `--`."""
    _install(session, "-e", ".")
    session.run("ki", "site", *(session.posargs or ["_site"]))


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Measure speed against baselines: `nox -s bench -- [CATALOG.jsonl.zst] [--only PART…]`."""
    _install(session, "-e", ".[mcp,torch]", TORCH, "check-jsonschema")
    session.run("python", "-m", "bench", *session.posargs)


@nox.session(default=False)
def gpu(session: nox.Session) -> None:
    """Qualify this machine's GPU for reruns: `nox -s gpu -- [--device cuda:N] [--minutes M]`."""
    # Said now, and not after several GB of PyTorch have been installed.
    if not session.posargs and not shutil.which("nvidia-smi"):
        session.error("This machine does not qualify: there is no GPU, or no nvidia-smi to find it")
    _install(session, "-e", ".[torch]", TORCH, "triton")
    session.run("python", "-m", "qualify", *session.posargs, env={"PYTHONPATH": "tools"})
