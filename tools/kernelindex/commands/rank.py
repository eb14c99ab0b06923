"""Print the table of one group: runs with the same workload, protocol, environment and metric.

Runs of different groups are never ordered: the answer is the fields in which they differ.

Examples:
  ki rank sol-submission-19423
  ki rank --all --json
  ki rank 1bb614bd --freeze
"""

from argparse import ArgumentParser, Namespace

from kernelindex.api.reader import Incomparable
from kernelindex.commands.common import Outcome, add_at, add_dry_run, open_ledger, warn_of_damage
from kernelindex.reports import tables, terminal, written
from kernelindex.values.errors import InputError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "subjects", nargs="*", metavar="RUN_OR_GROUP", help="a run, group id or comparison key"
    )
    parser.add_argument("--all", action="store_true", help="every group, a table each")
    parser.add_argument(
        "--best", action="store_true", help="list only each implementation's best run"
    )
    parser.add_argument(
        "--freeze", action="store_true", help="store the table as a record, to cite"
    )
    add_dry_run(parser)
    add_at(parser)


def run(args: Namespace) -> Outcome:
    if args.all and args.subjects:
        raise InputError("--all takes no run or group", "leave out one or the other")
    if args.freeze and (args.all or args.best):
        raise InputError("--freeze stores one group's whole table", "leave out --all and --best")
    ledger = open_ledger(args)
    try:
        found = (
            ledger.rank_all(best=args.best)
            if args.all
            else [ledger.rank(*args.subjects, best=args.best)]
        )
    except Incomparable as refused:
        title = "Not ranked together: these are of different groups."
        grid = tables.differences_grid(title, args.subjects, refused.differences)
        return Outcome(
            {"comparable": False, "differences": refused.differences},
            terminal.table(grid),
            ok=False,
        )
    warn_of_damage(ledger)

    def text() -> str:
        return (
            "\n\n\n".join(terminal.table(tables.rank_grid(table)) for table in found) or "No runs."
        )

    if not args.freeze:
        return Outcome(found if args.all else found[0], text)
    frozen = ledger.freeze(*args.subjects, dry_run=args.dry_run)
    data = {**frozen, **found[0], "ranking": [*frozen["added"], *frozen["existing"]][0]}
    return Outcome(data, f"{text()}\n\n{written.summary(frozen)}")
