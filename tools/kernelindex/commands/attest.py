"""Add a reproduction or note to a run, under git's author name. It never changes evidence or rank.

Examples:
  ki attest 1bb614bd --type reproduced --text "Same container, B200" --measured "4.7 us"
  ki attest 1bb614bd --type environment_note --text "Needs driver 580 or later"
"""

from argparse import ArgumentParser, Namespace

from kernelindex.commands.common import Outcome, add_dry_run, open_ledger, wrote
from kernelindex.rules.schemas import enum_of


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN")
    parser.add_argument(
        "--type", required=True, choices=enum_of("Attestation", "type"), help="what you found"
    )
    parser.add_argument("--text", required=True, help="the note")
    parser.add_argument("--measured", metavar="DURATION", help="the time that you measured")
    parser.add_argument("--environment", metavar="RECORD", help="the environment that you used")
    parser.add_argument("--url", help="an https:// link to more detail")
    add_dry_run(parser)


def run(args: Namespace) -> Outcome:
    details = {
        name: getattr(args, name) for name in ("type", "text", "measured", "environment", "url")
    }
    return wrote(open_ledger(args).attest(args.run, **details, dry_run=args.dry_run))
