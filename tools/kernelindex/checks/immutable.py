from collections.abc import Iterator
from shlex import quote

from kernelindex.checks.context import Breach, Context
from kernelindex.values.findings import Finding
from kernelindex.values.kinds import parse_path
from kernelindex.values.records import short


def check(context: Context) -> Iterator[Finding]:
    """What is published never changes. Only a takedown deletes, and it is final."""
    for path, breach in context.breaches.items():
        first, now = breach.first, breach.now
        kept = now is not None and (now.mode, now.data) == (first.mode, first.data)
        if not kept and not (now is None and _taken_down(context, path)):
            yield _altered(context, path, breach)
    if context.view.corrections.by_subject:
        for path in context.added:
            if _taken_down(context, path):
                yield Finding(
                    path=path,
                    message="this was taken down, and cannot be added again",
                    hint="leave it out; `ki show` on its digest gives the notice",
                )


def _taken_down(context: Context, path: str) -> bool:
    place = parse_path(path)
    return place is not None and context.view.taken_down(*place)


def _altered(context: Context, path: str, breach: Breach) -> Finding:
    what = "deleted or moved" if breach.now is None else "changed"
    where = f" by commit {short(breach.commit)}" if breach.commit else ""
    source = f"{short(breach.commit)}~1" if breach.commit else short(context.view.base or "")
    return Finding(
        path=path,
        message=f"a published record was {what}{where}",
        hint=f"put it back with `git checkout {source} -- {quote(path)}`; "
        "mend mistakes by adding: `ki retract`, `ki supersede`, `ki amend`",
    )
