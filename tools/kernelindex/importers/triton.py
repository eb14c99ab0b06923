"""The CSV of Triton's `perf_report`: a column for each size, then one for each provider."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from kernelindex.authoring.batch import Origin
from kernelindex.importers import setups, shapeless
from kernelindex.importers.builder import Builder, Result
from kernelindex.importers.documents import files
from kernelindex.importers.fields import NUMBER, Node, fault
from kernelindex.importers.measuring import measurement, nanoseconds, timing
from kernelindex.importers.request import ImportRequest
from kernelindex.importers.tables import Table, read_table
from kernelindex.importers.unit_names import metric_in, unit_named
from kernelindex.rules.units import NANOSECONDS
from kernelindex.values.records import Json
from kernelindex.values.words import suggestion

HARNESS = setups.Harness(
    "triton-perf-report", "triton.testing.perf_report", "Triton perf_report",
    "https://github.com/triton-lang/triton",
)  # fmt: skip
_FIGURE = re.compile(r"[-+]?\d[\d.,' ]*(?:e[-+]?\d+)?|nan|inf", re.I)
_FRACTION = re.compile(r"[.,]\d*[1-9]")


class Column(NamedTuple):
    provider: str
    unit: str | None


def read(request: ImportRequest) -> None:
    builder = Builder(request)
    for path in files(request, ".csv"):
        table = read_table(
            path, _is_header, "a header such as N,Triton (GB/s), and a row of numbers"
        )
        axes = _axes(request, table)
        columns = _providers(request, table, axes)
        numeric = [index for index in axes if _is_mostly_numbers(table, index)]
        for line, row in table.rows:
            with request.row(Origin(table.path, line)):
                cells = table.cells(line, row)
                for cell in (cells[index] for index in numeric):
                    if isinstance(cell.parameter(), str):
                        raise cell.is_not("a number, as the rest of its column is")
                sizes = {table.header[index]: cells[index].parameter() for index in axes}
                benchmark = shapeless.own_benchmark(request, _name(request, path), sizes)
                for index, column in columns.items():
                    _add(builder, benchmark, column, cells[index])


def _is_header(row: list[str], below: list[str]) -> bool:
    names = [cell for cell in row if cell and not _FIGURE.fullmatch(cell)]
    return bool(names) and not _FIGURE.fullmatch(row[0]) and any(map(_FIGURE.fullmatch, below))


def _name(request: ImportRequest, path: Path) -> str:
    """Triton names the file after the benchmark's `plot_name`."""
    return str(request.option("benchmark") or path.stem).lower()


def _column(heading: str) -> Column:
    """`Triton (GB/s)` or `Triton (Time (ms))`. A bracket with no unit is part of the name."""
    depth = 0
    for start in reversed(range(len(heading) * heading.endswith(")"))):
        depth += {")": 1, "(": -1}.get(heading[start], 0)
        if depth == 0:
            words = re.findall(r"[^\s()\[\],]+", heading[start:])
            if not words or unit_named(words[-1]):
                return Column(heading[:start].strip(), unit_named(words[-1]) if words else None)
            break
    return Column(heading, None)


def _axes(request: ImportRequest, table: Table) -> list[int]:
    """The columns of sizes. One with no heading is the index that pandas can add."""
    named = [index for index, name in enumerate(table.header) if name]
    plain = [index for index in named if not _column(table.header[index]).unit]
    if len(plain) < len(named) and plain == named[: len(plain)]:
        return plain or named[:1]
    if typed := request.option("axes"):
        places = {table.header[index].lower(): index for index in named}
        for name in (names := [each.strip().lower() for each in typed.split(",")]):
            if name not in places:
                message = f"--axes names {name}, which is not a column"
                raise fault(
                    Origin(table.path, table.header_line), message, suggestion(name, places)
                )
        return [places[name] for name in names]
    # Nothing marks where the sizes end. Whole numbers or words further right may be either.
    if plain != named:
        request.need("axes")
        return plain
    if len(named) > 2 and not any(_is_fraction(row, named[1]) for _, row in table.rows):
        request.need("axes")
        return named[:-1]
    request.note(f"{table.header[named[0]]} was taken as the only size; --axes names others.")
    return named[:1]


def _is_mostly_numbers(table: Table, index: int) -> bool:
    cells = ["".join(row[index : index + 1]) for _, row in table.rows]
    return 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells)


def _is_fraction(row: list[str], index: int) -> bool:
    text = "".join(row[index : index + 1])
    return bool(NUMBER.fullmatch(text.replace(",", ".")) and _FRACTION.search(text))


def _providers(request: ImportRequest, table: Table, axes: list[int]) -> dict[int, Column]:
    origin = Origin(table.path, table.header_line)
    found = {i: _column(name) for i, name in enumerate(table.header) if name and i not in axes}
    names = [table.header[i] for i in axes] + [each.provider.lower() for each in found.values()]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise fault(origin, f"two columns are named {repeated}", "give each its own name")
    for index, (provider, _) in list(found.items()):
        if provider.endswith(("-min", "-max")) and provider[:-4].lower() in names:
            request.skip(f"the column {provider} is a bound, and no result", origin)
            del found[index]
    return found


def _add(builder: Builder, benchmark: shapeless.Benchmark, column: Column, cell: Node) -> None:
    request = builder.request
    statistic = setups.token(request.option("statistic") or "unspecified")
    result = _result(cell.positive(), column.unit or request.need("unit"), statistic)
    if not (result.timing or result.measurements):
        request.skip(f"no measured value for {column.provider}", cell.origin)
        return
    subject = shapeless.subject(request, cell.origin, benchmark, column.provider)
    harness = replace(HARNESS, statistic=statistic)
    builder.add(cell.origin, subject, harness, setups.environment(request), result)


def _result(value: float | None, unit: str, statistic: str) -> Result:
    if value and unit in NANOSECONDS:
        if statistic in ("mean", "median"):
            times: Json = {statistic: value}
            return Result(timing=timing(statistic, unit, **times))
        value, unit = nanoseconds(value, unit) or None, "ns"
    return Result(measurements=measurement(metric_in(unit), statistic, unit, value))
