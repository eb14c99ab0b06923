"""Text for a terminal."""

import re

from kernelindex.render.grid import Grid

# Control characters, line separators, overrides of writing direction, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NARROW = re.compile("[\x00-\u02ff\u2010-\u2027]*").fullmatch
_WIDEST = 60


def escape(text: str) -> str:
    """On one line, with anything that a terminal would act on spelled out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def lines(*text: str) -> str:
    return "\n".join(map(escape, text))


def table(grid: Grid) -> str:
    rows = [[column.heading for column in grid.columns], *grid.rows] if grid.rows else []
    cells = [[_clipped(escape(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    body = (
        "  ".join(
            _padded(cell, width, column.numeric)
            for cell, width, column in zip(row, widths, grid.columns, strict=True)
        ).rstrip()
        for row in cells
    )
    blocks = (escape(grid.title), "\n".join(f"  {line}" for line in body), lines(*grid.notes))
    return "\n\n".join(filter(None, blocks))


def _clipped(cell: str) -> str:
    """The end of a long name often tells it from its neighbours, so the middle goes."""
    return cell if len(cell) <= _WIDEST else f"{cell[: _WIDEST - 21]}…{cell[-20:]}"


def _width(cell: str) -> int:
    if _NARROW(cell):
        return len(cell)
    from wcwidth import wcswidth  # slow to import

    return int(wcswidth(cell))


def _padded(cell: str, width: int, right: bool) -> str:
    space = " " * (width - _width(cell))
    return space + cell if right else cell + space
