"""Make a new, empty ledger: a git repository on main, with hooks and workflows.

Nothing is committed, and no file is replaced. The workflows install ki from a git URL pinned by
commit: the one that this copy came from, or --tool.

Examples:
  ki init results
  ki init results --tool https://HOST/OWNER/NAME@COMMIT
"""

import shlex
from argparse import ArgumentParser, Namespace

from kernelindex.commands.common import Outcome


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a new or empty folder")
    parser.add_argument("--tool", metavar="URL@COMMIT", help="where the workflows get ki")
    parser.add_argument("--dry-run", action="store_true", help="list the files, and write nothing")


def run(args: Namespace) -> Outcome:
    from kernelindex.scaffold import init

    made = init(args.folder, tool=args.tool, dry_run=args.dry_run)
    if made["dryRun"]:
        lines = [f"Would make a ledger in {made['path']}:", *(f"  {x}" for x in made["files"])]
    else:
        lines = [
            f"Made a ledger in {made['path']}. Its README.md says how to add results. First:",
            f"  cd {shlex.quote(args.folder)} && git add . && git commit -m 'Start the ledger'",
        ]
    if made["tool"]:
        lines.append(f"The workflows install {made['tool']}")
    return Outcome(made, "\n".join(lines + [f"warning: {each}" for each in made["warnings"]]))
