"""`ki init`: a new, empty ledger with this repository's hooks and workflows."""

from kernelindex.scaffold.create import Initialised, init

__all__ = ["Initialised", "init"]
