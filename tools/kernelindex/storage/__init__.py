"""The record tree, git history and the query cache."""
