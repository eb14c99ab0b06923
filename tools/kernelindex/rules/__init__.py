"""Identity, schemas, groups, ranking, evidence and verdicts, as pure functions."""
