"""Other tools' result files, as records."""
