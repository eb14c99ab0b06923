"""A ledger's results, for use elsewhere."""
