"""Kernel problems as SOL-ExecBench and FlashInfer-Bench give them, and their records."""
