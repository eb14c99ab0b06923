"""What the commands that add a Correction share."""

from argparse import ArgumentParser, Namespace
from typing import Any

from kernelindex.commands.common import add_dry_run
from kernelindex.rules.schemas import enum_of


def add_explanation(parser: ArgumentParser, reason: str | None = None) -> None:
    """`reason` is the default; with none, it must be given."""
    about = "why" + (f" (default: {reason})" if reason else "")
    parser.add_argument(
        "--reason",
        choices=enum_of("Correction", "reason"),
        default=reason,
        required=not reason,
        help=about,
    )
    parser.add_argument("--text", required=True, help="what happened, for readers")
    add_dry_run(parser)


def explanation(args: Namespace) -> dict[str, Any]:
    return {"reason": args.reason, "text": args.text, "dry_run": args.dry_run}
