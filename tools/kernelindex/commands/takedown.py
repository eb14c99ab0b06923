"""Delete a record or artifact, and bar it from coming back. This is final.

References to it then lead to the notice. It stays in git's history, and so in every clone.

Examples:
  ki takedown 89abd248 --reason license_issue --text "The source may not be redistributed"
"""

from argparse import ArgumentParser, Namespace

from kernelindex.commands.common import Outcome, open_ledger, wrote
from kernelindex.commands.correcting import add_explanation, explanation


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("record", metavar="RECORD")
    add_explanation(parser)


def run(args: Namespace) -> Outcome:
    return wrote(open_ledger(args).takedown(args.record, **explanation(args)))
