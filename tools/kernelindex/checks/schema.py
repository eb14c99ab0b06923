from collections.abc import Iterator

from kernelindex.checks.context import FileCheck
from kernelindex.rules.files import StoredFile
from kernelindex.values.findings import Finding


@FileCheck
def check(file: StoredFile) -> Iterator[Finding]:
    """A record meets its kind's schema."""
    yield from file.violations
