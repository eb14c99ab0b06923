"""Turn a harness's output, a run page or the catalog into records.

What a file does not say is asked for, all at once, and never guessed. What it does say wins over a
flag. Defaults for the flags can go under [import] in kernelindex.toml.
Importing again adds nothing.

Formats (a plugin may add more):
  sol-trace        SOL-ExecBench traces, with their definition and solutions, or the folder
  flashinfer       FlashInfer-Bench traces likewise, or a whole dataset folder
  kernelbench      baseline_time_*.json or eval_results.json
  nvbench          the output of --json
  gbench           Google Benchmark's --benchmark_out_format=json
  liger            Liger-Kernel's all_benchmark_data.csv
  triton           the CSV that triton.testing.perf_report saves
  sol-leaderboard  responses of the leaderboard's API: a problem and its submissions
  page             the text or JSON of a run page of kernelindex.com
  catalog          kernelindex.com's export; downloaded if no path is given

Examples:
  ki import sol-trace my-problem/ --pin-reference
  ki import nvbench out.json --project mylib --revision 1.4 --suite-revision 1 \\
      --observed-at 2026-07-10
  ki import catalog
"""

from argparse import ArgumentParser, Namespace

from kernelindex.commands.common import Outcome, add_dry_run, open_ledger, wrote
from kernelindex.importers.options import OPTIONS, SWITCHES, flag


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("format", metavar="FORMAT", help="one of the formats above")
    # With "*", argparse before Python 3.12 takes no paths after a flag.
    paths = parser.add_argument(
        "paths", metavar="PATH", nargs="+", default=[], help="files, or folders of them"
    )
    paths.required = False
    parser.add_argument("--skip-invalid", action="store_true", help="leave bad rows out, and go on")
    add_dry_run(parser)
    facts = parser.add_argument_group("what a file may not say")
    for name, option in OPTIONS.items():
        facts.add_argument(flag(name), metavar=option.metavar, help=option.meaning)
    for name, meaning in SWITCHES.items():
        parser.add_argument(flag(name), action="store_true", default=None, help=meaning)


def run(args: Namespace) -> Outcome:
    names = (*OPTIONS, *SWITCHES, "skip_invalid", "dry_run")
    options = {name: getattr(args, name) for name in names}
    return wrote(open_ledger(args).import_(args.format, *args.paths, **options))
