"""`nox -s bench`: speed against baselines, side by side in one run. See docs/performance.md."""
