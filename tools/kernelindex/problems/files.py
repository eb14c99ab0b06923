"""Reading a problem's files from disk."""

from pathlib import Path

from kernelindex.authoring.reading import parse_json, read_text
from kernelindex.problems.definitions import Definition, parse_definition
from kernelindex.problems.forms import Place
from kernelindex.problems.solutions import Solution, parse_solution
from kernelindex.problems.workloads import Workload, parse_workload
from kernelindex.values.errors import InputError


def read_definition(path: Path) -> Definition:
    return parse_definition(parse_json(read_text(path), str(path)), Place(str(path)))


def read_workloads(path: Path, definition: Definition) -> list[Workload]:
    workloads = [
        parse_workload(parse_json(text, str(path), line=line), definition, Place(str(path), line))
        for line, text in enumerate(read_text(path).split("\n"), 1)
        if text.strip()
    ]
    if not workloads:
        raise InputError(f"{path} has no workloads", 'add a line such as {"axes": {"M": 64}}')
    return workloads


def read_solution(path: Path) -> Solution:
    """A solution file, or a Python file whose `run` returns the outputs."""
    text = read_text(path)
    if path.suffix != ".py":
        return parse_solution(parse_json(text, str(path)), Place(str(path)), path.parent)
    spec = {
        "languages": ["triton" if "import triton" in text else "pytorch"],
        "entry_point": "kernel.py::run",
        "destination_passing_style": False,
    }
    sources = [{"path": "kernel.py", "content": text.replace("\r\n", "\n")}]
    return parse_solution({"name": path.stem, "spec": spec, "sources": sources}, Place(str(path)))
