"""The public Python API. Each method returns what its command prints with `--json`.

Features are imported by the methods that use them, so a query does not wait for the rest.
"""

from kernelindex.api.writer import Writer


class Ledger(Writer):
    """A ledger's working tree, or one of its commits.

    Answers come from the state first read, and follow this object's own writes. Call `refresh`
    to see changes made by anything else.
    """
