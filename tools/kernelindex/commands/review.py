"""Say what a change adds, as Markdown for a pull request.

It lists the findings, any change outside records/, corrections, reruns, and each new run's rank
beside the best that is already published. The exit status is 1 if there are errors.

Examples:
  ki review
  ki review --at their-branch --base origin/main
  ki review --full > review.md
"""

from argparse import ArgumentParser, Namespace

from kernelindex.commands.common import Outcome, add_at, add_base, open_ledger


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="do not cut it to fit in a comment")
    add_base(parser)
    add_at(parser)


def run(args: Namespace) -> Outcome:
    from kernelindex.review.markdown import markdown

    result = open_ledger(args).review()
    return Outcome(result, lambda: markdown(result, args.full), result["ok"])
