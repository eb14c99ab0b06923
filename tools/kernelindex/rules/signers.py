"""Which keys may sign for which runner: OpenSSH's allowed-signers format, Ed25519 only."""

import re
from base64 import b64decode
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import NamedTuple

from kernelindex.rules.signatures import KEY_TYPE, NAMESPACE

ALLOWED_SIGNERS = ".github/allowed_signers"
REVOKED_KEYS = ".github/revoked_keys"

_KEY = rf"{KEY_TYPE}\s+([A-Za-z0-9+/]{{68}})(?:\s|$)"
_OPTION = r'(namespaces|valid-after|valid-before)="([^"]*)"'
_LINE = re.compile(
    rf'(?P<runners>\S+)\s+(?:(?P<options>(?:[-\w]+="[^"]*",?)+)\s+)?(?P<key>{_KEY})', re.ASCII
)
_TIME = re.compile(r"([0-9]{8}|[0-9]{12}|[0-9]{14})Z?")


class Signer(NamedTuple):
    runners: str
    key: bytes
    namespaces: str
    after: datetime
    before: datetime


class Signers:
    """A line that cannot be read trusts nobody, and is listed in `unreadable`."""

    def __init__(self, allowed: bytes, revoked: bytes) -> None:
        self.signers: list[Signer] = []
        self.revoked: set[bytes] = set()
        self.unreadable: list[tuple[str, int]] = []
        for number, line in _lines(allowed):
            try:
                self.signers.append(_signer(line))
            except ValueError:
                self.unreadable.append((ALLOWED_SIGNERS, number))
        for number, line in _lines(revoked):
            if key := re.search(_KEY, line):
                self.revoked.add(b64decode(key[1]))
            else:
                self.unreadable.append((REVOKED_KEYS, number))

    def distrust(self, runner: str, key: bytes, when: datetime) -> str | None:
        """Why `key` may not sign for `runner` at that time; None if it may."""
        if key in self.revoked:
            return "its key is revoked"
        listed = [
            each
            for each in self.signers
            if each.key == key
            and _matches(runner, each.runners)
            and _matches(NAMESPACE, each.namespaces)
        ]
        if not listed:
            return f"its key is not listed for {runner} in the published {ALLOWED_SIGNERS}"
        if not any(each.after <= when.replace(microsecond=0) <= each.before for each in listed):
            return f"its key is not valid on {when:%Y-%m-%d at %H:%M} UTC"
        return None


def _lines(data: bytes) -> list[tuple[int, str]]:
    lines = data.decode("utf-8-sig", "replace").split("\n")
    numbered = enumerate(map(str.strip, lines), 1)
    return [(number, line) for number, line in numbered if line and not line.startswith("#")]


def _signer(line: str) -> Signer:
    match = _LINE.match(line)
    if not match or re.sub(_OPTION, "", match["options"] or "", flags=re.I).strip(","):
        raise ValueError(line)
    options = {k.lower(): v for k, v in re.findall(_OPTION, match["options"] or "", re.I)}
    return Signer(
        match["runners"].strip('"'),
        b64decode(match["key"].split()[1]),
        options.get("namespaces", "*"),
        _time(options.get("valid-after", "00010101")),
        _time(options.get("valid-before", "99991231")),
    )


def _time(text: str) -> datetime:
    """Always UTC, so that every clone agrees. ssh-keygen reads it so only with the Z."""
    if not (match := _TIME.fullmatch(text)):
        raise ValueError(text)
    return datetime.strptime(match[1].ljust(14, "0"), "%Y%m%d%H%M%S").replace(tzinfo=UTC)


def _matches(word: str, patterns: str) -> bool:
    hits = [each for each in patterns.split(",") if fnmatchcase(word, each.removeprefix("!"))]
    return bool(hits) and not any(each.startswith("!") for each in hits)
