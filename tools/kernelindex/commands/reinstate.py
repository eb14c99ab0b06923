"""Rank a retracted or superseded run again.

Examples:
  ki reinstate 1bb614bd --text "The fault was in the rerun, not in this run"
"""

from argparse import ArgumentParser, Namespace

from kernelindex.commands.common import Outcome, open_ledger, wrote
from kernelindex.commands.correcting import add_explanation, explanation


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN")
    add_explanation(parser, "other")


def run(args: Namespace) -> Outcome:
    return wrote(open_ledger(args).reinstate(args.run, **explanation(args)))
