"""`ki review`: what a change adds to a ledger, for the person who must approve it."""

from kernelindex.review.collect import review
from kernelindex.review.results import Review

__all__ = ["Review", "review"]
