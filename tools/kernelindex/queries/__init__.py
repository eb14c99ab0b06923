"""Answers about a ledger, in the shapes that `--json` prints."""
