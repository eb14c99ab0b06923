"""Measuring kernels, and rerunning held runs. The only code that runs what was submitted."""
