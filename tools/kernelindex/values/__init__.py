"""Records, findings, errors and results: plain data that every layer shares."""
